/* Turning recordings on and off, safely against the hooks that run meanwhile. */
#include "buffer.h"
#include "upcalls.h"

#if !SONDE_SAMPLES_ONLY
uint32_t sonde_active;
#endif

void sonde_wait_for_hooks(uintptr_t patience)
{
    for (unsigned cpu = 0; cpu < sonde_cpu_count(); cpu++)
        for (unsigned level = 0; level < SONDE_LEVELS; level++)
            sonde_wait_until_zero(&sonde_core.cpus[cpu].levels[level].is_busy, patience);
}

struct sonde_writer *sonde_writer_at(const struct sonde_recording *recording, unsigned index)
{
    for (unsigned cpu = 0; cpu < sonde_cpu_count(); cpu++, index -= SONDE_WRITERS)
        if (index < SONDE_WRITERS)
            return &recording->cpus[cpu]->writers[index];
    return NULL;
}

struct sonde_ledger_chunk *sonde_ledger_at(struct sonde_recording *recording, unsigned index)
{
    struct sonde_writer *writer = sonde_writer_at(recording, index);
    if (writer)
        return &writer->ledger;
    return index == sonde_cpu_count() * SONDE_WRITERS ? &recording->refused : NULL;
}

/* Tells the hooks what the recordings now want. */
static void sonde_update_active(void)
{
#if !SONDE_SAMPLES_ONLY
    uint32_t active = 0;
    uintptr_t shortest = 0;
    bool copies_stacks = false;

    SONDE_EACH_RECORDING(recording) {
        uint32_t mask = recording->is_on ? recording->mask : 0;
        uintptr_t period = recording->cpus[0]->timer.period;
        active |= mask;
        copies_stacks |= mask && recording->options.stack_copy_size;
        if ((mask & SONDE_MASK(SONDE_SAMPLE)) && period - 1 < shortest - 1)
            shortest = period;
    }
#if SONDE_PROCESSES
    SONDE_STORE(sonde_core.copies_stacks, copies_stacks, RELAXED);
#endif
    (void)copies_stacks;
    SONDE_STORE(sonde_core.shortest_period, shortest, RELAXED);
#if SONDE_LATENCY
    /* Hooks that were off have missed the ends of what they had seen begin. */
    for (unsigned cpu = 0; cpu < sonde_cpu_count(); cpu++) {
        if (active & SONDE_MASK_HANDLERS && !(sonde_active & SONDE_MASK_HANDLERS))
            sonde_core.cpus[cpu].interrupts.depth = 0;
        if (active & ~sonde_active & SONDE_MASK(SONDE_INTERRUPT))
            sonde_core.cpus[cpu].interrupts.off_depth = 0;
    }
#endif
    SONDE_STORE(sonde_active, active, SEQ_CST);
    sonde_update_events();
#endif
}

void sonde_set_mask(struct sonde_recording *recording, uint64_t mask)
{
    const uint32_t for_root = SONDE_MASK(SONDE_KMALLOC) | SONDE_MASK(SONDE_KFREE);
    struct sonde_writer *writer;

    recording->mask = ((uint32_t)mask & SONDE_MASK_ALL) | SONDE_MASK_STATE;
    if (sonde_hides_kernel(recording))
        recording->mask &= ~for_root;
    for (unsigned i = 0; (writer = sonde_writer_at(recording, i)); i++)
        SONDE_STORE(writer->mask, recording->mask, RELAXED);
    if (SONDE_SYSCALLS + SONDE_PROVIDERS + SONDE_PROBES > 0 && recording->is_on) {
        recording->every_mask |= recording->mask;
        sonde_describe(recording);
        sonde_update_active();
    }
}

#if !SONDE_SAMPLES_ONLY
static void sonde_prepare_cpus(struct sonde_recording *recording, uint64_t now)
{
    for (unsigned number = 0; number < sonde_cpu_count(); number++) {
        struct sonde_timer *timer = &recording->cpus[number]->timer;
        /* Anywhere in the first period, so that a short run gets its fair chance of a sample. */
        timer->deadline = now + (sonde_jitter(timer->period, &timer->seed) - timer->period / 2);
#if SONDE_COUNTERS
        timer->due_count = 0;
        if (recording->options.sample_source != SONDE_ON_TIME)
            timer->deadline = SONDE_NEVER;
#endif
#if SONDE_TASKS
        /* Run time is kept only while something records. */
        struct sonde_per_cpu_hooks *cpu = &sonde_core.cpus[number];
        if (!sonde_active) {
            sonde_store_time(&cpu->switched_at, now);
            sonde_store_time(&cpu->own_at_switch, sonde_load_time(&cpu->levels[0].own_ticks));
        }
#endif
    }
    recording->ledgers_drained = 0;
}
#endif

/* A recording that has ended well has sealed ledgers, so that a search of RAM can trust them. */
static void sonde_seal_ledgers(struct sonde_recording *recording, bool is_sealed)
{
    struct sonde_ledger_chunk *ledger;

    for (unsigned i = 0; !SONDE_SAMPLES_ONLY && (ledger = sonde_ledger_at(recording, i)); i++) {
        if (is_sealed)
            sonde_seal_chunk(&ledger->header, &ledger->times);
        else
            SONDE_STORE(ledger->header.seal, SONDE_OPEN, SEQ_CST);
        sonde_show_chunk(&ledger->header);
    }
}

/* Adds each writer to its hook's list, or takes it off. */
static void sonde_link_writers(struct sonde_recording *recording)
{
    struct sonde_writer *writer;

    for (unsigned i = 0; (writer = sonde_writer_at(recording, i)); i++) {
        struct sonde_writer **link = &writer->hook->writers;
        if (!SONDE_SAMPLES_ONLY && writer->pool != recording->pools)
            continue;
        while (*link && *link != writer)
            link = &(*link)->next;
        if (recording->is_on) {
#if SONDE_SYSCALLS
            writer->member_bit = recording->member_bit;
#endif
            writer->next = NULL;
        }
        SONDE_STORE(*link, recording->is_on ? writer : writer->next, SEQ_CST);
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
    /* The state comes before the first event that it explains. */
    sonde_prepare_cpus(recording, now);
    sonde_restate(recording, true);
#endif
    sonde_link_writers(recording);
    sonde_update_active();
}

void sonde_stop(struct sonde_recording *recording)
{
    struct sonde_writer *writer;

    if (!recording->is_on)
        return;
    sonde_write_members_run_times(recording);
    recording->is_on = false;
    sonde_link_writers(recording);
    sonde_update_active();
    sonde_wait_for_hooks(SONDE_FOREVER);
#if SONDE_MAX_CPUS > 1
    sonde_wait_until_zero(&sonde_core.surplus_hooks, SONDE_FOREVER);
#endif

    recording->stop_time = sonde_now();
    for (unsigned i = 0; (writer = sonde_writer_at(recording, i)); i++)
        sonde_flush_writer(writer);
    sonde_seal_full_chunks(recording);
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
    sonde_forget_members(recording);
    sonde_release(recording);
}
#endif
