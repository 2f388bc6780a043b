/* What the toolchain knows of weights, beyond the public header. */
#ifndef SONDE_ANALYSIS_WEIGHT_H
#define SONDE_ANALYSIS_WEIGHT_H

#include "libsonde.h"

/* SONDE_BIT_OF(MALLOC), for tables. */
#define SONDE_BIT_OF(name) SONDE_TYPE_BIT(SONDE_TYPE_##name)

/* The first of the input's own weights that the event has; NULL if it has none. */
const struct sonde_weight *sonde_own_weight(const struct sonde_profile *profile,
                                            const struct sonde_event *event);
/* What an event stands for, as perf's period says it: that weight, or else its share of time. */
uint64_t sonde_event_period(const struct sonde_profile *profile, const struct sonde_event *event);

/* The name of the one type among these bits; NULL if there are several. */
const char *sonde_only_type_name(uint64_t types);
/* Whether it is the plain count of samples, which stands for a share of the run time. */
static inline bool sonde_is_cost(const struct sonde_weight *weight)
{
    return weight->is_sampled && weight->measure == SONDE_MEASURE_EVENTS;
}
#endif
