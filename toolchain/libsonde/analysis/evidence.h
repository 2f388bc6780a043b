/* Whether one recording can prove a figure. Each function that says no gives the cause, as a
 * clause that can follow a colon. */
#ifndef SONDE_ANALYSIS_EVIDENCE_H
#define SONDE_ANALYSIS_EVIDENCE_H

#include "analysis/weight.h"

#define SONDE_ALLOCATION_TYPES (SONDE_BIT_OF(MALLOC) | SONDE_BIT_OF(KMALLOC))

/* The types whose events a weight depends on: live bytes need the frees too. */
uint64_t sonde_types_behind(const struct sonde_weight *weight);
uint64_t sonde_lost_events(const struct sonde_facts *facts, uint64_t types);

/* Whether the input is whole, recorded these types, and has a filter that selects what it means to.
 * Lost events are left to the next function, since they may only widen an interval. Rewinds. */
bool sonde_is_evidence(struct sonde_profile *profile, uint64_t types, struct sonde_error *error);
bool sonde_lost_nothing(const struct sonde_facts *facts, uint64_t types, struct sonde_error *error);
/* An allocator or a hook that reports nothing looks like one that was never called. Rewinds. */
bool sonde_sees_events(struct sonde_profile *profile, uint64_t types, struct sonde_error *error);

struct sonde_outcome {
    int64_t status;     /* the machine's, or of a process that has no parent here */
    uint64_t failures;  /* the processes that ended with any status but 0 */
    bool is_unfinished; /* it crashed, or was ended from outside, so some work may be missing */
    bool was_sampled_enough; /* it was ended from outside, as it was meant to be */
    bool was_reset;          /* which is how some kernels finish, and how others crash */
    char words[128];         /* "./app was killed by signal 11" */
};

struct sonde_outcome sonde_outcome_of(const struct sonde_profile *profile);

#endif
