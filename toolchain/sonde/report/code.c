/* The plain report: self and total for each function, line, file or object. */
#include "sonde/report/report.h"

#include "analysis/counted.h"
#include "base/text.h"
#include "sonde/report/function_names.h"

#include <inttypes.h>

static const char no_name[] = "[no stack]";
static const struct sonde_function no_stack = {.name = no_name, .label = no_name, .object = ""};

static int compare_places(const struct sonde_line *a, const struct sonde_line *b)
{
    int order = strcmp(a->function->label, b->function->label);
    if (order == 0)
        order = strcmp(a->function->object, b->function->object);
    if (order == 0)
        order = strcmp(a->file, b->file);
    return order ? order : SONDE_COMPARE(a->line, b->line);
}

static int compare_by_self(const void *first, const void *second)
{
    const struct sonde_flat_entry *a = first, *b = second;
    if (a->self != b->self)
        return SONDE_COMPARE(b->self, a->self);
    return a->total != b->total ? SONDE_COMPARE(b->total, a->total)
                                : compare_places(&a->place, &b->place);
}

static int compare_by_total(const void *first, const void *second)
{
    const struct sonde_flat_entry *a = first, *b = second;
    return a->total != b->total ? SONDE_COMPARE(b->total, a->total) : compare_by_self(a, b);
}

static const char *object_name(const struct sonde_function *function)
{
    return *function->object ? function->object : "[unknown]";
}

static void add_function(struct sheet *sheet, const char *key,
                         const struct sonde_function *function)
{
    cell_text(sheet, key, "Function", function->label);
    cell_style(sheet, function->is_kernel ? STYLE_KERNEL : STYLE_PLAIN);
}

static void add_line(struct sheet *sheet, const struct sonde_line *place)
{
    char *name = *place->file
                     ? sonde_format("%s:%" PRIu32, sonde_base_name(place->file), place->line)
                     : sonde_format("[no line]");
    cell_text(sheet, "name", "Line", name);
    cell_text(sheet, "file", NULL, place->file);
    cell_count(sheet, "line", NULL, place->line);
    add_function(sheet, "function", place->function);
    free(name);
}

static void add_file(struct sheet *sheet, const struct sonde_line *place)
{
    char *unknown = sonde_format("[no file in %s]", object_name(place->function));
    cell_text(sheet, "name", "File", *place->file ? place->file : unknown);
    cell_keeps_its_end(sheet);
    free(unknown);
}

static void add_place(const struct report *report, const struct sonde_line *place)
{
    struct sheet *sheet = report->sheet;
    switch (report->grouping) {
    case BY_LINE:
        add_line(sheet, place);
        break;
    case BY_FILE:
        add_file(sheet, place);
        break;
    case BY_OBJECT:
        cell_text(sheet, "name", "Object", object_name(place->function));
        break;
    default:
        cell_function_names(sheet, place->function);
        add_function(sheet, NULL, place->function);
        cell_text(sheet, "object", "Object", place->function->object);
        cell_style(sheet, STYLE_QUIET);
        cell_is_optional(sheet);
    }
    cell_flag(sheet, "kernel", place->function->is_kernel);
}

void show_code(const struct report *report)
{
    static const char *const keys[] = {"functions", "lines", "files", "objects"};
    struct sheet *sheet = report->sheet;
    bool has_calls = report->grouping == BY_FUNCTION &&
                     report->weight.types == SONDE_TYPE_BIT(SONDE_COUNTED_STACK);
    struct sonde_function_counts counts =
        has_calls ? sonde_count_functions(report->profile) : (struct sonde_function_counts){0};
    struct sonde_totals totals = total_report(report);
    struct sonde_flat flat =
        sonde_flatten(report->profile, &totals, (enum sonde_code_unit)report->grouping);
    for (size_t i = 0; i < flat.count; i++) {
        if (!flat.items[i].place.function)
            flat.items[i].place.function = &no_stack;
    }
    SONDE_SORT(flat, report->sorts_by_total ? compare_by_total : compare_by_self);

    open_weighted_report(report, totals.amount);
    size_t shown = 0;
    table_begin(sheet, keys[report->grouping]);
    for (size_t i = 0; i < flat.count; i++) {
        const struct sonde_flat_entry *entry = &flat.items[i];
        if (!table_row(sheet))
            continue;
        cell_weight_share(report, "self_share", "self_error", "Self", entry->self, &totals);
        cell_weight_share(report, "total_share", "total_error", "Total", entry->total, &totals);
        cell_report_weight(report, "self", entry->self);
        cell_weight(sheet, "total", NULL, &report->weight, entry->total);
        if (has_calls)
            cell_count(sheet, "calls", report->weight.unit == SONDE_UNIT_CALLS ? NULL : "Calls",
                       entry->place.function == &no_stack
                           ? 0
                           : SONDE_AT(counts, entry->place.function->index)->calls);
        add_place(report, &entry->place);
        shown++;
    }
    table_end(sheet);
    for (size_t i = 0; i < shown && report->grouping == BY_FUNCTION; i++)
        if (flat.items[i].self > 0)
            note_aliases(sheet, flat.items[i].place.function);
    free(counts.items);
    free(flat.items);
    free(totals.items);
}
