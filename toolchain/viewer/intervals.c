/* Finds how deep each interval lies inside the others of its thread. */
#include "viewer/intervals.h"

struct open_ends {
    uint64_t *items;
    size_t count, capacity;
};

void add_intervals(struct page_data *data, const char *name, struct interval_list *list)
{
    struct table *table = data_table(data, "%s", name);
    TABLE_COLUMNS(table, EVENT_COLUMNS, "duration", "name", "outcome", "depth");
    SONDE_ARRAY(struct open_ends) by_thread = {0};
    for (size_t i = 0; i < list->count; i++) {
        const struct interval *interval = &list->items[i];
        struct open_ends *ends = SONDE_AT(by_thread, interval->thread);
        while (ends->count > 0 && ends->items[ends->count - 1] <= interval->start_ns)
            ends->count--;
        if (data_is_in_window(data, interval->start_ns, interval->duration_ns))
            TABLE_ROW(table, data_time(data, interval->start_ns), interval->thread, interval->cpu,
                      data_stack(data, interval->stack), interval->duration_ns, interval->name,
                      interval->outcome, ends->count);
        SONDE_APPEND(*ends, interval->start_ns + interval->duration_ns);
    }
    for (size_t i = 0; i < by_thread.count; i++)
        free(by_thread.items[i].items);
    free(by_thread.items);
    free(list->items);
    *list = (struct interval_list){0};
}
