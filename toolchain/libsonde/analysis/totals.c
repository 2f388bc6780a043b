/* Sums weighted events by stack id, before any name is looked at. */
#include "analysis/totals.h"

static uint32_t group_of(struct sonde_summing *summing, const struct sonde_event *event)
{
    if (summing->grouping == SONDE_BY_STACK)
        return 0;
    return sonde_intern(&summing->groups, (const void *)&event->command, sizeof event->command);
}

void sonde_sum_event(void *context, const struct sonde_event *event, uint64_t amount)
{
    struct sonde_summing *summing = context;
    struct sonde_totals *totals = &summing->totals;
    uint64_t *place =
        sonde_map_at(&summing->places, sonde_key_pair(group_of(summing, event), event->stack));
    if (*place == 0) {
        SONDE_APPEND(*totals,
                     (struct sonde_stack_total){event->thread, event->command, event->stack, 0, 0});
        *place = totals->count;
    }
    totals->items[*place - 1].amount += amount;
    totals->items[*place - 1].events += event->count;
    totals->amount += amount;
    totals->events += event->count;
}

struct sonde_totals sonde_finish_summing(struct sonde_summing *summing)
{
    sonde_interner_free(&summing->groups);
    sonde_map_free(&summing->places);
    return summing->totals;
}

struct sonde_totals sonde_total_by_stack(struct sonde_profile *profile,
                                         const struct sonde_weight *weight,
                                         enum sonde_grouping grouping)
{
    struct sonde_summing summing = {.grouping = grouping};
    sonde_weigh(profile, weight, sonde_sum_event, &summing);
    return sonde_finish_summing(&summing);
}
