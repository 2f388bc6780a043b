/* --faults: page faults by stack, and by the mapping that they touched. */
#include "sonde/report/report.h"

#include <inttypes.h>

static const char *const accesses[] = {"read", "write", "execute"};
static const char *const access_headings[] = {"Read", "Write", "Execute"};

struct mapping_faults {
    const struct sonde_profile_mapping *mapping; /* NULL: outside every known one */
    uint64_t count, by_access[SONDE_COUNT(accesses)];
};

struct faults {
    struct sonde_summing stacks;
    SONDE_ARRAY(struct mapping_faults) mappings; /* by the mapping's index plus one */
};

static void add_fault(void *context, const struct sonde_event *event, uint64_t amount)
{
    struct faults *faults = context;
    sonde_sum_event(&faults->stacks, event, amount);
    const struct sonde_profile_mapping *mapping = event->page_fault.mapping;
    struct mapping_faults *entry = SONDE_AT(faults->mappings, mapping ? mapping->index + 1 : 0);
    entry->mapping = mapping;
    entry->count += amount;
    for (size_t i = 0; event->page_fault.access && i < SONDE_COUNT(accesses); i++) {
        if (strcmp(event->page_fault.access, accesses[i]) == 0)
            entry->by_access[i] += amount;
    }
}

static int compare_mappings(const void *first, const void *second)
{
    const struct mapping_faults *a = first, *b = second;
    if (a->count != b->count)
        return SONDE_COMPARE(b->count, a->count);
    return SONDE_COMPARE(a->mapping ? a->mapping->index + 1 : 0,
                         b->mapping ? b->mapping->index + 1 : 0);
}

static void add_mapping(struct sheet *sheet, const struct mapping_faults *entry)
{
    const struct sonde_profile_mapping *mapping = entry->mapping;
    cell_count(sheet, "total", "Faults", entry->count);
    for (size_t i = 0; i < SONDE_COUNT(accesses); i++) {
        cell_count(sheet, accesses[i], access_headings[i], entry->by_access[i]);
        cell_is_optional(sheet);
    }
    char *start = mapping ? sonde_format("0x%" PRIx64, mapping->start) : sonde_format("-");
    cell_text(sheet, "start", "Start", start);
    cell_is_optional(sheet);
    cell_count(sheet, "size", NULL, mapping ? mapping->size : 0);
    cell_text(sheet, "name", "Mapping",
              !mapping         ? "[no known mapping]"
              : *mapping->name ? mapping->name
                               : "[anonymous]");
    cell_keeps_its_end(sheet);
    free(start);
}

void show_faults(const struct report *plain)
{
    struct report report = *plain;
    report.weight = sonde_weights[SONDE_WEIGHT_FAULTS];
    struct faults faults = {0};
    sonde_weigh(report.profile, &report.weight, add_fault, &faults);
    struct sonde_totals totals = sonde_finish_summing(&faults.stacks);
    rank_paths(&report, &totals);
    SONDE_SORT(faults.mappings, compare_mappings);

    open_weighted_report(&report, totals.amount);
    if (totals.count > 0)
        sheet_title(report.sheet, "By stack");
    add_stack_table(&report, &totals);
    if (totals.count > 0)
        sheet_title(report.sheet, "By mapping");
    table_begin(report.sheet, "mappings");
    for (size_t i = 0; i < faults.mappings.count; i++) {
        if (faults.mappings.items[i].count > 0 && table_row(report.sheet))
            add_mapping(report.sheet, &faults.mappings.items[i]);
    }
    table_end(report.sheet);
    free(totals.items);
    free(faults.mappings.items);
}
