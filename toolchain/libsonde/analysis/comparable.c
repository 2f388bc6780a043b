/* Decides whether two recordings can be compared, and whether a growth between them is proven. */
#include "analysis/diff.h"

#include "analysis/cost.h"
#include "analysis/evidence.h"
#include "analysis/figures.h"

#include <math.h>

static const double HEAVY_LOSS = 0.05;
static const char *const ages[] = {"old", "new"};

#define REFUSE(error, ...) sonde_fail(error, "the recordings cannot be compared: " __VA_ARGS__)

static const char *clock_name(const struct sonde_facts *facts)
{
    return facts->time_base == SONDE_TIME_INSTRUCTIONS ? "the instruction clock"
           : facts->time_base == SONDE_TIME_WALL       ? "a wall clock"
                                                       : "an unknown clock";
}

static bool have_one_machine(const struct sonde_facts *old, const struct sonde_facts *new,
                             struct sonde_error *error)
{
    if (old->time_base != new->time_base)
        return REFUSE(error, "the old one is on %s, and the new one on %s", clock_name(old),
                      clock_name(new));
    return !*old->architecture || !*new->architecture ||
           strcmp(old->architecture, new->architecture) == 0 ||
           REFUSE(error, "the old one is from %s, and the new one from %s", old->architecture,
                  new->architecture);
}

static bool lost_little(const struct sonde_facts *facts, int age, uint64_t types,
                        struct sonde_error *error)
{
    if (facts->lacks_its_end)
        return REFUSE(error, "the %s one is cut short", ages[age]);
    for (int type = 0; type < SONDE_TYPE_COUNT; type++) {
        double lost = sonde_share(facts->lost[type], facts->lost[type] + facts->events[type]);
        if (types & SONDE_TYPE_BIT(type) && lost > HEAVY_LOSS)
            return REFUSE(error,
                          "the %s one lost %s of its %s events; record with --mode stream or a "
                          "larger --buffer",
                          ages[age], sonde_share_figure(lost).text, sonde_type_names[type]);
    }
    return true;
}

bool sonde_counterpart(const struct sonde_profile *profile, const struct sonde_weight *weight,
                       struct sonde_weight *own)
{
    const struct sonde_weight *named = sonde_find_weight(profile, weight->name);
    bool is_standard = weight->measure != SONDE_MEASURE_AMOUNT;
    if (is_standard && (!named || named->measure != SONDE_MEASURE_AMOUNT))
        named = weight;
    if (!named || named->unit != weight->unit)
        return false;
    *own = *named;
    return true;
}

/* Keeps the types that both recorded, with all that they depend on. */
static bool narrow(struct sonde_profile *const profiles[2], struct sonde_weight *weight,
                   struct sonde_error *error)
{
    const struct sonde_facts *old = sonde_profile_facts(profiles[SONDE_OLD]);
    const struct sonde_facts *new = sonde_profile_facts(profiles[SONDE_NEW]);
    uint64_t unshared = ~(old->enabled_types & new->enabled_types), kept = 0, events = 0;
    for (int type = 0; type < SONDE_TYPE_COUNT; type++) {
        struct sonde_weight part = {.measure = weight->measure,
                                    .types = weight->types & SONDE_TYPE_BIT(type)};
        if (part.types && !(sonde_types_behind(&part) & unshared)) {
            kept |= part.types;
            events += old->events[type] + new->events[type];
        }
    }
    if (!kept)
        return REFUSE(error, "they do not both have %s events",
                      sonde_type_names[__builtin_ctzll(sonde_types_behind(weight) & unshared)]);
    weight->types = kept;
    return events > 0 || !(kept & SONDE_ALLOCATION_TYPES) ||
           REFUSE(error, "neither has %s events, so the allocator is not seen",
                  sonde_type_names[__builtin_ctzll(kept)]);
}

