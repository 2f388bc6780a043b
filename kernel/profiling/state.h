/* What the profiler keeps in each process and thread. Both start as zeros. */
#ifndef PROFILING_STATE_H
#define PROFILING_STATE_H

#include "sonde.h"

struct process_profiling {
    struct sonde_process core;
    bool has_breakpoints;
};

/* Probed calls whose returns are awaited, outermost first. */
struct open_calls {
    struct open_call *calls;
    unsigned count, capacity;
    unsigned starting; /* how many the last breakpoint added */
};

struct thread_profiling {
    struct sonde_task *task; /* `own_task`, but the idle threads share one */
    struct sonde_task own_task;
    struct open_calls user_calls, kernel_calls;
    unsigned restorations_seen;
};

#endif
