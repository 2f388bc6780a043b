/* Finds how deep each interval lies inside the others of its thread or CPU. */
#include "viewer/intervals.h"

struct open_ends {
    uint64_t *items;
    size_t count, capacity;
};

struct interval interval_of(struct page_data *data, const struct sonde_event *event)
{
    return (struct interval){
        .start_ns = event->time_ns,
        .duration_ns = event->has_duration ? event->duration_ns : 0,
        .thread = event->thread->index,
        .cpu = event->cpu,
        .stack = event->stack,
        .name = (uint32_t)data_event_name(data, event),
        .outcome = event->has_duration ? OUTCOME_DONE : OUTCOME_UNFINISHED,
    };
}

static int earliest_first(const void *first, const void *second)
{
    const struct interval *a = first, *b = second;
    return a->start_ns != b->start_ns ? SONDE_COMPARE(a->start_ns, b->start_ns)
                                      : SONDE_COMPARE(a->thread, b->thread);
}

void sort_intervals(struct interval_list *list)
{
    SONDE_SORT(*list, earliest_first);
}

void add_intervals(struct page_data *data, const char *name, struct interval_list *list)
{
    struct table *table = data_table(data, "%s", name);
    TABLE_COLUMNS(table, EVENT_COLUMNS, "duration", "name", "outcome", "depth", "other",
                  "otherThread");
    SONDE_ARRAY(struct open_ends) by_owner = {0};
    for (size_t i = 0; i < list->count; i++) {
        const struct interval *interval = &list->items[i];
        struct open_ends *ends =
            SONDE_AT(by_owner, list->nests_by_cpu ? interval->cpu : interval->thread);
        while (ends->count > 0 && ends->items[ends->count - 1] <= interval->start_ns)
            ends->count--;
        if (data_is_in_window(data, interval->start_ns, interval->duration_ns))
            TABLE_ROW(table, data_time(data, interval->start_ns), interval->thread, interval->cpu,
                      data_stack(data, interval->stack), interval->duration_ns, interval->name,
                      interval->outcome, ends->count, interval->other, interval->other_thread);
        SONDE_APPEND(*ends, interval->start_ns + interval->duration_ns);
    }
    for (size_t i = 0; i < by_owner.count; i++)
        free(by_owner.items[i].items);
    free(by_owner.items);
    free(list->items);
    *list = (struct interval_list){0};
}
