/* Reads the counts of a trace. */
#include "analysis/counted.h"

#include "analysis/paths.h"

enum {
    AT_INSTRUCTIONS,
    AT_CALLS
};

static uint64_t amount(const struct sonde_event *event, unsigned place)
{
    return place < event->amount_count ? event->amounts[place] : 0;
}

struct sonde_all_call_costs sonde_read_call_costs(struct sonde_profile *profile)
{
    struct sonde_all_call_costs all = {0};
    sonde_profile_rewind(profile, SONDE_TYPE_BIT(SONDE_CALL_COSTS));
    for (const struct sonde_event *event; (event = sonde_profile_next_unfiltered(profile));) {
        if (event->type != (enum sonde_type)SONDE_CALL_COSTS || !event->stack)
            continue;
        *SONDE_PUSH(all) = (struct sonde_call_costs){
            .function = sonde_innermost_function(profile, event->stack),
            .entered_by = (enum sonde_entered_by)SONDE_MIN(amount(event, 0), SONDE_BY_SYSCALL),
            .finished = amount(event, 1),
            .total = amount(event, 2),
            .least = amount(event, 3),
            .median = amount(event, 4),
            .most = amount(event, 5),
            .is_median_rounded = amount(event, 6),
            .dearest_ns = amount(event, 7),
            .unfinished = amount(event, 8),
            .longest_unfinished = amount(event, 9),
            .dearest_stack = event->stack,
            .dearest_thread = event->thread,
        };
    }
    return all;
}

struct sonde_function_counts sonde_count_functions(struct sonde_profile *profile)
{
    struct sonde_function_counts counts = {0};
    sonde_profile_rewind(profile, SONDE_TYPE_BIT(SONDE_COUNTED_STACK));
    for (const struct sonde_event *event; (event = sonde_profile_next(profile));) {
        if (event->type != (enum sonde_type)SONDE_COUNTED_STACK || !event->stack)
            continue;
        struct sonde_function_count *count =
            SONDE_AT(counts, sonde_innermost_function(profile, event->stack)->index);
        count->instructions += amount(event, AT_INSTRUCTIONS);
        count->calls += amount(event, AT_CALLS);
    }
    return counts;
}
