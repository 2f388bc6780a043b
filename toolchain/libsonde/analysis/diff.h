/* What changed between two recordings, matched by name so that it holds across builds. */
#ifndef SONDE_ANALYSIS_DIFF_H
#define SONDE_ANALYSIS_DIFF_H

#include "analysis/weight.h"
#include "base/map.h"

enum {
    SONDE_OLD,
    SONDE_NEW
};

/* A difference counts as real beyond this many standard deviations, so that among some hundreds of
 * functions that did not change, hardly one seems to. */
#define SONDE_NOISE_DEVIATIONS 3.0

/* One amount in both recordings. */
struct sonde_change {
    double amount[2];
    /* What is broken, cut, lost or unnamed leaves each anywhere between these. `most` may be
     * infinite. */
    double least[2], most[2];
    double noise; /* a difference up to this may be chance; 0 where both are exact */
};

static inline double sonde_change_difference(const struct sonde_change *change)
{
    return change->amount[SONDE_NEW] - change->amount[SONDE_OLD];
}

/* Whether the two intervals lie further apart than the noise. */
bool sonde_change_is_real(const struct sonde_change *change);

/* A function, or a node of the call tree. Its name lasts like the diff. */
struct sonde_diff_entry {
    const char *name;
    bool is_kernel;
    uint32_t parent; /* in the tree; smaller than its own index */
    struct sonde_change self, total;
    /* Of a function: self, and its calls to an allocator, which are its doing too. */
    struct sonde_change own;
};

struct sonde_diff {
    /* Samples become time: each recording's exact cost, shared out among its samples. They stay a
     * count only if a recording has neither a run time nor a sampling period. */
    struct sonde_weight weight; /* whose unit and decimals the amounts have */
    struct sonde_change total;
    bool is_cost;  /* it is of the samples */
    bool is_exact; /* the total was counted, and not estimated or timed by a wall clock */
    SONDE_ARRAY(struct sonde_diff_entry) functions;
    SONDE_ARRAY(struct sonde_diff_entry) tree; /* item 0 is the root, the empty stack */
    struct sonde_interner names;
};

/* The profile's own form of a weight, which may have other decimals. False if it has none. */
bool sonde_counterpart(const struct sonde_profile *profile, const struct sonde_weight *weight,
                       struct sonde_weight *own);

/* False, with the reason, for other clocks, CPUs or weights, damage, heavy loss, and what one of
 * them did not record. Narrows the weight to the types that both have. */
bool sonde_can_compare(struct sonde_profile *const profiles[2], struct sonde_weight *weight,
                       struct sonde_error *error);
/* False, with the reason, if the runs may not have done the same work, as when one crashed. */
bool sonde_ran_alike(struct sonde_profile *const profiles[2], struct sonde_error *error);

enum sonde_verdict {
    SONDE_WITHIN,
    SONDE_OVER,
    SONDE_UNMEASURED,
};

/* Whether the recordings prove that the total grew by no more than this share, or that it did.
 * With neither, the error says why. */
enum sonde_verdict sonde_judge_growth(struct sonde_profile *const profiles[2],
                                      const struct sonde_diff *diff, double allowed,
                                      struct sonde_error *error);

/* Walks both, each by its own filter. */
struct sonde_diff sonde_diff_by_stack(struct sonde_profile *const profiles[2],
                                      const struct sonde_weight *weight);
void sonde_diff_free(struct sonde_diff *diff);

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
