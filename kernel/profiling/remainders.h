/* What the profiler costs outside its own readings of the clock. On a wall clock, all are 0. */
#ifndef PROFILING_REMAINDERS_H
#define PROFILING_REMAINDERS_H

#include "process/process.h"

/* In ticks. The signed ones come on top of the machine's `hook_ticks`, which are a page fault's. */
struct remainders {
    int64_t syscall; /* for both of its events */
    int64_t lock;    /* for taking the kernel lock, and releasing it */
    int64_t kmalloc, kfree, context_switch, wakeup;
    int64_t tending; /* the way to profiling_before_user(), and back */
    int64_t edge;    /* of sample_at_edge() */
    uint32_t transfer, open_or_close;
    uint32_t sleep; /* of own_sleep_begin() and own_sleep_end() */
};

extern struct remainders remainders;

/* Before anything is recorded, and once syscalls can be dispatched. Starts the core anew. */
void measure_remainders(struct sonde_machine *machine);

/* What a function costs beyond its call and return, less what the profiler knows to be its own. */
int64_t work_of(void (*exercise)(void));

SONDE_HOOK void add_remainder(int64_t ticks)
{
    sonde_add_own_ticks(current_thread()->profiling.task, ticks);
}

/* Around work of the profiler's that may sleep, with the switches that this takes. */
uint64_t own_sleep_begin(void);
void own_sleep_end(uint64_t begun);

#endif
