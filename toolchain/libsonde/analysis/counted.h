/* What only a trace knows: how often each function was called, and what one call cost. */
#ifndef SONDE_ANALYSIS_COUNTED_H
#define SONDE_ANALYSIS_COUNTED_H

#include "base/memory.h"
#include "format.h"

static inline bool sonde_is_trace(const struct sonde_facts *facts)
{
    return facts->events[SONDE_COUNTED_STACK] > 0;
}

enum sonde_entered_by {
    SONDE_BY_CALL,
    SONDE_BY_INTERRUPT,
    SONDE_BY_FAULT,
    SONDE_BY_SYSCALL
};

/* Amounts are instructions, without those of interrupts or of other tasks. */
struct sonde_call_costs {
    const struct sonde_function *function;
    enum sonde_entered_by entered_by;
    uint64_t finished, total, least, median, most;
    bool is_median_rounded; /* by at most 0.4% */
    uint64_t unfinished, longest_unfinished;
    /* Of the dearest finished call, or without one of the longest unfinished. */
    uint64_t dearest_ns;
    uint32_t dearest_stack;
    const struct sonde_profile_thread *dearest_thread;
};

/* A SONDE_ARRAY. */
struct sonde_all_call_costs {
    struct sonde_call_costs *items;
    size_t count, capacity;
};

/* Rewinds. These are of the whole run, whatever the filter. */
struct sonde_all_call_costs sonde_read_call_costs(struct sonde_profile *profile);

struct sonde_function_count {
    uint64_t calls, instructions; /* the second are its own */
};

/* A SONDE_ARRAY, by function index. */
struct sonde_function_counts {
    struct sonde_function_count *items;
    size_t count, capacity;
};

/* Rewinds, and sums the selected stacks by their innermost function. */
struct sonde_function_counts sonde_count_functions(struct sonde_profile *profile);

#endif
