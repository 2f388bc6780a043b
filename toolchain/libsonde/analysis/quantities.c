/* Measures each quantity that a budget can limit. */
#include "analysis/budgets.h"

#include "analysis/calls.h"
#include "analysis/cost.h"
#include "analysis/counted.h"
#include "analysis/evidence.h"
#include "analysis/gaps.h"
#include "analysis/memory_use.h"
#include "base/text.h"
#include "latency/findings.h"

struct weighed {
    struct sonde_weight weight;
    struct sonde_totals totals;
};

/* A recording, and the analyses that lines have asked for so far. */
struct sonde_gauge {
    struct sonde_profile *profile;
    const struct sonde_facts *facts;
    struct sonde_outcome outcome;
    SONDE_ARRAY(struct weighed) weighed;
    bool is_known[SONDE_TYPE_COUNT];
    struct sonde_calls calls[SONDE_TYPE_COUNT];
    struct sonde_memory_use heaps[SONDE_HEAPS];
    struct sonde_findings latencies;
    struct sonde_error doubt; /* why the line in hand has an interval */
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

struct names {
    const char **items;
    size_t count, capacity;
};

/* Frees `known`. */
static bool refuse_name(const struct sonde_budget *budget, struct names known,
                        struct sonde_error *error)
{
    SONDE_APPEND(known, NULL);
    const char *nearest = sonde_nearest_word(budget->name, known.items);
    free(known.items);
    const char *named = budget->quantity->named;
    if (nearest && strcmp(nearest, budget->name) != 0)
        return sonde_fail(error, "no %s matches '%s'; did you mean '%s'?", named, budget->name,
                          nearest);
    return sonde_fail(error, "no %s matches '%s' in the %s events", named, budget->name,
                      sonde_type_names[type_of(budget)]);
}

static bool refuse_function(struct sonde_gauge *gauge, const struct sonde_budget *budget,
                            struct sonde_error *error)
{
    struct names known = {0};
    for (uint32_t i = 0; i < sonde_profile_function_count(gauge->profile); i++)
        SONDE_APPEND(known, sonde_profile_function(gauge->profile, i)->name);
    return refuse_name(budget, known, error);
}

static bool counts_instructions(struct sonde_gauge *gauge, struct sonde_error *error)
{
    return gauge->facts->time_base == SONDE_TIME_INSTRUCTIONS ||
           sonde_fail(error, "the recording is not on the instruction clock");
}

static bool measure_whole_cost(struct sonde_gauge *gauge, struct sonde_budget *budget,
                               struct sonde_error *error)
{
    struct sonde_cost cost = sonde_exact_cost(gauge->profile);
    uint64_t turns = sonde_cost_of_turns(cost.overhead_ns);
    uint64_t error_ns =
        cost.error_ns + (sonde_share(turns, cost.run_ns) < SONDE_NEGLIGIBLE_SHARE ? 0 : turns);
    budget->measured = cost.run_ns;
    budget->least = cost.run_ns - SONDE_MIN(error_ns, cost.run_ns);
    budget->most = cost.run_ns + error_ns;
    sonde_fail(&gauge->doubt, "%s",
               cost.error_ns > turns ? "the recording was never stopped; stop it before the "
                                       "machine ends, or record context_switch events"
                                     : "the profiler's work brought more ticks of the timer; "
                                       "record fewer events");
    if (!counts_instructions(gauge, error))
        return false;
    if (sonde_lost_some_cost(gauge->facts))
        return sonde_fail(error, "part of the run time was lost; record with --mode stream or a "
                                 "larger --buffer");
    if (!sonde_selects_whole_threads(gauge->profile))
        return sonde_fail(error, "only --pid, --tid and --name can narrow it");
    return (cost.is_measured && cost.run_ns > 0) ||
           sonde_fail(error, "no thread has a measured run time");
}

/* The calls that the line names, as one. Its distributions have only their count, sum and most. */
static bool sum_calls(struct sonde_gauge *gauge, struct sonde_budget *budget,
                      struct sonde_call_total *sum, struct sonde_error *error)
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
        return refuse_name(budget, known, error);
    free(known.items);
    return true;
}

