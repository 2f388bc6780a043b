/* sonde diff: what changed between two recordings, and whether that is too much. */
#include "analysis/cost.h"
#include "analysis/trust.h"
#include "sonde/compare/compare.h"
#include "sonde/sheet/sheet_options.h"
#include "sonde/weight_option.h"

enum {
    ROWS_FOR_PEOPLE = 10
};

static const struct {
    const char *key, *title;
    enum sonde_weight_index weight;
    enum sonde_type type;
} usual_subjects[] = {
    {"cost", "Cost", SONDE_WEIGHT_SAMPLES, SONDE_TYPE_SAMPLE},
    {"allocated", "Bytes allocated", SONDE_WEIGHT_ALLOCATED, SONDE_TYPE_MALLOC},
    {"live", "Bytes still live", SONDE_WEIGHT_LIVE, SONDE_TYPE_MALLOC},
    {"kernel_allocated", "Kernel bytes allocated", SONDE_WEIGHT_ALLOCATED, SONDE_TYPE_KMALLOC},
    {"kernel_live", "Kernel bytes still live", SONDE_WEIGHT_LIVE, SONDE_TYPE_KMALLOC},
    {"faults", "Page faults", SONDE_WEIGHT_FAULTS, SONDE_TYPE_PAGE_FAULT},
    {"waiting", "Time waiting", SONDE_WEIGHT_WAITING, SONDE_TYPE_CONTEXT_SWITCH},
};

struct comparison {
    struct sheet sheet;
    struct sonde_profile *profiles[2];
    const struct sonde_facts *facts[2];
    uint64_t shared_types;
    enum sonde_unit time_unit;
    SONDE_ARRAY(struct subject) subjects; /* the first is what --fail-above judges */
    struct sonde_trust trusts[2];         /* of the first subject */
    struct sonde_calls_diff syscalls, spans;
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
    struct subject subject = {key, title, weight,
                              sonde_diff_by_stack(comparison->profiles, &weight), weight.unit};
    if (weight.types == SONDE_TYPE_BIT(SONDE_TYPE_SAMPLE)) {
        bool is_time = subject.diff.unit == SONDE_UNIT_TIME;
        subject.key = "cost";
        subject.unit = is_time ? comparison->time_unit : SONDE_UNIT_COUNT;
        subject.title = !is_time                          ? "Samples"
                        : subject.unit == SONDE_UNIT_TIME ? "Time on a CPU"
                                                          : "Instructions";
    }
    for (int age = SONDE_OLD; comparison->subjects.count == 0 && age <= SONDE_NEW; age++)
        comparison->trusts[age] = sonde_assess_trust(comparison->profiles[age], weight.types);
    SONDE_APPEND(comparison->subjects, subject);
}

static void compare_everything(struct comparison *comparison)
{
    for (size_t i = 0; i < SONDE_COUNT(usual_subjects); i++) {
        struct sonde_weight weight = sonde_weights[usual_subjects[i].weight];
        weight.types = SONDE_TYPE_BIT(usual_subjects[i].type);
        if (i == 0 || comparison->shared_types & weight.types)
            add_subject(comparison, usual_subjects[i].key, usual_subjects[i].title, weight);
    }
    if (comparison->shared_types & SONDE_TYPE_BIT(SONDE_TYPE_SYSCALL))
        comparison->syscalls = sonde_diff_calls(comparison->profiles, SONDE_TYPE_SYSCALL);
    comparison->spans = sonde_diff_calls(comparison->profiles, SONDE_TYPE_SIGNPOST);
}

static bool has_doubt(const struct sonde_trust *trust, const char *doubt)
{
    for (size_t i = 0; i < trust->doubts.count; i++) {
        if (strcmp(trust->doubts.items[i], doubt) == 0)
            return true;
    }
    return false;
}

