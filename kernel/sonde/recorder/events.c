/* The hooks for the kernel's ordinary events. */
#include "hook.h"

#if !SONDE_SAMPLES_ONLY

SONDE_HOOK_BODY void sonde_emit_heap_event(const void *pointer, size_t size, unsigned type)
{
    struct sonde_hook *hook = sonde_enter(type, SONDE_MASK(type));
    if (!hook)
        return;
    SONDE_EACH_WRITER(writer, hook, SONDE_MASK(type))
        SONDE_RECORD(out, writer, hook, type, 2, 0, SONDE_CALLER(hook)) {
            out = sonde_put_address(out, writer, SONDE_LAST_KERNEL_HEAP, (uintptr_t)pointer);
            out = sonde_put_word(out, size);
        }
    sonde_leave(hook);
}

SONDE_FLAT void sonde_record_kmalloc(const void *pointer, size_t size)
{
    sonde_emit_heap_event(pointer, size, SONDE_KMALLOC);
}

SONDE_FLAT void sonde_record_kfree(const void *pointer, size_t size)
{
    sonde_emit_heap_event(pointer, size, SONDE_KFREE);
}

SONDE_FLAT void sonde_record_page_fault(const struct sonde_registers *faulting, uintptr_t address,
                                        enum sonde_access access)
{
    struct sonde_hook *hook = SONDE_ENTER(SONDE_PAGE_FAULT);
    if (!hook)
        return;
    SONDE_EACH_WRITER(writer, hook, SONDE_MASK(SONDE_PAGE_FAULT))
        SONDE_RECORD(out, writer, hook, SONDE_PAGE_FAULT, 2, 0, faulting)
            out = sonde_put_fault(out, writer, address, access);
    sonde_leave(hook);
}

/* With no `registers`, the stack starts at the hook's caller. */
SONDE_HOOK_BODY void sonde_emit_signpost(enum sonde_signpost_kind kind, uint32_t string,
                                         uintptr_t argument,
                                         const struct sonde_registers *registers)
{
    struct sonde_hook *hook = SONDE_ENTER(SONDE_SIGNPOST);
    unsigned count = SONDE_TASKS && kind != SONDE_INSTANT ? 5 : 3;

    if (!hook)
        return;
    SONDE_EACH_WRITER(writer, hook, SONDE_MASK(SONDE_SIGNPOST))
        SONDE_RECORD(out, writer, hook, SONDE_SIGNPOST, count, SONDE_TASKS * 2 * SONDE_WIDE_ROOM,
                     registers ? registers : SONDE_CALLER(hook)) {
            out = sonde_put_word(sonde_put_word(out, string), argument);
            *out++ = kind & 3;
#if SONDE_TASKS
            if (count > 3)
                out = sonde_put_running_time(out, hook);
#endif
        }
    sonde_leave(hook);
}

SONDE_FLAT void sonde_record_signpost(enum sonde_signpost_kind kind, uint32_t string,
                                      uintptr_t argument)
{
    sonde_emit_signpost(kind, string, argument, NULL);
}

#if SONDE_SYSCALLS
void sonde_emit_user_signpost(enum sonde_signpost_kind kind, uint32_t string, uintptr_t argument,
                              const struct sonde_registers *user)
{
    sonde_emit_signpost(kind, string, argument, user);
}
#endif

static SONDE_FLAT uint8_t *sonde_put_file_call(uint8_t *out, const struct sonde_file_call *call,
                                               const struct sonde_hook *hook, size_t path_size)
{
    out = sonde_put_word(out, call->operation);
    out = sonde_put_varint(out, hook->now - call->start);
    out = sonde_put_difference(out, (uintptr_t)call->result, 0);
    out = sonde_put_difference(out, (uintptr_t)(intptr_t)call->fd, 0);
    out = sonde_put_difference(out, (uintptr_t)(intptr_t)call->directory_fd, 0);
    out = sonde_put_word(sonde_put_word(out, call->options), call->mode);
    out = sonde_put_varint(out, call->offset);
    out = sonde_put_word(sonde_put_word(out, call->size), call->buffer);
    return sonde_copy(sonde_put_word(out, path_size), call->path, path_size);
}

SONDE_FLAT void sonde_record_filesystem(const struct sonde_file_call *call)
{
    struct sonde_hook *hook = SONDE_ENTER(SONDE_FILESYSTEM);
    if (!hook)
        return;
    size_t size = sonde_text_size(call->path);
    SONDE_EACH_WRITER(writer, hook, SONDE_MASK(SONDE_FILESYSTEM))
        SONDE_RECORD(out, writer, hook, SONDE_FILESYSTEM | SONDE_TAG_BYTES, 10,
                     2 * SONDE_WIDE_ROOM + 3 + size, SONDE_CALLER(hook))
            out = sonde_put_file_call(out, call, hook, size);
    sonde_leave(hook);
}

#endif
