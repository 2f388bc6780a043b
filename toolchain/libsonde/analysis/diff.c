/* Merges two recordings' stacks by name, and says how much of each difference may be chance. */
#include "analysis/diff.h"

#include "analysis/cost.h"
#include "analysis/evidence.h"
#include "analysis/figures.h"
#include "analysis/gaps.h"
#include "analysis/paths.h"

#include <math.h>

struct gap_total {
    struct sonde_gap gap;
    double amount;
};

/* Amounts by their gap, of which a recording has only a few. */
struct gap_totals {
    struct gap_total *items;
    size_t count, capacity;
};

/* One recording's amounts. Until the end, the `noise` of a change gathers variances, and its `most`
 * goes below 0 by the gaps that are known to hold the function. */
struct side {
    struct sonde_totals totals;
    double scale;         /* from an amount of `totals` to the diff's unit */
    bool is_random;       /* its amounts would differ in another run, or at another rate */
    bool has_exact_total; /* even so */
    double error;         /* of that total */
    /* With its lost events, an amount is from `kept` times itself to that plus `lost`. */
    double kept, lost;
    struct gap_totals stack_gaps, leaf_gaps;
    SONDE_ARRAY(const struct sonde_function *) functions; /* by the diff's; NULL if it is not met */
};

struct merging {
    struct sonde_diff diff;
    struct side *side; /* the one that is being added */
    SONDE_ARRAY(uint32_t) function_of_node;
    SONDE_ARRAY(size_t) last_counted; /* for each function, the last stack in its total */
    size_t stack_number;
    struct sonde_map children;   /* a node and a function, to the child */
    struct sonde_map name_cache; /* a struct sonde_function's address, to its function plus one */
};

bool sonde_change_is_real(const struct sonde_change *change)
{
    return change->least[SONDE_NEW] - change->most[SONDE_OLD] > change->noise ||
           change->least[SONDE_OLD] - change->most[SONDE_NEW] > change->noise;
}

/* Without what a compiler adds to the copies that it makes, which differs from build to build. */
static size_t stable_length(const char *name)
{
    static const char *const marks[] = {".constprop.", ".isra.", ".part.",  ".cold",
                                        ".lto_priv.",  ".llvm.", " [clone "};
    size_t length = strlen(name);
    for (size_t i = 0; i < SONDE_COUNT(marks); i++) {
        const char *mark = strstr(name, marks[i]);
        if (mark && mark > name)
            length = SONDE_MIN(length, (size_t)(mark - name));
    }
    return length;
}

static uint32_t function_named(struct merging *merging, const char *name, bool is_kernel)
{
    char *key = sonde_format("%c%.*s", is_kernel ? 'k' : 'u', (int)stable_length(name), name);
    uint32_t index = sonde_intern(merging->diff.names, key, strlen(key));
    free(key);
    struct sonde_diff_entry *entry = SONDE_AT(merging->diff.functions, index);
    entry->name = merging->diff.names->items[index].text + 1;
    entry->is_kernel = is_kernel;
    return index;
}

static uint32_t function_of(struct merging *merging, const struct sonde_function *function)
{
    uint64_t *known = sonde_map_at(&merging->name_cache, (uintptr_t)function);
    /* Which functions a linker folds together may change from build to build; their files do not.
     */
    const char *name = !function->is_resolved ? "[unresolved]"
                       : *function->file      ? function->label
                                              : function->name;
    if (*known == 0) {
        *known = function_named(merging, name, function->is_kernel) + 1;
        *SONDE_AT(merging->side->functions, *known - 1) = function;
    }
    return (uint32_t)*known - 1;
}

static uint32_t child_of(void *context, uint32_t parent, const struct sonde_frame *frame)
{
    struct merging *merging = context;
    uint32_t function = function_of(merging, frame->function);
    uint64_t *child = sonde_map_at(&merging->children, sonde_key_pair(parent, function));
    if (*child == 0) {
        const struct sonde_diff_entry *named = &merging->diff.functions.items[function];
        *child = merging->diff.tree.count;
        SONDE_APPEND(merging->diff.tree, (struct sonde_diff_entry){.name = named->name,
                                                                   .is_kernel = named->is_kernel,
                                                                   .parent = parent});
        SONDE_APPEND(merging->function_of_node, function);
    }
    return (uint32_t)*child;
}

static void add_gap(struct gap_totals *totals, struct sonde_gap gap, double amount)
{
    size_t i = 0;
    while (i < totals->count &&
           memcmp((void *)&totals->items[i].gap, (void *)&gap, sizeof gap) != 0)
        i++;
    SONDE_AT(*totals, i)->gap = gap;
    totals->items[i].amount += amount;
}

