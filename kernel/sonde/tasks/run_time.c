/* Each thread's exact run time, and the profiler's own share of it. */
#include "../recorder/visit.h"

#if SONDE_TASKS

/* A sample between the two readings would be in one total and not in the other. */
static struct sonde_own_work sonde_read_clocks(const struct sonde_cpu *cpu)
{
    struct sonde_own_work reading;
    for (int tries = 0; tries < 2; tries++) {
        reading.own_ticks = sonde_load_time(&cpu->own_ticks);
        reading.start = sonde_read_clock();
        if (reading.own_ticks == sonde_load_time(&cpu->own_ticks))
            break;
    }
    return reading;
}

struct sonde_own_work sonde_begin_own_work(void)
{
    return sonde_read_clocks(&sonde_core.cpus[sonde_this_cpu()]);
}

/* Hooks within the work have added their time, which this replaces. */
void sonde_end_own_work(struct sonde_own_work work, uint32_t unseen_ticks)
{
    sonde_store_time(&sonde_core.cpus[sonde_this_cpu()].own_ticks,
                     work.own_ticks + unseen_ticks + (sonde_read_clock() - work.start));
}

void sonde_read_run_time(const struct sonde_task *task, uint64_t *ticks, uint64_t *own_ticks)
{
    *ticks = task->run_ticks;
    *own_ticks = task->own_ticks;
    /* A kernel may use one task for the idle loops of all its CPUs. */
    for (unsigned number = 0; number < sonde_cpu_count(); number++) {
        const struct sonde_cpu *cpu = &sonde_core.cpus[number];
        if (sonde_port_task(number) == task) {
            struct sonde_own_work reading = sonde_read_clocks(cpu);
            *ticks += reading.start - cpu->switched_at;
            *own_ticks += reading.own_ticks - cpu->own_at_switch;
        }
    }
}

void sonde_write_run_time(const struct sonde_task *task, bool is_baseline)
{
    uint64_t fields[SONDE_COUNTERS ? SONDE_RUN_TIME_FIELDS : SONDE_RUN_TIME_SWITCHES];
    struct sonde_entry entry = {SONDE_RECORD_RUN_TIME, SONDE_RUN_TIME_SWITCHES, fields, NULL, NULL};

    fields[SONDE_RUN_TIME_IS_BASELINE] = is_baseline;
    sonde_read_run_time(task, &fields[SONDE_RUN_TIME_TICKS], &fields[SONDE_RUN_TIME_OWN_TICKS]);
#if SONDE_COUNTERS
    entry.field_count += sonde_port_counters(task, &fields[SONDE_RUN_TIME_SWITCHES]);
#endif
    sonde_emit_state(&entry, task->id, task->process->recordings);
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
