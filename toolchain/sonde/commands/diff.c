/* sonde diff: chooses what to compare in two recordings, and compares it. */
#include "analysis/cost.h"
#include "sonde/compare/compare.h"
#include "sonde/sheet/sheet_options.h"
#include "sonde/weight_option.h"

static const struct {
    const char *key, *title;
    enum sonde_weight_index weight;
    uint64_t weighed, needed; /* SONDE_TYPE_BITs; both recordings must have all those needed */
} usual_subjects[] = {
    {"allocated", "Bytes allocated", SONDE_WEIGHT_ALLOCATED, SONDE_BIT_OF(MALLOC),
     SONDE_BIT_OF(MALLOC)},
    {"live", "Bytes still live", SONDE_WEIGHT_LIVE, SONDE_BIT_OF(MALLOC),
     SONDE_BIT_OF(MALLOC) | SONDE_BIT_OF(FREE)},
    {"kernel_allocated", "Kernel bytes allocated", SONDE_WEIGHT_ALLOCATED, SONDE_BIT_OF(KMALLOC),
     SONDE_BIT_OF(KMALLOC)},
    {"kernel_live", "Kernel bytes still live", SONDE_WEIGHT_LIVE, SONDE_BIT_OF(KMALLOC),
     SONDE_BIT_OF(KMALLOC) | SONDE_BIT_OF(KFREE)},
    {"faults", "Page faults", SONDE_WEIGHT_FAULTS, SONDE_BIT_OF(PAGE_FAULT),
     SONDE_BIT_OF(PAGE_FAULT)},
    {"waiting", "Time waiting", SONDE_WEIGHT_WAITING, SONDE_BIT_OF(CONTEXT_SWITCH),
     SONDE_BIT_OF(CONTEXT_SWITCH)},
};

static double allowed_growth = -1;

static const struct option_group options = {
    "Options",
    (const struct option[]){
        {"fail-above", 0, "PERCENT", "exit with 1 if the exact cost, or --weight, grew by more",
         option_percent, &allowed_growth, NULL},
        {0},
    },
};

static void add_subject(struct comparison *comparison, const char *key, const char *title,
                        struct sonde_weight weight)
{
    struct subject subject = {key, title, sonde_diff_by_stack(comparison->profiles, &weight),
                              weight};
    subject.shown = subject.diff.weight;
    if (weight.is_sampled && weight.measure == SONDE_MEASURE_EVENTS) {
        bool is_time = subject.shown.unit == SONDE_UNIT_TIME;
        subject.key = "cost";
        subject.shown.unit = is_time ? comparison->time_unit : SONDE_UNIT_COUNT;
        subject.title = !is_time                                ? "Samples"
                        : subject.shown.unit == SONDE_UNIT_TIME ? "Time on a CPU"
                                                                : "Instructions";
    } else if (weight.measure == SONDE_MEASURE_AMOUNT) {
        subject.title = weight_heading_of(&weight);
    }
    for (int age = SONDE_OLD; comparison->subjects.count == 0 && age <= SONDE_NEW; age++)
        comparison->trusts[age] = sonde_assess_trust(comparison->profiles[age], weight.types);
    SONDE_APPEND(comparison->subjects, subject);
}

/* The default weight is the cost, and the recordings' other own weights follow it. */
static void compare_everything(struct comparison *comparison, struct sonde_weight cost)
{
    add_subject(comparison, "cost", "Cost", cost);
    const struct sonde_weight *own;
    struct sonde_weight other;
    for (size_t i = 1; (own = sonde_profile_weight(comparison->profiles[SONDE_OLD], i)); i++) {
        if (own->measure == SONDE_MEASURE_AMOUNT &&
            sonde_counterpart(comparison->profiles[SONDE_NEW], own, &other))
            add_subject(comparison, own->name, own->title, *own);
    }
    for (size_t i = 0; i < SONDE_COUNT(usual_subjects); i++) {
        struct sonde_weight weight = sonde_weights[usual_subjects[i].weight];
        weight.types = usual_subjects[i].weighed;
        if (!(usual_subjects[i].needed & ~comparison->shared_types))
            add_subject(comparison, usual_subjects[i].key, usual_subjects[i].title, weight);
    }
    if (comparison->shared_types & SONDE_TYPE_BIT(SONDE_TYPE_SYSCALL))
        comparison->syscalls = sonde_diff_calls(comparison->profiles, SONDE_TYPE_SYSCALL);
    comparison->spans = sonde_diff_calls(comparison->profiles, SONDE_TYPE_SIGNPOST);
}

