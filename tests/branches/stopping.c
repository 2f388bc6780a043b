/*
 * stopping: traces a child that calls `tick` for ever and makes no syscall, stops the trace under
 * it, and prints how many calls it had finished by then. The child leaves its exit dump.
 */
#include "../workloads/workload.h"
#include <profiling.h>
#include <signal.h>
#include <sonde/calls.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    RESTARTS = 10
};

DISTINCT void tick(volatile long *count)
{
    ++*count;
}

int main(void)
{
    const struct sonde_options options = {
        .size = sizeof options,
        .event_mask = SONDE_MASK(SONDE_AUX),
        .aux_size = SONDE_DEFAULT_BUFFER_SIZE,
        .trace_kind = SONDE_TRACE_PT,
    };
    volatile long *count =
        mmap(NULL, PAGE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    int gate[2];
    char byte;

    REQUIRE(count != MAP_FAILED && pipe(gate) == 0);
    pid_t child = fork();
    if (child == 0 && read(gate[0], &byte, 1) == 1)
        for (;;)
            tick(count);
    REQUIRE(child > 0 && profiling_start(child, &options) == 0 && write(gate[1], "", 1) == 1);
    /* Enabling it again ends the open range too, and the trace must go on without a gap. */
    for (int i = 0; i < RESTARTS; i++) {
        usleep(1000);
        REQUIRE(profiling_start(child, &options) == 0);
    }
    usleep(1000);
    REQUIRE(profiling_disable(child) == 0);
    long finished = *count;
    kill(child, SIGKILL);
    wait(NULL);
    printf("%ld\n", finished);
    return 0;
}
