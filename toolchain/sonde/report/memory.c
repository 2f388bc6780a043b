/* --memory: what is still live, the peak and the turnover of each heap, by stack. */
#include "sonde/report/report.h"

#include "analysis/memory_use.h"

static const struct heap {
    const char *key, *title;
} heaps[SONDE_HEAPS] = {
    [SONDE_USER_HEAP] = {"malloc", "malloc"},
    [SONDE_KERNEL_HEAP] = {"kmalloc", "The kernel's heap"},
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

static void introduce(struct sheet *sheet, const struct heap *heap,
                      const struct sonde_memory_site *all)
{
    sheet_title(sheet, "%s: %s bytes still live, in %s block%s", heap->title,
                sonde_count_figure(all->live).text, sonde_count_figure(all->live_blocks).text,
                sonde_plural(all->live_blocks));
    sheet_sentence(sheet, STYLE_PLAIN, "%s call%s allocated %s bytes. The peak was %s.",
                   sonde_count_figure(all->allocations).text, sonde_plural(all->allocations),
                   sonde_count_figure(all->allocated).text, sonde_count_figure(all->peak).text);
    sheet_gap(sheet);
}

static void add_heap(const struct report *report, const struct heap *heap,
                     const struct sonde_memory_use *use)
{
    struct sheet *sheet = report->sheet;
    if (use->all.allocations > 0)
        introduce(sheet, heap, &use->all);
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
