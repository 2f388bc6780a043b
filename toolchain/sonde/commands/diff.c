/* sonde diff: chooses what to compare in two recordings, and compares it. */
#include "analysis/counted.h"
#include "analysis/evidence.h"
#include "sonde/compare/compare.h"
#include "sonde/sheet/sheet_options.h"
#include "sonde/weight_option.h"

static const struct {
    const char *key, *title;
    enum sonde_weight_index weight;
    uint64_t types;
} usual_subjects[] = {
    {"allocated", "Bytes allocated", SONDE_WEIGHT_ALLOCATED, SONDE_BIT_OF(MALLOC)},
    {"live", "Bytes still live", SONDE_WEIGHT_LIVE, SONDE_BIT_OF(MALLOC)},
    {"kernel_allocated", "Kernel bytes allocated", SONDE_WEIGHT_ALLOCATED, SONDE_BIT_OF(KMALLOC)},
    {"kernel_live", "Kernel bytes still live", SONDE_WEIGHT_LIVE, SONDE_BIT_OF(KMALLOC)},
    {"faults", "Page faults", SONDE_WEIGHT_FAULTS, SONDE_BIT_OF(PAGE_FAULT)},
    {"waiting", "Time waiting", SONDE_WEIGHT_WAITING, SONDE_BIT_OF(CONTEXT_SWITCH)},
};

static double allowed_growth = -1;
static struct text_list base_paths;

static const struct option_group options = {
    "Options",
    (const struct option[]){
        {"fail-above", 0, "PERCENT", "exit with 1 if the exact cost, or --weight, grew by more",
         option_percent, &allowed_growth, NULL},
        {"base", 0, "OLD", "an old recording; repeatable, and then every FILE is a new one",
         option_list, &base_paths, NULL},
        {0},
    },
};

