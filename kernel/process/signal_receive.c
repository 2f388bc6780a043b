/* Receiving signals: actions, masks, and delivery on the way to user mode. */
#include "process/process.h"
#include "syscall/syscall.h"

#define RED_ZONE 128 /* below its stack pointer, a function may keep data */
#define STATUS_OF_STOP(signal) ((signal) << 8 | 0x7f)

void signals_set_mask(uint64_t mask)
{
    current_thread()->blocked = mask & ~UNBLOCKABLE_SIGNALS;
    if (signal_is_pending(current_thread()))
        work_request(this_cpu(), WORK_SIGNAL);
}

int signals_mask_during_syscall(uintptr_t set)
{
    uint64_t mask;
    if (!set)
        return 0;
    if (copy_from_user(&mask, set, sizeof mask))
        return -EFAULT;
    struct thread *thread = current_thread();
    thread->blocked_before_syscall = thread->blocked;
    thread->must_restore_blocked = true;
    signals_set_mask(mask);
    work_request(this_cpu(), WORK_SIGNAL);
    return 0;
}

stack_t signal_stack_state(void)
{
    const struct thread *thread = current_thread();
    stack_t stack = thread->signal_stack;
    bool is_on_it = frame_sp(user_frame(thread)) - (uintptr_t)stack.ss_sp < stack.ss_size;
    stack.ss_flags = !stack.ss_size ? SS_DISABLE : is_on_it ? SS_ONSTACK : 0;
    return stack;
}

static void run_handler(struct signal_action *action, const siginfo_t *info)
{
    struct thread *thread = current_thread();
    stack_t alternate = signal_stack_state();
    uintptr_t stack = (action->flags & SA_ONSTACK) && !alternate.ss_flags
                          ? (uintptr_t)alternate.ss_sp + alternate.ss_size
                          : frame_sp(user_frame(thread)) - RED_ZONE;
    uint64_t mask = thread->must_restore_blocked ? thread->blocked_before_syscall : thread->blocked;
    thread->must_restore_blocked = false;
    if (action->handler >= USER_END || !arch_signal_enter(action, info, mask, stack))
        process_exit(SIGSEGV);

    uint64_t itself = action->flags & SA_NODEFER ? 0 : SIGNAL_BIT(info->si_signo);
    signals_set_mask(thread->blocked | action->mask | itself);
    if (action->flags & SA_RESETHAND)
        action->handler = HANDLER_DEFAULT;
}

static void act_by_default(struct process *process, int signal)
{
    if (!(SIGNAL_BIT(signal) & STOP_SIGNALS))
        process_exit(signal);
    process->is_stopped = true;
    FOR_EACH_THREAD(thread, process)
        signal_alert(thread);
    process_tell_parent(process, STATUS_OF_STOP(signal), CLD_STOPPED);
}

/* Those that wait for time or for a signal end with EINTR even under SA_RESTART. */
static bool may_restart(unsigned long syscall)
{
    switch (syscall) {
#ifdef __NR_poll
    case __NR_poll:
    case __NR_select:
    case __NR_pause:
    case __NR_epoll_wait:
#endif
    case __NR_epoll_pwait:
    case __NR_ppoll:
    case __NR_pselect6:
    case __NR_nanosleep:
    case __NR_clock_nanosleep:
    case __NR_rt_sigsuspend:
    case __NR_rt_sigtimedwait:
        return false;
    default:
        return true;
    }
}

static bool next_signal(struct thread *thread, siginfo_t *info)
{
    while (thread->process->is_stopped && !thread->must_exit)
        wait_uninterruptibly(&thread->process->waiters);
    if (thread->must_exit)
        thread_exit(0);
    return signal_take(SIGNAL_BIT(SIGKILL), info) || signal_take(~thread->blocked, info);
}

void signals_deliver(unsigned long syscall)
{
    struct thread *thread = current_thread();
    struct trap_frame *frame = user_frame(thread);
    bool was_interrupted = syscall != NO_SYSCALL && syscall != __NR_rt_sigreturn &&
                           (long)SYSCALL_RESULT(frame) == -EINTR;
    for (siginfo_t info; next_signal(thread, &info);) {
        struct signal_action *action = &thread->process->actions[info.si_signo - 1];
        if (signal_is_ignored(thread->process, info.si_signo))
            continue;
        if (action->handler == HANDLER_DEFAULT) {
            act_by_default(thread->process, info.si_signo);
            continue;
        }
        if (was_interrupted && (action->flags & SA_RESTART) && may_restart(syscall))
            frame_repeat_syscall(frame, syscall);
        was_interrupted = false;
        run_handler(action, &info);
    }
    /* No handler ran, so the program must not notice. */
    if (was_interrupted)
        frame_repeat_syscall(frame, syscall);
    if (thread->must_restore_blocked) {
        thread->must_restore_blocked = false;
        signals_set_mask(thread->blocked_before_syscall);
    }
}

