/* Samples: when each recording's next one is due, and taking it. */
#include "shortcut.h"

uintptr_t sonde_jitter(uintptr_t period, uint32_t *seed)
{
    *seed = *seed * 1664525u + 1013904223u;
    /* The high bits of this generator are its best. Rounding keeps the mean at `period`. */
    return (uintptr_t)(((uint64_t)period * ((*seed >> 8) + (1u << 23)) + (1u << 23)) >> 24);
}

void sonde_sample(const struct sonde_registers *interrupted)
{
    struct sonde_entry entry;
    entry.type = SONDE_SAMPLE;
    entry.field_count = 0;
    entry.fields = NULL;
    entry.registers = interrupted;
    entry.bytes = NULL;
    sonde_emit(&entry);
}

#if !SONDE_SAMPLES_ONLY
/* Deadlines add up, so a late timer does not lower the rate; a long stall is not made up for. */
SONDE_HOT uint64_t sonde_schedule_sample(struct sonde_station *station, uint64_t now)
{
    uint64_t interval = sonde_jitter(station->period, &station->seed);
    station->deadline += interval;
    if (SONDE_RARELY(station->deadline <= now))
        station->deadline = now + interval;
    return station->deadline;
}

static SONDE_NOT_INLINED uint64_t sonde_sample_each(const struct sonde_registers *interrupted)
{
    const struct sonde_entry entry = {SONDE_SAMPLE, 0, NULL, interrupted, NULL};
    uint64_t next = SONDE_NEVER;
    struct sonde_visit visit;

    sonde_enter(&visit);
    SONDE_EACH_STATION(station, visit.cpu) {
        if (!sonde_station_wants(station, SONDE_SAMPLE))
            continue;
        if (station->deadline <= visit.now) {
            sonde_schedule_sample(station, visit.now);
            if (sonde_station_has(station, visit.task))
                sonde_append_at(station, &visit, &entry, sonde_thread_of(visit.task));
            /* Or code with a large stack to copy would run for less time between samples. */
            if (SONDE_COPY && station->writers[0].copy_size)
                station->deadline += sonde_read_clock() - visit.now;
        }
        if (station->deadline < next)
            next = station->deadline;
    }
    sonde_leave(&visit, sonde_core.hook_ticks + sonde_core.sample_ticks);
    return next;
}

#if SONDE_SHORTCUTS
/* Begins a sample by the short path if one is due, and says when the next is. Else NULL. */
SONDE_HOT struct sonde_writer *sonde_begin_sample(uint8_t **out, uint64_t *next)
{
    struct sonde_writer *writer = sonde_enter_shortcut(SONDE_SAMPLE);
    if (!writer)
        return NULL;

    struct sonde_station *station = (struct sonde_station *)(void *)writer;
    struct sonde_cpu *cpu = writer->cpu;
    uint64_t now = sonde_read_clock();
    if (SONDE_RARELY(station->deadline > now)) {
        uintptr_t interrupts = writer->interrupts;
        SONDE_STORE(cpu->busy[0], 0, RELEASE);
        sonde_port_restore_interrupts(interrupts);
        return NULL;
    }
    *next = sonde_schedule_sample(station, now);
    if (SONDE_TASKS)
        sonde_store_time(&cpu->own_ticks, cpu->own_ticks + sonde_core.sample_ticks);
    *out = sonde_begin_shortly(writer, now, SONDE_SAMPLE, true, 0, 0);
    return writer;
}
#endif

uint64_t sonde_sample_due(const struct sonde_registers *interrupted)
{
#if SONDE_SHORTCUTS
    uint8_t *out;
    uint64_t next;
    struct sonde_writer *writer = sonde_begin_sample(&out, &next);
    if (writer) {
        sonde_end_shortly_at(out, writer, interrupted);
        return next;
    }
#endif
    return sonde_sample_each(interrupted);
}

#if SONDE_PROCESSES
void sonde_sample_user_due(uintptr_t pc, uintptr_t sp, uintptr_t fp, uintptr_t link, uint64_t *next)
{
#if SONDE_SHORTCUTS
    const struct sonde_registers user = {pc, sp, fp, link, NULL, true};
    uint8_t *out;
    struct sonde_writer *writer = sonde_begin_sample(&out, next);
    if (writer) {
        sonde_end_shortly_at(out, writer, &user);
        return;
    }
#endif
    (void)pc, (void)sp, (void)fp, (void)link;
    *next = 0;
}
#endif
#endif
