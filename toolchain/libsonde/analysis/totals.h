/* Sums of a weight by distinct stack. */
#ifndef SONDE_ANALYSIS_TOTALS_H
#define SONDE_ANALYSIS_TOTALS_H

#include "analysis/weight.h"
#include "base/map.h"

/* What sonde_total_by_stack() does, for a pass of one's own. Start with only `grouping` set. */
struct sonde_summing {
    enum sonde_grouping grouping;
    struct sonde_totals totals;
    struct sonde_interner groups;
    struct sonde_map places; /* a group and a stack, to their item's index + 1 */
};

/* A sonde_weight_visitor, whose context is a struct sonde_summing. */
void sonde_sum_event(void *context, const struct sonde_event *event, uint64_t amount);
struct sonde_totals sonde_finish_summing(struct sonde_summing *summing);

#endif
