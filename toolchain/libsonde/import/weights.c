/* Finds what one count should stand for, and imports weighted samples and spans. */
#include "import/weights.h"

#include <inttypes.h>
#include <math.h>

/* Weights are rounded to steps: nanoseconds, or millionths of a unit that is no time. */
#define STEPS_PER_UNIT 1e6

static const struct sonde_weight_unit units[] = {
    {"none", 0},           {"bytes", 0},          {"nanoseconds", 1},
    {"microseconds", 1e3}, {"milliseconds", 1e6}, {"seconds", 1e9},
};

struct scale {
    const struct sonde_weight_unit *unit; /* of the first sample; NULL if there is none */
    bool is_whole;
    uint64_t steps_per_count; /* unless it is whole */
    double origin_ns;         /* 0, or the earliest time if that is negative */
};

const struct sonde_weight_unit *sonde_find_weight_unit(const char *name)
{
    for (size_t i = 0; i < SONDE_COUNT(units); i++)
        if (strcmp(units[i].name, name) == 0)
            return &units[i];
    return NULL;
}

/* Saturates just above the most that a file may hold. */
static uint64_t rounded(double value)
{
    if (!(value < (double)SONDE_MOST_IMPORTED_COUNTS))
        return SONDE_MOST_IMPORTED_COUNTS + 1;
    return value > 0 ? (uint64_t)llround(value) : 0;
}

static uint64_t steps_of(const struct sonde_weighted_event *event)
{
    return rounded(event->weight *
                   (event->unit->nanoseconds ? event->unit->nanoseconds : STEPS_PER_UNIT));
}

static uint64_t greatest_common_divisor(uint64_t first, uint64_t second)
{
    return second ? greatest_common_divisor(second, first % second) : first;
}

static bool can_be_added(const struct sonde_weight_unit *first,
                         const struct sonde_weight_unit *second)
{
    return first == second || (first->nanoseconds && second->nanoseconds);
}

static struct scale find_scale(const struct sonde_weighted_events *events)
{
    struct scale scale = {.is_whole = true};
    for (size_t i = 0; i < events->count; i++) {
        const struct sonde_weighted_event *event = &events->items[i];
        scale.origin_ns = fmin(scale.origin_ns, event->at * event->unit->nanoseconds);
        if (event->span || (scale.unit && !can_be_added(scale.unit, event->unit)))
            continue;
        if (!scale.unit)
            scale.unit = event->unit;
        scale.is_whole &= event->unit == scale.unit && event->weight == floor(event->weight);
        scale.steps_per_count = greatest_common_divisor(steps_of(event), scale.steps_per_count);
    }
    scale.steps_per_count = SONDE_MAX(scale.steps_per_count, 1);
    return scale;
}

static void describe_scale(struct sonde_profile *profile, const struct scale *scale)
{
    struct sonde_facts *facts = sonde_import_facts(profile);
    facts->has_time = !scale->unit || scale->unit->nanoseconds;
    if (!scale->unit)
        return;
    if (facts->has_time)
        facts->sample_period =
            scale->is_whole ? (uint64_t)scale->unit->nanoseconds : scale->steps_per_count;
    if (!scale->is_whole && facts->has_time)
        sonde_profile_warn(profile,
                           "the weights are not whole numbers of one unit, so a sample stands "
                           "for %" PRIu64 " ns",
                           scale->steps_per_count);
    else if (!scale->is_whole)
        sonde_profile_warn(profile, "the weights have fractions, so a sample stands for %g",
                           (double)scale->steps_per_count / STEPS_PER_UNIT);
}

static void import_span(struct sonde_profile *profile, struct sonde_event event,
                        const struct sonde_weighted_event *span)
{
    event.type = SONDE_TYPE_SIGNPOST;
    event.count = 1;
    event.signpost.name = span->span;
    event.signpost.phase = SONDE_PHASE_BEGIN;
    sonde_import_event(profile, &event);
    event.signpost.phase = SONDE_PHASE_END;
    event.has_duration = true;
    event.duration_ns = rounded(span->weight * span->unit->nanoseconds);
    if (sonde_import_facts(profile)->has_time)
        event.time_ns += event.duration_ns;
    sonde_import_event(profile, &event);
}

static uint64_t count_of(const struct sonde_weighted_event *sample, const struct scale *scale)
{
    uint64_t steps = scale->is_whole ? rounded(sample->weight) : steps_of(sample);
    /* What has saturated stays too large. */
    return scale->is_whole || steps > SONDE_MOST_IMPORTED_COUNTS ? steps
                                                                 : steps / scale->steps_per_count;
}

void sonde_import_weighted(struct sonde_profile *profile,
                           const struct sonde_weighted_events *events)
{
    struct scale scale = find_scale(events);
    describe_scale(profile, &scale);
    uint64_t left_out = 0, too_light = 0;
    for (size_t i = 0; i < events->count; i++) {
        const struct sonde_weighted_event *item = &events->items[i];
        struct sonde_event event = {
            .thread = item->thread, .command = item->command, .stack = item->stack};
        if (sonde_import_facts(profile)->has_time)
            event.time_ns = rounded(item->at * item->unit->nanoseconds - scale.origin_ns);
        if (item->span) {
            import_span(profile, event, item);
        } else if (!can_be_added(scale.unit, item->unit)) {
            left_out++;
        } else {
            event.count = count_of(item, &scale);
            too_light += event.count == 0;
            sonde_import_event(profile, &event);
        }
    }
    if (left_out)
        sonde_profile_warn(profile,
                           "%" PRIu64 " samples were left out: their unit cannot be added to the "
                           "first profile's, '%s'",
                           left_out, scale.unit->name);
    if (too_light)
        sonde_profile_warn(profile,
                           "%" PRIu64 " samples were left out: their weight is below half %s",
                           too_light, scale.unit->nanoseconds ? "a nanosecond" : "a millionth");
}