/* One stack's amount. */
struct part {
    int age;
    double amount, variance;
    struct sonde_gap stack_gap, leaf_gap;
};

static bool may_hide(const struct merging *merging, struct side *side, struct sonde_gap gap,
                     uint32_t function)
{
    if (!sonde_is_gap(gap))
        return false;
    const struct sonde_function *met = *SONDE_AT(side->functions, function);
    const struct sonde_function anywhere = {
        .object = "", .is_kernel = merging->diff.functions.items[function].is_kernel};
    return sonde_gap_may_hide(gap, met && met->is_resolved ? met : &anywhere);
}

static void add_part(struct merging *merging, struct sonde_change *change, uint32_t function,
                     const struct part *part, struct sonde_gap gap)
{
    change->amount[part->age] += part->amount;
    change->noise += part->variance;
    if (may_hide(merging, merging->side, gap, function))
        change->most[part->age] -= part->amount;
}

/* `site` is the node that called an allocator, or else `leaf`. */
static void add_stack(struct merging *merging, uint32_t leaf, uint32_t site,
                      const struct part *part)
{
    struct sonde_diff_entry *tree = merging->diff.tree.items;
    struct sonde_diff_entry *functions = merging->diff.functions.items;
    const uint32_t *function_of_node = merging->function_of_node.items;
    uint32_t inner = function_of_node[leaf], caller = function_of_node[site];
    add_part(merging, &tree[leaf].self, inner, part, part->leaf_gap);
    add_part(merging, &tree[0].total, 0, part, (struct sonde_gap){0});
    add_part(merging, &functions[inner].self, inner, part, part->leaf_gap);
    add_part(merging, &functions[inner].own, inner, part, part->leaf_gap);
    if (caller != inner)
        add_part(merging, &functions[caller].own, caller, part, part->leaf_gap);
    if (leaf == 0)
        add_part(merging, &functions[inner].total, inner, part, part->stack_gap);

    merging->stack_number++;
    for (uint32_t node = leaf; node != 0; node = tree[node].parent) {
        uint32_t function = function_of_node[node];
        add_part(merging, &tree[node].total, function, part, part->stack_gap);
        size_t *last = SONDE_AT(merging->last_counted, function);
        if (*last != merging->stack_number)
            add_part(merging, &functions[function].total, function, part, part->stack_gap);
        *last = merging->stack_number;
    }
}

static void add_side(struct merging *merging, struct sonde_profile *profile, int age,
                     struct side *side, const struct sonde_weight *weight)
{
    enum sonde_type type = (enum sonde_type)__builtin_ctzll(weight->types);
    bool is_one_heap =
        weight->types == SONDE_BIT_OF(MALLOC) || weight->types == SONDE_BIT_OF(KMALLOC);
    struct sonde_stack_mapper nodes = {.profile = profile, .step = child_of, .context = merging};
    merging->side = side;
    for (size_t i = 0; i < side->totals.count; i++) {
        const struct sonde_stack_total *total = &side->totals.items[i];
        uint32_t site = sonde_allocation_site(profile, total->stack, type);
        uint32_t stack = is_one_heap && weight->unit == SONDE_UNIT_BYTES ? site : total->stack;
        struct part part = {.age = age,
                            .amount = (double)total->amount * side->scale,
                            .stack_gap = sonde_stack_gap(profile, stack),
                            .leaf_gap = sonde_leaf_gap(profile, stack)};
        if (side->is_random && total->events)
            part.variance = part.amount * part.amount / (double)total->events;
        add_gap(&side->stack_gaps, part.stack_gap, part.amount);
        add_gap(&side->leaf_gaps, part.leaf_gap, part.amount);
        site = sonde_map_stack(&nodes, site);
        add_stack(merging, sonde_map_stack(&nodes, stack), site, &part);
    }
    sonde_stack_mapper_free(&nodes);
}

/* A lost event adds 1 to a count, and any amount to bytes or time. A lost free may have ended any
 * block. Lost samples take their share of a run time from those that were kept. */
static void allow_for_loss(struct side *side, const struct sonde_facts *facts,
                           const struct sonde_weight *weight, bool shares_a_total)
{
    uint64_t lost = sonde_lost_events(facts, weight->types);
    side->kept = sonde_lost_events(facts, sonde_types_behind(weight)) > lost ? 0 : 1;
    if (shares_a_total && lost)
        side->kept = sonde_share(side->totals.events, side->totals.events + lost);
    if (weight->measure == SONDE_MEASURE_EVENTS)
        side->lost = (double)lost * side->scale * side->kept;
    else if (!sonde_lost_nothing(facts, weight->types, NULL))
        side->lost = INFINITY;
}

