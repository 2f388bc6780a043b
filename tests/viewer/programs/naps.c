/* Works and sleeps in turn, and then shares the CPU with a child, so that both are preempted. */
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static volatile unsigned long sink;

__attribute__((noinline)) static void crunch(long turns)
{
    for (long i = 0; i < turns; i++)
        sink += i;
}

__attribute__((noinline)) static void nap(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 40000000}, NULL);
    sink++;
}

int main(void)
{
    for (int i = 0; i < 5; i++) {
        crunch(700000);
        nap();
    }
    pid_t child = fork();
    crunch(2000000);
    return child > 0 && wait(NULL) < 0;
}
