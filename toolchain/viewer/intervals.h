/* Things that last, and that nest within their thread or CPU: syscalls, spans, calls and the like.
 */
#ifndef SONDE_VIEWER_INTERVALS_H
#define SONDE_VIEWER_INTERVALS_H

#include "viewer/data.h"

enum outcome {
    OUTCOME_DONE,
    OUTCOME_FAILED,
    OUTCOME_UNFINISHED /* its end was never seen; a span then lasts as long as its thread */
};

struct interval {
    uint64_t start_ns, duration_ns;
    uint32_t thread, cpu, stack;
    uint32_t name; /* from data_string(); in the table "calls", a function's index */
    enum outcome outcome;
    uint32_t other, other_thread; /* the waker or the lock's holder: its label and its thread */
};

/* A SONDE_ARRAY, in order of their starts. */
struct interval_list {
    struct interval *items;
    size_t count, capacity;
    bool nests_by_cpu;
};

/* For an event that is at its start. */
struct interval interval_of(struct page_data *data, const struct sonde_event *event);
void sort_intervals(struct interval_list *list);

/* Makes a table of them, each with its depth among the others, and frees the list. */
void add_intervals(struct page_data *data, const char *name, struct interval_list *list);

#endif
