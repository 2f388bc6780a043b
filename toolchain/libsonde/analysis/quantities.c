/* Measures each quantity that a budget can limit. */
#include "analysis/budgets.h"

#include "analysis/calls.h"
#include "analysis/cost.h"
#include "analysis/memory_use.h"
#include "base/text.h"

/* A recording, and the analyses that lines have asked for so far. */
struct sonde_gauge {
    struct sonde_profile *profile;
    const struct sonde_facts *facts;
    bool selects_nothing;
    bool is_known[SONDE_TYPE_COUNT];
    struct sonde_totals stacks[SONDE_TYPE_COUNT];
    struct sonde_calls calls[SONDE_TYPE_COUNT];
    struct sonde_memory_use heaps[SONDE_HEAPS];
};

static enum sonde_type type_of(const struct sonde_budget *budget)
{
    return (enum sonde_type)__builtin_ctzll(budget->types);
}

static bool is_first_use(struct sonde_gauge *gauge, enum sonde_type type)
{
    bool was_known = gauge->is_known[type];
    gauge->is_known[type] = true;
    return !was_known;
}

/* Takes the problem's text over. */
static bool refuse(struct sonde_budget *budget, char *problem)
{
    budget->problem = problem;
    return false;
}

struct names {
    const char **items;
    size_t count, capacity;
};

/* Frees `known`. */
static bool refuse_name(struct sonde_budget *budget, struct names known)
{
    SONDE_APPEND(known, NULL);
    const char *nearest = sonde_nearest_word(budget->name, known.items);
    free(known.items);
    const char *named = budget->quantity->named;
    if (nearest && strcmp(nearest, budget->name) != 0)
        return refuse(budget, sonde_format("no %s matches '%s'; did you mean '%s'?", named,
                                           budget->name, nearest));
    return refuse(budget, sonde_format("no %s matches '%s' in the %s events", named, budget->name,
                                       sonde_type_names[type_of(budget)]));
}

static bool refuse_function(struct sonde_gauge *gauge, struct sonde_budget *budget)
{
    struct names known = {0};
    for (uint32_t i = 0; i < sonde_profile_function_count(gauge->profile); i++)
        SONDE_APPEND(known, sonde_profile_function(gauge->profile, i)->name);
    return refuse_name(budget, known);
}

static bool counts_instructions(struct sonde_gauge *gauge, struct sonde_budget *budget)
{
    return gauge->facts->time_base == SONDE_TIME_INSTRUCTIONS ||
           refuse(budget, sonde_format("the recording is not on the instruction clock"));
}

static bool measure_instructions(struct sonde_gauge *gauge, struct sonde_budget *budget)
{
    struct sonde_cost cost = sonde_exact_cost(gauge->profile);
    budget->measured = cost.run_ns;
    if (!counts_instructions(gauge, budget))
        return false;
    if (sonde_lost_some_cost(gauge->facts))
        return refuse(budget, sonde_format("part of the run time was lost; record with --mode "
                                           "stream or a larger --buffer"));
    if (!sonde_selects_whole_threads(gauge->profile))
        return refuse(budget, sonde_format("only --pid, --tid and --name can narrow it"));
    return (cost.is_measured && cost.run_ns > 0) ||
           refuse(budget, sonde_format("no thread has a measured run time"));
}

/* The calls that the line names, as one. Its distributions have only their count, sum and most. */
static bool sum_calls(struct sonde_gauge *gauge, struct sonde_budget *budget,
                      struct sonde_call_total *sum)
{
    enum sonde_type type = type_of(budget);
    if (is_first_use(gauge, type))
        gauge->calls[type] = sonde_total_calls(gauge->profile, type);
    struct names known = {0};
    *sum = (struct sonde_call_total){0};
    for (size_t i = 0; i < gauge->calls[type].count; i++) {
        const struct sonde_call_total *call = &gauge->calls[type].items[i];
        SONDE_APPEND(known, call->name);
        if (budget->name && !sonde_name_matches(budget->name, call->name))
            continue;
        sum->count += call->count;
        sum->costs.count += call->costs.count;
        sum->costs.sum += call->costs.sum;
        sum->costs.most = SONDE_MAX(sum->costs.most, call->costs.most);
    }
    if (budget->name && sum->count == 0)
        return refuse_name(budget, known);
    free(known.items);
    return true;
}

static bool measure_syscalls(struct sonde_gauge *gauge, struct sonde_budget *budget)
{
    struct sonde_call_total sum;
    bool is_found = sum_calls(gauge, budget, &sum);
    budget->measured = sum.count;
    return is_found;
}

