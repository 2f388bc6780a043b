/* Compares the figures of the reports on interrupts, wake-ups and locks. */
#include "sonde/compare/compare.h"

#include "analysis/evidence.h"
#include "latency/findings.h"

#include <math.h>

static void add_change(struct comparison *comparison, const struct sonde_finding *old,
                       const struct sonde_finding *new)
{
    const struct sonde_finding *either = old ? old : new;
    uint64_t types = either->measure->types;
    /* A figure for the whole recording is absent where it could not be seen, and is not 0. */
    if (types & ~comparison->shared_types || (!*either->measure->named && !(old && new)) ||
        sonde_lost_events(comparison->facts[SONDE_OLD], types) ||
        sonde_lost_events(comparison->facts[SONDE_NEW], types))
        return;
    struct latency_change row = {either->measure->word, sonde_format("%s", either->name),
                                 .unit = either->measure->unit};
    for (int age = SONDE_OLD; age <= SONDE_NEW; age++) {
        const struct sonde_finding *finding = age == SONDE_OLD ? old : new;
        row.change.amount[age] = row.change.least[age] = row.change.most[age] =
            finding ? (double)finding->amount : 0;
        if (finding && finding->unknown)
            row.change.most[age] = INFINITY;
    }
    SONDE_APPEND(comparison->latencies, row);
}

/* New deadlocks and inversions come first, and the rest by the size of the change. */
static int compare_changes(const void *first, const void *second)
{
    const struct latency_change *a = first, *b = second;
    bool a_is_fault = a->unit == SONDE_UNIT_COUNT && !*a->name,
         b_is_fault = b->unit == SONDE_UNIT_COUNT && !*b->name;
    double a_size = fabs(sonde_change_difference(&a->change)),
           b_size = fabs(sonde_change_difference(&b->change));
    if (a_is_fault != b_is_fault)
        return a_is_fault ? -1 : 1;
    if (a_size != b_size)
        return SONDE_COMPARE(b_size, a_size);
    return a->word != b->word ? strcmp(a->word, b->word) : strcmp(a->name, b->name);
}

void compare_latencies(struct comparison *comparison)
{
    const uint64_t types = SONDE_BIT_OF(INTERRUPT) | SONDE_BIT_OF(INTERRUPTS_OFF) |
                           SONDE_BIT_OF(WAKEUP) | SONDE_INVERSION_TYPES;
    struct sonde_findings old = sonde_find_latencies(comparison->profiles[SONDE_OLD]);
    struct sonde_findings new = sonde_find_latencies(comparison->profiles[SONDE_NEW]);
    for (size_t i = 0; i < old.count; i++)
        add_change(comparison, &old.items[i], sonde_same_finding(&new, &old.items[i]));
    for (size_t i = 0; i < new.count; i++)
        if (!sonde_same_finding(&old, &new.items[i]))
            add_change(comparison, NULL, &new.items[i]);
    if (old.count + new.count > 0 && (sonde_lost_events(comparison->facts[SONDE_OLD], types) ||
                                      sonde_lost_events(comparison->facts[SONDE_NEW], types)))
        SONDE_APPEND(comparison->left_out,
                     sonde_format("Latencies whose events were lost in part are left out."));
    SONDE_SORT(comparison->latencies, compare_changes);
    sonde_findings_free(&old);
    sonde_findings_free(&new);
}

bool latency_has_changed(const struct latency_change *latency)
{
    return sonde_change_difference(&latency->change) != 0;
}

void add_changed_latencies(struct comparison *comparison)
{
    struct sheet *sheet = &comparison->sheet;
    table_begin(sheet, "latencies");
    for (size_t i = 0; i < comparison->latencies.count; i++) {
        const struct latency_change *row = &comparison->latencies.items[i];
        if (!(latency_has_changed(row) || sheet->format == SHEET_JSON) || !table_row(sheet))
            continue;
        if (sheet->table.rows == 1)
            sheet_title(sheet, "Interrupts, wake-ups and locks");
        cell_text(sheet, "quantity", "Quantity", row->word);
        cell_text(sheet, "name", "Of", row->name);
        cell_text(sheet, "unit", NULL, sonde_unit_name(row->unit));
        cells_of_change(sheet, &row->change, IN_UNIT(row->unit), false);
        cell_growth(sheet, "", &row->change, row->change.amount[SONDE_OLD]);
    }
    table_end(sheet);
}
