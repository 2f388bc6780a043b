/* probed SCENE: a program whose calls are known. It builds with glibc too. */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __clang__
#define PROBED __attribute__((noinline))
#else
#define PROBED __attribute__((noipa))
#endif

enum {
    THREADS = 4,
    CALLS = 10000,
    FEW_CALLS = 100,
    DEEP = 1000
};

static volatile long sink;
static jmp_buf landing;

static inline __attribute__((always_inline)) long inlined_away(long value)
{
    return value + 1;
}

PROBED static long add(long a, long b, long c, long d, long e, long f)
{
    return inlined_away(a + b + c + d + e + f);
}

PROBED static void *call_often(void *count)
{
    for (long i = 0; i < (long)count; i++)
        sink = add(i, 2, 3, 4, 5, -6);
    return NULL;
}

PROBED static long fibonacci(long n)
{
    if (n >= 2)
        sink = n = fibonacci(n - 1) + fibonacci(n - 2);
    return n;
}

/* Returns its depth, unless it jumps from the bottom. */
PROBED static long descend(long depth, int jumps)
{
    if (depth == 0 && jumps)
        longjmp(landing, 1);
    if (depth > 0)
        sink = descend(depth - 1, jumps);
    return depth;
}

/* After the jump it comes to the very place, with the very stack, to which descend would return. */
PROBED static long catch_jump(long depth)
{
    if (!setjmp(landing))
        descend(depth, 1);
    return 77;
}

PROBED static long split(void)
{
    pid_t child = fork();
    if (child == 0) {
        call_often((void *)FEW_CALLS);
        _exit(0);
    }
    return waitpid(child, NULL, 0) == child;
}

PROBED static void on_signal(int number)
{
    sink = add(number, 0, 0, 0, 0, 0);
}

PROBED static long interrupt_self(void)
{
    sink = kill(getpid(), SIGUSR1);
    return 55;
}

static void play_threads(void)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, call_often, (void *)(CALLS / THREADS));
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void play_mischief(void)
{
    struct sigaction action = {0};
    action.sa_handler = on_signal;
    sigaction(SIGUSR1, &action, NULL);
    for (int i = 0; i < 10; i++) {
        catch_jump(9);
        descend(4, 0);
    }
    descend(DEEP, 0);
    printf("%ld %ld %ld\n", fibonacci(15), split(), interrupt_self());
}

int main(int argc, char **argv)
{
    const char *scene = argc > 1 ? argv[1] : "";
    if (strcmp(scene, "threads") == 0)
        play_threads();
    else if (strcmp(scene, "mischief") == 0)
        play_mischief();
    else if (strcmp(scene, "syscalls") == 0)
        for (int i = 0; i < FEW_CALLS * 10; i++)
            sink = getppid();
    else if (strcmp(scene, "crash") == 0)
        __builtin_trap();
    else
        call_often((void *)atol(scene));
    return 0;
}