static bool measure_syscalls(struct sonde_gauge *gauge, struct sonde_budget *budget,
                             struct sonde_error *error)
{
    struct sonde_call_total sum;
    bool is_found = sum_calls(gauge, budget, &sum, error);
    budget->measured = sum.count;
    return is_found;
}

static bool measure_span(struct sonde_gauge *gauge, struct sonde_budget *budget,
                         struct sonde_error *error)
{
    struct sonde_call_total sum;
    if (!sum_calls(gauge, budget, &sum, error) || !counts_instructions(gauge, error))
        return false;
    enum sonde_aspect aspect = budget->quantity->aspect;
    budget->measured = aspect == SONDE_ASPECT_MEAN   ? sonde_mean(&sum.costs)
                       : aspect == SONDE_ASPECT_MOST ? sum.costs.most
                                                     : sum.costs.sum;
    return sum.costs.count == sum.count ||
           sonde_fail(error, "%s of these spans never ended, or had no run time",
                      sonde_count_figure(sum.count - sum.costs.count).text);
}

/* It lasts until the next call. */
static const struct sonde_totals *totals_of(struct sonde_gauge *gauge, struct sonde_weight weight)
{
    for (size_t i = 0; i < gauge->weighed.count; i++) {
        const struct sonde_weight *known = &gauge->weighed.items[i].weight;
        if (known->types == weight.types && known->measure == weight.measure &&
            known->field == weight.field)
            return &gauge->weighed.items[i].totals;
    }
    struct weighed *added = SONDE_PUSH(gauge->weighed);
    added->weight = weight;
    added->totals = sonde_is_cost(&weight)
                        ? sonde_sample_work(gauge->profile).samples
                        : sonde_total_by_stack(gauge->profile, &weight, SONDE_BY_STACK);
    return &added->totals;
}

static const char *remedy_for(const struct sonde_gauge *gauge, uint32_t stack)
{
    unsigned flags = sonde_profile_stack(gauge->profile, stack).flags;
    bool is_copied = gauge->facts->stack_copy_size != 0;
    if (sonde_is_trace(gauge->facts) && flags & (SONDE_STACK_IS_BROKEN | SONDE_STACK_IS_CUT))
        return flags & SONDE_STACK_IS_BROKEN ? "broken" : "cut";
    if (flags & SONDE_STACK_IS_BROKEN)
        return is_copied ? "broken; give the binaries with --elf"
                         : "broken; build with frame pointers, or record with --unwind dwarf";
    if (flags & SONDE_STACK_IS_CUT)
        return is_copied ? "cut; record with --unwind dwarf,SIZE"
                         : "cut; record with a larger --depth";
    return stack ? "unnamed; give the binaries with --elf" : "missing";
}

/* Sums the weight under the line's function, or all of it. False if no stack has that function. */
static bool sum_under(struct sonde_gauge *gauge, struct sonde_budget *budget,
                      struct sonde_weight weight)
{
    const struct sonde_profile *profile = gauge->profile;
    const struct sonde_totals *totals = totals_of(gauge, weight);
    if (!budget->name) {
        budget->measured = budget->least = budget->most = totals->amount;
        return true;
    }
    struct sonde_gap wanted = sonde_gap_of_pattern(profile, budget->name);
    bool wants_self = budget->quantity->aspect == SONDE_ASPECT_SELF, is_found = false;
    uint64_t known = 0, unplaced = 0;
    struct sonde_stack_total worst = {0};
    for (const struct sonde_stack_total *total = totals->items;
         total != totals->items + totals->count; total++) {
        bool is_under = sonde_stack_matches(profile, total->stack, budget->name);
        is_found |= is_under;
        if (is_under &&
            (!wants_self || sonde_function_matches(
                                budget->name, sonde_innermost_function(profile, total->stack)))) {
            known += total->amount;
        } else if (sonde_gaps_meet(
                       (wants_self ? sonde_leaf_gap : sonde_stack_gap)(profile, total->stack),
                       wanted)) {
            unplaced += total->amount;
            worst = total->amount > worst.amount ? *total : worst;
        }
    }
    budget->measured = budget->least = known;
    budget->most = known + unplaced;
    sonde_fail(&gauge->doubt, "the stacks of %s of the %s are %s",
               sonde_share_figure(sonde_share(unplaced, totals->amount)).text, weight.title,
               wants_self && worst.stack ? "unnamed; give the binaries with --elf"
                                         : remedy_for(gauge, worst.stack));
    return is_found;
}

