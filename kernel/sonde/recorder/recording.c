/* Turning recordings on and off, safely against the hooks that run meanwhile. */
#include "internal.h"

#if !SONDE_SAMPLES_ONLY
uint32_t sonde_active;
#endif

void sonde_wait_for_writers(uintptr_t patience)
{
    /* On one CPU, control runs only when no hook does. */
    for (unsigned cpu = 0; SONDE_MAX_CPUS > 1 && cpu < sonde_cpu_count(); cpu++)
        for (unsigned level = 0; level < SONDE_LEVELS; level++)
            for (uintptr_t left = patience;
                 left && SONDE_LOAD(sonde_core.cpus[cpu].busy[level], SEQ_CST);)
                left -= patience != SONDE_FOREVER;
}

#if SONDE_SHORTCUTS
static void sonde_update_shortcuts(void)
{
    for (unsigned type = 0; type < SONDE_COUNT_OF(sonde_core.cpus[0].only_writer); type++) {
        const struct sonde_recording *only = NULL;
        unsigned wanting = 0;
        SONDE_EACH_RECORDING(recording) {
            if (recording->is_on && (recording->mask & SONDE_MASK(type))) {
                only = recording;
                wanting++;
            }
        }
        bool has_shortcut = wanting == 1 && !only->options.stack_copy_size;
        for (unsigned cpu = 0; cpu < sonde_cpu_count(); cpu++)
            SONDE_STORE(sonde_core.cpus[cpu].only_writer[type],
                        has_shortcut ? only->stations[cpu]->writers : NULL, SEQ_CST);
    }
}
#endif

/* Tells the hooks what the recordings now want. */
static void sonde_update_active(void)
{
#if SONDE_SHORTCUTS
    sonde_update_shortcuts();
#endif
#if !SONDE_SAMPLES_ONLY
    uint32_t active = 0;
    SONDE_EACH_RECORDING(recording) {
        active |= recording->is_on ? recording->mask : 0;
    }
    SONDE_STORE(sonde_active, active, SEQ_CST);
#endif
#if SONDE_PROVIDERS
    sonde_update_events();
#endif
}

void sonde_set_mask(struct sonde_recording *recording, uint64_t mask)
{
    const uint32_t for_root = SONDE_MASK(SONDE_KMALLOC) | SONDE_MASK(SONDE_KFREE);

    recording->mask = ((uint32_t)mask & SONDE_MASK_ALL) | SONDE_MASK_STATE;
    if (SONDE_SYSCALLS && recording->is_unprivileged)
        recording->mask &= ~for_root;
    for (unsigned cpu = 0; cpu < sonde_cpu_count(); cpu++)
        SONDE_STORE(recording->stations[cpu]->mask, recording->mask, RELAXED);
    if ((SONDE_SYSCALLS || SONDE_PROVIDERS) && recording->is_on) {
        recording->every_mask |= recording->mask;
        sonde_describe(recording);
        sonde_update_active();
    }
}

#if !SONDE_SAMPLES_ONLY
static uintptr_t sonde_sample_period(uint32_t rate_hz)
{
    uint64_t ticks = sonde_quotient(sonde_core.machine->ticks_per_second, rate_hz);
    return ticks == 0 ? 1 : ticks < UINTPTR_MAX / 2 ? (uintptr_t)ticks : UINTPTR_MAX / 2;
}

static void sonde_prepare_cpus(struct sonde_recording *recording, uint64_t now)
{
    uintptr_t period = sonde_sample_period(recording->options.rate_hz);

    for (unsigned number = 0; number < sonde_cpu_count(); number++) {
        struct sonde_station *station = recording->stations[number];
        struct sonde_cpu *cpu = &sonde_core.cpus[number];
        /* Anywhere in the first period, so that a short run gets its fair chance of a sample. */
        station->period = period;
        station->deadline = now + sonde_jitter(period, &station->seed) - period / 2;
#if SONDE_COUNTERS
        station->due_count = 0;
        if (recording->options.sample_source != SONDE_ON_TIME)
            station->deadline = SONDE_NEVER;
#endif
        /* Run time is kept only while something records. */
        if (!sonde_active) {
            cpu->switched_at = now;
            cpu->own_at_switch = sonde_load_time(&cpu->own_ticks);
        }
    }
    recording->closing_step = 0;
}
#endif

/* Or a search of RAM would call the counts of a recording that has ended well unverified. */
static void sonde_seal_ledgers(struct sonde_recording *recording, bool is_sealed)
{
    struct sonde_ledger_chunk *ledger;

    for (unsigned i = 0; !SONDE_SAMPLES_ONLY && (ledger = sonde_ledger_at(recording, i)); i++) {
        if (is_sealed)
            sonde_seal_chunk(&ledger->header, &ledger->times);
        else
            SONDE_STORE(ledger->header.seal, SONDE_OPEN, SEQ_CST);
    }
}

void sonde_start(struct sonde_recording *recording)
{
    uint64_t now = sonde_now();

    if (recording->is_on)
        return;
    if (!recording->descriptions)
        recording->start_time = now;
    recording->stop_time = 0;
    recording->every_mask |= recording->mask;
    recording->is_on = true;
    sonde_seal_ledgers(recording, false);
    sonde_describe(recording);
#if !SONDE_SAMPLES_ONLY
    sonde_prepare_cpus(recording, now);
#endif

    /* Nothing but state is wanted until the state that explains it has been written. */
    for (unsigned cpu = 0; cpu < sonde_cpu_count(); cpu++) {
        struct sonde_station *station = recording->stations[cpu];
        station->member_bit = recording->member_bit;
        station->next = sonde_core.cpus[cpu].stations;
        if (!SONDE_SAMPLES_ONLY)
            station->mask = SONDE_MASK_STATE;
        SONDE_STORE(sonde_core.cpus[cpu].stations, station, SEQ_CST);
    }
#if !SONDE_SAMPLES_ONLY
    sonde_restate(recording, true);
    for (unsigned cpu = 0; cpu < sonde_cpu_count(); cpu++)
        SONDE_STORE(recording->stations[cpu]->mask, recording->mask, SEQ_CST);
#endif
    sonde_update_active();
}

void sonde_stop(struct sonde_recording *recording)
{
    if (!recording->is_on)
        return;
#if SONDE_TASKS
    sonde_write_members_run_times(recording);
#endif

    for (unsigned cpu = 0; cpu < sonde_cpu_count(); cpu++) {
        struct sonde_station **link = &sonde_core.cpus[cpu].stations;
        while (*link != recording->stations[cpu])
            link = &(*link)->next;
        SONDE_STORE(*link, (*link)->next, SEQ_CST);
    }
    recording->is_on = false;
    sonde_update_active();
    sonde_wait_for_writers(SONDE_FOREVER);

    recording->stop_time = sonde_now();
    for (unsigned cpu = 0; cpu < sonde_cpu_count(); cpu++) {
        for (unsigned i = 0; i < SONDE_WRITERS; i++) {
            recording->stations[cpu]->writers[i].limit = 0;
            sonde_seal_open_chunk(&recording->stations[cpu]->writers[i]);
        }
    }
    sonde_seal_ledgers(recording, true);
    sonde_describe(recording);
}

#if !SONDE_SAMPLES_ONLY
void sonde_close(struct sonde_recording *recording)
{
    struct sonde_recording **link = &sonde_core.recordings;

    sonde_stop(recording);
    while (*link != recording)
        link = &(*link)->next;
    *link = recording->next;
#if SONDE_SYSCALLS
    sonde_forget_members(recording);
#endif
    sonde_release(recording);
}
#endif
