/* --memory: what is still live, the peak and the turnover of each heap, by stack. */
#include "sonde/report/report.h"

#include "analysis/memory_use.h"

static const struct heap {
    const char *key, *title;
    enum sonde_type allocation, release;
} heaps[] = {
    {"malloc", "malloc", SONDE_TYPE_MALLOC, SONDE_TYPE_FREE},
    {"kmalloc", "The kernel's heap", SONDE_TYPE_KMALLOC, SONDE_TYPE_KFREE},
};

static void add_amounts(struct sheet *sheet, const struct sonde_memory_site *site)
{
    cell_count(sheet, "live", "Live bytes", site->live);
    cell_count(sheet, "live_blocks", "Blocks", site->live_blocks);
    cell_is_optional(sheet);
    cell_count(sheet, "peak", "Peak", site->peak);
    cell_count(sheet, "allocated", "Allocated", site->allocated);
    cell_count(sheet, "allocations", "Calls", site->allocations);
    cell_is_optional(sheet);
}

static void introduce(const struct report *report, const struct heap *heap,
                      const struct sonde_memory_site *all)
{
    struct sheet *sheet = report->sheet;
    const struct sonde_facts *facts = sonde_profile_facts(report->profile);
    const char *release = sonde_type_names[heap->release];
    sheet_title(sheet, "%s: %s bytes still live, in %s block%s", heap->title,
                sonde_count_figure(all->live).text, sonde_count_figure(all->live_blocks).text,
                sonde_plural(all->live_blocks));
    sheet_sentence(sheet, STYLE_PLAIN, "%s call%s allocated %s bytes. The peak was %s.",
                   sonde_count_figure(all->allocations).text, sonde_plural(all->allocations),
                   sonde_count_figure(all->allocated).text, sonde_count_figure(all->peak).text);
    if (!(facts->enabled_types & SONDE_TYPE_BIT(heap->release)))
        sheet_sentence(sheet, STYLE_WARNING,
                       "No %s was recorded, so blocks only seem live. Add -t %s.", release,
                       release);
    if (facts->lost[heap->release])
        sheet_sentence(sheet, STYLE_WARNING, "Lost %s events, whose blocks may only seem live: %s.",
                       release, sonde_count_figure(facts->lost[heap->release]).text);
    sheet_gap(sheet);
}

static void add_heap(const struct report *report, const struct heap *heap,
                     const struct sonde_memory_use *use)
{
    struct sheet *sheet = report->sheet;
    if (use->all.allocations > 0)
        introduce(report, heap, &use->all);
    sheet_begin(sheet, heap->key, '{');
    add_amounts(sheet, &use->all);
    table_begin(sheet, "stacks");
    for (size_t i = 0; i < use->sites.count; i++) {
        if (!table_row(sheet))
            continue;
        add_amounts(sheet, &use->sites.items[i]);
        cell_stack_of(report, use->sites.items[i].stack);
    }
    table_end(sheet);
    sheet_end(sheet, '}');
}

void show_memory(const struct report *report)
{
    uint64_t types = sonde_weights[SONDE_WEIGHT_ALLOCATED].types;
    struct sonde_memory_use uses[SONDE_HEAPS];
    sonde_measure_memory(report->profile, uses);
    open_report(report, types);
    for (size_t i = 0; i < SONDE_HEAPS; i++) {
        add_heap(report, &heaps[i], &uses[i]);
        free(uses[i].sites.items);
    }
}
