/* A program for the reference kernel and for callgrind alike. `workload N` sorts and recurses;
 * `workload N more` also forks, takes signals, jumps out of calls and starts a thread. */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define FUNCTION __attribute__((noinline, noclone))

static volatile unsigned sink;
static unsigned numbers[500];
static jmp_buf way_out;

FUNCTION static unsigned own_fibonacci(unsigned n)
{
    unsigned sum = n < 2 ? n : own_fibonacci(n - 1) + own_fibonacci(n - 2);
    sink++;
    return sum;
}

FUNCTION static int own_compare(const void *left, const void *right)
{
    unsigned a = *(const unsigned *)left, b = *(const unsigned *)right;
    return (a > b) - (a < b);
}

FUNCTION static void own_fill(unsigned seed)
{
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        numbers[i] = seed = seed * 1103515245 + 12345;
}

FUNCTION static void own_sort(unsigned seed)
{
    own_fill(seed);
    qsort(numbers, sizeof numbers / sizeof *numbers, sizeof *numbers, own_compare);
    sink++;
}

FUNCTION static void in_child(void)
{
    sink++;
}

FUNCTION static void in_other_child(void)
{
    sink += 2;
}

#define FORKING(name, work)         \
    FUNCTION static void name(void) \
    {                               \
        if (fork() == 0) {          \
            work();                 \
            _exit(0);               \
        }                           \
        sink++;                     \
    }
FORKING(fork_one, in_child)
FORKING(fork_other, in_other_child)

FUNCTION static void on_signal(int number)
{
    sink += (unsigned)number;
}

FUNCTION static void signal_self(void)
{
    raise(SIGUSR1);
    sink++;
}

FUNCTION static void jump_out(void)
{
    longjmp(way_out, 1);
}

FUNCTION static void after_jump(void)
{
    sink += 3;
}

FUNCTION static void *in_thread(void *result)
{
    sink += 4;
    return result;
}

FUNCTION static void do_more(void)
{
    pthread_t thread;
    fork_one();
    fork_other();
    while (wait(NULL) > 0)
        continue;
    signal(SIGUSR1, on_signal);
    signal_self();
    if (!setjmp(way_out))
        jump_out();
    after_jump();
    pthread_create(&thread, NULL, in_thread, NULL);
    pthread_join(thread, NULL);
}

int main(int count, char **arguments)
{
    for (long round = strtol(arguments[1], NULL, 10); round > 0; round--) {
        own_sort((unsigned)round);
        own_fibonacci(12);
        if (count > 2)
            do_more();
    }
    return 0;
}
