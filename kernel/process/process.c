/* Making and freeing processes and threads, and adding up their run time. */
#include "process/process.h"
#include "files/file.h"
#include "memory/memory.h"

#define DEFAULT_UMASK 022

struct list all_processes = LIST_INIT(all_processes);

struct process idle_process = {
    .space = &kernel_space,
    .group = INIT_PID,
    .session = INIT_PID,
    .threads = LIST_INIT(idle_process.threads),
    .path = "",
    .name = "idle",
    .umask = DEFAULT_UMASK,
};

static void end_wait(struct timer *timeout)
{
    thread_wake(LIST_ITEM(timeout, struct thread, timeout));
}

/* It takes after the current thread, and is not yet in its process's list. */
struct thread *thread_create(struct process *process, int tid)
{
    struct thread *thread = kmalloc(sizeof *thread);
    if (!thread)
        return NULL;
    thread->stack = page_alloc(KERNEL_STACK_ORDER);
    if (!thread->stack) {
        kfree(thread);
        return NULL;
    }
    const struct thread *creator = current_thread();
    thread->process = process;
    thread->tid = tid;
    thread->affinity = creator->tid ? creator->affinity : ~0U;
    thread->priority = creator->priority;
    thread->blocked = creator->blocked;
    list_init(&thread->queue_link);
    list_init(&thread->pending.causes);
    timer_init(&thread->timeout, end_wait);
    arch_thread_init(thread);
    return thread;
}

void thread_free(struct thread *thread)
{
    signals_discard(&thread->pending, UINT64_MAX);
    page_free(thread->stack, KERNEL_STACK_ORDER);
    kfree(thread);
}

/* A child of the current process, with no threads, memory or files yet, and not listed. */
struct process *process_create(int pid)
{
    struct process *process = kmalloc(sizeof *process), *parent = current_process();
    if (!process)
        return NULL;
    process->space = &kernel_space;
    process->pid = pid;
    process->parent = parent;
    process->group = parent->group;
    process->session = parent->session;
    process->credentials = parent->credentials;
    process->umask = parent->umask;
    process->directory = inode_share(parent->directory);
    process->executable = parent->executable ? file_share(parent->executable) : NULL;
    process->path = parent->path;
    memcpy(process->name, parent->name, sizeof process->name);
    memcpy(process->actions, parent->actions, sizeof process->actions);
    list_init(&process->link);
    list_init(&process->threads);
    list_init(&process->waiters);
    list_init(&process->pending.causes);
    timer_init(&process->alarm, alarm_expire);
    return process;
}

void process_free(struct process *process)
{
    proc_forget(process);
    descriptors_close_all(process);
    space_release(process->space);
    signals_discard(&process->pending, UINT64_MAX);
    inode_release(process->directory);
    if (process->executable)
        file_release(process->executable);
    list_remove(&process->link);
    kfree(process);
}

/* Gives up the current process's memory, and lets a parent that lent it go on. */
void process_set_space(struct address_space *space)
{
    struct process *process = current_process();
    struct address_space *old = process->space;
    process->space = space;
    space_load(space);
    space_release(old);
    if (process->is_borrowing) {
        process->is_borrowing = false;
        wake_all(&process->parent->waiters);
    }
}

uint64_t thread_run_ticks(const struct thread *thread)
{
    bool is_running = thread->state == THREAD_RUNNING;
    return thread->run_ticks + (is_running ? clock_ticks() - thread->cpu->switch_time : 0);
}

uint64_t process_run_ticks(const struct process *process)
{
    uint64_t ticks = process->ended_threads_ticks;
    FOR_EACH_THREAD(thread, process)
        ticks += thread_run_ticks(thread);
    return ticks;
}
