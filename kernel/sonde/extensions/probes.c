/* The events of probes. Planting them, and catching the calls and returns, is up to the kernel. */
#include "../recorder/visit.h"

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

/*
 * Returns the record's time. With `since`, the last field becomes the ticks from then, by which a
 * reader finds the very call that has returned.
 */
static uint64_t sonde_emit_probe(const struct sonde_probe *probe, uint64_t *fields, unsigned count,
                                 const struct sonde_registers *registers, const uint64_t *since)
{
    const struct sonde_entry entry = {SONDE_PROBE, count, fields, registers, NULL};
    uintptr_t interrupts = sonde_port_mask_interrupts();
    struct sonde_visit visit;

    sonde_enter(&visit);
    fields[0] = probe->name;
    fields[1] = since != NULL;
    if (since)
        fields[count - 1] = visit.now - *since;
    SONDE_EACH_STATION(station, visit.cpu) {
        if (station->writers[0].recording->id == probe->recording &&
            sonde_station_wants(station, SONDE_PROBE) && sonde_station_has(station, visit.task))
            sonde_append_at(station, &visit, &entry, sonde_thread_of(visit.task));
    }
    sonde_leave(&visit, sonde_core.hook_ticks);
    sonde_port_restore_interrupts(interrupts);
    return visit.now;
}

uint64_t sonde_record_call(const struct sonde_probe *probe, const struct sonde_registers *entry,
                           const uintptr_t arguments[SONDE_PROBE_ARGUMENTS])
{
    uint64_t fields[2 + SONDE_PROBE_ARGUMENTS];

    for (unsigned i = 0; i < SONDE_PROBE_ARGUMENTS; i++)
        fields[2 + i] = arguments[i];
    return sonde_emit_probe(probe, fields, SONDE_COUNT_OF(fields), entry, NULL);
}

void sonde_record_return(const struct sonde_probe *probe, uint64_t call, intptr_t result,
                         uint64_t ticks)
{
    uint64_t fields[5];

    fields[2] = (uint64_t)(int64_t)result;
    fields[3] = ticks;
    sonde_emit_probe(probe, fields, SONDE_COUNT_OF(fields), NULL, &call);
}

#endif
