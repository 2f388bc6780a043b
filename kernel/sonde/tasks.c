/* Threads: their life cycle, context switches and exact run times. */
#include "shortcut.h"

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

static void sonde_write_run_time(const struct sonde_task *task, bool is_baseline)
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

static void sonde_write_task(const struct sonde_task *task, const struct sonde_registers *creator,
                             bool is_baseline)
{
    const uint64_t fields[] = {creator ? 0u : (unsigned)SONDE_RESTATED, task->parent_tid};
    const struct sonde_bytes_pair name = {{task->name, NULL}, {sonde_text_size(task->name), 0}};
    const struct sonde_entry entry = {SONDE_THREAD_CREATE, 2, fields, creator,
                                      task->name ? &name : NULL};

    sonde_emit_state(&entry, task->id, task->process->recordings);
    sonde_write_run_time(task, is_baseline);
}

void sonde_restate_tasks(const struct sonde_process *process, bool is_start)
{
    for (const struct sonde_task *task = process->tasks; task; task = task->next)
        sonde_write_task(task, NULL, is_start);
}

SONDE_NOT_INLINED void sonde_task_create(struct sonde_task *task, struct sonde_process *process,
                                         uint32_t tid, const char *name)
{
    task->process = process = process ? process : &sonde_core.kernel;
    task->id = (uint64_t)process->pid << 32 | tid;
    task->ticket = ++sonde_core.last_ticket;
    task->run_ticks = task->own_ticks = 0;
    task->parent_tid = 0;
    task->name = name;
    SONDE_LINK(task, &process->tasks);

    if (sonde_wants(SONDE_MASK_STATE)) {
        struct sonde_registers creator;
        SONDE_FIND_CALLER(creator);
        task->parent_tid = (uint32_t)sonde_current_task()->id;
        sonde_write_task(task, &creator, true);
    }
}

SONDE_NOT_INLINED void sonde_task_exit(struct sonde_task *task)
{
    if (sonde_wants(SONDE_MASK_STATE)) {
        struct sonde_registers caller;
        const struct sonde_entry entry = {SONDE_THREAD_EXIT, 0, NULL, &caller, NULL};
        SONDE_FIND_CALLER(caller);
        sonde_write_run_time(task, false);
        sonde_emit_state(&entry, task->id, task->process->recordings);
    }
    SONDE_UNLINK(task);
}

/* Charges the task that leaves with all that has passed on this CPU since it came. */
SONDE_HOT void sonde_settle_run_time(const struct sonde_visit *visit)
{
    struct sonde_task *task = (struct sonde_task *)visit->task;
    struct sonde_cpu *cpu = visit->cpu;

    task->run_ticks += visit->now - cpu->switched_at;
    task->own_ticks += cpu->own_ticks - cpu->own_at_switch;
    cpu->switched_at = visit->now;
    cpu->own_at_switch = cpu->own_ticks;
}

/* After a followed switch, the next records are that thread's. */
SONDE_HOT void sonde_hand_over(struct sonde_writer *writer, const struct sonde_task *next)
{
    writer->thread = next->id;
    writer->ticket = next->ticket;
}

static SONDE_NOT_INLINED void sonde_switch_in_each(const struct sonde_task *next, unsigned reason,
                                                   const struct sonde_registers *caller)
{
    uint64_t fields[] = {next->id >> 32, (uint32_t)next->id, 0};
    const struct sonde_entry out = {SONDE_CONTEXT_SWITCH, 3, fields, caller, NULL};
    static const struct sonde_entry in = {SONDE_RECORD_SWITCH_IN, 0, NULL, NULL, NULL};
    uintptr_t interrupts = sonde_port_mask_interrupts();
    struct sonde_visit visit;

    sonde_enter(&visit);
    sonde_settle_run_time(&visit);
    SONDE_EACH_STATION(station, visit.cpu) {
        if (!sonde_station_wants(station, SONDE_CONTEXT_SWITCH))
            continue;
        bool follows = sonde_station_has(station, next);
        fields[2] = reason | (follows ? SONDE_SWITCH_FOLLOWED : 0);
        if (!sonde_station_has(station, visit.task)) {
            if (follows)
                sonde_append_at(station, &visit, &in, next->id);
        } else if (sonde_append_at(station, &visit, &out, visit.task->id) && follows) {
            sonde_hand_over(&station->writers[visit.level], next);
        }
    }
    sonde_leave(&visit, sonde_core.hook_ticks);
    sonde_port_restore_interrupts(interrupts);
}

SONDE_NOT_INLINED void sonde_record_switch(struct sonde_task *next, enum sonde_switch_reason reason)
{
    struct sonde_registers caller;

    SONDE_FIND_CALLER(caller);
#if SONDE_SHORTCUTS
    struct sonde_writer *writer = sonde_enter_shortcut(SONDE_CONTEXT_SWITCH);
    if (writer) {
        const struct sonde_visit visit = {writer->cpu, sonde_this_task(), 0, sonde_read_clock()};
        bool follows = sonde_station_has((struct sonde_station *)(void *)writer, next);
        uint8_t *out =
            sonde_begin_shortly(writer, visit.now, SONDE_CONTEXT_SWITCH, true, 3, next->id >> 32);

        out = sonde_put_short_varint(out, (uint32_t)next->id);
        *out++ = (uint8_t)((reason & SONDE_SWITCH_REASON) | (follows ? SONDE_SWITCH_FOLLOWED : 0));
        if (follows)
            sonde_hand_over(writer, next);
        sonde_settle_run_time(&visit);
        sonde_end_shortly_at(out, writer, &caller);
        return;
    }
#endif
    struct sonde_registers copy;
    sonde_copy_registers(&copy, &caller);
    sonde_switch_in_each(next, reason, &copy);
}

#endif
