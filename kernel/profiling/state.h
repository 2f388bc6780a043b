/* What the profiler keeps in each process and thread. Both start as zeros. */
#ifndef PROFILING_STATE_H
#define PROFILING_STATE_H

#include "arch/arch.h"
#include "sonde.h"

struct process_profiling {
    struct sonde_process core;
    bool has_breakpoints;
    bool reports_allocations;    /* so probes on its allocator would count them twice */
    bool has_obeyed_environment; /* or an ancestor has, whose recording follows it */
    bool has_controlled;         /* so it may hold a recording, which its exit would end */
    uintptr_t bulletin_address;
    uint32_t bulletin_uid;
    struct sonde_bulletin bulletin; /* as it was last published */
};

/* Probed calls whose returns are awaited, outermost first. */
struct open_calls {
    struct open_call *calls;
    unsigned count, capacity;
    unsigned starting; /* how many the last breakpoint added */
    uint64_t left;     /* when the last trap ended, which is when those calls start */
};

/* The last call of a C library's allocator. */
struct allocation {
    unsigned allocator;           /* a sonde_allocator */
    uintptr_t return_address, sp; /* as they will be once it has returned; 0 after that */
    uintptr_t arguments[3];
    struct trap_frame entry;
};

struct thread_profiling {
    struct sonde_task *task;     /* `own_task`, but the idle threads share one */
    struct sonde_counts *counts; /* `own_counts`, or the page of `counts_file` */
    struct sonde_task own_task;
    struct open_calls user_calls, kernel_calls;
    struct allocation allocation;
    bool has_exited; /* it is listed a while longer, but must be given nothing more to free */
    unsigned restorations_seen;
    struct tracer *tracer; /* while its branches are traced */
    bool was_traced;
    struct sonde_counts own_counts;
    struct file *counts_file;
    uintptr_t counts_address;
};

#endif