static bool measure_span(struct sonde_gauge *gauge, struct sonde_budget *budget)
{
    struct sonde_call_total sum;
    if (!sum_calls(gauge, budget, &sum) || !counts_instructions(gauge, budget))
        return false;
    enum sonde_aspect aspect = budget->quantity->aspect;
    budget->measured = aspect == SONDE_ASPECT_MEAN   ? sonde_mean(&sum.costs)
                       : aspect == SONDE_ASPECT_MOST ? sum.costs.most
                                                     : sum.costs.sum;
    return sum.costs.count == sum.count ||
           refuse(budget, sonde_format("%s of these spans never ended, or had no run time",
                                       sonde_count_figure(sum.count - sum.costs.count).text));
}

static const struct sonde_totals *stacks_of(struct sonde_gauge *gauge, enum sonde_type type)
{
    struct sonde_weight weight = sonde_weight_of_types(gauge->profile, SONDE_TYPE_BIT(type));
    if (is_first_use(gauge, type))
        gauge->stacks[type] = weight.is_sampled && weight.measure == SONDE_MEASURE_EVENTS
                                  ? sonde_sample_work(gauge->profile).samples
                                  : sonde_total_by_stack(gauge->profile, &weight, SONDE_BY_STACK);
    return &gauge->stacks[type];
}

static bool is_named(struct sonde_gauge *gauge, const struct sonde_budget *budget, uint32_t stack)
{
    return !budget->name || sonde_stack_matches(gauge->profile, stack, budget->name);
}

static bool measure_events(struct sonde_gauge *gauge, struct sonde_budget *budget)
{
    const struct sonde_totals *totals = stacks_of(gauge, type_of(budget));
    bool wants_self = budget->quantity->aspect == SONDE_ASPECT_SELF, is_found = !budget->name;
    for (size_t i = 0; i < totals->count; i++) {
        uint32_t stack = totals->items[i].stack;
        if (!is_named(gauge, budget, stack))
            continue;
        is_found = true;
        if (!wants_self ||
            sonde_name_matches(budget->name, sonde_innermost_function(gauge->profile, stack)->name))
            budget->measured += totals->items[i].amount;
    }
    return is_found || refuse_function(gauge, budget);
}

static bool measure_share(struct sonde_gauge *gauge, struct sonde_budget *budget)
{
    if (!measure_events(gauge, budget))
        return false;
    const struct sonde_totals *all = stacks_of(gauge, type_of(budget));
    double share = sonde_share(budget->measured, all->amount);
    budget->measured = sonde_round(share * SONDE_WHOLE_SHARE);
    if (sonde_profile_weight(gauge->profile, 0)->is_sampled)
        budget->sampling_error =
            sonde_round(sonde_sampling_error(share, all->events) * SONDE_WHOLE_SHARE);
    return true;
}

static bool measure_heap(struct sonde_gauge *gauge, struct sonde_budget *budget)
{
    if (is_first_use(gauge, SONDE_TYPE_MALLOC))
        sonde_measure_memory(gauge->profile, gauge->heaps);
    bool is_kernel = type_of(budget) == SONDE_TYPE_KMALLOC;
    const struct sonde_memory_use *use =
        &gauge->heaps[is_kernel ? SONDE_KERNEL_HEAP : SONDE_USER_HEAP];
    if (use->all.allocations == 0)
        return refuse(budget, sonde_format("the recording has no %s events",
                                           sonde_type_names[type_of(budget)]));

    struct sonde_memory_site sum = {.peak = use->all.peak};
    for (size_t i = 0; i < use->sites.count; i++) {
        if (is_named(gauge, budget, use->sites.items[i].stack)) {
            sum.allocations += use->sites.items[i].allocations;
            sum.live += use->sites.items[i].live;
        }
    }
    enum sonde_aspect aspect = budget->quantity->aspect;
    budget->measured = aspect == SONDE_ASPECT_MOST   ? sum.peak
                       : aspect == SONDE_ASPECT_LIVE ? sum.live
                                                     : sum.allocations;
    return sum.allocations > 0 || refuse_function(gauge, budget);
}

static bool measure_lost(struct sonde_gauge *gauge, struct sonde_budget *budget)
{
    budget->measured = gauge->facts->total_lost;
    return true;
}

#define USER_HEAP (SONDE_BIT_OF(MALLOC) | SONDE_BIT_OF(FREE))
#define KERNEL_HEAP (SONDE_BIT_OF(KMALLOC) | SONDE_BIT_OF(KFREE))

