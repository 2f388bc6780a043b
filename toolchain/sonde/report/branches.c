/* --branches: every call that a branch trace holds, by function and by caller. */
#include "base/map.h"
#include "sonde/report/report.h"
#include "trace/trace.h"

struct tally {
    const struct sonde_function *function, *caller;
    uint64_t calls, self, total;
};

struct tallies {
    SONDE_ARRAY(struct tally) rows;
    struct sonde_map row_numbers; /* from 1 */
};

struct counts {
    struct tallies functions, edges;
    uint64_t calls;
};

static void add_to(struct tallies *tallies, const struct sonde_function *caller,
                   const struct sonde_traced_call *call)
{
    uint64_t *number = sonde_map_at(
        &tallies->row_numbers, sonde_key_pair(caller ? caller->index : 0, call->function->index));
    if (*number == 0) {
        SONDE_APPEND(tallies->rows, (struct tally){.function = call->function, .caller = caller});
        *number = tallies->rows.count;
    }
    struct tally *tally = &tallies->rows.items[*number - 1];
    tally->calls += call->was_entered;
    tally->self += call->self_instructions;
    tally->total += call->is_recursive ? 0 : call->instructions;
}

static void count_call(void *context, const struct sonde_traced_call *call)
{
    struct counts *counts = context;
    counts->calls += call->was_entered;
    add_to(&counts->functions, NULL, call);
    if (call->caller)
        add_to(&counts->edges, call->caller, call);
}

/* Functions by their own instructions, and edges by their calls. */
static int compare_tallies(const void *first, const void *second)
{
    const struct tally *a = first, *b = second;
    int order = a->caller ? SONDE_COMPARE(b->calls, a->calls) : SONDE_COMPARE(b->self, a->self);
    order = order ? order : SONDE_COMPARE(a->function->index, b->function->index);
    return order || !a->caller ? order : SONDE_COMPARE(a->caller->index, b->caller->index);
}

static void add_table(struct sheet *sheet, const char *key, struct tallies *tallies,
                      uint64_t instructions)
{
    SONDE_SORT(tallies->rows, compare_tallies);
    table_begin(sheet, key);
    for (size_t i = 0; i < tallies->rows.count; i++) {
        const struct tally *tally = &tallies->rows.items[i];
        if (!table_row(sheet))
            continue;
        cell_count(sheet, "calls", "Calls", tally->calls);
        if (tally->caller) {
            cell_text(sheet, "caller", "Caller", tally->caller->name);
        } else {
            cell_share(sheet, "self_share", "Share", sonde_share(tally->self, instructions));
            cell_count(sheet, "self_instructions", "Self", tally->self);
            cell_count(sheet, "total_instructions", "Total", tally->total);
        }
        cell_text(sheet, "function", "Function", tally->function->label);
        cell_text(sheet, "object", NULL, tally->function->object);
    }
    table_end(sheet);
    free(tallies->rows.items);
    sonde_map_free(&tallies->row_numbers);
}

static void add_summary(struct sheet *sheet, const struct sonde_trace_totals *totals,
                        uint64_t calls)
{
    cell_text(sheet, "format", NULL, totals->format ? totals->format : "");
    cell_count(sheet, "calls", NULL, calls);
    cell_count(sheet, "branches", NULL, totals->branches);
    cell_count(sheet, "instructions", NULL, totals->instructions);
    cell_count(sheet, "bytes", NULL, totals->bytes);
    cell_count(sheet, "lost_bytes", NULL, totals->lost_bytes);
    cell_count(sheet, "undecoded_bytes", NULL, totals->undecoded_bytes);
    if (!totals->format) {
        sheet_sentence(sheet, STYLE_PLAIN,
                       "There is no branch trace. Record with --branches pt; with a function, it "
                       "must be called.");
        return;
    }
    sheet_sentence(sheet, STYLE_STRONG,
                   "%s calls, %s branches and %s instructions, in %s bytes of %s.",
                   sonde_count_figure(calls).text, sonde_count_figure(totals->branches).text,
                   sonde_count_figure(totals->instructions).text,
                   sonde_count_figure(totals->bytes).text, totals->format);
    if (totals->lost_bytes || totals->undecoded_bytes)
        sheet_sentence(
            sheet, STYLE_WARNING,
            "The counts are too low: %s bytes of the trace were lost, and %s not decoded.",
            sonde_count_figure(totals->lost_bytes).text,
            sonde_count_figure(totals->undecoded_bytes).text);
    sheet_title(sheet, "Instructions in each function (Self), and with what it called (Total)");
}

void show_branches(const struct report *report)
{
    struct counts counts = {0};
    struct sonde_trace_totals totals = sonde_walk_calls(report->profile, count_call, &counts);

    open_report(report, totals.format ? SONDE_TYPE_BIT(SONDE_TYPE_AUX) : 0);
    add_summary(report->sheet, &totals, counts.calls);
    add_table(report->sheet, "functions", &counts.functions, totals.instructions);
    if (counts.edges.rows.count)
        sheet_title(report->sheet, "Who called whom");
    add_table(report->sheet, "edges", &counts.edges, totals.instructions);
}
