/* Merges two recordings' stacks by name, and says how much of each difference may be chance. */
#include "analysis/diff.h"

#include "analysis/cost.h"
#include "analysis/figures.h"
#include "analysis/paths.h"

#include <math.h>

static const double HEAVY_LOSS = 0.05;

/* One recording's amounts. Until the end, the `noise` of a change gathers variances. */
struct side {
    struct sonde_totals totals;
    double scale;         /* from an amount of `totals` to the diff's unit */
    bool is_random;       /* its amounts would differ in another run, or at another rate */
    bool has_exact_total; /* even so */
};

struct merging {
    struct sonde_diff diff;
    SONDE_ARRAY(uint32_t) function_of_node;
    SONDE_ARRAY(size_t) last_counted; /* for each function, the last stack in its total */
    size_t stack_number;
    struct sonde_map children;   /* a node and a function, to the child */
    struct sonde_map name_cache; /* a struct sonde_function's address, to its function plus one */
};

bool sonde_change_is_real(const struct sonde_change *change)
{
    return fabs(sonde_change_difference(change)) > change->noise;
}

static const char *clock_name(const struct sonde_facts *facts)
{
    return facts->time_base == SONDE_TIME_INSTRUCTIONS ? "the instruction clock"
           : facts->time_base == SONDE_TIME_WALL       ? "a wall clock"
                                                       : "an unknown clock";
}

static bool lost_little(const struct sonde_facts *facts, const char *age, uint64_t types,
                        struct sonde_error *error)
{
    if (facts->lacks_its_end)
        return sonde_fail(error, "the recordings cannot be compared: the %s one is cut short", age);
    for (int type = 0; type < SONDE_TYPE_COUNT; type++) {
        double lost = sonde_share(facts->lost[type], facts->lost[type] + facts->events[type]);
        if (types & SONDE_TYPE_BIT(type) && lost > HEAVY_LOSS)
            return sonde_fail(error,
                              "the recordings cannot be compared: the %s one lost %s of its %s "
                              "events; record with --mode stream or a larger --buffer",
                              age, sonde_share_figure(lost).text, sonde_type_names[type]);
    }
    return true;
}

bool sonde_can_compare(struct sonde_profile *const profiles[2], uint64_t types,
                       struct sonde_error *error)
{
    const struct sonde_facts *old = sonde_profile_facts(profiles[SONDE_OLD]);
    const struct sonde_facts *new = sonde_profile_facts(profiles[SONDE_NEW]);
    if (old->time_base != new->time_base)
        return sonde_fail(error,
                          "the recordings cannot be compared: the old one is on %s, and the new "
                          "one on %s",
                          clock_name(old), clock_name(new));
    if (*old->architecture && *new->architecture &&
        strcmp(old->architecture, new->architecture) != 0)
        return sonde_fail(error,
                          "the recordings cannot be compared: the old one is from %s, and the new "
                          "one from %s",
                          old->architecture, new->architecture);
    return lost_little(old, "old", types, error) && lost_little(new, "new", types, error);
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
    uint32_t index = sonde_intern(&merging->diff.names, key, strlen(key));
    free(key);
    struct sonde_diff_entry *entry = SONDE_AT(merging->diff.functions, index);
    entry->name = merging->diff.names.items[index].text + 1;
    entry->is_kernel = is_kernel;
    return index;
}

