/* Spends its time inside the C library, and in callbacks, a signal handler and a thread. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#define APART __attribute__((noinline))

enum {
    COUNT = 2000
};

static volatile int sink;

APART static int compare(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

APART static void sorting(void)
{
    static int values[COUNT];
    for (int i = 0; i < COUNT; i++)
        values[i] = i * 7919 % COUNT;
    qsort(values, COUNT, sizeof *values, compare);
    sink = 0;
}

APART static void allocating(void)
{
    static void *blocks[COUNT];
    for (int i = 0; i < COUNT; i++)
        blocks[i] = malloc(i % 300 + 1);
    for (int i = 0; i < COUNT; i++)
        free(blocks[i]);
}

APART static void printing(void)
{
    for (int i = 0; i < COUNT / 10; i++)
        printf("%d %s %f\n", i, "and", i / 7.0);
}

APART static void spin(void)
{
    for (sink = 0; sink < 20 * COUNT; sink++)
        continue;
}

APART static void handler(int number)
{
    spin();
    sink = number;
}

APART static void signalling(void)
{
    raise(SIGUSR1);
    sink = 0;
}

APART static void *threaded(void *unused)
{
    for (int i = 0; i < 5; i++)
        spin();
    return unused;
}

int main(void)
{
    pthread_t thread;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler}, NULL);
    for (int round = 0; round < 20; round++) {
        sorting();
        allocating();
        printing();
        signalling();
    }
    return pthread_create(&thread, NULL, threaded, NULL) || pthread_join(thread, NULL);
}
