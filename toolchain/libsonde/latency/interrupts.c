/* Sums interrupts by handler, and sections with interrupts off by stack. */
#include "latency/interrupts.h"

#include "analysis/distribution.h"

/* A handler's own time is known once all that are nested in it have been seen. */
struct open_handler {
    size_t row;
    uint64_t start_ns, end_ns, own_ns;
    bool is_selected;
};

struct nest {
    struct open_handler *items;
    size_t count, capacity;
};

struct summing {
    struct sonde_handler_totals rows;
    SONDE_ARRAY(struct sonde_distribution) times; /* by row */
    struct sonde_map row_of_number;               /* plus one */
    SONDE_ARRAY(struct nest) cpus;
};

static void close_handlers(struct summing *summing, struct nest *nest, uint64_t now_ns)
{
    while (nest->count && nest->items[nest->count - 1].end_ns <= now_ns) {
        const struct open_handler *open = &nest->items[--nest->count];
        if (!open->is_selected)
            continue;
        struct sonde_distribution *times = SONDE_AT(summing->times, open->row);
        if (times->count == 0 || open->own_ns > times->most)
            summing->rows.items[open->row].worst_ns = open->start_ns;
        sonde_distribution_add(times, open->own_ns);
    }
}

static size_t count_entry(struct summing *summing, const struct sonde_event *event)
{
    uint64_t *row = sonde_map_at(&summing->row_of_number, event->interrupt.number);
    if (*row == 0) {
        struct sonde_party party = {SONDE_PARTY_HANDLER, NULL, event->interrupt.number,
                                    event->interrupt.name};
        SONDE_APPEND(summing->rows, (struct sonde_handler_total){sonde_party_name(&party), true,
                                                                 .number = party.number});
        *row = summing->rows.count;
    }
    summing->rows.items[*row - 1].count++;
    return *row - 1;
}

static void add_interrupt(struct summing *summing, const struct sonde_event *event)
{
    struct nest *nest = SONDE_AT(summing->cpus, event->cpu);
    size_t row = event->is_selected ? count_entry(summing, event) : 0;
    close_handlers(summing, nest, event->time_ns);
    if (!event->has_duration)
        return;
    if (nest->count) {
        uint64_t *outer_ns = &nest->items[nest->count - 1].own_ns;
        *outer_ns -= SONDE_MIN(*outer_ns, event->duration_ns);
    }
    SONDE_APPEND(*nest,
                 (struct open_handler){row, event->time_ns, event->time_ns + event->duration_ns,
                                       event->duration_ns, event->is_selected});
}

static int compare_handlers(const void *first, const void *second)
{
    const struct sonde_handler_total *a = first, *b = second;
    return a->worst != b->worst ? SONDE_COMPARE(b->worst, a->worst)
                                : strcmp(a->name.text, b->name.text);
}

void sonde_rank_handlers(struct sonde_handler_totals *handlers)
{
    SONDE_SORT(*handlers, compare_handlers);
}

struct sonde_handler_totals sonde_total_interrupts(struct sonde_profile *profile)
{
    struct summing summing = {0};
    sonde_profile_rewind(profile, SONDE_TYPE_BIT(SONDE_TYPE_INTERRUPT));
    for (const struct sonde_event *event; (event = sonde_profile_next_unfiltered(profile));)
        add_interrupt(&summing, event);
    for (size_t cpu = 0; cpu < summing.cpus.count; cpu++) {
        close_handlers(&summing, &summing.cpus.items[cpu], UINT64_MAX);
        free(summing.cpus.items[cpu].items);
    }
    for (size_t i = 0; i < summing.times.count; i++) {
        struct sonde_distribution *times = &summing.times.items[i];
        struct sonde_handler_total *row = &summing.rows.items[i];
        row->measured = times->count;
        row->total = times->sum;
        row->median = sonde_percentile(times, 50);
        row->worst = times->most;
        sonde_distribution_free(times);
    }
    free(summing.cpus.items);
    free(summing.times.items);
    sonde_map_free(&summing.row_of_number);
    sonde_rank_handlers(&summing.rows);
    return summing.rows;
}

static int compare_sections(const void *first, const void *second)
{
    const struct sonde_masked_total *a = first, *b = second;
    return a->longest_ns != b->longest_ns ? SONDE_COMPARE(b->longest_ns, a->longest_ns)
                                          : SONDE_COMPARE(a->stack, b->stack);
}

struct sonde_masked_totals sonde_total_masked_sections(struct sonde_profile *profile)
{
    struct sonde_masked_totals totals = {0};
    struct sonde_map places = {0};
    sonde_profile_rewind(profile, SONDE_TYPE_BIT(SONDE_TYPE_INTERRUPTS_OFF));
    for (const struct sonde_event *event; (event = sonde_profile_next(profile));) {
        uint64_t *place = sonde_map_at(&places, event->stack);
        if (*place == 0) {
            SONDE_APPEND(totals, (struct sonde_masked_total){.stack = event->stack});
            *place = totals.count;
        }
        struct sonde_masked_total *total = SONDE_AT(totals, *place - 1);
        total->total_ns += event->duration_ns;
        if (total->count++ > 0 && event->duration_ns <= total->longest_ns)
            continue;
        total->longest_ns = event->duration_ns;
        total->longest_start_ns = event->time_ns - SONDE_MIN(event->duration_ns, event->time_ns);
        total->longest_thread = event->thread;
    }
    sonde_map_free(&places);
    SONDE_SORT(totals, compare_sections);
    return totals;
}
