/* --by stack: each distinct path of calls. */
#include "sonde/report/report.h"

void add_stack_table(const struct report *report, const struct sonde_totals *paths)
{
    struct sheet *sheet = report->sheet;
    table_begin(sheet, "stacks");
    for (size_t i = 0; i < paths->count; i++) {
        const struct sonde_stack_total *path = &paths->items[i];
        if (!table_row(sheet))
            continue;
        cell_weight_share(report, "share", "error", "Share", path->amount, paths);
        cell_report_weight(report, "total", path->amount);
        cell_stack_of(report, path->stack);
    }
    table_end(sheet);
}

void show_stacks(const struct report *report)
{
    struct sonde_totals totals = total_report(report);
    rank_paths(report, &totals);
    open_weighted_report(report, totals.amount);
    add_stack_table(report, &totals);
    free(totals.items);
}
