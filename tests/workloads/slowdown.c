/*
 * slowdown KIND [ROUNDS [EXTRA]]: runs rounds (100) of a million instructions, each the span
 * "round". Every kind but `none` adds to each round, the first two exactly 1%:
 *
 *   user    in parse, which is 30% of the work already
 *   kernel  in the kernel's stall_with_interrupts_off
 *   heap    by EXTRA (100) allocations in build_index, which makes some already
 */
#include "workload.h"
#include <fcntl.h>
#include <profiling.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

enum {
    USUAL_ALLOCATIONS = 20
};

DISTINCT void render(void)
{
    SPIN(600000);
}

DISTINCT void parse(bool is_slow)
{
    SPIN(is_slow ? 310000 : 300000);
}

DISTINCT void build_index(long extra)
{
    SPIN(97000);
    for (int i = 0; i < USUAL_ALLOCATIONS + extra; i++) {
        void *volatile block = malloc(64);
        free(block);
    }
}

DISTINCT void call_driver(int fd, bool is_slow)
{
    REQUIRE(write(fd, is_slow ? "11000" : "01000", 5) == 5);
}

int main(int argc, char **argv)
{
    const char *kind = argc > 1 ? argv[1] : "none";
    bool user = !strcmp(kind, "user"), kernel = !strcmp(kind, "kernel");
    long extra = strcmp(kind, "heap") ? 0 : argument(argc, argv, 3, 100);
    int driver = open("/sys/kernel/stall", O_WRONLY);
    for (long rounds = argument(argc, argv, 2, 100); rounds > 0; rounds--) {
        int span = perf_span_begin("round", rounds);
        parse(user);
        build_index(extra);
        render();
        call_driver(driver, kernel);
        perf_span_end(span);
    }
    return 0;
}
