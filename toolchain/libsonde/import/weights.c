/* Finds which weights a file has, and imports its weighted samples and spans. */
#include "import/weights.h"

#include <inttypes.h>
#include <math.h>

enum {
    KINDS = SONDE_UNIT_BYTES + 1
};

static const struct sonde_weight_unit units[] = {
    {"none", SONDE_UNIT_COUNT, 0, 0},          {"bytes", SONDE_UNIT_BYTES, 0, 0},
    {"nanoseconds", SONDE_UNIT_TIME, 1, 0},    {"microseconds", SONDE_UNIT_TIME, 1e3, 3},
    {"milliseconds", SONDE_UNIT_TIME, 1e6, 6}, {"seconds", SONDE_UNIT_TIME, 1e9, 9},
};

static const char *const kind_names[KINDS] = {
    [SONDE_UNIT_COUNT] = "weight", [SONDE_UNIT_TIME] = "time", [SONDE_UNIT_BYTES] = "bytes"};

/* The samples of one kind of unit. */
struct column {
    const struct sonde_weight_unit *unit; /* of the first; NULL if there is none */
    bool is_sampled;
    unsigned decimals, field;
    double sum;
};

struct scale {
    struct column columns[KINDS];
    enum sonde_unit order[KINDS]; /* in which they first come */
    size_t count;
    bool counts_samples;
    double origin_ns; /* 0, or the earliest time if that is negative */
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

/* As nearly as a double can say it. */
static bool has_decimals(double weight, unsigned decimals)
{
    double scaled = weight * pow(10, decimals);
    return fabs(scaled - round(scaled)) <= scaled * 1e-15;
}

static struct scale find_scale(const struct sonde_weighted_events *events)
{
    struct scale scale = {0};
    for (size_t i = 0; i < events->count; i++) {
        const struct sonde_weighted_event *event = &events->items[i];
        struct column *column = &scale.columns[event->unit->kind];
        scale.origin_ns = fmin(scale.origin_ns, event->at * event->unit->nanoseconds);
        if (event->span)
            continue;
        if (!column->unit) {
            column->unit = event->unit;
            scale.order[scale.count++] = event->unit->kind;
        }
        column->is_sampled |= event->is_sampled;
        column->sum += event->weight;
        while (!event->unit->nanoseconds && column->decimals < SONDE_MOST_DECIMALS &&
               !has_decimals(event->weight, column->decimals))
            column->decimals++;
    }
    for (struct column *column = scale.columns; column < scale.columns + KINDS; column++)
        while (column->decimals > 0 &&
               column->sum * pow(10, column->decimals) > (double)SONDE_MOST_IMPORTED_COUNTS / 2)
            column->decimals--;
    return scale;
}

static void add_weights(struct sonde_profile *profile, struct scale *scale,
                        const struct sonde_weight *stated)
{
    const struct column *plain = &scale->columns[SONDE_UNIT_COUNT];
    sonde_import_facts(profile)->has_time = scale->count == 0 || scale->order[0] == SONDE_UNIT_TIME;
    scale->counts_samples = scale->count == 1 && plain->unit && plain->decimals == 0 &&
                            (stated ? strcmp(stated->name, "samples") == 0 : plain->is_sampled);
    for (size_t i = 0; i < scale->count && !scale->counts_samples; i++) {
        struct column *column = &scale->columns[scale->order[i]];
        struct sonde_weight weight = {.name = kind_names[scale->order[i]],
                                      .unit = scale->order[i],
                                      .is_sampled = column->is_sampled};
        if (stated && scale->count == 1)
            weight = *stated;
        column->field = sonde_import_weight(profile, sonde_text_of(weight.name), weight.unit,
                                            column->decimals, weight.is_sampled);
        if (column->unit->digits)
            sonde_import_facts(profile)->time_unit_digits = column->unit->digits;
    }
    if (scale->count > 1)
        sonde_profile_warn(profile,
                           "its profiles have units that cannot be added, so each is a weight of "
                           "its own: '%s', and with --weight also '%s'",
                           kind_names[scale->order[0]], kind_names[scale->order[1]]);
}

static void import_span(struct sonde_profile *profile, struct sonde_event event,
                        const struct sonde_weighted_event *span)
{
    event.type = SONDE_TYPE_SIGNPOST;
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

/* False if it is too light to count. */
static bool import_sample(struct sonde_profile *profile, struct sonde_event event,
                          const struct sonde_weighted_event *sample, const struct scale *scale)
{
    const struct column *column = &scale->columns[sample->unit->kind];
    struct sonde_facts *facts = sonde_import_facts(profile);
    double nanoseconds = sample->unit->nanoseconds;
    uint64_t amounts[KINDS] = {0};
    uint64_t amount = amounts[column->field] =
        rounded(sample->weight * (nanoseconds ? nanoseconds : pow(10, column->decimals)));
    event.count = scale->counts_samples ? amount : amount > 0;
    event.amounts = amounts;
    event.amount_count = scale->counts_samples ? 0 : column->field + 1;
    if (nanoseconds && facts->has_time)
        facts->end_ns = SONDE_MAX(facts->end_ns, event.time_ns + amount);
    sonde_import_event(profile, &event);
    return amount > 0;
}

void sonde_import_weighted(struct sonde_profile *profile,
                           const struct sonde_weighted_events *events,
                           const struct sonde_weight *stated)
{
    struct scale scale = find_scale(events);
    add_weights(profile, &scale, stated);
    uint64_t too_light = 0;
    for (size_t i = 0; i < events->count; i++) {
        const struct sonde_weighted_event *item = &events->items[i];
        struct sonde_event event = {
            .thread = item->thread, .command = item->command, .stack = item->stack, .count = 1};
        if (sonde_import_facts(profile)->has_time)
            event.time_ns = rounded(item->at * item->unit->nanoseconds - scale.origin_ns);
        if (item->span)
            import_span(profile, event, item);
        else
            too_light += !import_sample(profile, event, item, &scale);
    }
    if (too_light)
        sonde_profile_warn(profile, "%" PRIu64 " samples were left out: their weight rounds to 0",
                           too_light);
}