static struct sonde_weight count_of(const struct sonde_gauge *gauge,
                                    const struct sonde_budget *budget)
{
    return sonde_weight_of_types(gauge->profile, SONDE_TYPE_BIT(type_of(budget)));
}

static bool measure_events(struct sonde_gauge *gauge, struct sonde_budget *budget,
                           struct sonde_error *error)
{
    return sum_under(gauge, budget, count_of(gauge, budget)) ||
           refuse_function(gauge, budget, error);
}

static bool is_whole_trace(const struct sonde_gauge *gauge, struct sonde_budget *budget,
                           struct sonde_error *error)
{
    const struct sonde_filter *filter = sonde_profile_filter(gauge->profile);
    budget->types = SONDE_TYPE_BIT(SONDE_COUNTED_STACK);
    if (!sonde_is_trace(gauge->facts))
        return sonde_fail(error,
                          "only `sonde trace` counts the calls and instructions of a function");
    return !filter || !(filter->from_ns || filter->to_ns) ||
           sonde_fail(error, "a trace's counts are those of the whole run; trace with --start");
}

/* The filter knows which part of a stack is an interrupt's, so it does the matching. */
static bool measure_instructions(struct sonde_gauge *gauge, struct sonde_budget *budget,
                                 struct sonde_error *error)
{
    if (!budget->name)
        return measure_whole_cost(gauge, budget, error);
    if (!is_whole_trace(gauge, budget, error) || !measure_events(gauge, budget, error))
        return false;
    const struct sonde_filter *given = sonde_profile_filter(gauge->profile);
    struct sonde_filter usual = given ? *given : (struct sonde_filter){0}, narrowed = usual;
    if (usual.function)
        return sonde_fail(error, "it names its function itself, and takes no --function");
    narrowed.function = budget->name;
    sonde_profile_set_filter(gauge->profile, &narrowed);
    struct sonde_weight weight = count_of(gauge, budget);
    struct sonde_totals own = sonde_total_by_stack(gauge->profile, &weight, SONDE_BY_STACK);
    sonde_profile_set_filter(gauge->profile, &usual);
    budget->most += own.amount - budget->least;
    budget->measured = budget->least = own.amount;
    free(own.items);
    return true;
}

static bool measure_calls(struct sonde_gauge *gauge, struct sonde_budget *budget,
                          struct sonde_error *error)
{
    /* A function that was entered before --start has instructions but no calls. */
    if (!is_whole_trace(gauge, budget, error) || !measure_events(gauge, budget, error))
        return false;
    sum_under(gauge, budget, *sonde_find_weight(gauge->profile, "calls"));
    return true;
}

