/* A leaf is interrupted by a signal whose handler does the work; with an argument, on another
 * stack, which with two lies above the first. */
#define _XOPEN_SOURCE 700
#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>

#define KEPT __attribute__((noinline))

static volatile sig_atomic_t is_handled;

KEPT static void busy(void)
{
    for (volatile int i = 0; i < 200000; i++)
        continue;
}

KEPT static void handler(int number)
{
    busy();
    is_handled = number;
}

KEPT static void interrupted(void)
{
    while (!is_handled)
        continue;
}

KEPT static void middle(void)
{
    interrupted();
    is_handled = 0;
}

int main(int argc, char **argv)
{
    enum {
        STACK_SIZE = 1 << 20
    };
    (void)argv;
    void *stack = argc > 2 ? __builtin_alloca(STACK_SIZE) : malloc(STACK_SIZE);
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = STACK_SIZE}, 0);
    sigaction(SIGALRM,
              &(struct sigaction){.sa_handler = handler, .sa_flags = argc > 1 ? SA_ONSTACK : 0}, 0);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 1000}, 0);
    middle();
    return is_handled;
}
