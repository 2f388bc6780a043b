/* Each thread's exact run time, and the profiler's own share of it. */
#include "run_time.h"

#if SONDE_TASKS

/* How often a reading of a task's run time starts afresh because another CPU has added to it. */
#define SONDE_READING_TRIES 64
/* How long it waits for a hook, with interrupts masked. A slightly wrong reading does no harm. */
#define SONDE_READING_PATIENCE (1 << 16)

SONDE_INLINE uint64_t sonde_quick_now(void)
{
    return SONDE_CLOCK_BITS == 64 ? sonde_port_clock() : sonde_now();
}

/* A sample between the two readings would be in one total and not in the other. */
SONDE_STEP struct sonde_own_work sonde_read_clocks(const struct sonde_per_cpu_hooks *cpu)
{
    const uint64_t *own_ticks = &cpu->levels[0].own_ticks;
    struct sonde_own_work reading;

    for (int tries = 0; tries < 2; tries++) {
        reading.own_ticks = sonde_load_time(own_ticks);
        reading.start = sonde_quick_now();
        if (reading.own_ticks == sonde_load_time(own_ticks))
            break;
    }
    return reading;
}

struct sonde_own_work sonde_begin_own_work(void)
{
    unsigned cpu = sonde_this_cpu();
    return sonde_read_clocks(&sonde_core.cpus[cpu < SONDE_MAX_CPUS ? cpu : 0]);
}

/* Hooks within the work have added their time, which this replaces. */
void sonde_end_own_work(struct sonde_own_work work, uint32_t unseen_ticks)
{
    unsigned cpu = sonde_this_cpu();
    if (cpu < SONDE_MAX_CPUS)
        sonde_store_time(&sonde_core.cpus[cpu].levels[0].own_ticks,
                         work.own_ticks + unseen_ticks + (sonde_quick_now() - work.start));
}

SONDE_FLAT uint8_t *sonde_put_running_time(uint8_t *out, const struct sonde_hook *hook)
{
    const struct sonde_per_cpu_hooks *cpu = sonde_cpu_of(hook);
    const struct sonde_task *task = hook->task;

    out = sonde_put_wide(out, sonde_load_time(&task->run_ticks) + hook->now - cpu->switched_at);
    return sonde_put_wide(out, sonde_load_time(&task->own_ticks) + cpu->levels[0].own_ticks -
                                   cpu->own_at_switch);
}

/* The task may be on any number of CPUs, and may leave one meanwhile. */
static void sonde_read_run_time(const struct sonde_task *task, uint64_t *fields)
{
    uintptr_t interrupts = sonde_port_mask_interrupts();
    uint64_t ticks, own_ticks, settled;
    unsigned tries = 0;

    do {
        settled = ticks = sonde_load_time(&task->run_ticks);
        sonde_wait_for_hooks(SONDE_READING_PATIENCE);
        own_ticks = sonde_load_time(&task->own_ticks);
        for (unsigned number = 0; number < sonde_cpu_count(); number++) {
            const struct sonde_per_cpu_hooks *cpu = &sonde_core.cpus[number];
            if (sonde_port_task(number) != task)
                continue;
            ticks -= sonde_load_time(&cpu->switched_at);
            own_ticks -= sonde_load_time(&cpu->own_at_switch);
            struct sonde_own_work reading = sonde_read_clocks(cpu);
            ticks += reading.start;
            own_ticks += reading.own_ticks;
        }
        sonde_wait_for_hooks(SONDE_READING_PATIENCE);
    } while (SONDE_MAX_CPUS > 1 && settled != sonde_load_time(&task->run_ticks) &&
             ++tries < SONDE_READING_TRIES);
    sonde_port_restore_interrupts(interrupts);
    fields[SONDE_RUN_TIME_TICKS] = ticks;
    fields[SONDE_RUN_TIME_OWN_TICKS] = own_ticks;
}

#if SONDE_SYSCALLS
uint64_t sonde_work_ticks(void)
{
    const struct sonde_task *task = sonde_port_current_task();
    unsigned number = sonde_this_cpu();
    const struct sonde_per_cpu_hooks *cpu = &sonde_core.cpus[number < SONDE_MAX_CPUS ? number : 0];
    struct sonde_own_work reading = sonde_read_clocks(cpu);

    return task->run_ticks + (reading.start - cpu->switched_at) - task->own_ticks -
           (reading.own_ticks - cpu->own_at_switch);
}
#endif

void sonde_write_run_time(const struct sonde_task *task, bool is_baseline)
{
    uint64_t fields[SONDE_COUNTERS ? SONDE_RUN_TIME_FIELDS : SONDE_RUN_TIME_SWITCHES];
    struct sonde_entry entry = {SONDE_RECORD_RUN_TIME, SONDE_RUN_TIME_SWITCHES, fields, NULL, NULL};

    fields[SONDE_RUN_TIME_IS_BASELINE] = is_baseline;
    sonde_read_run_time(task, fields);
#if SONDE_COUNTERS
    entry.field_count += sonde_port_counters(task, &fields[SONDE_RUN_TIME_SWITCHES]);
#endif
    sonde_emit_state(&entry, (sonde_thread_id)task->id, task->process->recordings);
}

void sonde_write_run_times(struct sonde_recording *recording, const struct sonde_process *process)
{
    sonde_core.restating = recording;
    for (const struct sonde_task *task = process->tasks; task; task = task->next)
        sonde_write_run_time(task, false);
    sonde_core.restating = NULL;
}

void sonde_write_members_run_times(struct sonde_recording *recording)
{
    SONDE_EACH_MEMBER(process, recording) {
        sonde_write_run_times(recording, process);
    }
}

#endif