/* Returns the time that the selected samples stand for, or a negative number if nothing says. */
static double sample_side(struct sonde_profile *profile, struct side *side)
{
    const struct sonde_facts *facts = sonde_profile_facts(profile);
    struct sonde_work work = sonde_sample_work(profile);
    struct sonde_cost cost = sonde_exact_cost(profile);
    *side = (struct side){.totals = work.samples, .scale = 1, .is_random = true};
    if (cost.is_measured && sonde_selects_whole_threads(profile)) {
        side->has_exact_total = facts->time_base == SONDE_TIME_INSTRUCTIONS;
        side->error = (double)cost.error_ns;
        return (double)cost.run_ns;
    }
    if (cost.is_measured)
        return (double)cost.run_ns * sonde_share(work.samples.amount, work.all_samples);
    if (facts->sample_period && facts->sampler != SONDE_SAMPLER_COUNTER)
        return (double)facts->sample_period * (double)work.samples.amount;
    return -1;
}

static void weigh_samples(struct sonde_diff *diff, struct sonde_profile *const profiles[2],
                          struct side sides[2])
{
    double times[2];
    for (int age = SONDE_OLD; age <= SONDE_NEW; age++)
        times[age] = sample_side(profiles[age], &sides[age]);
    bool has_times = times[SONDE_OLD] >= 0 && times[SONDE_NEW] >= 0;
    diff->weight.unit = has_times ? SONDE_UNIT_TIME : SONDE_UNIT_COUNT;
    diff->is_exact = sides[SONDE_OLD].has_exact_total && sides[SONDE_NEW].has_exact_total;
    for (int age = SONDE_OLD; age <= SONDE_NEW; age++) {
        double samples = (double)sides[age].totals.amount;
        diff->total.amount[age] = has_times ? times[age] : samples;
        sides[age].scale = diff->total.amount[age] / SONDE_MAX(samples, 1);
        const struct sonde_facts *facts = sonde_profile_facts(profiles[age]);
        const struct sonde_facts *other = sonde_profile_facts(profiles[!age]);
        allow_for_loss(&sides[age], facts, &diff->weight,
                       has_times && sonde_exact_cost(profiles[age]).is_measured);
        /* The profiler's work is in one total and not in the other, which tells how much it is. */
        if (!other->unread_ns)
            sides[age].error +=
                (double)facts->unread_ns * sonde_share(other->overhead_ns, other->run_ns);
    }
    /* Runs that agree to the instruction and to the sample are one run, with one error. */
    if (diff->is_exact && times[SONDE_OLD] == times[SONDE_NEW] &&
        sides[SONDE_OLD].totals.events > 0 &&
        sides[SONDE_OLD].totals.events == sides[SONDE_NEW].totals.events)
        sides[SONDE_OLD].error = sides[SONDE_NEW].error = 0;
}

static void weigh_events(struct sonde_diff *diff, struct sonde_profile *const profiles[2],
                         const struct sonde_weight weights[2], struct side sides[2])
{
    diff->is_exact = true;
    for (int age = SONDE_OLD; age <= SONDE_NEW; age++) {
        const struct sonde_weight *weight = &weights[age];
        bool is_timed = weight->measure == SONDE_MEASURE_DURATION &&
                        sonde_profile_facts(profiles[age])->time_base != SONDE_TIME_INSTRUCTIONS;
        sides[age] = (struct side){
            .totals = sonde_total_by_stack(profiles[age], weight, SONDE_BY_STACK),
            .scale = sonde_share(sonde_weight_scale(&diff->weight), sonde_weight_scale(weight)),
            .is_random = weight->is_sampled || is_timed,
        };
        allow_for_loss(&sides[age], sonde_profile_facts(profiles[age]), weight, false);
        diff->is_exact &= !sides[age].is_random;
        diff->total.amount[age] = (double)sides[age].totals.amount * sides[age].scale;
    }
}

/* Turns a variance into noise. One sample either way is always within it. Where the whole is known
 * exactly, only the split is uncertain, and the less so the nearer a part is to the whole. */
static void settle_noise(struct sonde_change *change, const struct sonde_diff *diff, double least)
{
    double whole = diff->total.amount[SONDE_OLD] + diff->total.amount[SONDE_NEW];
    double variance = change->noise;
    if (diff->is_exact && whole > 0)
        variance *= fmax(0, 1 - (change->amount[SONDE_OLD] + change->amount[SONDE_NEW]) / whole);
    change->noise = SONDE_NOISE_DEVIATIONS * sqrt(variance + least * least);
}

