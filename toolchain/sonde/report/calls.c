/* --syscalls, --spans and --probes: counts and latencies by name. */
#include "sonde/report/report.h"

#include "analysis/calls.h"

enum {
    HISTOGRAM_WIDTH = 40
};

static void add_duration(struct sheet *sheet, const char *key, const char *heading,
                         const struct sonde_distribution *durations, uint64_t nanoseconds)
{
    if (durations->count)
        cell_time(sheet, key, heading, nanoseconds);
    else
        cell_absent(sheet, key, heading);
}

/* Without `has_room`, people get only the median of the percentiles. JSON gets them all. */
static void add_latencies(struct sheet *sheet, const struct sonde_distribution *times,
                          bool has_room)
{
    add_duration(sheet, "total_ns", has_room ? "Total" : "Elapsed", times, times->sum);
    add_duration(sheet, "min_ns", NULL, times, times->least);
    add_duration(sheet, "mean_ns", NULL, times, sonde_mean(times));
    add_duration(sheet, "p50_ns", "Median", times, sonde_percentile(times, 50));
    cell_is_optional(sheet);
    add_duration(sheet, "p90_ns", has_room ? "p90" : NULL, times, sonde_percentile(times, 90));
    cell_is_optional(sheet);
    add_duration(sheet, "p99_ns", has_room ? "p99" : NULL, times, sonde_percentile(times, 99));
    cell_is_optional(sheet);
    add_duration(sheet, "max_ns", "Longest", times, times->most);
}

static uint64_t count_unfinished(const struct sonde_calls *calls)
{
    uint64_t count = 0;
    for (size_t i = 0; i < calls->count; i++)
        count += calls->items[i].count - calls->items[i].durations.count;
    return count;
}

static void add_call(struct sheet *sheet, const char *heading, const struct sonde_call_total *call)
{
    cell_text(sheet, "name", heading, call->name);
    cell_count(sheet, "count", "Count", call->count);
    cell_count(sheet, "unfinished", NULL, call->count - call->durations.count);
}

void show_syscalls(const struct report *report)
{
    struct sheet *sheet = report->sheet;
    struct sonde_calls calls = sonde_total_calls(report->profile, SONDE_TYPE_SYSCALL);
    open_report(report, SONDE_TYPE_BIT(SONDE_TYPE_SYSCALL));
    table_begin(sheet, "syscalls");
    for (size_t i = 0; i < calls.count; i++) {
        if (!table_row(sheet))
            continue;
        add_call(sheet, "Syscall", &calls.items[i]);
        cell_count(sheet, "errors", "Errors", calls.items[i].errors);
        cell_style(sheet, calls.items[i].errors ? STYLE_WARNING : STYLE_QUIET);
        add_latencies(sheet, &calls.items[i].durations, true);
    }
    table_end(sheet);
    if (count_unfinished(&calls))
        sheet_sentence(sheet, STYLE_QUIET, "Calls that were not seen to return have no time: %s.",
                       sonde_count_figure(count_unfinished(&calls)).text);
    sonde_calls_free(&calls);
}

static void add_costs(const struct report *report, const struct sonde_distribution *costs)
{
    struct sheet *sheet = report->sheet;
    bool is_exact = sonde_profile_facts(report->profile)->time_base == SONDE_TIME_INSTRUCTIONS;
    enum sonde_unit unit = is_exact ? SONDE_UNIT_COUNT : SONDE_UNIT_TIME;
    const char *heading = is_exact ? "Instructions" : "On a CPU";
    if (costs->count == 0) {
        cell_absent(sheet, "cost", heading);
        cell_absent(sheet, "mean_cost", "Each");
        return;
    }
    cell_amount(sheet, "cost", heading, unit, costs->sum);
    cell_amount(sheet, "mean_cost", "Each", unit, sonde_mean(costs));
}

static void add_instants(struct sheet *sheet, const struct sonde_calls *calls)
{
    table_begin(sheet, "instants");
    for (size_t i = 0; i < calls->count; i++) {
        if (calls->items[i].instants == 0 || !table_row(sheet))
            continue;
        sheet_gap(sheet);
        cell_text(sheet, "name", "Instant", calls->items[i].name);
        cell_count(sheet, "count", "Count", calls->items[i].instants);
    }
    table_end(sheet);
}

void show_spans(const struct report *report)
{
    struct sheet *sheet = report->sheet;
    struct sonde_calls calls = sonde_total_calls(report->profile, SONDE_TYPE_SIGNPOST);
    open_report(report, SONDE_TYPE_BIT(SONDE_TYPE_SIGNPOST));
    table_begin(sheet, "spans");
    for (size_t i = 0; i < calls.count; i++) {
        if (calls.items[i].count == 0 || !table_row(sheet))
            continue;
        add_call(sheet, "Span", &calls.items[i]);
        add_costs(report, &calls.items[i].costs);
        add_latencies(sheet, &calls.items[i].durations, false);
    }
    table_end(sheet);
    if (count_unfinished(&calls))
        sheet_sentence(sheet, STYLE_WARNING, "Spans that were not seen to end have no time: %s.",
                       sonde_count_figure(count_unfinished(&calls)).text);
    add_instants(sheet, &calls);
    sonde_calls_free(&calls);
}

static void add_histogram(struct sheet *sheet, const struct sonde_call_total *call)
{
    uint64_t buckets[SONDE_HISTOGRAM_BUCKETS], fullest = 0;
    sonde_histogram(&call->durations, buckets);
    int first = SONDE_HISTOGRAM_BUCKETS, last = 0;
    for (int i = 0; i < SONDE_HISTOGRAM_BUCKETS; i++) {
        if (buckets[i] == 0)
            continue;
        first = SONDE_MIN(first, i);
        last = i;
        fullest = SONDE_MAX(fullest, buckets[i]);
    }

    sheet_title(sheet, "How long %s took", call->name);
    sheet_begin(sheet, NULL, '{');
    cell_text(sheet, "name", NULL, call->name);
    table_begin(sheet, "buckets");
    for (int i = first; i <= last; i++) {
        if (!table_row(sheet))
            continue;
        uint64_t from = (uint64_t)1 << i;
        cell_time(sheet, "from_ns", "From", i ? from : 0);
        cell_time(sheet, "to_ns", "To", from + (from - 1));
        cell_count(sheet, "count", "Calls", buckets[i]);
        cell_bar(sheet, sonde_share(buckets[i], fullest), HISTOGRAM_WIDTH);
    }
    table_end(sheet);
    sheet_end(sheet, '}');
}

void show_probes(const struct report *report)
{
    struct sheet *sheet = report->sheet;
    struct sonde_calls calls = sonde_total_calls(report->profile, SONDE_TYPE_PROBE);
    open_report(report, SONDE_TYPE_BIT(SONDE_TYPE_PROBE));
    table_begin(sheet, "probes");
    for (size_t i = 0; i < calls.count; i++) {
        if (!table_row(sheet))
            continue;
        add_call(sheet, "Function", &calls.items[i]);
        add_latencies(sheet, &calls.items[i].durations, true);
    }
    table_end(sheet);
    if (count_unfinished(&calls))
        sheet_sentence(sheet, STYLE_QUIET,
                       "Calls with no time: %s. It takes --probe FUNCTION%%return, and a return.",
                       sonde_count_figure(count_unfinished(&calls)).text);

    sheet_begin(sheet, "histograms", '[');
    for (size_t i = 0; i < calls.count; i++) {
        if (calls.items[i].durations.count > 0)
            add_histogram(sheet, &calls.items[i]);
    }
    sheet_end(sheet, ']');
    sonde_calls_free(&calls);
}
