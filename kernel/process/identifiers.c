/* What a process is known by: its pid, group, session and name. */
#include "boot/boot.h"
#include "profiling/hooks.h"
#include "syscall/syscall.h"

#include <linux/prctl.h>

#define LEAST_PID_MAX 3 /* init, and one more */
#define MOST_PID_MAX (1 << 22)
#define DEFAULT_PID_MAX 32768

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
