/* What the toolchain compares in two recordings, beyond the public header. */
#ifndef SONDE_ANALYSIS_DIFF_H
#define SONDE_ANALYSIS_DIFF_H

#include "analysis/weight.h"
#include "base/map.h"

/* A difference counts as real beyond this many standard deviations, so that among some hundreds of
 * functions that did not change, hardly one seems to. */
#define SONDE_NOISE_DEVIATIONS 3.0

static inline double sonde_change_difference(const struct sonde_change *change)
{
    return change->amount[SONDE_NEW] - change->amount[SONDE_OLD];
}

/* The profile's own form of a weight, which may have other decimals. False if it has none. */
bool sonde_counterpart(const struct sonde_profile *profile, const struct sonde_weight *weight,
                       struct sonde_weight *own);

/* By how much a cost's true growth may be less or more, for what the profiler cannot keep out. */
struct sonde_leeway {
    double less, more;
};

struct sonde_leeway sonde_profilers_leeway(struct sonde_profile *const profiles[2],
                                           const struct sonde_diff *diff);

/* The syscalls or the spans of one name. */
struct sonde_call_change {
    char *name;
    struct sonde_change count;
    struct sonde_change time; /* for spans, their exact cost if both recordings have it */
};

/* A SONDE_ARRAY, the largest change of time first. */
struct sonde_calls_diff {
    struct sonde_call_change *items;
    size_t count, capacity;
    struct sonde_change calls; /* the sum of the counts */
};

struct sonde_calls_diff sonde_diff_calls(struct sonde_profile *const profiles[2],
                                         enum sonde_type type);
void sonde_calls_diff_free(struct sonde_calls_diff *diff);

#endif
