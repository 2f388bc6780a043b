/* --waits: time off the CPU by stack, blocked apart from preempted. */
#include "sonde/report/report.h"

enum {
    BLOCKED,
    PREEMPTED,
    REASONS
};

static void add_wait(void *context, const struct sonde_event *event, uint64_t amount)
{
    struct sonde_summing *summings = context;
    sonde_sum_event(&summings[event->context_switch.is_blocked ? BLOCKED : PREEMPTED], event,
                    amount);
}

static void add_reason(const struct report *report, const char *key, const char *title,
                       const struct sonde_totals *paths)
{
    struct sheet *sheet = report->sheet;
    if (paths->count > 0)
        sheet_title(sheet, "%s: %s in %s wait%s", title, sonde_time_figure(paths->amount).text,
                    sonde_count_figure(paths->events).text, sonde_plural(paths->events));
    sheet_begin(sheet, key, '{');
    cell_time(sheet, "total_ns", NULL, paths->amount);
    cell_count(sheet, "count", NULL, paths->events);
    table_begin(sheet, "stacks");
    for (size_t i = 0; i < paths->count; i++) {
        const struct sonde_stack_total *path = &paths->items[i];
        if (!table_row(sheet))
            continue;
        cell_time(sheet, "total_ns", "Time", path->amount);
        cell_share(sheet, "share", "Share", sonde_share(path->amount, paths->amount));
        cell_count(sheet, "count", "Waits", path->events);
        cell_stack_of(report, path->stack);
    }
    table_end(sheet);
    sheet_end(sheet, '}');
}

void show_waits(const struct report *report)
{
    static const char *const keys[REASONS] = {"blocked", "preempted"};
    static const char *const titles[REASONS] = {"Blocked", "Preempted, though ready to run"};
    const struct sonde_weight *waiting = &sonde_weights[SONDE_WEIGHT_WAITING];
    struct sonde_summing summings[REASONS] = {0};
    sonde_weigh(report->profile, waiting, add_wait, summings);

    open_report(report, waiting->types);
    for (int reason = 0; reason < REASONS; reason++) {
        struct sonde_totals totals = sonde_finish_summing(&summings[reason]);
        rank_paths(report, &totals);
        add_reason(report, keys[reason], titles[reason], &totals);
        free(totals.items);
    }
}
