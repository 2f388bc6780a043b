/* Sums of a weight by distinct stack. */
#ifndef SONDE_ANALYSIS_TOTALS_H
#define SONDE_ANALYSIS_TOTALS_H

#include "analysis/weight.h"
#include "base/map.h"

enum sonde_grouping {
    SONDE_BY_STACK,
    SONDE_BY_COMMAND_AND_STACK,
};

struct sonde_stack_total {
    const struct sonde_profile_thread *thread; /* of the first of its events */
    const char *command;                       /* likewise */
    uint32_t stack;
    uint64_t amount, events;
};

/* A SONDE_ARRAY in order of first appearance, and its sums. free(items) ends it. */
struct sonde_totals {
    struct sonde_stack_total *items;
    size_t count, capacity;
    uint64_t amount, events;
};

struct sonde_totals sonde_total_by_stack(struct sonde_profile *profile,
                                         const struct sonde_weight *weight,
                                         enum sonde_grouping grouping);

/* The same, for a pass of one's own. Start with only `grouping` set. */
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
