/* The page's data while it is gathered: one JSON object, and the tables that it refers to.
 * page/data/recording.js describes the same from the reader's side. */
#ifndef SONDE_VIEWER_DATA_H
#define SONDE_VIEWER_DATA_H

#include "viewer/page.h"
#include "viewer/table.h"

struct named_table {
    char *name;
    struct table *table;
};

struct page_data {
    struct sonde_profile *profile;
    const struct sonde_facts *facts;
    const struct page_options *options;
    struct sonde_output json;
    struct sonde_interner strings;
    /* They are written last, because stacks are numbered only once all are known. */
    SONDE_ARRAY(struct named_table) tables;
    SONDE_ARRAY(bool) is_stack_used;
    SONDE_ARRAY(double) stack_heat; /* its share of each weight, added up */
    struct sonde_map listings;      /* a symbol -> its place in "code", from 1 */
    uint64_t from_ns, until_ns;     /* what --from and --until keep, after the recording's start */
    size_t thread_count;
    uint64_t events_passed; /* in this walk; it stands in for time where there is none */
};

/* An empty table, which the page finds under this name. */
struct table *data_table(struct page_data *data, const char *format, ...) SONDE_PRINTF(2, 3);
/* The values for a column of strings, of times, and of stacks (named "stack", or ending in
 * "Stack"). */
uint64_t data_string(struct page_data *data, const char *text);
uint64_t data_time(const struct page_data *data, uint64_t time_ns);
uint64_t data_stack(struct page_data *data, uint32_t stack);
/* Whether something that lasts has a part between --from and --until. */
bool data_is_in_window(const struct page_data *data, uint64_t start_ns, uint64_t duration_ns);
/* The symbol whose code a frame lies in, or NULL. */
const struct sonde_symbol *data_symbol(struct page_data *data, const struct sonde_frame *frame);
/* The string that says what an event is about: a syscall's name, a span's, a path; or "". */
uint64_t data_event_name(struct page_data *data, const struct sonde_event *event);

/* What the page needs to select an event, and to put it in the call tree. */
#define EVENT_COLUMNS "time", "thread", "cpu", "stack"
#define EVENT_VALUES(data, event)                                                        \
    (data)->facts->has_time ? data_time(data, (event)->time_ns) : (data)->events_passed, \
        (event)->thread->index, (event)->cpu, data_stack(data, (event)->stack)

/* Starts a member of a JSON object, or an item of an array, with a comma unless it is the first. */
void data_member(struct page_data *data, const char *name);
void data_item(struct page_data *data);
void data_text_member(struct page_data *data, const char *name, const char *text);
void data_number_member(struct page_data *data, const char *name, int64_t number);
void data_flag_member(struct page_data *data, const char *name, bool flag);
/* Of the walk that has just weighed this profile. */
void data_trust_member(struct page_data *data, const char *name, struct sonde_profile *profile,
                       const struct sonde_weight *weight);

/* The parts, in the order in which they are added. */
void add_threads(struct page_data *data);
void add_weights(struct page_data *data);
void add_events(struct page_data *data);
void add_tracks(struct page_data *data);
void add_latency_tracks(struct page_data *data);
void add_crash(struct page_data *data);
void add_locks(struct page_data *data);
void add_traced_calls(struct page_data *data);
void add_difference(struct page_data *data, const struct sonde_weight *weight, size_t index);
void add_facts(struct page_data *data);
void add_code(struct page_data *data);
/* Returns the page's number for each of the profile's stacks, to be freed. */
uint32_t *add_stacks(struct page_data *data);

#endif
