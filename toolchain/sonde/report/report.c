/* The opening of every report, and the cells that several views have. */
#include "sonde/report/report.h"

#include "analysis/counted.h"
#include "analysis/paths.h"
#include "analysis/trust.h"

static void say_how_to_record(const struct report *report, uint64_t types)
{
    const struct sonde_facts *facts = sonde_profile_facts(report->profile);
    enum sonde_type type = (enum sonde_type)__builtin_ctzll(types);
    const char *name = sonde_type_names[type];
    const char *remedy = type == SONDE_TYPE_PROBE      ? "Record with --probe FUNCTION"
                         : type == SONDE_TYPE_PROVIDER ? "Record with --provider NAME"
                         : type == SONDE_TYPE_SIGNPOST ? "Mark spans with perf_span_begin()"
                         : type == SONDE_TYPE_AUX      ? "Record with --branches pt"
                         : type == (enum sonde_type)SONDE_COUNTED_STACK
                             ? "Only `sonde trace` counts calls"
                             : NULL;
    if (sonde_is_trace(facts))
        sheet_sentence(report->sheet, STYLE_PLAIN,
                       "A trace has no %s events. Only a kernel with a port of Sonde records them.",
                       name);
    else if (remedy)
        sheet_sentence(report->sheet, STYLE_PLAIN, "There are no %s events. %s.", name, remedy);
    else if (!(facts->enabled_types & types))
        sheet_sentence(report->sheet, STYLE_PLAIN, "There are no %s events. Record with -t %s%s.",
                       name, name, type == SONDE_TYPE_MALLOC ? ",free,kmalloc,kfree" : "");
    else if (type == SONDE_TYPE_SAMPLE)
        sheet_sentence(report->sheet, STYLE_PLAIN,
                       "There are no samples. Record with a higher rate (-F), or for longer.");
    else
        sheet_sentence(report->sheet, STYLE_PLAIN, "No %s event happened.", name);
}

void open_report(const struct report *report, uint64_t types)
{
    struct sheet *sheet = report->sheet;
    struct sonde_trust trust = sonde_assess_trust(report->profile, types);
    if (sheet_key(sheet, "trust"))
        sonde_trust_write_json(&trust, &sheet->output);
    for (size_t i = 0; i < trust.summary.count; i++)
        sheet_sentence(sheet, i ? STYLE_QUIET : STYLE_PLAIN, "%s", trust.summary.items[i]);
    for (size_t i = 0; i < trust.doubts.count; i++)
        sheet_sentence(sheet, STYLE_WARNING, "%s", trust.doubts.items[i]);
    sheet_gap(sheet);
    if (types && trust.events == 0)
        say_how_to_record(report, types);
    sonde_trust_free(&trust);
}

void open_weighted_report(const struct report *report, uint64_t total)
{
    const struct sonde_weight *weight = &report->weight;
    open_report(report, weight->types);
    cell_text(report->sheet, "weight", NULL, weight->name);
    cell_text(report->sheet, "unit", NULL, sonde_unit_name(weight->unit));
    cell_flag(report->sheet, "counted", !weight->is_sampled);
    cell_weight(report->sheet, "total", NULL, weight, total);
    if (sonde_has_weight(report->profile, weight) &&
        (weight->measure != SONDE_MEASURE_EVENTS || sonde_profile_filter(report->profile))) {
        sheet_sentence(report->sheet, STYLE_STRONG, "Total of %s: %s", weight->title,
                       sonde_weight_figure(weight, total).text);
        sheet_gap(report->sheet);
    }
}

static void merge_paths(const struct report *report, struct sonde_totals *totals)
{
    struct sonde_paths *paths = sonde_paths_new(report->profile, report->shows_inlined);
    sonde_merge_paths(paths, totals);
    sonde_paths_free(paths);
}

struct sonde_totals total_report(const struct report *report)
{
    struct sonde_totals totals =
        sonde_total_by_stack(report->profile, &report->weight, SONDE_BY_STACK);
    if (report->shows_inlined && report->grouping != BY_LINE && report->grouping != BY_FILE)
        merge_paths(report, &totals);
    return totals;
}

static int compare_totals(const void *first, const void *second)
{
    const struct sonde_stack_total *a = first, *b = second;
    return a->amount != b->amount ? SONDE_COMPARE(b->amount, a->amount)
                                  : SONDE_COMPARE(a->stack, b->stack);
}

void rank_paths(const struct report *report, struct sonde_totals *totals)
{
    merge_paths(report, totals);
    SONDE_SORT(*totals, compare_totals);
}

void cell_report_weight(const struct report *report, const char *key, uint64_t amount)
{
    cell_weight(report->sheet, key, weight_heading_of(&report->weight), &report->weight, amount);
}

void cell_weight_share(const struct report *report, const char *key, const char *error_key,
                       const char *heading, uint64_t part, const struct sonde_totals *whole)
{
    struct sheet *sheet = report->sheet;
    double share = sonde_share(part, whole->amount);
    cell_share(sheet, key, heading, share);
    if (!report->weight.is_sampled)
        return;
    double error = sonde_sampling_error(share, whole->events);
    char *shown =
        sonde_format("%s%s", sheet->terminal.glyphs->plus_minus, sonde_error_figure(error).text);
    cell_real(sheet, error_key, "", error, shown);
    cell_style(sheet, STYLE_QUIET);
    cell_is_optional(sheet);
    free(shown);
}

void cell_stack_of(const struct report *report, uint32_t stack)
{
    const struct sonde_frame *const *frames;
    size_t count = sonde_profile_frames(report->profile, stack, &frames);
    struct named_frame *names = sonde_allocate(count + 1, sizeof *names);
    for (size_t i = 0; i < count; i++)
        names[i] = (struct named_frame){frames[i]->function->label, frames[i]->is_kernel};
    cell_stack(report->sheet, names, count);
    free(names);
}

static void cell_id(struct sheet *sheet, const char *key, const char *heading, int64_t id)
{
    if (id < 0)
        cell_absent(sheet, key, heading);
    else
        cell_signed(sheet, key, heading, id);
}

void cell_process(const struct report *report, const struct sonde_profile_process *process)
{
    cell_id(report->sheet, "pid", "PID", process->pid);
    cell_text(report->sheet, "name", "Process", process->name);
}

void cell_thread(const struct report *report, const struct sonde_profile_thread *thread)
{
    cell_id(report->sheet, "pid", "PID", thread->process->pid);
    cell_id(report->sheet, "tid", "TID", thread->tid);
    cell_text(report->sheet, "name", "Thread", thread->name);
}