static void add_trust(struct comparison *comparison)
{
    static const char *const keys[] = {"old_trust", "new_trust"};
    static const char *const ages[] = {"Old", "New"};
    struct sheet *sheet = &comparison->sheet;
    for (int age = SONDE_OLD; age <= SONDE_NEW; age++) {
        const struct sonde_trust *trust = &comparison->trusts[age];
        if (sheet_key(sheet, keys[age]))
            sonde_trust_write_json(trust, &sheet->output);
        sheet_sentence(sheet, STYLE_QUIET, "%s: %s", ages[age], trust->summary.items[0]);
    }
    for (int age = SONDE_OLD; age <= SONDE_NEW; age++) {
        const struct sonde_trust *trust = &comparison->trusts[age];
        for (size_t i = 0; i < trust->doubts.count; i++) {
            bool is_shared = has_doubt(&comparison->trusts[!age], trust->doubts.items[i]);
            if (!is_shared || age == SONDE_OLD)
                sheet_sentence(sheet, STYLE_WARNING, "%s: %s", is_shared ? "Both" : ages[age],
                               trust->doubts.items[i]);
        }
    }
}

static void add_mismatches(struct comparison *comparison)
{
    struct sheet *sheet = &comparison->sheet;
    if (comparison->facts[SONDE_OLD]->time_base == SONDE_TIME_WALL)
        sheet_sentence(sheet, STYLE_WARNING,
                       "On the wall clock, the host's load moves times by more than this noise.");
    if (sonde_cost_is_elapsed_time(comparison->facts[SONDE_OLD]) ||
        sonde_cost_is_elapsed_time(comparison->facts[SONDE_NEW]))
        sheet_sentence(sheet, STYLE_WARNING,
                       "With no run times from the port, the cost takes in idling and the "
                       "profiler. Record both at one rate.");
    if (comparison->facts[SONDE_OLD]->is_whole_system !=
        comparison->facts[SONDE_NEW]->is_whole_system)
        sheet_sentence(sheet, STYLE_WARNING, "Only one of them covers the whole system.");
    for (int type = 0; type < SONDE_TYPE_LOST; type++) {
        uint64_t events =
            comparison->facts[SONDE_OLD]->events[type] + comparison->facts[SONDE_NEW]->events[type];
        if (events && !(comparison->shared_types & SONDE_TYPE_BIT(type)))
            sheet_sentence(sheet, STYLE_WARNING, "Only one of them recorded %s events.",
                           sonde_type_names[type]);
    }
}

static void add_total(struct sheet *sheet, const char *title, const struct sonde_change *change,
                      enum sonde_unit unit, bool has_noise)
{
    table_row(sheet);
    cell_text(sheet, "name", "Total", title);
    cells_of_change(sheet, change, unit, has_noise);
    cell_growth(sheet, "", change, change->amount[SONDE_OLD]);
}

static void add_totals(struct comparison *comparison)
{
    struct sheet *sheet = &comparison->sheet;
    bool has_noise = false;
    for (size_t i = 0; i < comparison->subjects.count; i++)
        has_noise |= comparison->subjects.items[i].diff.total.noise > 0;
    sheet_gap(sheet);
    table_begin(sheet, "totals");
    for (size_t i = 0; i < comparison->subjects.count; i++) {
        const struct subject *subject = &comparison->subjects.items[i];
        add_total(sheet, subject->title, &subject->diff.total, subject->unit, has_noise);
    }
    if (comparison->syscalls.count > 0)
        add_total(sheet, "Syscalls", &comparison->syscalls.all.count, SONDE_UNIT_COUNT, has_noise);
    table_end(sheet);
}