bool sonde_can_compare(struct sonde_profile *const profiles[2], struct sonde_weight *weight,
                       struct sonde_error *error)
{
    const struct sonde_facts *old = sonde_profile_facts(profiles[SONDE_OLD]);
    const struct sonde_facts *new = sonde_profile_facts(profiles[SONDE_NEW]);
    if (!have_one_machine(old, new, error))
        return false;
    struct sonde_weight own;
    if (!sonde_counterpart(profiles[SONDE_OLD], weight, &own) ||
        !sonde_counterpart(profiles[SONDE_NEW], weight, &own)) {
        const struct sonde_weight *before = sonde_profile_weight(profiles[SONDE_OLD], 0);
        const struct sonde_weight *after = sonde_profile_weight(profiles[SONDE_NEW], 0);
        return REFUSE(error, "the old one weighs %s (%s), and the new one %s (%s)", before->name,
                      sonde_unit_name(before->unit), after->name, sonde_unit_name(after->unit));
    }
    /* Run times give the cost with no samples at all. */
    if (!sonde_is_cost(weight) && !narrow(profiles, weight, error))
        return false;
    return lost_little(old, SONDE_OLD, sonde_types_behind(weight), error) &&
           lost_little(new, SONDE_NEW, sonde_types_behind(weight), error);
}

bool sonde_ran_alike(struct sonde_profile *const profiles[2], struct sonde_error *error)
{
    struct sonde_outcome old = sonde_outcome_of(profiles[SONDE_OLD]);
    struct sonde_outcome new = sonde_outcome_of(profiles[SONDE_NEW]);
    if (old.status != new.status || old.is_unfinished != new.is_unfinished ||
        old.was_reset != new.was_reset)
        return sonde_fail(error,
                          "the runs ended differently: in the old one %s, and in the new one %s",
                          old.words, new.words);
    if (old.failures != new.failures)
        return sonde_fail(error,
                          "the runs ended differently: %s of the old one's processes failed, and "
                          "%s of the new one's",
                          sonde_count_figure(old.failures).text,
                          sonde_count_figure(new.failures).text);
    if (sonde_profile_facts(profiles[SONDE_NEW])->omits_processes >
        sonde_profile_facts(profiles[SONDE_OLD])->omits_processes)
        return sonde_fail(error, "only the new one leaves out children or a set-id program");
    if (new.is_unfinished)
        return sonde_fail(error, "neither run did all its work: in the new one %s", new.words);
    return sonde_profile_facts(profiles[SONDE_OLD])->is_whole_system ==
               sonde_profile_facts(profiles[SONDE_NEW])->is_whole_system ||
           sonde_fail(error, "only one of the recordings covers the whole system");
}

/* Whether the other recording has every hook of this one's, and at least as often. */
static bool records_no_more(struct sonde_profile *const profiles[2], int age)
{
    const struct sonde_facts *own = sonde_profile_facts(profiles[age]);
    const struct sonde_facts *other = sonde_profile_facts(profiles[!age]);
    return !(own->enabled_types & ~other->enabled_types) &&
           own->sample_period >= other->sample_period &&
           own->stack_copy_size <= other->stack_copy_size && own->depth <= other->depth;
}

static bool were_recorded_alike(struct sonde_profile *const profiles[2])
{
    return records_no_more(profiles, SONDE_OLD) && records_no_more(profiles, SONDE_NEW);
}

static double left_beyond_other(struct sonde_profile *const profiles[2], int age,
                                struct sonde_cost cost)
{
    return records_no_more(profiles, age)
               ? 0
               : (double)sonde_left_in_cost(sonde_profile_facts(profiles[age]), cost);
}

struct sonde_leeway sonde_profilers_leeway(struct sonde_profile *const profiles[2],
                                           const struct sonde_diff *diff)
{
    if (!diff->is_cost || !diff->is_exact)
        return (struct sonde_leeway){0};
    struct sonde_cost old = sonde_exact_cost(profiles[SONDE_OLD]);
    struct sonde_cost new = sonde_exact_cost(profiles[SONDE_NEW]);
    double turns = (double)sonde_cost_of_turns(SONDE_MAX(old.overhead_ns, new.overhead_ns) -
                                               SONDE_MIN(old.overhead_ns, new.overhead_ns));
    return (struct sonde_leeway){turns + left_beyond_other(profiles, SONDE_NEW, new),
                                 turns + left_beyond_other(profiles, SONDE_OLD, old)};
}

