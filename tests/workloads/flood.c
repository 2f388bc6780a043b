/* flood N: emits N signposts, and prints how many pages the machine's use of memory grew by after
 * the first half. */
#include "workload.h"
#include <profiling.h>
#include <stdio.h>

enum {
    STEPS = 100
};

int main(int argc, char **argv)
{
    long count = argument(argc, argv, 1, 1000000), settled = 0, growth = 0;
    int name = perf_register_string("drop", 4);
    for (long step = 0; step < STEPS; step++) {
        for (long i = count * step / STEPS; i < count * (step + 1) / STEPS; i++)
            perf_event(PERF_EVENT_SIGNPOST, name, i);
        long now = free_pages();
        if (step < STEPS / 2)
            settled = now;
        else if (settled - now > growth)
            growth = settled - now;
    }
    printf("%ld\n", growth);
    return 0;
}
