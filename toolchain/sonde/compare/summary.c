/* Lays out a comparison: how far to trust it, the totals, the details and the verdict. */
#include "sonde/compare/compare.h"

#include "analysis/cost.h"
#include "sonde/command.h"
#include "sonde/sheet/sheet_options.h"

enum {
    ROWS_FOR_PEOPLE = 10
};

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
    struct sonde_error error;
    if (!sonde_ran_alike(comparison->profiles, &error))
        sheet_sentence(sheet, STYLE_WARNING, "Take care: %s.", error.message);
    for (size_t i = 0; i < comparison->left_out.count; i++)
        sheet_sentence(sheet, STYLE_WARNING, "%s", comparison->left_out.items[i]);
    for (int type = 0; type < SONDE_TYPE_COUNT; type++) {
        uint64_t events =
            comparison->facts[SONDE_OLD]->events[type] + comparison->facts[SONDE_NEW]->events[type];
        if (events && !(comparison->shared_types & SONDE_TYPE_BIT(type)))
            sheet_sentence(sheet, STYLE_WARNING, "Only one of them recorded %s events.",
                           sonde_type_names[type]);
    }
}

static void add_total(struct sheet *sheet, const char *title, const struct sonde_change *change,
                      const struct sonde_weight *unit, bool has_noise)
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
        add_total(sheet, subject->title, &subject->diff.total, &subject->shown, has_noise);
    }
    if (comparison->syscalls.count > 0)
        add_total(sheet, "Syscalls", &comparison->syscalls.calls, IN_UNIT(SONDE_UNIT_COUNT),
                  has_noise);
    table_end(sheet);
}

static void add_leeway(struct comparison *comparison)
{
    const struct sonde_diff *diff = &comparison->subjects.items[0].diff;
    struct sonde_leeway leeway = sonde_profilers_leeway(comparison->profiles, diff);
    double old = diff->total.amount[SONDE_OLD], difference = sonde_change_difference(&diff->total);
    if (old > 0 && leeway.less + leeway.more >= SONDE_NEGLIGIBLE_SHARE * old)
        sheet_sentence(&comparison->sheet, STYLE_QUIET,
                       "With what the profiler cannot keep out, the change is from %s to %s.",
                       growth_figure((difference - leeway.less) / old).text,
                       growth_figure((difference + leeway.more) / old).text);
}

static void add_details(struct comparison *comparison)
{
    struct sheet *sheet = &comparison->sheet;
    for (size_t i = 0; i < comparison->subjects.count; i++) {
        const struct subject *subject = &comparison->subjects.items[i];
        sheet_begin(sheet, subject->key, '{');
        cell_text(sheet, "unit", NULL, sonde_unit_name(subject->diff.weight.unit));
        cell_flag(sheet, "exact", subject->diff.is_exact);
        cells_of_change(sheet, &subject->diff.total, &subject->shown, false);
        cell_growth(sheet, NULL, &subject->diff.total, subject->diff.total.amount[SONDE_OLD]);
        if (i == 0 || sheet->format == SHEET_JSON)
            add_changed_functions(sheet, subject, comparison->allowed_growth >= 0);
        add_changed_stacks(sheet, subject);
        sheet_end(sheet, '}');
    }
    add_changed_calls(sheet, "syscalls", "Syscall", &comparison->syscalls, SONDE_UNIT_TIME);
    add_changed_calls(sheet, "spans", "Span", &comparison->spans, comparison->time_unit);
    add_changed_latencies(comparison);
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
    for (size_t i = 0; i < comparison->latencies.count; i++)
        changed |= latency_has_changed(&comparison->latencies.items[i]);
    return changed;
}

/* Returns whether it passed. */
static bool add_verdict(struct comparison *comparison)
{
    static const char *const verdicts[] = {"passed", "failed", "not measured"};
    struct sheet *sheet = &comparison->sheet;
    const struct subject *judged = &comparison->subjects.items[0];
    double allowed = comparison->allowed_growth, old = judged->diff.total.amount[SONDE_OLD];
    struct sonde_error why;
    enum sonde_verdict verdict =
        allowed < 0 ? SONDE_WITHIN
                    : sonde_judge_growth(comparison->profiles, &judged->diff, allowed, &why);
    bool changed = has_changed(comparison), has_failed = verdict != SONDE_WITHIN;
    cell_flag(sheet, "changed", changed);
    cell_flag(sheet, "failed", has_failed);
    if (allowed >= 0)
        cell_text(sheet, "verdict", NULL, verdicts[verdict]);

    sheet_gap(sheet);
    if (verdict == SONDE_UNMEASURED) {
        cell_text(sheet, "problem", NULL, why.message);
        sheet_sentence(sheet, STYLE_WORSE, "Not measured: %s.", why.message);
        if (sheet->format != SHEET_TEXT || !sheet->terminal.is_interactive)
            print_note("not measured: %s", why.message);
    } else if (!changed && !has_failed) {
        const char *limit = comparison->left_out.count || is_interval(&judged->diff.total)
                                ? " in what was seen"
                            : judged->diff.is_exact ? ""
                                                    : " beyond the noise";
        sheet_sentence(sheet, STYLE_STRONG, "No change%s.", limit);
    } else if (allowed >= 0) {
        double difference = sonde_change_difference(&judged->diff.total);
        sheet_sentence(sheet, has_failed ? STYLE_WORSE : STYLE_STRONG,
                       "%s: %s %s, %s the %g%% allowed.", has_failed ? "Failed" : "Passed",
                       judged->title, old > 0 ? growth_figure(difference / old).text : "from 0",
                       has_failed ? "above" : "within", 100 * allowed);
    }
    return !has_failed;
}

int show_comparison(struct comparison *comparison)
{
    struct sheet *sheet = &comparison->sheet;
    open_chosen_sheet(sheet);
    sheet->row_limit = 0; /* the totals are never cut */
    add_trust(comparison);
    add_mismatches(comparison);
    add_totals(comparison);
    add_leeway(comparison);
    sheet->row_limit = chosen_row_limit(sheet->format == SHEET_JSON ? 0 : ROWS_FOR_PEOPLE);
    add_details(comparison);
    bool has_passed = add_verdict(comparison);
    int status = sheet_close(sheet);
    return has_passed ? status : EXIT_FAILED;
}
