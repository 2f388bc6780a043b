/* Sending signals, and keeping them until they are taken. */
#include "memory/memory.h"
#include "process/process.h"
#include "syscall/syscall.h"

#define IGNORED_BY_DEFAULT \
    (SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH))

struct kept_cause {
    struct list link;
    int signal;
    struct signal_cause cause;
};

bool signal_is_ignored(const struct process *process, int signal)
{
    uintptr_t handler = process->actions[signal - 1].handler;
    if (handler != HANDLER_DEFAULT)
        return handler == HANDLER_IGNORE;
    return (SIGNAL_BIT(signal) & IGNORED_BY_DEFAULT) || process->pid == INIT_PID;
}

void signal_alert(struct thread *thread)
{
    if (thread->state != THREAD_RUNNING) {
        thread_wake(thread);
        return;
    }
    work_request(thread->cpu, WORK_SIGNAL);
    if (thread->cpu != this_cpu())
        arch_interrupt_cpu(thread->cpu);
}

void signals_discard(struct pending_signals *pending, uint64_t set)
{
    pending->set &= ~set;
    LIST_FOR_EACH(struct kept_cause, kept, &pending->causes, link) {
        if (SIGNAL_BIT(kept->signal) & set) {
            list_remove(&kept->link);
            kfree(kept);
        }
    }
}

/* Without memory the signal still arrives, as if from the kernel. */
static void add_pending(struct pending_signals *pending, int signal,
                        const struct signal_cause *cause)
{
    if (pending->set & SIGNAL_BIT(signal))
        return;
    pending->set |= SIGNAL_BIT(signal);
    struct kept_cause *kept = cause ? kmalloc(sizeof *kept) : NULL;
    if (kept) {
        *kept = (struct kept_cause){.signal = signal, .cause = *cause};
        list_insert_before(&pending->causes, &kept->link);
    }
}

/* Does what a signal does at once, and tells whether it is worth keeping. */
static bool prepare(struct process *process, uint64_t blocked, int signal)
{
    if (process->is_exiting)
        return false;
    if (signal == SIGCONT || signal == SIGKILL) {
        signals_discard(&process->pending, STOP_SIGNALS);
        process->is_stopped = process->has_news = false;
        wake_all(&process->waiters);
    }
    return (blocked & SIGNAL_BIT(signal)) || !signal_is_ignored(process, signal);
}

void signal_process(struct process *process, int signal, const struct signal_cause *cause)
{
    uint64_t blocked = 0;
    FOR_EACH_THREAD(thread, process)
        blocked |= thread->blocked;
    if (!prepare(process, blocked, signal))
        return;
    add_pending(&process->pending, signal, cause);
    FOR_EACH_THREAD(thread, process)
        signal_alert(thread);
}

void signal_thread(struct thread *thread, int signal, const struct signal_cause *cause)
{
    if (!prepare(thread->process, thread->blocked, signal))
        return;
    add_pending(&thread->pending, signal, cause);
    signal_alert(thread);
}

void signal_group(int group, int signal)
{
    FOR_EACH_PROCESS(process) {
        if (process->group == group)
            signal_process(process, signal, NULL);
    }
}

void signal_fault(int signal, int code, uintptr_t address)
{
    struct thread *thread = current_thread();
    if (thread->process->actions[signal - 1].handler <= HANDLER_IGNORE ||
        (thread->blocked & SIGNAL_BIT(signal)))
        process_exit(signal);
    signal_thread(thread, signal, &(struct signal_cause){.code = code, .address = address});
}

static void describe(siginfo_t *info, const struct signal_cause *cause)
{
    info->si_code = cause->code;
    if (cause->pid) {
        info->si_pid = cause->pid;
        info->si_uid = cause->uid;
        info->si_status = cause->status;
    } else {
        info->si_addr = (void *)cause->address;
    }
}

static bool take_from(struct pending_signals *pending, uint64_t wanted, siginfo_t *info)
{
    if (!(pending->set & wanted))
        return false;
    int signal = 1;
    while (!(pending->set & wanted & SIGNAL_BIT(signal)))
        signal++;
    memset(info, 0, sizeof *info);
    info->si_signo = signal;
    info->si_code = SI_KERNEL;
    LIST_FOR_EACH(struct kept_cause, kept, &pending->causes, link) {
        if (kept->signal == signal)
            describe(info, &kept->cause);
    }
    signals_discard(pending, SIGNAL_BIT(signal));
    return true;
}

bool signal_take(uint64_t wanted, siginfo_t *info)
{
    if (take_from(&current_thread()->pending, wanted, info))
        return true;
    if (!take_from(&current_process()->pending, wanted, info))
        return false;
    if (info->si_signo == SIGALRM)
        alarm_repeat(current_process());
    return true;
}

static struct signal_cause sent_by_caller(int code)
{
    const struct process *sender = current_process();
    return (struct signal_cause){code, sender->pid, sender->credentials.user.real, 0, 0};
}

SYSCALL(kill, int pid, unsigned signal)
{
    if (signal > SIGNAL_COUNT)
        return -EINVAL;
    struct signal_cause cause = sent_by_caller(SI_USER);
    long result = -ESRCH;
    FOR_EACH_PROCESS(process) {
        if (!process_is_named_by(process, pid) ||
            (pid == -1 && (process->pid == INIT_PID || process == current_process())))
            continue;
        if (!may_control(process)) {
            result = result ? -EPERM : 0;
            continue;
        }
        result = 0;
        if (signal)
            signal_process(process, signal, &cause);
    }
    return result;
}

SYSCALL(tkill, int tid, unsigned signal)
{
    struct thread *thread = thread_find(tid);
    if (signal > SIGNAL_COUNT)
        return -EINVAL;
    if (!thread)
        return -ESRCH;
    if (!may_control(thread->process))
        return -EPERM;
    struct signal_cause cause = sent_by_caller(SI_TKILL);
    if (signal)
        signal_thread(thread, signal, &cause);
    return 0;
}

SYSCALL(tgkill, int pid, int tid, unsigned signal)
{
    const struct thread *thread = thread_find(tid);
    return thread && thread->process->pid == pid ? sys_tkill(tid, signal) : -ESRCH;
}
