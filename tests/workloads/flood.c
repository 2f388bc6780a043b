/* flood N: emits N signposts, and prints how many pages the machine's use of memory grew by after
 * the first half. A reader holds pages while it drains, so the best of several readings counts. */
#include "workload.h"
#include <profiling.h>
#include <stdio.h>

enum {
    STEPS = 100,
    READINGS = 10
};

int main(int argc, char **argv)
{
    long count = argument(argc, argv, 1, 1000000), most_free[2] = {0};
    int name = perf_register_string("drop", 4);
    for (long step = 0; step < STEPS; step++) {
        for (long i = count * step / STEPS; i < count * (step + 1) / STEPS; i++)
            perf_event(PERF_EVENT_SIGNPOST, name, i);
        long now = free_pages(), half = step / (STEPS / 2);
        if (step % (STEPS / 2) >= STEPS / 2 - READINGS && now > most_free[half])
            most_free[half] = now;
    }
    printf("%ld\n", most_free[0] - most_free[1]);
    return 0;
}
