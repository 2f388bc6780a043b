/* The hooks for the kernel's locks and those of programs. */
#include "latency.h"

#if SONDE_LATENCY

/* Only a wait and a taking have a stack. A kernel lock is hidden from a user, as its address is. */
SONDE_INLINE void sonde_write_lock(struct sonde_hook *hook, unsigned phase, unsigned kind,
                                   uintptr_t lock, const char *name,
                                   const struct sonde_registers *registers)
{
    SONDE_EACH_WRITER(writer, hook, SONDE_MASK(SONDE_LOCK)) {
        if (kind != SONDE_FUTEX && sonde_hides_kernel(writer->recording))
            continue;
        SONDE_RECORD(out, writer, hook, SONDE_LOCK | SONDE_TAG_BYTES, 3, SONDE_NAME_ROOM,
                     phase <= SONDE_LOCK_TAKEN ? registers : NULL) {
            *out++ = phase & 0x7f;
            *out++ = kind & 0x7f;
            out = sonde_put_name(sonde_put_word(out, lock), name);
        }
    }
    sonde_leave(hook);
}

SONDE_FLAT void sonde_record_lock(enum sonde_lock_phase phase, enum sonde_lock_kind kind,
                                  uintptr_t lock, const char *name)
{
    struct sonde_hook *hook = SONDE_ENTER(SONDE_LOCK);
    if (hook)
        sonde_write_lock(hook, phase, kind, lock, name, SONDE_CALLER(hook));
}

#if SONDE_SYSCALLS
void sonde_emit_user_lock(unsigned phase, uintptr_t lock, const struct sonde_registers *user)
{
    struct sonde_hook *hook = SONDE_ENTER(SONDE_LOCK);
    if (hook)
        sonde_write_lock(hook, phase, SONDE_FUTEX, lock, NULL, user);
}
#endif

#endif