/* Of the weight's types, only those that both have are compared. */
static bool compare_weight(struct comparison *comparison, struct sonde_weight weight,
                           struct sonde_error *error)
{
    if (!(weight.types & comparison->shared_types))
        return sonde_fail(error,
                          "the recordings cannot be compared: they do not both have %s events",
                          sonde_type_names[__builtin_ctzll(weight.types)]);
    weight.types &= comparison->shared_types;
    add_subject(comparison, weight.name, weight.title, weight);
    return true;
}

/* --fail-above must not pass a total that is an estimate, or is 0 only by a mistyped filter. */
static bool can_judge(struct comparison *comparison, struct sonde_error *error)
{
    if (sonde_selects_nothing(comparison->profiles[SONDE_NEW]))
        return sonde_fail(error, "no event of the new recording passes the filter");
    if (comparison->subjects.items[0].diff.is_exact)
        return true;
    if (sonde_lost_some_cost(comparison->facts[SONDE_OLD]) ||
        sonde_lost_some_cost(comparison->facts[SONDE_NEW]))
        return sonde_fail(error, "--fail-above needs an exact total, but part of the run time was "
                                 "lost; record with --mode stream or a larger --buffer");
    return sonde_fail(error, "--fail-above needs an exact total: two recordings on the instruction "
                             "clock, and no filter but --pid, --tid or --name");
}

static int compare(struct comparison *comparison, const struct sonde_weight *weight)
{
    for (int age = SONDE_OLD; age <= SONDE_NEW; age++)
        comparison->facts[age] = sonde_profile_facts(comparison->profiles[age]);
    const struct sonde_facts *old = comparison->facts[SONDE_OLD];
    comparison->shared_types = old->enabled_types & comparison->facts[SONDE_NEW]->enabled_types;
    comparison->time_unit =
        old->time_base == SONDE_TIME_INSTRUCTIONS ? SONDE_UNIT_COUNT : SONDE_UNIT_TIME;

    struct sonde_error error;
    if (!sonde_can_compare(comparison->profiles, comparison->shared_types, &error))
        return print_failure(&error);
    struct sonde_weight other = *sonde_profile_weight(comparison->profiles[SONDE_NEW], 0);
    bool differs = !weight_was_chosen() && strcmp(weight->name, other.name) != 0;
    if (differs || !sonde_counterpart(comparison->profiles[SONDE_NEW], weight, &other)) {
        sonde_fail(&error,
                   "the recordings cannot be compared: the old one weighs %s (%s), and the new "
                   "one %s (%s)",
                   weight->name, sonde_unit_name(weight->unit), other.name,
                   sonde_unit_name(other.unit));
        return print_failure(&error);
    }
    if (!weight_was_chosen())
        compare_everything(comparison, *weight);
    else if (!compare_weight(comparison, *weight, &error))
        return print_failure(&error);
    if (allowed_growth >= 0 && !can_judge(comparison, &error))
        return print_failure(&error);
    return show_comparison(comparison);
}

static void free_comparison(struct comparison *comparison)
{
    for (size_t i = 0; i < comparison->subjects.count; i++)
        sonde_diff_free(&comparison->subjects.items[i].diff);
    free(comparison->subjects.items);
    sonde_calls_diff_free(&comparison->syscalls);
    sonde_calls_diff_free(&comparison->spans);
    sonde_trust_free(&comparison->trusts[SONDE_OLD]);
    sonde_trust_free(&comparison->trusts[SONDE_NEW]);
}

static int run(char **operands)
{
    struct sonde_profile *old;
    struct sonde_weight weight;
    int status = open_weighed_input(operands[0], &old, &weight);
    if (status != EXIT_DONE)
        return status;
    struct sonde_profile *new = open_input(operands[1]);
    if (!new)
        return close_input(old, EXIT_FAILED);

    struct comparison comparison = {.profiles = {old, new}, .allowed_growth = allowed_growth};
    status = compare(&comparison, &weight);
    free_comparison(&comparison);
    return close_input(new, close_input(old, status));
}

const struct command command_diff = {
    .name = "diff",
    .summary = "say what changed between two recordings",
    .usage = "OLD NEW [--fail-above PERCENT] [OPTION]...",
    .description =
        "Compares the cost, allocations, faults, waits, syscalls and spans of two recordings. "
        "Functions are matched by name, so they may come from different builds.\n"
        "On the instruction clock the total cost is exact, and leaves out the profiler's own "
        "instructions. Samples say how it is split; a change of a function within its noise may be "
        "chance. Recordings on different clocks, or with heavy loss, are refused.",
    .groups = OPTION_GROUPS(&options, &sheet_options, WEIGHING_OPTIONS),
    .examples =
        (const struct example[]){
            {"sonde diff main.sonde branch.sonde", "What did the branch change?"},
            {"sonde diff main.sonde branch.sonde --fail-above 1% --markdown",
             "Fail a CI job on a slowdown, with a comment for the pull request."},
            {0},
        },
    .least_operands = 2,
    .most_operands = 2,
    .run = run,
};
