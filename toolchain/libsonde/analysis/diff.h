/* What changed between two recordings, matched by name so that it holds across builds. */
#ifndef SONDE_ANALYSIS_DIFF_H
#define SONDE_ANALYSIS_DIFF_H

#include "analysis/weight.h"
#include "base/memory.h"

enum {
    SONDE_OLD,
    SONDE_NEW
};

/* One amount in both recordings. */
struct sonde_change {
    double amount[2];
    double noise; /* a difference up to this may be chance; 0 where both are exact */
};

static inline double sonde_change_difference(const struct sonde_change *change)
{
    return change->amount[SONDE_NEW] - change->amount[SONDE_OLD];
}

bool sonde_change_is_real(const struct sonde_change *change);

/* A function, or a node of the call tree. Its name lasts like the profiles. */
struct sonde_diff_entry {
    const char *name;
    bool is_kernel;
    uint32_t parent; /* in the tree; smaller than its own index */
    struct sonde_change self, total;
};

struct sonde_diff {
    /* Samples become time: each recording's exact cost, shared out among its samples. They stay a
     * count only if a recording has neither a run time nor a sampling period. */
    enum sonde_unit unit;
    struct sonde_change total;
    SONDE_ARRAY(struct sonde_diff_entry) functions;
    SONDE_ARRAY(struct sonde_diff_entry) tree; /* item 0 is the root, the empty stack */
};

/* False, with the reason, for different clocks or CPUs, or after heavy loss of these types. */
bool sonde_can_compare(struct sonde_profile *const profiles[2], uint64_t types,
                       struct sonde_error *error);

/* Walks both, each by its own filter. */
struct sonde_diff sonde_diff_by_stack(struct sonde_profile *const profiles[2],
                                      const struct sonde_weight *weight);
void sonde_diff_free(struct sonde_diff *diff);

#endif
