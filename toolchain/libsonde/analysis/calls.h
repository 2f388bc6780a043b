/* Counts and durations, by name, of what has a beginning and an end: syscalls, spans, probes. */
#ifndef SONDE_ANALYSIS_CALLS_H
#define SONDE_ANALYSIS_CALLS_H

#include "analysis/distribution.h"

struct sonde_call_total {
    const char *name;
    uint64_t count;  /* begun: those that are not in `durations` were never seen to end */
    uint64_t errors; /* of syscalls */
    struct sonde_distribution durations;
    /* Of spans: the thread's own run time inside each, without the profiler's. */
    struct sonde_distribution costs;
    uint64_t instants; /* signposts of this name that are no span */
};

/* A SONDE_ARRAY, the largest total duration first. */
struct sonde_calls {
    struct sonde_call_total *items;
    size_t count, capacity;
    struct sonde_interner names;
};

/* Rewinds, and walks the selected syscall, signpost or probe events. */
struct sonde_calls sonde_total_calls(struct sonde_profile *profile, enum sonde_type type);
void sonde_calls_free(struct sonde_calls *calls);

#endif