/* A cost with the profiler's work in it falls when less is recorded. */
static bool have_alike_costs(struct sonde_profile *const profiles[2], struct sonde_error *error)
{
    const struct sonde_facts *old = sonde_profile_facts(profiles[SONDE_OLD]);
    const struct sonde_facts *new = sonde_profile_facts(profiles[SONDE_NEW]);
    if (sonde_lost_some_cost(old) || sonde_lost_some_cost(new))
        return sonde_fail(error, "--fail-above needs an exact total, but part of the run time was "
                                 "lost; record with --mode stream or a larger --buffer");
    if (sonde_cost_is_elapsed_time(old) != sonde_cost_is_elapsed_time(new))
        return sonde_fail(error, "only one of the recordings has run times");
    bool has_profiler = sonde_cost_is_elapsed_time(old) || old->unread_ns || new->unread_ns;
    return !has_profiler || were_recorded_alike(profiles) ||
           sonde_fail(error, "these costs take in the profiler's work, so record both with the "
                             "same options");
}

static bool proves_total(struct sonde_profile *const profiles[2], int age,
                         const struct sonde_diff *diff, struct sonde_error *error)
{
    struct sonde_profile *profile = profiles[age];
    const struct sonde_facts *facts = sonde_profile_facts(profile);
    uint64_t types = diff->is_cost ? 0 : sonde_types_behind(&diff->weight);
    if (sonde_selects_nothing(profile))
        return sonde_fail(error, "no event of the %s recording passes the filter", ages[age]);
    /* What the old one does not see can only make the growth seem larger. */
    return (sonde_is_evidence(profile, types, error) && sonde_lost_nothing(facts, types, error) &&
            (age == SONDE_OLD || sonde_sees_events(profile, types & diff->weight.types, error))) ||
           sonde_fail_within(error, "in the %s recording", ages[age]);
}

/* A quotient, since 0.29 * 100 is a little less than 29. */
static double growth(double difference, double old)
{
    return old > 0 ? difference / old : difference > 0 ? INFINITY : 0;
}

static bool can_judge(struct sonde_profile *const profiles[2], const struct sonde_diff *diff,
                      struct sonde_error *error)
{
    if ((diff->is_cost && !have_alike_costs(profiles, error)) ||
        !proves_total(profiles, SONDE_NEW, diff, error) ||
        !proves_total(profiles, SONDE_OLD, diff, error) || !sonde_ran_alike(profiles, error))
        return false;
    if (diff->weight.measure == SONDE_MEASURE_DURATION && !were_recorded_alike(profiles))
        return sonde_fail(error, "these times take in the profiler's work, so record both with "
                                 "the same options");
    if (diff->is_cost && diff->is_exact && diff->total.amount[SONDE_NEW] == 0)
        return sonde_fail(error, "no thread of the new recording has a measured run time");
    return diff->is_exact ||
           sonde_fail(error, "--fail-above needs an exact total: two recordings on the instruction "
                             "clock, and no filter but --pid, --tid or --name");
}

enum sonde_verdict sonde_judge_growth(struct sonde_profile *const profiles[2],
                                      const struct sonde_diff *diff, double allowed,
                                      struct sonde_error *error)
{
    if (!can_judge(profiles, diff, error))
        return SONDE_UNMEASURED;
    double old = diff->total.amount[SONDE_OLD], difference = sonde_change_difference(&diff->total);
    struct sonde_leeway leeway = sonde_profilers_leeway(profiles, diff);
    double least = growth(difference - diff->total.noise - leeway.less, old);
    double most = growth(difference + diff->total.noise + leeway.more, old);
    if (least > allowed || most <= allowed)
        return least > allowed ? SONDE_OVER : SONDE_WITHIN;
    sonde_fail(error, "the growth lies between %+.2f%% and %+.2f%%, since %s", 100 * least,
               100 * most,
               diff->total.noise > fmax(leeway.less, leeway.more)
                   ? "a recording was never stopped; stop it before the machine ends, or record "
                     "context_switch events"
                   : "the profiler did more in one run; record fewer events, and the same in both");
    return SONDE_UNMEASURED;
}
