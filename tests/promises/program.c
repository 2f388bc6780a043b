/* Written against <profiling.h> of version 0.1. Do not update it: it must go on working. */
#include <fcntl.h>
#include <profiling.h>
#include <sys/wait.h>
#include <unistd.h>

static char pages[3][4096] __attribute__((aligned(4096)));

__attribute__((noinline)) static void work(int turns)
{
    for (volatile int i = 0; i < turns; i++)
        continue;
}

int main(void)
{
    int span = perf_span_begin("whole", 7);
    int name = perf_register_string("step", 4);

    for (int step = 0; step < 3; step++) {
        perf_event(PERF_EVENT_MALLOC, 100, (uintptr_t)pages[step]);
        perf_event(PERF_EVENT_SIGNPOST, name, step);
        *(volatile char *)pages[step] = 1;
        work(1000000);
    }
    perf_event(PERF_EVENT_FREE, (uintptr_t)pages[0], 0);
    close(open("/dev/null", O_RDONLY));
    perf_span_end(span);

    pid_t child = fork();
    if (child == 0) {
        pid_t self = getpid();
        _exit(profiling_enable(self, PERF_EVENT_SAMPLE) || profiling_disable(self) ||
              profiling_free_buffer(self));
    }
    int status;
    return waitpid(child, &status, 0) != child || status != 0;
}
