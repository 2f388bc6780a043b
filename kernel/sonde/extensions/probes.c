/* The events of probes. Planting them, and catching the calls and returns, is up to the kernel. */
#include "../syscalls/internal.h"

#if SONDE_PROBES

void sonde_probe_init(struct sonde_probe *probe, struct sonde_recording *recording, uint32_t name)
{
    probe->member_bit = recording->member_bit;
    probe->recording = recording->id;
    probe->name = name;
    if (!(recording->mask & SONDE_MASK(SONDE_PROBE)))
        sonde_set_mask(recording, recording->mask | SONDE_MASK(SONDE_PROBE));
}

#if SONDE_SYSCALLS
int sonde_probe_init_for_caller(struct sonde_probe *probe, int32_t pid,
                                const struct sonde_probe_request *request)
{
    struct sonde_process *caller = sonde_current_task()->process;
    struct sonde_recording *recording;
    int error = sonde_find(pid, &recording);

    if (error)
        return error;
    /* Not even root may put one in a user's recording, which would show it to that user. */
    if (recording->owner != caller->uid ||
        (recording->is_unprivileged && (request->flags & SONDE_PROBE_IN_KERNEL)))
        return -SONDE_EPERM;
    intptr_t name = sonde_register_string(caller, (uintptr_t)request->name, request->name_size);
    if (name < 0)
        return (int)name;
    sonde_probe_init(probe, recording, (uint32_t)name);
    return 0;
}
#endif

enum sonde_probe_state sonde_probe_state(const struct sonde_probe *probe)
{
    SONDE_EACH_RECORDING(recording) {
        if (recording->id == probe->recording)
            return recording->is_on && (recording->mask & SONDE_MASK(SONDE_PROBE))
                       ? SONDE_PROBE_ON
                       : SONDE_PROBE_OFF;
    }
    return SONDE_PROBE_GONE;
}

uint64_t sonde_record_call(const struct sonde_probe *probe, const struct sonde_registers *entry,
                           const uintptr_t arguments[SONDE_PROBE_ARGUMENTS])
{
    struct sonde_hook *hook = SONDE_ENTER(SONDE_PROBE);
    if (!hook)
        return sonde_now();

    SONDE_EACH_WRITER(writer, hook, SONDE_MASK(SONDE_PROBE)) {
        if (writer->recording->id != probe->recording)
            continue;
        SONDE_RECORD(out, writer, hook, SONDE_PROBE, 2 + SONDE_PROBE_ARGUMENTS, 0, entry) {
            out = sonde_put_word(out, probe->name);
            *out++ = 0;
            for (unsigned i = 0; i < SONDE_PROBE_ARGUMENTS; i++)
                out = sonde_put_word(out, arguments[i]);
        }
    }
    uint64_t call = hook->now;
    sonde_leave(hook);
    return call;
}

/* The last field is the ticks since the call's record, by which a reader finds that very call. */
void sonde_record_return(const struct sonde_probe *probe, uint64_t call, intptr_t result,
                         uint64_t ticks)
{
    struct sonde_hook *hook = SONDE_ENTER(SONDE_PROBE);
    if (!hook)
        return;

    SONDE_EACH_WRITER(writer, hook, SONDE_MASK(SONDE_PROBE)) {
        if (writer->recording->id != probe->recording)
            continue;
        SONDE_RECORD(out, writer, hook, SONDE_PROBE, 5, 3 * SONDE_WIDE_ROOM, SONDE_NO_REGISTERS) {
            out = sonde_put_word(out, probe->name);
            *out++ = 1;
            out = sonde_put_varint(out, (uint64_t)(int64_t)result);
            out = sonde_put_varint(sonde_put_varint(out, ticks), hook->now - call);
        }
    }
    sonde_leave(hook);
}

#endif