static bool measure_dearest_call(struct sonde_gauge *gauge, struct sonde_budget *budget,
                                 struct sonde_error *error)
{
    if (!is_whole_trace(gauge, budget, error) || !measure_events(gauge, budget, error))
        return false;
    if (sonde_profile_filter(gauge->profile))
        return sonde_fail(error, "it is that of the whole run, and takes no filter");
    struct sonde_all_call_costs all = sonde_read_call_costs(gauge->profile);
    struct sonde_gap wanted = sonde_gap_of_pattern(gauge->profile, budget->name);
    uint64_t finished = 0, most = 0, unnamed = 0;
    for (const struct sonde_call_costs *costs = all.items; costs < all.items + all.count; costs++) {
        uint64_t dearest = SONDE_MAX(costs->most, costs->longest_unfinished);
        if (sonde_function_matches(budget->name, costs->function)) {
            finished += costs->finished;
            most = SONDE_MAX(most, dearest);
        } else if (!costs->function->is_resolved && sonde_gap_may_hide(wanted, costs->function)) {
            unnamed = SONDE_MAX(unnamed, dearest);
        }
    }
    free(all.items);
    budget->measured = budget->least = most;
    budget->most = SONDE_MAX(most, unnamed);
    sonde_fail(&gauge->doubt, "a dearer call is unnamed; give the binaries with --elf");
    return finished || most > budget->limit ||
           sonde_fail(error, "no call of it was seen to return");
}

static uint64_t millionths(uint64_t part, uint64_t whole)
{
    return sonde_round(sonde_share(part, whole) * SONDE_WHOLE_SHARE);
}

static bool measure_share(struct sonde_gauge *gauge, struct sonde_budget *budget,
                          struct sonde_error *error)
{
    struct sonde_weight weight = count_of(gauge, budget);
    uint64_t lost = sonde_lost_events(gauge->facts, weight.types);
    if (!measure_events(gauge, budget, error) ||
        (!sonde_is_cost(&weight) && !sonde_lost_nothing(gauge->facts, weight.types, error)))
        return false;
    if (lost > budget->most - budget->least)
        sonde_lost_nothing(gauge->facts, weight.types, &gauge->doubt);
    const struct sonde_totals *all = totals_of(gauge, weight);
    if (weight.is_sampled)
        budget->sampling_error =
            sonde_round(sonde_sampling_error(sonde_share(budget->most, all->amount), all->events) *
                        SONDE_WHOLE_SHARE);
    budget->measured = millionths(budget->measured, all->amount);
    budget->least = millionths(budget->least, all->amount + lost);
    budget->most = millionths(budget->most + lost, all->amount + lost);
    return true;
}

static bool measure_leaks(struct sonde_gauge *gauge, struct sonde_budget *budget,
                          struct sonde_error *error)
{
    /* A function that allocates is known, even if it leaks nothing. */
    if (!measure_events(gauge, budget, error))
        return false;
    struct sonde_weight live = sonde_weights[SONDE_WEIGHT_LIVE];
    live.types = SONDE_TYPE_BIT(type_of(budget));
    sum_under(gauge, budget, live);
    return true;
}

static bool measure_peak(struct sonde_gauge *gauge, struct sonde_budget *budget,
                         struct sonde_error *error)
{
    if (is_first_use(gauge, SONDE_TYPE_MALLOC))
        sonde_measure_memory(gauge->profile, gauge->heaps);
    bool is_kernel = type_of(budget) == SONDE_TYPE_KMALLOC;
    const struct sonde_memory_site *all =
        &gauge->heaps[is_kernel ? SONDE_KERNEL_HEAP : SONDE_USER_HEAP].all;
    budget->measured = all->peak;
    return all->allocations > 0 || sonde_fail(error, "no allocation passes the filter");
}

