/* Tells the core of each process and thread, from its start to its end. */
#include "profiling/bulletins.h"
#include "profiling/counters.h"
#include "profiling/dumps.h"
#include "profiling/hooks.h"
#include "profiling/streams.h"

#define SIGNAL_STATUS_BASE 128

static uint64_t last_reading_ticks; /* of the last thread to exit */

void profiling_process_create(struct process *parent, struct process *child)
{
    sonde_process_create(&child->profiling.core,
                         parent == &idle_process ? NULL : &parent->profiling.core, child->pid,
                         child->path);
    probes_fork(parent, child);
    child->profiling.has_obeyed_environment = parent->profiling.has_obeyed_environment;
    bulletin_inherit(parent, child);
}

/* The old program's registers would be named from the new one's mappings. */
static void forget_user_registers(void)
{
    memset(user_frame(current_thread()), 0, sizeof(struct trap_frame));
}

void profiling_process_exec(struct process *process, bool is_set_id, uintptr_t bulletin)
{
    forget_user_registers();
    counters_close();
    bulletin_begin(process, bulletin);
    branches_leave_program();
    if (is_set_id)
        branches_flush();
    sonde_process_exec(&process->profiling.core, process->path, is_set_id);
    current_thread()->profiling.user_calls.count = 0;
    current_thread()->profiling.allocation.return_address = 0;
    process->profiling.reports_allocations = false;
    process->profiling.has_breakpoints = false;
    profiling_credentials_changed(process);
    if (is_set_id) {
        write_exit_dumps();
        probes_review();
        wake_stream_readers();
    }
}

/* The events of an exit follow the last reading of its thread's run time, so the parent carries
 * them, as the profiler's. With one CPU, the parent is not running meanwhile. */
static void charge_exit_to(const struct process *parent)
{
    if (cpu_count > 1 || list_is_empty(&parent->threads))
        return;
    struct sonde_task *task = LIST_ITEM(parent->threads.next, struct thread, link)->profiling.task;
    uint64_t ticks = clock_ticks() - last_reading_ticks;
    task->run_ticks += ticks;
    sonde_add_own_ticks(task, (int64_t)ticks);
}

void profiling_process_exit(struct process *process, int wait_status)
{
    int signal = wait_status & 0x7f;
    int status = signal ? SIGNAL_STATUS_BASE + signal : wait_status >> 8;
    char buffer[PATH_MAX];
    const char *directory =
        sonde_pid_is_taken(process->pid) ? path_of(process->directory, "", buffer) : NULL;
    bool was_on = sonde_wants(SONDE_MASK_STATE);

    sonde_process_exit(&process->profiling.core, status, directory);
    if (was_on) {
        /* What others record changes only with a recording's root or holder. */
        if (directory || process->profiling.has_controlled)
            bulletins_update();
        wake_stream_readers();
        charge_exit_to(process->parent);
    }
}

void profiling_process_emptying(struct process *process)
{
    branches_leave_program();
    counters_close();
    forget_user_registers();
    process->profiling.has_breakpoints = false;
}

void profiling_process_emptied(void)
{
    write_exit_dumps();
    probes_review();
}

void profiling_thread_create(struct thread *parent, struct thread *thread)
{
    thread->profiling.task = &thread->profiling.own_task;
    counters_begin(thread);
    sonde_task_create(thread->profiling.task, &thread->process->profiling.core, thread->tid, NULL);
    sonde_task_priority(thread->profiling.task, thread->priority);
    probes_thread_create(thread);
    branches_thread_create(parent, thread);
    if (parent->process == &idle_process)
        profiling_boot_done();
}

void profiling_thread_exit(struct thread *thread)
{
    branches_leave_program();
    probes_thread_exit(thread);
    counters_close();
    last_reading_ticks = clock_ticks();
    sonde_task_exit(thread->profiling.task);
}

void profiling_credentials_changed(struct process *process)
{
    const struct identity *user = &process->credentials.user;
    sonde_process_set_user(&process->profiling.core, user->effective,
                           user->real != user->effective || user->saved != user->effective);
    bulletin_update(process);
}