static void add_subject(struct comparison *comparison, const char *key, const char *title,
                        struct sonde_weight weight)
{
    struct subject subject = {key, title, sonde_diff_by_stack(comparison->profiles, &weight),
                              weight};
    subject.shown = subject.diff.weight;
    if (sonde_is_cost(&weight)) {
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

/* What both asked for but cannot be compared is named, and does not stop the rest. */
static void add_if_comparable(struct comparison *comparison, const char *key, const char *title,
                              struct sonde_weight weight)
{
    struct sonde_error error;
    if (sonde_types_behind(&weight) & ~comparison->shared_types)
        return;
    if (sonde_can_compare(comparison->profiles, &weight, &error))
        add_subject(comparison, key, title, weight);
    else
        SONDE_APPEND(comparison->left_out, sonde_format("%s: %s.", title, error.message));
}

static void compare_the_rest(struct comparison *comparison)
{
    const struct sonde_weight *own;
    for (size_t i = 1; (own = sonde_profile_weight(comparison->profiles[SONDE_OLD], i)); i++) {
        if (own->measure == SONDE_MEASURE_AMOUNT &&
            own->types != SONDE_TYPE_BIT(SONDE_COUNTED_INSTRUCTION))
            add_if_comparable(comparison, own->name, own->title, *own);
    }
    for (size_t i = 0; i < SONDE_COUNT(usual_subjects); i++) {
        struct sonde_weight weight = sonde_weights[usual_subjects[i].weight];
        weight.types = usual_subjects[i].types;
        add_if_comparable(comparison, usual_subjects[i].key, usual_subjects[i].title, weight);
    }
    if (comparison->shared_types & SONDE_TYPE_BIT(SONDE_TYPE_SYSCALL))
        comparison->syscalls = sonde_diff_calls(comparison->profiles, SONDE_TYPE_SYSCALL);
    comparison->spans = sonde_diff_calls(comparison->profiles, SONDE_TYPE_SIGNPOST);
    compare_latencies(comparison);
}

static int compare(struct comparison *comparison, struct sonde_weight weight)
{
    for (int age = SONDE_OLD; age <= SONDE_NEW; age++)
        comparison->facts[age] = sonde_profile_facts(comparison->profiles[age]);
    const struct sonde_facts *old = comparison->facts[SONDE_OLD];
    comparison->shared_types = old->enabled_types & comparison->facts[SONDE_NEW]->enabled_types;
    comparison->time_unit =
        old->time_base == SONDE_TIME_INSTRUCTIONS ? SONDE_UNIT_COUNT : SONDE_UNIT_TIME;

    /* Samples do not stand in for a weight that only the new one has. */
    if (!weight_was_chosen() && sonde_is_cost(&weight))
        weight = *sonde_profile_weight(comparison->profiles[SONDE_NEW], 0);
    struct sonde_error error;
    if (!sonde_can_compare(comparison->profiles, &weight, &error))
        return print_failure(&error);
    add_subject(comparison, weight_was_chosen() ? weight.name : "cost", weight.title, weight);
    if (!weight_was_chosen())
        compare_the_rest(comparison);
    return show_comparison(comparison);
}

static void free_comparison(struct comparison *comparison)
{
    for (size_t i = 0; i < comparison->subjects.count; i++)
        sonde_diff_free(&comparison->subjects.items[i].diff);
    free(comparison->subjects.items);
    for (size_t i = 0; i < comparison->left_out.count; i++)
        free(comparison->left_out.items[i]);
    free(comparison->left_out.items);
    for (size_t i = 0; i < comparison->latencies.count; i++)
        free(comparison->latencies.items[i].name);
    free(comparison->latencies.items);
    sonde_calls_diff_free(&comparison->syscalls);
    sonde_calls_diff_free(&comparison->spans);
    sonde_trust_free(&comparison->trusts[SONDE_OLD]);
    sonde_trust_free(&comparison->trusts[SONDE_NEW]);
}

static int run(char **operands)
{
    if (base_paths.count == 0 && operands[1] && operands[2])
        return print_usage_error("with more than two files, name each old one with --base");
    if (base_paths.count == 0 && operands[1])
        SONDE_APPEND(base_paths, *operands++);
    struct sonde_profile *new, *old;
    struct sonde_weight weight;
    expect_a_pair(base_paths.count == 0);
    int status = open_weighed_input(operands, &new, &weight);
    if (status != EXIT_DONE)
        return status;
    if (base_paths.count == 0 && !sonde_profile_facts(new)->is_pair)
        return close_input(
            new,
            print_usage_error("give OLD and NEW, or folded stacks with two counts on each line"));
    if (!(old = open_baseline(&base_paths, new)))
        return close_input(new, EXIT_FAILED);

    struct comparison comparison = {.profiles = {old, new}, .allowed_growth = allowed_growth};
    status = compare(&comparison, weight);
    free_comparison(&comparison);
    return close_input(new, close_input(old, status));
}

const struct command command_diff = {
    .name = "diff",
    .summary = "say what changed between two recordings",
    .usage = "OLD NEW [--fail-above PERCENT] [OPTION]...\n--base OLD [--base OLD]... FILE... "
             "[OPTION]...\nPAIR [OPTION]...",
    .description =
        "Compares the cost, allocations, faults, waits, syscalls, spans and latencies of two "
        "recordings. "
        "Functions are matched by name, so they may come from different builds.\n"
        "On the instruction clock the total cost is exact, and leaves out the profiler's own "
        "instructions. Samples say how it is split; a change of a function within its noise may be "
        "chance. Recordings on different clocks, or with heavy loss, are refused.\n"
        "--fail-above passes only what the recordings prove. If the runs ended differently, or "
        "part of the total was lost or not seen, the verdict is 'not measured' and the status 1.",
    .groups = OPTION_GROUPS(&options, &sheet_options, WEIGHING_OPTIONS),
    .examples =
        (const struct example[]){
            {"sonde diff main.sonde branch.sonde", "What did the branch change?"},
            {"sonde diff main.sonde branch.sonde --fail-above 1% --markdown",
             "Fail a CI job on a slowdown, with a comment for the pull request."},
            {"sonde diff main.sonde branch.sonde --function fork --fail-above 0.1%",
             "Of two traces, compare only fork and what it calls, without interrupts."},
            {0},
        },
    .least_operands = 1,
    .most_operands = ANY_NUMBER,
    .run = run,
};