static bool measure_latency(struct sonde_gauge *gauge, struct sonde_budget *budget,
                            struct sonde_error *error)
{
    if (is_first_use(gauge, SONDE_TYPE_LOCK))
        gauge->latencies = sonde_find_latencies(gauge->profile);
    struct names known = {0};
    uint64_t found = 0, unknown = 0;
    for (size_t i = 0; i < gauge->latencies.count; i++) {
        const struct sonde_finding *finding = &gauge->latencies.items[i];
        if (strcmp(finding->measure->word, budget->quantity->word) != 0)
            continue;
        SONDE_APPEND(known, finding->name);
        if (budget->name && !sonde_name_matches(budget->name, finding->name))
            continue;
        budget->measured = sonde_join_amounts(finding->measure, budget->measured, finding->amount);
        unknown += finding->unknown;
        found++;
    }
    if (budget->name && !found)
        return refuse_name(budget, known, error);
    free(known.items);
    if (!found)
        return sonde_fail(
            error, "the recording lacks the events that would show it, so a hook may be missing");
    return !unknown || budget->measured > budget->limit ||
           sonde_fail(error, "%s of these were not seen to end", sonde_count_figure(unknown).text);
}

static bool measure_lost(struct sonde_gauge *gauge, struct sonde_budget *budget,
                         struct sonde_error *error)
{
    (void)error;
    budget->measured = gauge->facts->total_lost;
    return true;
}

