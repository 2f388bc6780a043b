/* How threads and processes end, and how their parents hear of it. */
#include "profiling/hooks.h"
#include "syscall/syscall.h"

#include <linux/wait.h>

#define STATUS_OF_EXIT(code) (((code)&0xff) << 8)

static bool is_only_thread(const struct thread *thread)
{
    return thread->link.next == thread->link.previous;
}

void process_tell_parent(struct process *process, int wait_status, int code)
{
    process->wait_status = wait_status;
    process->has_news = true;
    struct process *parent = process->parent;
    wake_all(&parent->waiters);
    if (code == CLD_STOPPED && (parent->actions[SIGCHLD - 1].flags & SA_NOCLDSTOP))
        return;
    struct signal_cause cause = {
        .code = code,
        .pid = process->pid,
        .uid = process->credentials.user.real,
        .status = code == CLD_KILLED ? wait_status : wait_status >> 8,
    };
    signal_process(parent, SIGCHLD, &cause);
}

static void announce_end(struct process *process)
{
    int status = process->wait_status;
    process_tell_parent(process, status, status & 0xff ? CLD_KILLED : CLD_EXITED);
}

static void give_to_init(struct process *process)
{
    process->parent = process_find(INIT_PID);
    if (process->is_zombie)
        announce_end(process);
}

static bool wants_zombies(const struct process *parent)
{
    const struct signal_action *action = &parent->actions[SIGCHLD - 1];
    return action->handler != HANDLER_IGNORE && !(action->flags & SA_NOCLDWAIT);
}

static void empty(struct process *process)
{
    profiling_process_emptying(process);
    timer_cancel(&process->alarm);
    descriptors_close_all(process);
    process_set_space(&kernel_space);
    FOR_EACH_PROCESS(child) {
        if (child->parent == process)
            give_to_init(child);
    }
}

static void become_zombie(struct process *process, int wait_status)
{
    if (process->pid == INIT_PID)
        panic("init ended with wait status 0x%x", wait_status);
    process->is_exiting = true;
    process->wait_status = wait_status;
    /* Emptying is part of a process's cost, but the events of a failure need its stack. */
    if (wait_status == 0)
        empty(process);
    profiling_thread_exit(current_thread());
    profiling_process_exit(process, wait_status);
    if (wait_status != 0)
        empty(process);
    profiling_process_emptied();
    process->is_zombie = true;
    announce_end(process);
    if (!wants_zombies(process->parent))
        give_to_init(process);
}

KERNEL_EVENT(exited, "Kernel-Scheduler/Exit:1:4 run_ns:u");

void thread_exit(int wait_status)
{
    struct thread *thread = current_thread();
    struct process *process = thread->process;
    SONDE_EMIT(exited, ticks_to_ns(thread_run_ticks(thread)));
    if (is_only_thread(thread)) {
        become_zombie(process, process->is_exiting ? process->wait_status : wait_status);
    } else {
        profiling_thread_exit(thread);
        if (thread->clear_tid_address) {
            copy_to_user(thread->clear_tid_address, &(int){0}, sizeof(int));
            futex_wake_one(thread->clear_tid_address);
        }
    }
    process->ended_threads_ticks += thread_run_ticks(thread);
    list_remove(&thread->link);
    wake_all(&process->waiters);
    schedule(SWITCH_EXITED);
    panic("a thread ran after its exit");
}

/* The first thread to end the others wins, so this returns only in that one. */
static void doom_other_threads(void)
{
    if (current_thread()->must_exit)
        thread_exit(0);
    FOR_EACH_THREAD(thread, current_process()) {
        if (thread != current_thread()) {
            thread->must_exit = true;
            signal_alert(thread);
        }
    }
}

void process_end_other_threads(void)
{
    doom_other_threads();
    while (!is_only_thread(current_thread()))
        wait_uninterruptibly(&current_process()->waiters);
}

void process_exit(int wait_status)
{
    doom_other_threads();
    struct process *process = current_process();
    process->is_exiting = true;
    process->has_news = false;
    process->wait_status = wait_status;
    thread_exit(wait_status);
}

SYSCALL(exit, int code)
{
    thread_exit(STATUS_OF_EXIT(code));
}

SYSCALL(exit_group, int code)
{
    process_exit(STATUS_OF_EXIT(code));
}

static long collect(struct process *child, uintptr_t status, uintptr_t usage)
{
    int pid = child->pid;
    uint64_t ticks = process_run_ticks(child) + child->children_ticks;
    if ((status && copy_to_user(status, &child->wait_status, sizeof(int))) ||
        (usage && usage_to_user(usage, ticks)))
        return -EFAULT;
    child->has_news = false;
    if (child->is_zombie) {
        current_process()->children_ticks += ticks;
        process_free(child);
    }
    return pid;
}

SYSCALL(wait4, int pid, uintptr_t status, unsigned options, uintptr_t usage)
{
    if (options & ~(WNOHANG | WUNTRACED | WCONTINUED | __WALL))
        return -EINVAL;
    struct process *parent = current_process();
    for (;;) {
        bool has_children = false;
        FOR_EACH_PROCESS(child) {
            if (child->parent != parent || !process_is_named_by(child, pid))
                continue;
            if (child->is_zombie || (child->has_news && (options & WUNTRACED)))
                return collect(child, status, usage);
            has_children = true;
        }
        if (!has_children)
            return -ECHILD;
        if (options & WNOHANG)
            return 0;
        int error = wait_on(&parent->waiters, NO_DEADLINE);
        if (error)
            return error;
    }
}
