/* The life cycle of threads. */
#include "latency.h"

#if SONDE_TASKS

static void sonde_write_task(const struct sonde_task *task, const struct sonde_registers *creator,
                             bool is_baseline)
{
    const uint64_t fields[] = {creator ? 0u : (unsigned)SONDE_RESTATED, task->parent_tid};
    const struct sonde_bytes_pair name = {{task->name, NULL}, {sonde_text_size(task->name), 0}};
    const struct sonde_entry entry = {SONDE_THREAD_CREATE, 2, fields, creator,
                                      task->name ? &name : NULL};

    sonde_emit_state(&entry, (sonde_thread_id)task->id, task->process->recordings);
    sonde_write_run_time(task, is_baseline);
    sonde_restate_priority(task);
}

void sonde_restate_tasks(const struct sonde_process *process, bool is_start)
{
    for (const struct sonde_task *task = process->tasks; task; task = task->next)
        sonde_write_task(task, NULL, is_start);
}

#if !SONDE_PROCESSES
void sonde_restate_members(struct sonde_recording *recording, bool is_start)
{
    (void)recording;
    sonde_restate_tasks(&sonde_core.kernel, is_start);
}
#endif

SONDE_NOT_INLINED void sonde_task_create(struct sonde_task *task, struct sonde_process *process,
                                         uint32_t tid, const char *name)
{
    task->process = process = process ? process : &sonde_core.kernel;
    task->id = (uint64_t)process->pid << 32 | tid;
    task->run_ticks = task->own_ticks = 0;
    task->parent_tid = 0;
    task->name = name;
#if SONDE_LATENCY
    task->has_priority = false;
#endif
    SONDE_LINK(task, &process->tasks);

    if (sonde_wants(SONDE_MASK_STATE)) {
        task->parent_tid = (uint32_t)sonde_current_task()->id;
        sonde_write_task(task, SONDE_CONTROL_CALLER(), true);
    }
}

SONDE_NOT_INLINED void sonde_task_exit(struct sonde_task *task)
{
    if (sonde_wants(SONDE_MASK_STATE)) {
        const struct sonde_entry entry = {SONDE_THREAD_EXIT, 0, NULL, SONDE_CONTROL_CALLER(), NULL};
        sonde_write_run_time(task, false);
        sonde_emit_state(&entry, (sonde_thread_id)task->id, task->process->recordings);
    }
    SONDE_UNLINK(task);
}

#endif
