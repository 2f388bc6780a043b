/* The figures of the latency reports as one flat list, for budgets and comparisons. */
#ifndef SONDE_LATENCY_FINDINGS_H
#define SONDE_LATENCY_FINDINGS_H

#include "analysis/weight.h"
#include "base/map.h"

#define SONDE_WAKEUP_TYPES (SONDE_BIT_OF(WAKEUP) | SONDE_BIT_OF(CONTEXT_SWITCH))
#define SONDE_INVERSION_TYPES \
    (SONDE_BIT_OF(LOCK) | SONDE_BIT_OF(CONTEXT_SWITCH) | SONDE_BIT_OF(PRIORITY))

/* ROW(constant, word, unit, what it is of, the types that it needs, whether several add up) */
/* clang-format off */
#define SONDE_LATENCY_MEASURES(ROW) \
    ROW(HANDLER_COUNT, "interrupts", COUNT, "handler", SONDE_BIT_OF(INTERRUPT), true) \
    ROW(HANDLER_TOTAL, "interrupt-time", TIME, "handler", SONDE_BIT_OF(INTERRUPT), true) \
    ROW(HANDLER_MEDIAN, "interrupt-median", TIME, "handler", SONDE_BIT_OF(INTERRUPT), false) \
    ROW(HANDLER_WORST, "interrupt-max", TIME, "handler", SONDE_BIT_OF(INTERRUPT), false) \
    ROW(MASKED_WORST, "interrupts-off-max", TIME, "", SONDE_BIT_OF(INTERRUPTS_OFF), false) \
    ROW(DELAY_MEDIAN, "wakeup-median", TIME, "thread", SONDE_WAKEUP_TYPES, false) \
    ROW(DELAY_WORST, "wakeup-max", TIME, "thread", SONDE_WAKEUP_TYPES, false) \
    ROW(LOCK_WAITED, "lock-wait", TIME, "lock", SONDE_BIT_OF(LOCK), true) \
    ROW(LOCK_WORST_WAIT, "lock-wait-max", TIME, "lock", SONDE_BIT_OF(LOCK), false) \
    ROW(LOCK_WORST_HOLD, "lock-hold-max", TIME, "lock", SONDE_BIT_OF(LOCK), false) \
    ROW(INVERSIONS, "inversions", COUNT, "", SONDE_INVERSION_TYPES, true) \
    ROW(DEADLOCKS, "deadlocks", COUNT, "", SONDE_BIT_OF(LOCK), true)

#define SONDE_MEASURE_CONSTANT(constant, ...) SONDE_OF_##constant,
enum { SONDE_LATENCY_MEASURES(SONDE_MEASURE_CONSTANT) SONDE_LATENCY_MEASURE_COUNT };
/* clang-format on */

struct sonde_latency_measure {
    const char *word;
    enum sonde_unit unit;
    const char *named; /* "" if there is one figure for the whole recording */
    uint64_t types;
    bool adds_up; /* else the largest stands for several */
};

extern const struct sonde_latency_measure sonde_latency_measures[SONDE_LATENCY_MEASURE_COUNT];

struct sonde_finding {
    const struct sonde_latency_measure *measure;
    const char *name; /* of a handler, thread or lock, with all that share it; or "" */
    uint64_t amount;
    uint64_t unknown; /* how many of the runs or waits behind it have no known length */
};

/* A SONDE_ARRAY. A measure of which the recording can tell nothing has no finding. */
struct sonde_findings {
    struct sonde_finding *items;
    size_t count, capacity;
    struct sonde_interner keys;
};

/* Rewinds, and walks once for each of the reports that the recording has events for. */
struct sonde_findings sonde_find_latencies(struct sonde_profile *profile);
/* The finding with the same measure and name as one from another list, or NULL. */
const struct sonde_finding *sonde_same_finding(const struct sonde_findings *findings,
                                               const struct sonde_finding *other);
void sonde_findings_free(struct sonde_findings *findings);

static inline uint64_t sonde_join_amounts(const struct sonde_latency_measure *measure, uint64_t one,
                                          uint64_t other)
{
    return measure->adds_up ? one + other : SONDE_MAX(one, other);
}

#endif