static void settle_interval(struct sonde_change *change, int age, const struct side *side,
                            double hidden)
{
    /* Sums of the same amounts in another order may differ in their last bits. */
    double unplaced = hidden + change->most[age] < 1e-9 * hidden ? 0 : hidden + change->most[age];
    change->least[age] = change->amount[age] * side->kept;
    change->most[age] =
        (change->amount[age] + unplaced) * (side->kept ? side->kept : 1) + side->lost;
}

static double sum_hiding(const struct merging *merging, struct side *side,
                         const struct gap_totals *gaps, uint32_t function)
{
    double sum = 0;
    for (size_t i = 0; i < gaps->count; i++)
        sum += may_hide(merging, side, gaps->items[i].gap, function) ? gaps->items[i].amount : 0;
    return sum;
}

static void settle_entry(const struct merging *merging, struct side sides[2],
                         struct sonde_diff_entry *entry, uint32_t function, double least)
{
    settle_noise(&entry->self, &merging->diff, least);
    settle_noise(&entry->total, &merging->diff, least);
    settle_noise(&entry->own, &merging->diff, least);
    for (int age = SONDE_OLD; age <= SONDE_NEW; age++) {
        struct side *side = &sides[age];
        double in_leaves = sum_hiding(merging, side, &side->leaf_gaps, function);
        settle_interval(&entry->self, age, side, in_leaves);
        settle_interval(&entry->own, age, side, in_leaves);
        settle_interval(&entry->total, age, side,
                        entry == merging->diff.tree.items
                            ? 0
                            : sum_hiding(merging, side, &side->stack_gaps, function));
    }
}

struct sonde_diff sonde_diff_by_stack(struct sonde_profile *const profiles[2],
                                      const struct sonde_weight *weight)
{
    struct merging merging = {0};
    struct sonde_diff *diff = &merging.diff;
    diff->names = sonde_allocate(1, sizeof *diff->names);
    SONDE_APPEND(diff->tree, (struct sonde_diff_entry){.name = ""});
    uint32_t no_stack = function_named(&merging, "[no stack]", false);
    SONDE_APPEND(merging.function_of_node, no_stack);

    struct side sides[2];
    struct sonde_weight weights[2] = {*weight, *weight};
    diff->weight = *weight;
    diff->is_cost = true;
    for (int age = SONDE_OLD; age <= SONDE_NEW; age++) {
        sonde_counterpart(profiles[age], weight, &weights[age]);
        diff->weight.decimals = SONDE_MAX(diff->weight.decimals, weights[age].decimals);
        diff->is_cost &= sonde_is_cost(&weights[age]);
    }
    if (diff->is_cost)
        weigh_samples(diff, profiles, sides);
    else
        weigh_events(diff, profiles, weights, sides);

    double least = 0;
    for (int age = SONDE_OLD; age <= SONDE_NEW; age++) {
        add_side(&merging, profiles[age], age, &sides[age], weight);
        if (weights[age].is_sampled)
            least = fmax(least,
                         diff->total.amount[age] / (double)SONDE_MAX(sides[age].totals.events, 1));
    }
    for (uint32_t i = 0; i < diff->functions.count; i++)
        settle_entry(&merging, sides, &diff->functions.items[i], i, least);
    for (size_t i = 0; i < diff->tree.count; i++)
        settle_entry(&merging, sides, &diff->tree.items[i], merging.function_of_node.items[i],
                     least);
    diff->total.noise = diff->is_exact ? sides[SONDE_OLD].error + sides[SONDE_NEW].error
                                       : diff->tree.items[0].total.noise;

    for (int age = SONDE_OLD; age <= SONDE_NEW; age++) {
        struct side *side = &sides[age];
        settle_interval(&diff->total, age, side->has_exact_total ? &(struct side){.kept = 1} : side,
                        0);
        free(side->totals.items);
        free(side->stack_gaps.items);
        free(side->leaf_gaps.items);
        free((void *)side->functions.items);
    }
    free(merging.function_of_node.items);
    free(merging.last_counted.items);
    sonde_map_free(&merging.children);
    sonde_map_free(&merging.name_cache);
    return merging.diff;
}

void sonde_diff_free(struct sonde_diff *diff)
{
    free(diff->functions.items);
    free(diff->tree.items);
    sonde_interner_free(diff->names);
    free(diff->names);
}