SYSCALL(rt_sigreturn, void)
{
    uint64_t mask;
    if (!arch_signal_return(&mask))
        process_exit(SIGSEGV);
    signals_set_mask(mask);
    return SYSCALL_RESULT(user_frame(current_thread()));
}

SYSCALL(rt_sigaction, int signal, uintptr_t new_action, uintptr_t old_action, size_t set_size)
{
    if (signal < 1 || signal > SIGNAL_COUNT || set_size != sizeof(uint64_t) ||
        (new_action && (SIGNAL_BIT(signal) & UNBLOCKABLE_SIGNALS)))
        return -EINVAL;
    struct process *process = current_process();
    struct signal_action *action = &process->actions[signal - 1], wanted = *action;
    if ((new_action && copy_from_user(&wanted, new_action, sizeof wanted)) ||
        (old_action && copy_to_user(old_action, action, sizeof *action)))
        return -EFAULT;
    *action = wanted;
    if (new_action && wanted.handler == HANDLER_IGNORE)
        signals_discard(&process->pending, SIGNAL_BIT(signal));
    return 0;
}

void signals_reset_handlers(struct process *process)
{
    for (int i = 0; i < SIGNAL_COUNT; i++) {
        bool is_ignored = process->actions[i].handler == HANDLER_IGNORE;
        process->actions[i] =
            (struct signal_action){.handler = is_ignored ? HANDLER_IGNORE : HANDLER_DEFAULT};
    }
}

SYSCALL(rt_sigprocmask, unsigned how, uintptr_t new_set, uintptr_t old_set, size_t set_size)
{
    uint64_t old = current_thread()->blocked, set;
    if (set_size != sizeof set || (new_set && how > SIG_SETMASK))
        return -EINVAL;
    if (new_set) {
        if (copy_from_user(&set, new_set, sizeof set))
            return -EFAULT;
        signals_set_mask(how == SIG_BLOCK ? old | set : how == SIG_UNBLOCK ? old & ~set : set);
    }
    return old_set ? copy_to_user(old_set, &old, sizeof old) : 0;
}

SYSCALL(rt_sigpending, uintptr_t set)
{
    uint64_t pending = current_thread()->pending.set | current_process()->pending.set;
    return copy_to_user(set, &pending, sizeof pending);
}

SYSCALL(rt_sigsuspend, uintptr_t set)
{
    int error = signals_mask_during_syscall(set);
    while (!error)
        error = wait_on(NULL, NO_DEADLINE);
    return error;
}

SYSCALL(rt_sigtimedwait, uintptr_t set, uintptr_t user_info, uintptr_t timeout)
{
    uint64_t wanted, deadline;
    int error =
        copy_from_user(&wanted, set, sizeof wanted) ?: deadline_from_user(timeout, &deadline);
    if (error)
        return error;
    siginfo_t info;
    while (!signal_take(wanted & ~UNBLOCKABLE_SIGNALS, &info)) {
        if (error)
            return error == -ETIMEDOUT ? -EAGAIN : error;
        error = wait_on(NULL, deadline);
    }
    return user_info && copy_to_user(user_info, &info, sizeof info) ? -EFAULT : info.si_signo;
}

SYSCALL(sigaltstack, uintptr_t new_stack, uintptr_t old_stack)
{
    stack_t old = signal_stack_state(), wanted;
    if (new_stack) {
        if (copy_from_user(&wanted, new_stack, sizeof wanted))
            return -EFAULT;
        if (old.ss_flags == SS_ONSTACK)
            return -EPERM;
        if (wanted.ss_flags & SS_DISABLE)
            wanted = (stack_t){0};
        else if (wanted.ss_size < MINSIGSTKSZ)
            return -ENOMEM;
        current_thread()->signal_stack = wanted;
    }
    return old_stack ? copy_to_user(old_stack, &old, sizeof old) : 0;
}
