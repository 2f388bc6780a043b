/* What the profiler keeps in each process and thread. Both start as zeros. */
#ifndef PROFILING_STATE_H
#define PROFILING_STATE_H

struct process_profiling {
    char unused;
};

struct thread_profiling {
    char unused;
};

#endif