static uint32_t function_of(struct merging *merging, const struct sonde_function *function)
{
    uint64_t *known = sonde_map_at(&merging->name_cache, (uintptr_t)function);
    const char *name = function->is_resolved ? function->name : "[unresolved]";
    if (*known == 0)
        *known = function_named(merging, name, function->is_kernel) + 1;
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

static void add_change(struct sonde_change *change, const struct sonde_change *part)
{
    change->amount[SONDE_OLD] += part->amount[SONDE_OLD];
    change->amount[SONDE_NEW] += part->amount[SONDE_NEW];
    change->noise += part->noise;
}

/* `site` is the node that called an allocator, or else `leaf`. */
static void add_stack(struct merging *merging, uint32_t leaf, uint32_t site,
                      const struct sonde_change *part)
{
    struct sonde_diff_entry *tree = merging->diff.tree.items;
    struct sonde_diff_entry *functions = merging->diff.functions.items;
    const uint32_t *function_of_node = merging->function_of_node.items;
    add_change(&tree[leaf].self, part);
    add_change(&tree[0].total, part);
    add_change(&functions[function_of_node[leaf]].self, part);
    add_change(&functions[function_of_node[leaf]].own, part);
    if (function_of_node[site] != function_of_node[leaf])
        add_change(&functions[function_of_node[site]].own, part);
    if (leaf == 0)
        add_change(&functions[function_of_node[0]].total, part);

    merging->stack_number++;
    for (uint32_t node = leaf; node != 0; node = tree[node].parent) {
        add_change(&tree[node].total, part);
        size_t *last = SONDE_AT(merging->last_counted, function_of_node[node]);
        if (*last != merging->stack_number)
            add_change(&functions[function_of_node[node]].total, part);
        *last = merging->stack_number;
    }
}

static void add_side(struct merging *merging, struct sonde_profile *profile, int age,
                     const struct side *side, const struct sonde_weight *weight)
{
    enum sonde_type type = (enum sonde_type)__builtin_ctzll(weight->types);
    struct sonde_stack_mapper nodes = {.profile = profile, .step = child_of, .context = merging};
    for (size_t i = 0; i < side->totals.count; i++) {
        const struct sonde_stack_total *total = &side->totals.items[i];
        struct sonde_change part = {0};
        part.amount[age] = (double)total->amount * side->scale;
        if (side->is_random && total->events)
            part.noise = part.amount[age] * part.amount[age] / (double)total->events;

        uint32_t site = sonde_map_stack(&nodes, sonde_allocation_site(profile, total->stack, type));
        bool is_one_heap = weight->unit == SONDE_UNIT_BYTES && sonde_only_type_name(weight->types);
        add_stack(merging, is_one_heap ? site : sonde_map_stack(&nodes, total->stack), site, &part);
    }
    sonde_stack_mapper_free(&nodes);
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
    }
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

static void settle_entries(struct sonde_diff_entry *entries, size_t count,
                           const struct sonde_diff *diff, double least)
{
    for (size_t i = 0; i < count; i++) {
        settle_noise(&entries[i].self, diff, least);
        settle_noise(&entries[i].total, diff, least);
        settle_noise(&entries[i].own, diff, least);
    }
}

struct sonde_diff sonde_diff_by_stack(struct sonde_profile *const profiles[2],
                                      const struct sonde_weight *weight)
{
    struct merging merging = {0};
    struct sonde_diff *diff = &merging.diff;
    SONDE_APPEND(diff->tree, (struct sonde_diff_entry){.name = ""});
    uint32_t no_stack = function_named(&merging, "[no stack]", false);
    SONDE_APPEND(merging.function_of_node, no_stack);

    struct side sides[2];
    struct sonde_weight weights[2] = {*weight, *weight};
    diff->weight = *weight;
    bool is_cost = true;
    for (int age = SONDE_OLD; age <= SONDE_NEW; age++) {
        sonde_counterpart(profiles[age], weight, &weights[age]);
        diff->weight.decimals = SONDE_MAX(diff->weight.decimals, weights[age].decimals);
        is_cost &= weights[age].is_sampled && weights[age].measure == SONDE_MEASURE_EVENTS;
    }
    if (is_cost)
        weigh_samples(diff, profiles, sides);
    else
        weigh_events(diff, profiles, weights, sides);
    for (int age = SONDE_OLD; age <= SONDE_NEW; age++) {
        add_side(&merging, profiles[age], age, &sides[age], weight);
        free(sides[age].totals.items);
    }

    double least = 0;
    for (int age = SONDE_OLD; age <= SONDE_NEW; age++) {
        if (weights[age].is_sampled)
            least = fmax(least,
                         diff->total.amount[age] / (double)SONDE_MAX(sides[age].totals.events, 1));
    }
    settle_entries(diff->functions.items, diff->functions.count, diff, least);
    settle_entries(diff->tree.items, diff->tree.count, diff, least);
    diff->total.noise = diff->is_exact ? 0 : diff->tree.items[0].total.noise;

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
    sonde_interner_free(&diff->names);
}
