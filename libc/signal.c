/* Sending, blocking and handling signals. */
#include "internal.h"
#include <signal.h>
#include <unistd.h>

struct kernel_action {
    sighandler_t handler;
    unsigned long flags;
#ifdef SA_RESTORER
    void (*restorer)(void);
#endif
    sigset_t mask;
};

int sigaction(int number, const struct sigaction *action, struct sigaction *previous)
{
    struct kernel_action new = {0}, old = {0};
    if (action) {
        new.handler = action->sa_handler;
        new.flags = (unsigned)action->sa_flags;
        new.mask = action->sa_mask;
#ifdef SA_RESTORER
        new.flags |= SA_RESTORER;
        new.restorer = __signal_return;
#endif
    }
    if (SYSCALL(SYS_rt_sigaction, number, action ? &new : NULL, &old, sizeof(sigset_t)) < 0)
        return -1;
    if (previous)
        *previous = (struct sigaction){old.handler, old.mask, (int)old.flags};
    return 0;
}

sighandler_t signal(int number, sighandler_t handler)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART}, previous;
    return sigaction(number, &action, &previous) < 0 ? SIG_ERR : previous.sa_handler;
}

int sigprocmask(int how, const sigset_t *set, sigset_t *previous)
{
    return SYSCALL(SYS_rt_sigprocmask, how, set, previous, sizeof(sigset_t));
}

int sigemptyset(sigset_t *set)
{
    *set = 0;
    return 0;
}

int sigaddset(sigset_t *set, int number)
{
    *set |= 1UL << (number - 1);
    return 0;
}

int kill(pid_t pid, int number)
{
    return SYSCALL(SYS_kill, pid, number);
}

int raise(int number)
{
    return kill(getpid(), number);
}
