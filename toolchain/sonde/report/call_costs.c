/* The views of a trace: what one call of each function cost, and one run of each trap handler. */
#include "analysis/counted.h"
#include "sonde/report/latency.h"

#include <stdio.h>

struct row {
    struct sonde_call_costs costs;
    struct sonde_function_count count;
};

static int compare_rows(const void *first, const void *second)
{
    const struct row *a = first, *b = second;
    if (a->costs.total != b->costs.total)
        return SONDE_COMPARE(b->costs.total, a->costs.total);
    return SONDE_COMPARE(a->costs.function->index, b->costs.function->index);
}

static void add_cost(struct sheet *sheet, const struct sonde_call_costs *costs, const char *key,
                     const char *heading, uint64_t amount)
{
    if (costs->finished)
        cell_count(sheet, key, heading, amount);
    else
        cell_absent(sheet, key, heading);
}

static void add_row(const struct report *report, const struct row *row)
{
    struct sheet *sheet = report->sheet;
    const struct sonde_call_costs *costs = &row->costs;
    cell_text(sheet, "name", NULL, costs->function->name);
    cell_text(sheet, "label", "Function", costs->function->label);
    cell_style(sheet, costs->function->is_kernel ? STYLE_KERNEL : STYLE_PLAIN);
    cell_text(sheet, "object", NULL, costs->function->object);
    cell_count(sheet, "calls", "Calls", row->count.calls);
    cell_count(sheet, "self", NULL, row->count.instructions);
    add_cost(sheet, costs, "total", NULL, costs->total);
    add_cost(sheet, costs, "least", "Least", costs->least);
    add_cost(sheet, costs, "median", NULL, costs->median);
    char *median = sonde_format("%s%s", costs->is_median_rounded ? "~" : "",
                                costs->finished ? sonde_count_figure(costs->median).text : "-");
    cell_real(sheet, NULL, "Median", (double)costs->median, median);
    free(median);
    cell_flag(sheet, "median_is_rounded", costs->is_median_rounded);
    add_cost(sheet, costs, "most", "Most", costs->most);
    cell_count(sheet, "unfinished", NULL, costs->unfinished);
    cell_count(sheet, "longest_unfinished", NULL, costs->longest_unfinished);
    cell_moment(report, "dearest_at_ns", "Dearest at", costs->dearest_ns);
    cell_is_optional(sheet);
    cell_signed(sheet, "pid", NULL, costs->dearest_thread->process->pid);
    cell_signed(sheet, "tid", NULL, costs->dearest_thread->tid);
    cell_stack_of(report, costs->dearest_stack);
}

static void say_what_is_whole(const struct report *report)
{
    if (sonde_profile_filter(report->profile))
        sheet_sentence(report->sheet, STYLE_WARNING,
                       "The filter chooses the rows, but the costs are those of the whole run.");
}

void show_call_costs(const struct report *report)
{
    struct sheet *sheet = report->sheet;
    struct sonde_all_call_costs all = sonde_read_call_costs(report->profile);
    struct sonde_function_counts counts = sonde_count_functions(report->profile);
    SONDE_ARRAY(struct row) rows = {0};
    uint64_t unfinished = 0;
    bool has_rounded = false;
    for (const struct sonde_call_costs *costs = all.items; costs < all.items + all.count; costs++) {
        struct sonde_function_count count = *SONDE_AT(counts, costs->function->index);
        if (costs->entered_by != SONDE_BY_CALL || !count.calls)
            continue;
        SONDE_APPEND(rows, (struct row){*costs, count});
        unfinished += costs->unfinished;
        has_rounded |= costs->is_median_rounded;
    }
    SONDE_SORT(rows, compare_rows);

    open_report(report, SONDE_TYPE_BIT(SONDE_COUNTED_STACK));
    cell_text(sheet, "unit", NULL, "instructions");
    if (rows.count) {
        sheet_title(sheet, "Instructions in one call, without interrupts or time switched out");
        say_what_is_whole(report);
    }
    table_begin(sheet, "calls");
    for (size_t i = 0; i < rows.count; i++)
        if (table_row(sheet))
            add_row(report, &rows.items[i]);
    table_end(sheet);
    if (has_rounded)
        sheet_sentence(sheet, STYLE_QUIET, "A median with ~ is rounded, by at most 0.4%%.");
    if (unfinished)
        sheet_sentence(sheet, STYLE_QUIET,
                       "Calls that had not returned at the end have no cost: %s.",
                       sonde_count_figure(unfinished).text);
    free(rows.items);
    free(counts.items);
    free(all.items);
}

void show_traced_handlers(const struct report *report)
{
    static const char *const suffixes[] = {[SONDE_BY_INTERRUPT] = "",
                                           [SONDE_BY_FAULT] = " (faults)",
                                           [SONDE_BY_SYSCALL] = " (syscalls)"};
    struct sonde_all_call_costs all = sonde_read_call_costs(report->profile);
    struct sonde_function_counts counts = sonde_count_functions(report->profile);
    struct sonde_handler_totals handlers = {0};
    for (const struct sonde_call_costs *costs = all.items; costs < all.items + all.count; costs++) {
        if (costs->entered_by == SONDE_BY_CALL || !SONDE_AT(counts, costs->function->index)->calls)
            continue;
        struct sonde_handler_total handler = {.count = costs->finished + costs->unfinished,
                                              .measured = costs->finished,
                                              .total = costs->total,
                                              .median = costs->median,
                                              .worst = costs->most,
                                              .worst_ns = costs->dearest_ns};
        snprintf(handler.name.text, sizeof handler.name.text, "%.80s%s", costs->function->label,
                 suffixes[costs->entered_by]);
        SONDE_APPEND(handlers, handler);
    }
    sonde_rank_handlers(&handlers);
    open_report(report, SONDE_TYPE_BIT(SONDE_COUNTED_STACK));
    sheet_title(report->sheet, "Instructions in one run of each trap handler, without interrupts "
                               "or time switched out");
    say_what_is_whole(report);
    add_handler_table(report, &handlers, SONDE_UNIT_INSTRUCTIONS);
    free(handlers.items);
    free(counts.items);
    free(all.items);
}
