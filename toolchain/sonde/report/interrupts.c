/* --interrupts: each handler's own time, and the longest sections with interrupts off. */
#include "sonde/report/latency.h"

#include "analysis/counted.h"

static void add_amount(struct sheet *sheet, const struct sonde_handler_total *handler,
                       const char *key, const char *heading, enum sonde_unit unit, uint64_t amount)
{
    if (handler->measured)
        cell_amount(sheet, key, heading, unit, amount);
    else
        cell_absent(sheet, key, heading);
}

void add_handler_table(const struct report *report, const struct sonde_handler_totals *handlers,
                       enum sonde_unit unit)
{
    struct sheet *sheet = report->sheet;
    uint64_t unfinished = 0;
    cell_text(sheet, "unit", NULL, sonde_unit_name(unit));
    table_begin(sheet, "interrupts");
    for (size_t i = 0; i < handlers->count; i++) {
        const struct sonde_handler_total *handler = &handlers->items[i];
        unfinished += handler->count - handler->measured;
        if (!table_row(sheet))
            continue;
        cell_text(sheet, "name", "Handler", handler->name.text);
        if (handler->has_number)
            cell_signed(sheet, "number", "Number", (int64_t)handler->number);
        else
            cell_absent(sheet, "number", "Number");
        cell_is_optional(sheet);
        cell_count(sheet, "count", "Count", handler->count);
        cell_count(sheet, "unfinished", NULL, handler->count - handler->measured);
        add_amount(sheet, handler, "total", "Total", unit, handler->total);
        add_amount(sheet, handler, "median", "Median", unit, handler->median);
        add_amount(sheet, handler, "worst", "Worst", unit, handler->worst);
        if (handler->measured)
            cell_moment(report, "worst_at_ns", "At", handler->worst_ns);
        else
            cell_absent(sheet, "worst_at_ns", "At");
        cell_is_optional(sheet);
    }
    table_end(sheet);
    if (unfinished)
        sheet_sentence(sheet, STYLE_QUIET, "Entries that were not seen to return have no time: %s.",
                       sonde_count_figure(unfinished).text);
}

static void add_masked_sections(const struct report *report,
                                const struct sonde_masked_totals *sections)
{
    struct sheet *sheet = report->sheet;
    if (sections->count > 0)
        sheet_title(sheet, "Longest sections with interrupts off, by where they end");
    table_begin(sheet, "interrupts_off");
    for (size_t i = 0; i < sections->count; i++) {
        const struct sonde_masked_total *section = &sections->items[i];
        if (!table_row(sheet))
            continue;
        cell_time(sheet, "worst_ns", "Worst", section->longest_ns);
        cell_moment(report, "worst_at_ns", "At", section->longest_start_ns);
        cell_is_optional(sheet);
        cell_count(sheet, "count", "Count", section->count);
        cell_time(sheet, "total_ns", "Total", section->total_ns);
        add_party(report, "thread",
                  &(struct sonde_party){SONDE_PARTY_THREAD, .thread = section->longest_thread});
        cell_stack_of(report, section->stack);
    }
    table_end(sheet);
}

void show_interrupts(const struct report *report)
{
    if (sonde_is_trace(sonde_profile_facts(report->profile))) {
        show_traced_handlers(report);
        return;
    }
    struct sonde_handler_totals handlers = sonde_total_interrupts(report->profile);
    struct sonde_masked_totals sections = sonde_total_masked_sections(report->profile);
    open_report(report, SONDE_BIT_OF(INTERRUPT) | SONDE_BIT_OF(INTERRUPTS_OFF));
    add_handler_table(report, &handlers, SONDE_UNIT_TIME);
    add_masked_sections(report, &sections);
    free(handlers.items);
    free(sections.items);
}