#define NO_NAME SONDE_TAKES_NO_NAME, NULL
#define MAY_NAME(what) SONDE_MAY_TAKE_NAME, #what
#define MUST_NAME(what) SONDE_NEEDS_NAME, #what
#define QUANTITY(word, unit, naming, types, measure, aspect)                     \
    {                                                                            \
        word, SONDE_BUDGET_##unit, naming, types, measure, SONDE_ASPECT_##aspect \
    }

const struct sonde_quantity sonde_quantities[] = {
    QUANTITY("instructions", COUNT, NO_NAME, 0, measure_instructions, TOTAL),
    QUANTITY("span", COUNT, MUST_NAME(span), SONDE_BIT_OF(SIGNPOST), measure_span, TOTAL),
    QUANTITY("span-mean", COUNT, MUST_NAME(span), SONDE_BIT_OF(SIGNPOST), measure_span, MEAN),
    QUANTITY("span-max", COUNT, MUST_NAME(span), SONDE_BIT_OF(SIGNPOST), measure_span, MOST),
    QUANTITY("share", SHARE, MUST_NAME(function), SONDE_BIT_OF(SAMPLE), measure_share, TOTAL),
    QUANTITY("self-share", SHARE, MUST_NAME(function), SONDE_BIT_OF(SAMPLE), measure_share, SELF),
    QUANTITY("syscalls", COUNT, MAY_NAME(syscall), SONDE_BIT_OF(SYSCALL), measure_syscalls, TOTAL),
    QUANTITY("faults", COUNT, MAY_NAME(function), SONDE_BIT_OF(PAGE_FAULT), measure_events, TOTAL),
    QUANTITY("switches", COUNT, MAY_NAME(function), SONDE_BIT_OF(CONTEXT_SWITCH), measure_events,
             TOTAL),
    QUANTITY("allocations", COUNT, MAY_NAME(function), SONDE_BIT_OF(MALLOC), measure_heap, TOTAL),
    QUANTITY("peak-heap", BYTES, NO_NAME, USER_HEAP, measure_heap, MOST),
    QUANTITY("leaked", BYTES, MAY_NAME(function), USER_HEAP, measure_heap, LIVE),
    QUANTITY("kernel-allocations", COUNT, MAY_NAME(function), SONDE_BIT_OF(KMALLOC), measure_heap,
             TOTAL),
    QUANTITY("kernel-peak-heap", BYTES, NO_NAME, KERNEL_HEAP, measure_heap, MOST),
    QUANTITY("kernel-leaked", BYTES, MAY_NAME(function), KERNEL_HEAP, measure_heap, LIVE),
    QUANTITY("lost", COUNT, NO_NAME, 0, measure_lost, TOTAL),
    {0},
};

/* A count that is too low because events are missing must not pass. */
static bool has_all_events(const struct sonde_gauge *gauge, struct sonde_budget *budget)
{
    const struct sonde_facts *facts = gauge->facts;
    if (facts->lacks_its_end)
        return refuse(budget, sonde_format("the recording is cut short"));
    if (gauge->selects_nothing)
        return refuse(budget, sonde_format("no event passes the filter"));
    for (int type = 0; type < SONDE_TYPE_COUNT; type++) {
        const char *name = sonde_type_names[type];
        if (!(budget->types & SONDE_TYPE_BIT(type)))
            continue;
        if (!(facts->enabled_types & SONDE_TYPE_BIT(type)))
            return refuse(budget,
                          sonde_format("it needs %s events; record with -t %s", name, name));
        if (facts->lost[type])
            return refuse(budget, sonde_format("%s %s events were lost",
                                               sonde_count_figure(facts->lost[type]).text, name));
    }
    return true;
}

void sonde_measure_budgets(struct sonde_budgets *budgets, struct sonde_profile *profile)
{
    struct sonde_gauge gauge = {.profile = profile,
                                .facts = sonde_profile_facts(profile),
                                .selects_nothing = sonde_selects_nothing(profile)};
    for (size_t i = 0; i < budgets->count; i++) {
        struct sonde_budget *budget = &budgets->items[i];
        budget->types = budget->quantity->unit == SONDE_BUDGET_SHARE
                            ? sonde_profile_weight(profile, 0)->types
                            : budget->quantity->types;
        if (!has_all_events(&gauge, budget) || !budget->quantity->measure(&gauge, budget))
            budget->verdict = SONDE_UNMEASURED;
        else
            budget->verdict = budget->measured > budget->limit ? SONDE_OVER : SONDE_WITHIN;
    }
    for (int type = 0; type < SONDE_TYPE_COUNT; type++) {
        free(gauge.stacks[type].items);
        sonde_calls_free(&gauge.calls[type]);
    }
    for (int heap = 0; heap < SONDE_HEAPS; heap++)
        free(gauge.heaps[heap].sites.items);
}
