/* What the profiler keeps in each process and thread. Both start as zeros. */
#ifndef PROFILING_STATE_H
#define PROFILING_STATE_H

#include "sonde.h"

struct process_profiling {
    struct sonde_process core;
};

struct thread_profiling {
    struct sonde_task *task; /* `own_task`, but the idle threads share one */
    struct sonde_task own_task;
};

#endif
