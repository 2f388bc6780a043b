/* Finds the weights that all parts of a sum have. Samples of different periods are added as time.
 */
#include "analysis/figures.h"
#include "model/import.h"
#include "model/sum.h"

static const struct sonde_weight *default_of(const struct sonde_sum_part *part)
{
    return sonde_profile_weight(part->profile, 0);
}

static bool is_of_samples(const struct sonde_weight *weight)
{
    return weight->measure == SONDE_MEASURE_AMOUNT && weight->types == SONDE_BIT_OF(SAMPLE);
}

/* What each of a part's samples stands for, if they have no weight of their own. */
static struct sonde_weight period_of(const struct sonde_facts *facts)
{
    struct sonde_weight weight = {.name = "time", .unit = SONDE_UNIT_TIME, .is_sampled = true};
    if (facts->sampler == SONDE_SAMPLER_COUNTER) {
        weight.name = facts->sample_counter;
        weight.unit = SONDE_UNIT_COUNT;
        sonde_unit_named(weight.name, &weight.unit);
    }
    return weight;
}

static bool is_same(const struct sonde_weight *one, const struct sonde_weight *other,
                    bool is_default)
{
    return strcmp(one->name, other->name) == 0 ||
           (is_default && one->unit == other->unit && one->unit == SONDE_UNIT_TIME);
}

/* With a factor of 0 if the part does not have it. */
static struct sonde_sum_amount find_amount(const struct sonde_sum_part *part,
                                           const struct sonde_weight *wanted, bool is_default)
{
    const struct sonde_profile *profile = part->profile;
    for (size_t i = 0; i < profile->weights.count; i++) {
        const struct sonde_weight *own = &profile->weights.items[i]->shown;
        if (is_of_samples(own) && is_same(own, wanted, is_default && i == 0) &&
            own->unit == wanted->unit)
            return (struct sonde_sum_amount){own, 1};
    }
    struct sonde_weight period = period_of(&profile->facts);
    if (is_of_samples(default_of(part)))
        return (struct sonde_sum_amount){0};
    if (profile->facts.events[SONDE_TYPE_SAMPLE] == 0)
        return (struct sonde_sum_amount){NULL, 1};
    if (profile->facts.sample_period && is_same(&period, wanted, is_default))
        return (struct sonde_sum_amount){NULL, profile->facts.sample_period};
    /* Folded stacks with whole counts, beside some with fractions. */
    return (struct sonde_sum_amount){NULL, !profile->facts.sample_period && wanted->decimals > 0};
}

static void add_sample_weight(struct sonde_profile *profile, struct sonde_weight weight)
{
    struct sonde_sum *sum = profile->sum;
    bool is_default = profile->weights.count == 0;
    for (size_t i = 0; i < sum->parts.count; i++) {
        struct sonde_sum_amount amount = find_amount(&sum->parts.items[i], &weight, is_default);
        if (amount.factor == 0 && is_default)
            sonde_profile_fail(profile,
                               "%s does not weigh '%s', so it cannot be added to the others",
                               sum->parts.items[i].name, weight.name);
        if (amount.factor == 0)
            return;
        weight.decimals = SONDE_MAX(weight.decimals, amount.own ? amount.own->decimals : 0);
        weight.is_sampled |= amount.own ? amount.own->is_sampled : weight.decimals == 0;
    }
    double total = 0;
    for (size_t i = 0; i < sum->parts.count; i++) {
        struct sonde_sum_part *part = &sum->parts.items[i];
        struct sonde_sum_amount amount = find_amount(part, &weight, is_default);
        amount.factor *=
            sonde_weight_scale(&weight) / (amount.own ? sonde_weight_scale(amount.own) : 1);
        total += (double)amount.factor *
                 (double)(amount.own ? ((const struct model_weight *)amount.own)->imported
                                     : part->profile->facts.events[SONDE_TYPE_SAMPLE]);
        SONDE_APPEND(part->amounts, amount);
    }
    if (total > (double)SONDE_MOST_IMPORTED_COUNTS)
        sonde_profile_fail(profile, "the weights add up to more than 2^62");
    weight.types = SONDE_BIT_OF(SAMPLE);
    weight.field = (unsigned)profile->weights.count;
    sonde_add_weight(profile, weight, true);
}

static void join_periods(struct sonde_profile *profile)
{
    const struct sonde_sum *sum = profile->sum;
    const struct sonde_facts *first = NULL;
    bool are_equal = true, are_known = true;
    for (size_t i = 0; i < sum->parts.count; i++) {
        const struct sonde_facts *facts = &sum->parts.items[i].profile->facts;
        if (facts->events[SONDE_TYPE_SAMPLE] == 0)
            continue;
        first = first ? first : facts;
        are_equal &= facts->sample_period == first->sample_period &&
                     strcmp(facts->sample_counter, first->sample_counter) == 0;
        are_known &= facts->sample_period > 0;
    }
    profile->facts.sample_period = first && are_equal ? first->sample_period : 0;
    profile->facts.sample_hz = first && are_equal ? first->sample_hz : 0;
    if (are_equal)
        return;
    if (are_known)
        add_sample_weight(profile, period_of(first));
    else
        sonde_profile_warn(profile, "not every input says what a sample stands for, so their "
                                    "numbers are simply added");
}

/* Imported samples of one period are counted by default, and have that as a weight besides. */
static void add_equal_periods(struct sonde_profile *profile)
{
    const struct sonde_sum *sum = profile->sum;
    const struct sonde_profile *first = sum->parts.items[0].profile;
    if (first->weights.count == 0 || !is_of_samples(&first->weights.items[0]->shown))
        return;
    for (size_t i = 0; i < sum->parts.count; i++)
        if (!find_amount(&sum->parts.items[i], &first->weights.items[0]->shown, true).factor)
            return;
    add_sample_weight(profile, first->weights.items[0]->shown);
    sonde_import_counts_by_default(profile);
}

/* The weights of recorded events have the same field in every part, so they need no mapping. */
static void add_recorded_weights(struct sonde_profile *profile, const struct sonde_profile *part,
                                 bool leads)
{
    for (size_t i = 0; i < part->weights.count; i++) {
        const struct sonde_weight *weight = &part->weights.items[i]->shown;
        if (!is_of_samples(weight) && (i < part->leading_weights) == leads &&
            !sonde_find_weight(profile, weight->name))
            sonde_add_weight(profile, *weight, leads);
    }
}

void sonde_join_weights(struct sonde_profile *profile)
{
    const struct sonde_sum *sum = profile->sum;
    const struct sonde_sum_part *parts = sum->parts.items, *weighed = NULL;
    for (size_t i = sum->parts.count; i-- > 0;) {
        weighed = is_of_samples(default_of(&parts[i])) ? &parts[i] : weighed;
        if (default_of(&parts[i])->types != default_of(parts)->types)
            sonde_profile_fail(profile, "%s weighs '%s' and %s weighs '%s', which cannot be added",
                               parts->name, default_of(parts)->name, parts[i].name,
                               default_of(&parts[i])->name);
    }
    if (!weighed)
        join_periods(profile);
    else
        profile->facts.sample_period = profile->facts.sample_hz = 0;
    for (size_t i = 0; weighed && i < weighed->profile->weights.count; i++)
        add_sample_weight(profile, weighed->profile->weights.items[i]->shown);
    if (profile->weights.count == 0)
        add_equal_periods(profile);
    for (int leads = 1; leads >= 0; leads--)
        for (size_t i = 0; i < sum->parts.count; i++)
            add_recorded_weights(profile, parts[i].profile, leads);
}
