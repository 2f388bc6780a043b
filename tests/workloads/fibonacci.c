/*
 * usage: fibonacci N
 * fibonacci(N) makes 2 F(N+1) - 1 calls of itself. It runs once each in main, in a signal's
 * handler, in a thread and in a child, and once more before a longjmp out of five calls of descend.
 */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static jmp_buf escape;
static int order;
static volatile long sink;

__attribute__((noinline, used)) static long fibonacci(int n)
{
    if (n < 2)
        return n;
    /* Volatile, or the compiler would turn one of the calls into a loop. */
    volatile long first = fibonacci(n - 1), second = fibonacci(n - 2);
    return first + second;
}

static void in_handler(int number)
{
    sink = fibonacci(order) + number;
}

static void *in_thread(void *unused)
{
    sink = fibonacci(order);
    return unused;
}

__attribute__((noinline, used)) static void descend(int levels)
{
    if (levels > 1)
        descend(levels - 1);
    else if (fibonacci(order) >= 0)
        longjmp(escape, 1);
    sink++;
}

int main(int argc, char **argv)
{
    struct sigaction action = {0};
    pthread_t thread;

    order = argc > 1 ? atoi(argv[1]) : 0;
    action.sa_handler = in_handler;
    sigaction(SIGUSR1, &action, NULL);
    kill(getpid(), SIGUSR1);
    pthread_create(&thread, NULL, in_thread, NULL);
    pthread_join(thread, NULL);
    if (fork() == 0)
        _exit(fibonacci(order) < 0);
    wait(NULL);
    if (!setjmp(escape))
        descend(5);
    printf("%ld\n", fibonacci(order));
    return 0;
}
