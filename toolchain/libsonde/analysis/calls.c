/* Sums syscalls, spans and probes by name. */
#include "analysis/calls.h"

#include "analysis/cost.h"
#include "analysis/syscall_names.h"

static uint32_t place_of(struct sonde_calls *calls, const char *name)
{
    uint32_t place = sonde_intern(&calls->names, name, strlen(name));
    SONDE_AT(*calls, place)->name = calls->names.items[place].text;
    return place;
}

/* `places` remembers each number's place plus one, so that it is named only once. */
static uint32_t syscall_place(struct sonde_calls *calls, struct sonde_map *places,
                              const struct sonde_facts *facts, const struct sonde_event *event)
{
    uint64_t *place = sonde_map_at(places, event->syscall.number);
    char spare[SONDE_SYSCALL_NAME_SIZE];
    if (*place == 0)
        *place = place_of(calls, sonde_syscall_name(facts, event, spare)) + 1;
    return (uint32_t)*place - 1;
}

static void add_call(struct sonde_call_total *total, const struct sonde_event *event)
{
    total->count += event->count;
    if (!event->has_duration)
        return;
    sonde_distribution_add(&total->durations, event->duration_ns);
    if (event->type == SONDE_TYPE_SYSCALL && sonde_is_error_result(event->syscall.result))
        total->errors++;
}

static void add_signpost(struct sonde_call_total *total, const struct sonde_facts *facts,
                         const struct sonde_event *event)
{
    total->instants += event->signpost.phase == SONDE_PHASE_INSTANT;
    total->count += event->signpost.phase == SONDE_PHASE_BEGIN;
    if (event->signpost.phase != SONDE_PHASE_END || !event->has_duration)
        return;
    sonde_distribution_add(&total->durations, event->duration_ns);
    if (event->signpost.has_run_time)
        sonde_distribution_add(&total->costs, event->signpost.run_ns);
    else if (sonde_cost_is_elapsed_time(facts))
        sonde_distribution_add(&total->costs, event->duration_ns);
    /* A filter may keep an end and not its begin. */
    total->count = SONDE_MAX(total->count, total->durations.count);
}

static int compare_totals(const void *first, const void *second)
{
    const struct sonde_call_total *a = first, *b = second;
    if (a->durations.sum != b->durations.sum)
        return SONDE_COMPARE(b->durations.sum, a->durations.sum);
    return a->count != b->count ? SONDE_COMPARE(b->count, a->count) : strcmp(a->name, b->name);
}

struct sonde_calls sonde_total_calls(struct sonde_profile *profile, enum sonde_type type)
{
    struct sonde_calls calls = {0};
    struct sonde_map syscall_places = {0};
    sonde_profile_rewind(profile, SONDE_TYPE_BIT(type));
    for (const struct sonde_event *event; (event = sonde_profile_next(profile));) {
        if (event->type == SONDE_TYPE_SYSCALL) {
            uint32_t place =
                syscall_place(&calls, &syscall_places, sonde_profile_facts(profile), event);
            add_call(SONDE_AT(calls, place), event);
        } else if (event->type == SONDE_TYPE_PROBE) {
            uint32_t place = place_of(&calls, event->probe.function);
            add_call(SONDE_AT(calls, place), event);
        } else if (event->type == SONDE_TYPE_SIGNPOST) {
            uint32_t place = place_of(&calls, event->signpost.name);
            add_signpost(SONDE_AT(calls, place), sonde_profile_facts(profile), event);
        }
    }
    sonde_map_free(&syscall_places);
    SONDE_SORT(calls, compare_totals);
    return calls;
}

void sonde_calls_free(struct sonde_calls *calls)
{
    for (size_t i = 0; i < calls->count; i++) {
        sonde_distribution_free(&calls->items[i].durations);
        sonde_distribution_free(&calls->items[i].costs);
    }
    free(calls->items);
    sonde_interner_free(&calls->names);
}