static void add_details(struct comparison *comparison)
{
    struct sheet *sheet = &comparison->sheet;
    for (size_t i = 0; i < comparison->subjects.count; i++) {
        const struct subject *subject = &comparison->subjects.items[i];
        sheet_begin(sheet, subject->key, '{');
        cell_text(sheet, "unit", NULL, sonde_unit_name(subject->diff.unit));
        cell_flag(sheet, "exact", subject->diff.is_exact);
        cells_of_change(sheet, &subject->diff.total, subject->unit, false);
        cell_growth(sheet, NULL, &subject->diff.total, subject->diff.total.amount[SONDE_OLD]);
        if (i == 0 || sheet->format == SHEET_JSON)
            add_changed_functions(sheet, subject, allowed_growth >= 0);
        add_changed_stacks(sheet, subject);
        sheet_end(sheet, '}');
    }
    add_changed_calls(sheet, "syscalls", "Syscall", &comparison->syscalls, SONDE_UNIT_TIME);
    add_changed_calls(sheet, "spans", "Span", &comparison->spans, comparison->time_unit);
}

static bool has_changed(const struct comparison *comparison)
{
    bool changed = false;
    for (size_t i = 0; i < comparison->subjects.count; i++)
        changed |= has_real_change(&comparison->subjects.items[i]);
    for (size_t i = 0; i < comparison->syscalls.count; i++)
        changed |= call_has_changed(&comparison->syscalls.items[i]);
    for (size_t i = 0; i < comparison->spans.count; i++)
        changed |= call_has_changed(&comparison->spans.items[i]);
    return changed;
}

/* Returns whether it passed. */
static bool add_verdict(struct comparison *comparison)
{
    struct sheet *sheet = &comparison->sheet;
    const struct subject *judged = &comparison->subjects.items[0];
    double old = judged->diff.total.amount[SONDE_OLD];
    double difference = sonde_change_difference(&judged->diff.total);
    bool has_failed = allowed_growth >= 0 && difference > allowed_growth * old;
    bool changed = has_changed(comparison);
    cell_flag(sheet, "changed", changed);
    cell_flag(sheet, "failed", has_failed);

    sheet_gap(sheet);
    if (!changed)
        sheet_sentence(sheet, STYLE_STRONG, "No change%s.",
                       judged->diff.is_exact ? "" : " beyond the noise");
    else if (allowed_growth >= 0)
        sheet_sentence(sheet, has_failed ? STYLE_WORSE : STYLE_STRONG,
                       "%s: %s %s, %s the %g%% allowed.", has_failed ? "Failed" : "Passed",
                       judged->title, old > 0 ? growth_figure(difference / old).text : "from 0",
                       has_failed ? "above" : "within", 100 * allowed_growth);
    return !has_failed;
}

static int show(struct comparison *comparison)
{
    struct sheet *sheet = &comparison->sheet;
    if (allowed_growth >= 0 && !comparison->subjects.items[0].diff.is_exact) {
        struct sonde_error error;
        sonde_fail(&error, "--fail-above needs an exact total: two recordings on the instruction "
                           "clock, and no filter but --pid, --tid or --name");
        return print_failure(&error);
    }
    open_chosen_sheet(sheet);
    sheet->row_limit = 0; /* the totals are never cut */
    add_trust(comparison);
    add_mismatches(comparison);
    add_totals(comparison);
    sheet->row_limit = chosen_row_limit(sheet->format == SHEET_JSON ? 0 : ROWS_FOR_PEOPLE);
    add_details(comparison);
    bool has_passed = add_verdict(comparison);
    int status = sheet_close(sheet);
    return has_passed ? status : EXIT_FAILED;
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
    if (!weight_was_chosen()) {
        compare_everything(comparison);
    } else if (comparison->shared_types & weight->types) {
        add_subject(comparison, weight->name, weight->title, *weight);
    } else {
        sonde_fail(&error, "the recordings cannot be compared: they do not both have %s events",
                   sonde_type_names[__builtin_ctzll(weight->types)]);
        return print_failure(&error);
    }
    return show(comparison);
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
    struct sonde_weight weight;
    if (!choose_weight(&weight))
        return EXIT_USAGE;
    struct sonde_profile *old = open_input(operands[0]);
    if (!old)
        return EXIT_FAILED;
    struct sonde_profile *new = open_input(operands[1]);
    if (!new)
        return close_input(old, EXIT_FAILED);

    struct comparison comparison = {.profiles = {old, new}};
    int status = compare(&comparison, &weight);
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