static bool measure_status(struct sonde_gauge *gauge, struct sonde_budget *budget,
                           struct sonde_error *error)
{
    budget->measured = (uint64_t)gauge->outcome.status;
    return budget->measured || !gauge->outcome.is_unfinished ||
           sonde_fail(error, "the run did not do all its work: %s", gauge->outcome.words);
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

#define LATENCY(constant, word, unit, named, types, adds_up)        \
    {word,                                                          \
     SONDE_BUDGET_##unit,                                           \
     sizeof(named) > 1 ? SONDE_MAY_TAKE_NAME : SONDE_TAKES_NO_NAME, \
     named,                                                         \
     types,                                                         \
     measure_latency,                                               \
     SONDE_ASPECT_TOTAL},

const struct sonde_quantity sonde_quantities[] = {
    QUANTITY("instructions", COUNT, MAY_NAME(function), 0, measure_instructions, TOTAL),
    QUANTITY("calls", COUNT, MUST_NAME(function), 0, measure_calls, SELF),
    QUANTITY("call-max", COUNT, MUST_NAME(function), 0, measure_dearest_call, MOST),
    QUANTITY("span", COUNT, MUST_NAME(span), SONDE_BIT_OF(SIGNPOST), measure_span, TOTAL),
    QUANTITY("span-mean", COUNT, MUST_NAME(span), SONDE_BIT_OF(SIGNPOST), measure_span, MEAN),
    QUANTITY("span-max", COUNT, MUST_NAME(span), SONDE_BIT_OF(SIGNPOST), measure_span, MOST),
    QUANTITY("share", SHARE, MUST_NAME(function), SONDE_BIT_OF(SAMPLE), measure_share, TOTAL),
    QUANTITY("self-share", SHARE, MUST_NAME(function), SONDE_BIT_OF(SAMPLE), measure_share, SELF),
    QUANTITY("syscalls", COUNT, MAY_NAME(syscall), SONDE_BIT_OF(SYSCALL), measure_syscalls, TOTAL),
    QUANTITY("faults", COUNT, MAY_NAME(function), SONDE_BIT_OF(PAGE_FAULT), measure_events, TOTAL),
    QUANTITY("switches", COUNT, MAY_NAME(function), SONDE_BIT_OF(CONTEXT_SWITCH), measure_events,
             TOTAL),
    QUANTITY("allocations", COUNT, MAY_NAME(function), SONDE_BIT_OF(MALLOC), measure_events, TOTAL),
    QUANTITY("peak-heap", BYTES, NO_NAME, USER_HEAP, measure_peak, MOST),
    QUANTITY("leaked", BYTES, MAY_NAME(function), USER_HEAP, measure_leaks, TOTAL),
    QUANTITY("kernel-allocations", COUNT, MAY_NAME(function), SONDE_BIT_OF(KMALLOC), measure_events,
             TOTAL),
    QUANTITY("kernel-peak-heap", BYTES, NO_NAME, KERNEL_HEAP, measure_peak, MOST),
    QUANTITY("kernel-leaked", BYTES, MAY_NAME(function), KERNEL_HEAP, measure_leaks, TOTAL),
    QUANTITY("lost", COUNT, NO_NAME, 0, measure_lost, TOTAL),
    QUANTITY("status", COUNT, NO_NAME, 0, measure_status, TOTAL),
    SONDE_LATENCY_MEASURES(LATENCY){0},
};

/* A run that failed has done less than its work, unless a `status` line expects that. */
static bool ended_well(const struct sonde_gauge *gauge, const struct sonde_budgets *budgets,
                       struct sonde_error *error)
{
    const struct sonde_outcome *outcome = &gauge->outcome;
    for (size_t i = 0; i < budgets->count && outcome->status; i++) {
        if (budgets->items[i].quantity->measure == measure_status &&
            (uint64_t)outcome->status <= budgets->items[i].limit)
            return true;
    }
    if (outcome->status)
        return sonde_fail(error, "%s; if that is expected, add the line 'status <= %llu'",
                          outcome->words, (unsigned long long)outcome->status);
    return !outcome->is_unfinished ||
           sonde_fail(error, "the run did not do all its work: %s", outcome->words);
}

static bool find_figures(struct sonde_gauge *gauge, const struct sonde_budgets *budgets,
                         struct sonde_budget *budget, struct sonde_error *error)
{
    const struct sonde_quantity *quantity = budget->quantity;
    bool is_share = quantity->unit == SONDE_BUDGET_SHARE;
    budget->types = is_share ? sonde_profile_weight(gauge->profile, 0)->types : quantity->types;
    uint64_t first_type = budget->types & -budget->types;
    if (!sonde_is_evidence(gauge->profile, budget->types, error) ||
        (!is_share && !sonde_lost_nothing(gauge->facts, budget->types, error)) ||
        (!is_share && !sonde_sees_events(gauge->profile, first_type, error)) ||
        !quantity->measure(gauge, budget, error))
        return false;
    if (budget->most == 0)
        budget->least = budget->most = budget->measured;
    return quantity->measure == measure_lost || quantity->measure == measure_status ||
           (is_share && gauge->outcome.was_sampled_enough) || ended_well(gauge, budgets, error);
}

static void judge(struct sonde_gauge *gauge, const struct sonde_budgets *budgets,
                  struct sonde_budget *budget)
{
    struct sonde_error error;
    budget->verdict = SONDE_UNMEASURED;
    budget->has_figures = find_figures(gauge, budgets, budget, &error);
    if (!budget->has_figures)
        budget->problem = sonde_format("%s", error.message);
    else if (budget->least > budget->limit)
        budget->verdict = SONDE_OVER;
    else if (budget->most <= budget->limit)
        budget->verdict = SONDE_WITHIN;
    else
        budget->problem = sonde_format(
            "it lies between %s and %s, since %s", sonde_budget_figure(budget, budget->least).text,
            sonde_budget_figure(budget, budget->most).text, gauge->doubt.message);
}

void sonde_measure_budgets(struct sonde_budgets *budgets, struct sonde_profile *profile)
{
    struct sonde_gauge gauge = {.profile = profile,
                                .facts = sonde_profile_facts(profile),
                                .outcome = sonde_outcome_of(profile)};
    for (size_t i = 0; i < budgets->count; i++)
        judge(&gauge, budgets, &budgets->items[i]);
    for (size_t i = 0; i < gauge.weighed.count; i++)
        free(gauge.weighed.items[i].totals.items);
    free(gauge.weighed.items);
    sonde_findings_free(&gauge.latencies);
    for (int type = 0; type < SONDE_TYPE_COUNT; type++)
        sonde_calls_free(&gauge.calls[type]);
    for (int heap = 0; heap < SONDE_HEAPS; heap++)
        free(gauge.heaps[heap].sites.items);
}
