/* Making, finding and freeing processes and threads. */
#include "boot/boot.h"
#include "memory/memory.h"
#include "profiling/hooks.h"
#include "syscall/syscall.h"

#include <linux/prctl.h>

#define LEAST_PID_MAX 3 /* init, and one more */
#define MOST_PID_MAX (1 << 22)
#define DEFAULT_PID_MAX 32768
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

static int pid_max, last_pid;
static bool pids_have_wrapped;

void pids_init(void)
{
    pid_max = (int)kernel_argument_number("pid_max", LEAST_PID_MAX, MOST_PID_MAX, DEFAULT_PID_MAX);
}

struct process *process_find(int pid)
{
    FOR_EACH_PROCESS(process) {
        if (process->pid == pid)
            return process;
    }
    return NULL;
}

struct thread *thread_find(int tid)
{
    FOR_EACH_PROCESS(process) {
        FOR_EACH_THREAD(thread, process) {
            if (thread->tid == tid)
                return thread;
        }
    }
    return NULL;
}

bool process_is_named_by(const struct process *process, int pid)
{
    if (pid > 0)
        return process->pid == pid;
    return pid == -1 || process->group == (pid ? -(long)pid : current_process()->group);
}

static bool pid_is_used(int pid)
{
    FOR_EACH_PROCESS(process) {
        if (process->pid == pid || process->group == pid || process->session == pid)
            return true;
    }
    return thread_find(pid) || profiling_pid_is_taken(pid);
}

/* Processes and threads share the numbers below pid_max. */
int pid_allocate(void)
{
    for (int tries = 0; tries < pid_max; tries++) {
        if (++last_pid >= pid_max) {
            last_pid = INIT_PID + 1;
            pids_have_wrapped = true;
        }
        if (!pids_have_wrapped || !pid_is_used(last_pid))
            return last_pid;
    }
    return -EAGAIN;
}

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

SYSCALL(getpid, void)
{
    return current_process()->pid;
}

SYSCALL(getppid, void)
{
    return current_process()->parent->pid;
}

SYSCALL(gettid, void)
{
    return current_thread()->tid;
}

SYSCALL(set_tid_address, uintptr_t address)
{
    current_thread()->clear_tid_address = address;
    return current_thread()->tid;
}

static struct process *process_or_self(int pid)
{
    return pid ? process_find(pid) : current_process();
}

SYSCALL(getpgid, int pid)
{
    const struct process *process = process_or_self(pid);
    return process ? process->group : -ESRCH;
}

SYSCALL(setpgid, int pid, int group)
{
    struct process *process = process_or_self(pid);
    if (!process || (process != current_process() && process->parent != current_process()))
        return -ESRCH;
    if (group < 0)
        return -EINVAL;
    process->group = group ?: process->pid;
    return 0;
}

SYSCALL(getsid, int pid)
{
    const struct process *process = process_or_self(pid);
    return process ? process->session : -ESRCH;
}

SYSCALL(setsid, void)
{
    struct process *process = current_process();
    if (process->group == process->pid)
        return -EPERM;
    return process->session = process->group = process->pid;
}

/* Only a process has a name, so only its first thread can change it. */
SYSCALL(prctl, int option, uintptr_t name)
{
    struct process *process = current_process();
    if (option == PR_GET_NAME)
        return copy_to_user(name, process->name, NAME_SIZE);
    if (option != PR_SET_NAME)
        return -EINVAL;
    char wanted[NAME_SIZE] = "";
    if (copy_string_from_user(wanted, name, NAME_SIZE - 1) == -EFAULT)
        return -EFAULT;
    if (current_thread()->tid == process->pid)
        memcpy(process->name, wanted, NAME_SIZE);
    return 0;
}
