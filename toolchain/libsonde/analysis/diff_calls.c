/* Compares two recordings' syscalls or spans, name by name. */
#include "analysis/diff.h"

#include "analysis/calls.h"
#include "analysis/evidence.h"
#include "analysis/figures.h"

#include <math.h>

static bool has_costs(const struct sonde_calls *calls)
{
    for (size_t i = 0; i < calls->count; i++) {
        if (calls->items[i].costs.count < calls->items[i].durations.count)
            return false;
    }
    return true;
}

/* Until the end, `noise` gathers variances. */
static void add_total(struct sonde_call_change *change, int age, uint64_t count,
                      const struct sonde_distribution *times, bool is_random)
{
    double sum = (double)times->sum;
    change->count.amount[age] += (double)count;
    change->time.amount[age] += sum;
    if (is_random && times->count > 0)
        change->time.noise += sum * sum / (double)times->count;
}

/* A duration, unlike a cost, takes in whatever the profiler did meanwhile. */
static double overhead_share(struct sonde_profile *const profiles[2])
{
    const struct sonde_facts *old = sonde_profile_facts(profiles[SONDE_OLD]);
    const struct sonde_facts *new = sonde_profile_facts(profiles[SONDE_NEW]);
    return fmax(sonde_share(old->overhead_ns, old->overhead_ns + old->run_ns),
                sonde_share(new->overhead_ns, new->overhead_ns + new->run_ns));
}

static void settle_noise(struct sonde_change *time, double overhead)
{
    time->noise = SONDE_NOISE_DEVIATIONS * sqrt(time->noise) +
                  overhead * fmin(time->amount[SONDE_OLD], time->amount[SONDE_NEW]);
}

/* Any of the lost calls may have had this name, and have taken any time. */
static void allow_for_loss(struct sonde_change *change, struct sonde_profile *const profiles[2],
                           enum sonde_type type, bool is_count)
{
    for (int age = SONDE_OLD; age <= SONDE_NEW; age++) {
        const struct sonde_facts *facts = sonde_profile_facts(profiles[age]);
        change->least[age] = change->amount[age];
        change->most[age] = change->amount[age] + (double)facts->lost[type];
        if (!is_count && !sonde_lost_nothing(facts, SONDE_TYPE_BIT(type), NULL))
            change->most[age] = INFINITY;
    }
}

static int compare_changes(const void *first, const void *second)
{
    const struct sonde_call_change *a = first, *b = second;
    double size_a = fabs(sonde_change_difference(&a->time));
    double size_b = fabs(sonde_change_difference(&b->time));
    return size_a != size_b ? SONDE_COMPARE(size_b, size_a) : strcmp(a->name, b->name);
}

struct sonde_calls_diff sonde_diff_calls(struct sonde_profile *const profiles[2],
                                         enum sonde_type type)
{
    struct sonde_calls sides[2] = {sonde_total_calls(profiles[SONDE_OLD], type),
                                   sonde_total_calls(profiles[SONDE_NEW], type)};
    bool uses_costs = has_costs(&sides[SONDE_OLD]) && has_costs(&sides[SONDE_NEW]);
    bool is_random = sonde_profile_facts(profiles[SONDE_OLD])->time_base != SONDE_TIME_INSTRUCTIONS;

    struct sonde_calls_diff diff = {0};
    struct sonde_interner names = {0};
    for (int age = SONDE_OLD; age <= SONDE_NEW; age++) {
        for (size_t i = 0; i < sides[age].count; i++) {
            const struct sonde_call_total *total = &sides[age].items[i];
            const struct sonde_distribution *times = uses_costs ? &total->costs : &total->durations;
            if (total->count == 0)
                continue;
            uint32_t place = sonde_intern(&names, total->name, strlen(total->name));
            struct sonde_call_change *change = SONDE_AT(diff, place);
            if (!change->name)
                change->name = sonde_format("%s", total->name);
            add_total(change, age, total->count, times, is_random);
            diff.calls.amount[age] += (double)total->count;
        }
        sonde_calls_free(&sides[age]);
    }
    sonde_interner_free(&names);

    double overhead = uses_costs ? 0 : overhead_share(profiles);
    for (size_t i = 0; i < diff.count; i++) {
        settle_noise(&diff.items[i].time, overhead);
        allow_for_loss(&diff.items[i].time, profiles, type, false);
        allow_for_loss(&diff.items[i].count, profiles, type, true);
    }
    allow_for_loss(&diff.calls, profiles, type, true);
    SONDE_SORT(diff, compare_changes);
    return diff;
}

void sonde_calls_diff_free(struct sonde_calls_diff *diff)
{
    for (size_t i = 0; i < diff->count; i++)
        free(diff->items[i].name);
    free(diff->items);
}
