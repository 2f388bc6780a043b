/* Chooses the values of a pprof profile. */
#include "export/pprof_columns.h"

#include "analysis/figures.h"

static bool is_within(const struct sonde_weight *weight, uint64_t types)
{
    return (weight->types & ~types) == 0;
}

static struct sonde_pprof_columns sample_columns(const struct sonde_facts *facts)
{
    bool is_counter = facts->sampler == SONDE_SAMPLER_COUNTER;
    return (struct sonde_pprof_columns){
        {{"samples", "count", SONDE_MEASURE_EVENTS, 1},
         {is_counter ? facts->sample_counter : "cpu", is_counter ? "count" : "nanoseconds",
          SONDE_MEASURE_EVENTS, facts->sample_period}},
        facts->sample_period ? 2 : 1};
}

static struct sonde_pprof_columns timed_columns(const char *count_name, const char *time_name)
{
    return (struct sonde_pprof_columns){{{count_name, "count", SONDE_MEASURE_EVENTS, 1},
                                         {time_name, "nanoseconds", SONDE_MEASURE_DURATION, 1}},
                                        2};
}

/* pprof shows the last. Counted weights have no samples to go beside them. */
static struct sonde_pprof_columns own_columns(const struct sonde_weight *weight)
{
    struct sonde_pprof_columns columns = {{{"samples", "count", SONDE_MEASURE_AMOUNT, 0}},
                                          weight->is_sampled};
    const char *unit =
        weight->unit == SONDE_UNIT_TIME ? "nanoseconds" : sonde_unit_name(weight->unit);
    columns.items[columns.count++] =
        (struct sonde_pprof_column){weight->name, unit, SONDE_MEASURE_AMOUNT, 1};
    return columns;
}

struct sonde_pprof_columns sonde_pprof_columns(const struct sonde_facts *facts,
                                               const struct sonde_weight *weight)
{
    if (weight->measure == SONDE_MEASURE_AMOUNT)
        return own_columns(weight);
    if (is_within(weight, SONDE_TYPE_BIT(SONDE_TYPE_SAMPLE)))
        return sample_columns(facts);
    if (is_within(weight, sonde_weights[SONDE_WEIGHT_ALLOCATED].types))
        return (struct sonde_pprof_columns){{{"alloc_objects", "count", SONDE_MEASURE_EVENTS, 1},
                                             {"alloc_space", "bytes", SONDE_MEASURE_ALLOCATED, 1},
                                             {"inuse_objects", "count", SONDE_MEASURE_LIVE, 0},
                                             {"inuse_space", "bytes", SONDE_MEASURE_LIVE, 1}},
                                            4};
    if (is_within(weight, SONDE_TYPE_BIT(SONDE_TYPE_CONTEXT_SWITCH)))
        return timed_columns("contentions", "delay");
    if (is_within(weight, SONDE_TYPE_BIT(SONDE_TYPE_SYSCALL) | SONDE_TYPE_BIT(SONDE_TYPE_PROBE) |
                              SONDE_TYPE_BIT(SONDE_TYPE_FILESYSTEM)))
        return timed_columns("calls", "time");
    return (struct sonde_pprof_columns){{{weight->name, "count", SONDE_MEASURE_EVENTS, 1}}, 1};
}
