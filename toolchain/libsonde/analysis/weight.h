/* What a report, a page or an export weighs, and the pass that weighs it. */
#ifndef SONDE_ANALYSIS_WEIGHT_H
#define SONDE_ANALYSIS_WEIGHT_H

#include "libsonde.h"

/* SONDE_BIT_OF(MALLOC), for tables. */
#define SONDE_BIT_OF(name) SONDE_TYPE_BIT(SONDE_TYPE_##name)

enum sonde_unit {
    SONDE_UNIT_COUNT,
    SONDE_UNIT_TIME, /* nanoseconds */
    SONDE_UNIT_BYTES,
    SONDE_UNIT_INSTRUCTIONS,
    SONDE_UNIT_CALLS,
    SONDE_UNIT_CYCLES,
};

enum sonde_measure {
    SONDE_MEASURE_EVENTS,
    SONDE_MEASURE_DURATION,
    SONDE_MEASURE_ALLOCATED,
    SONDE_MEASURE_LIVE,
    SONDE_MEASURE_AMOUNT, /* one of the event's `amounts` */
};

struct sonde_weight {
    const char *name;  /* for --weight: "live" */
    const char *title; /* for people: "bytes still live" */
    enum sonde_measure measure;
    enum sonde_unit unit;
    uint64_t types;    /* SONDE_TYPE_BITs */
    bool is_sampled;   /* else it was counted, and has no sampling error */
    unsigned field;    /* with SONDE_MEASURE_AMOUNT: which */
    unsigned decimals; /* amounts are whole: 1.25 with 3 decimals is 1250 */
};

enum sonde_weight_index {
    SONDE_WEIGHT_SAMPLES,
    SONDE_WEIGHT_WAITING,
    SONDE_WEIGHT_ALLOCATED,
    SONDE_WEIGHT_LIVE,
    SONDE_WEIGHT_FAULTS,
    SONDE_WEIGHT_SYSCALL_TIME,
    SONDE_WEIGHT_COUNT
};

extern const struct sonde_weight sonde_weights[SONDE_WEIGHT_COUNT];

/* The standard weights and the input's own, such as cycles or instructions; NULL after the last.
 * The first is the default. */
const struct sonde_weight *sonde_profile_weight(const struct sonde_profile *profile, size_t index);
/* NULL if the profile has none of that name. */
const struct sonde_weight *sonde_find_weight(const struct sonde_profile *profile, const char *name);
/* The first of the input's own weights that the event has; NULL if it has none. */
const struct sonde_weight *sonde_own_weight(const struct sonde_profile *profile,
                                            const struct sonde_event *event);
/* What an event stands for, as perf's period says it: that weight, or else its share of time. */
uint64_t sonde_event_period(const struct sonde_profile *profile, const struct sonde_event *event);

/* The name of the one type among these bits; NULL if there are several. */
const char *sonde_only_type_name(uint64_t types);
/* The profile's first weight of exactly these types, or else the number of such events. */
struct sonde_weight sonde_weight_of_types(const struct sonde_profile *profile, uint64_t types);
/* Whether it is the plain count of samples, which stands for a share of the run time. */
static inline bool sonde_is_cost(const struct sonde_weight *weight)
{
    return weight->is_sampled && weight->measure == SONDE_MEASURE_EVENTS;
}
/* Whether the recording has any event of the weight's types. */
bool sonde_has_weight(const struct sonde_profile *profile, const struct sonde_weight *weight);

/* What one event weighs; false if it does not count, like a mark of loss, the wait of an idle
 * thread or a syscall that never returned. A thread still blocked at the end has waited until then.
 * For live bytes this is the block's size: only sonde_weigh() and sonde_walk_heap() know whether it
 * was freed. */
bool sonde_event_weight(const struct sonde_profile *profile, const struct sonde_weight *weight,
                        const struct sonde_event *event, uint64_t *amount);

typedef void sonde_weight_visitor(void *context, const struct sonde_event *event, uint64_t amount);

/* Rewinds, and visits each selected event that counts, in time order. For live bytes, these are the
 * selected allocations that nothing in the whole recording frees. */
void sonde_weigh(struct sonde_profile *profile, const struct sonde_weight *weight,
                 sonde_weight_visitor *visit, void *context);

#endif
