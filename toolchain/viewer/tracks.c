/* What the timeline draws: runs and waits, syscalls, spans, probes, files, heaps and loss. */
#include "analysis/heap.h"
#include "analysis/schedule.h"
#include "analysis/syscall_names.h"
#include "viewer/intervals.h"

enum {
    DEEPEST_SPAN_SEARCH = 1024
};

struct thread_track {
    SONDE_ARRAY(size_t) open_spans; /* indexes, the innermost last */
};

struct tracks {
    struct page_data *data;
    SONDE_ARRAY(struct thread_track) threads;
    struct interval_list syscalls, spans, probes;
    SONDE_ARRAY(uint64_t) earlier_heap_sizes; /* by heap: its size at --from, until it is written */
    struct table *runs, *waits, *marks, *files, *losses, *heaps;
};

static struct thread_track *track_of(struct tracks *tracks, const struct sonde_event *event)
{
    return SONDE_AT(tracks->threads, event->thread->index);
}

static void add_run(void *context, const struct sonde_turn *turn)
{
    struct tracks *tracks = context;
    if (data_is_in_window(tracks->data, turn->start_ns, turn->end_ns - turn->start_ns))
        TABLE_ROW(tracks->runs, data_time(tracks->data, turn->start_ns), turn->thread->index,
                  turn->cpu, turn->end_ns - turn->start_ns);
}

static void add_wait(struct tracks *tracks, const struct sonde_event *event)
{
    struct page_data *data = tracks->data;
    uint64_t wait_ns;
    if (sonde_event_weight(data->profile, &sonde_weights[SONDE_WEIGHT_WAITING], event, &wait_ns) &&
        data_is_in_window(data, event->time_ns, wait_ns))
        TABLE_ROW(tracks->waits, EVENT_VALUES(data, event), wait_ns,
                  event->context_switch.is_blocked);
}

static void add_syscall(struct tracks *tracks, const struct sonde_event *event)
{
    struct interval call = interval_of(tracks->data, event);
    if (event->has_duration && sonde_is_error_result(event->syscall.result))
        call.outcome = OUTCOME_FAILED;
    SONDE_APPEND(tracks->syscalls, call);
}

static void begin_span(struct tracks *tracks, const struct sonde_event *event)
{
    struct interval span = interval_of(tracks->data, event);
    span.outcome = OUTCOME_UNFINISHED;
    span.duration_ns = SONDE_MAX(event->thread->end_ns, event->time_ns) - event->time_ns;
    struct thread_track *track = track_of(tracks, event);
    SONDE_APPEND(track->open_spans, tracks->spans.count);
    SONDE_APPEND(tracks->spans, span);
}

/* The model has paired the two ends, so the begin is the one at the time that it names. */
static void end_span(struct tracks *tracks, const struct sonde_event *event)
{
    struct interval end = interval_of(tracks->data, event);
    struct thread_track *track = track_of(tracks, event);
    size_t *open = track->open_spans.items, count = track->open_spans.count;
    for (size_t i = count; i-- > 0 && count - i <= DEEPEST_SPAN_SEARCH;) {
        struct interval *span = &tracks->spans.items[open[i]];
        if (span->name == end.name && span->start_ns + end.duration_ns == end.start_ns) {
            span->duration_ns = end.duration_ns;
            span->outcome = OUTCOME_DONE;
            memmove(&open[i], &open[i + 1], (--track->open_spans.count - i) * sizeof *open);
            return;
        }
    }
}

static void add_file_operation(struct tracks *tracks, const struct sonde_event *event)
{
    struct page_data *data = tracks->data;
    TABLE_ROW(tracks->files, EVENT_VALUES(data, event), data_event_name(data, event),
              data_string(data, event->filesystem.operation), event->duration_ns,
              SONDE_MAX(event->filesystem.result, 0), event->filesystem.result < 0);
}

static void add_to_track(struct tracks *tracks, const struct sonde_event *event)
{
    struct page_data *data = tracks->data;
    bool is_in_window = data_is_in_window(data, event->time_ns, 0);
    switch (event->type) {
    case SONDE_TYPE_CONTEXT_SWITCH:
        add_wait(tracks, event);
        break;
    case SONDE_TYPE_SYSCALL:
        add_syscall(tracks, event);
        break;
    case SONDE_TYPE_PROBE:
        SONDE_APPEND(tracks->probes, interval_of(tracks->data, event));
        break;
    case SONDE_TYPE_SIGNPOST:
        if (event->signpost.phase == SONDE_PHASE_BEGIN)
            begin_span(tracks, event);
        else if (event->signpost.phase == SONDE_PHASE_END)
            end_span(tracks, event);
        else if (is_in_window)
            TABLE_ROW(tracks->marks, EVENT_VALUES(data, event), data_event_name(data, event));
        break;
    case SONDE_TYPE_PROVIDER:
        if (is_in_window)
            TABLE_ROW(tracks->marks, EVENT_VALUES(data, event),
                      data_string(data, event->provider.description->name));
        break;
    case SONDE_TYPE_FILESYSTEM:
        if (is_in_window)
            add_file_operation(tracks, event);
        break;
    default:
        if (data_is_in_window(data, event->time_ns, event->duration_ns + 1))
            TABLE_ROW(tracks->losses, data_time(data, event->time_ns), event->duration_ns,
                      data_string(data, sonde_type_names[event->lost.type]), event->lost.count);
    }
}

static void add_earlier_heap_size(struct tracks *tracks, size_t heap)
{
    uint64_t *size = SONDE_AT(tracks->earlier_heap_sizes, heap);
    if (*size > 0)
        TABLE_ROW(tracks->heaps, tracks->data->from_ns, heap, *size);
    *size = 0;
}

static void add_heap_size(void *context, const struct sonde_block *block, size_t heap,
                          uint64_t time_ns, uint64_t size)
{
    (void)block;
    struct tracks *tracks = context;
    uint64_t time = data_time(tracks->data, time_ns);
    if (time < tracks->data->from_ns) {
        *SONDE_AT(tracks->earlier_heap_sizes, heap) = size;
    } else if (time < tracks->data->until_ns) {
        add_earlier_heap_size(tracks, heap);
        TABLE_ROW(tracks->heaps, time, heap, size);
    }
}

static void add_lasting_things(struct page_data *data)
{
    struct tracks tracks = {.data = data};
    TABLE_COLUMNS(tracks.runs = data_table(data, "runs"), "time", "thread", "cpu", "duration");
    TABLE_COLUMNS(tracks.waits = data_table(data, "waits"), EVENT_COLUMNS, "duration", "isBlocked");
    TABLE_COLUMNS(tracks.marks = data_table(data, "marks"), EVENT_COLUMNS, "name");
    TABLE_COLUMNS(tracks.files = data_table(data, "files"), EVENT_COLUMNS, "name", "operation",
                  "duration", "result", "hasFailed");
    TABLE_COLUMNS(tracks.losses = data_table(data, "losses"), "time", "duration", "name", "count");

    sonde_profile_rewind(
        data->profile, SONDE_TYPE_BIT(SONDE_TYPE_CONTEXT_SWITCH) |
                           SONDE_TYPE_BIT(SONDE_TYPE_SYSCALL) | SONDE_TYPE_BIT(SONDE_TYPE_PROBE) |
                           SONDE_TYPE_BIT(SONDE_TYPE_SIGNPOST) |
                           SONDE_TYPE_BIT(SONDE_TYPE_PROVIDER) |
                           SONDE_TYPE_BIT(SONDE_TYPE_FILESYSTEM) | SONDE_TYPE_BIT(SONDE_TYPE_LOST));
    for (const struct sonde_event *event; (event = sonde_profile_next(data->profile));)
        add_to_track(&tracks, event);
    sonde_walk_turns(data->profile, add_run, &tracks);
    add_intervals(data, "syscalls", &tracks.syscalls);
    add_intervals(data, "spans", &tracks.spans);
    add_intervals(data, "probes", &tracks.probes);
    TABLE_COLUMNS(tracks.heaps = data_table(data, "heaps"), "time", "heap", "size");
    sonde_walk_heap_sizes(data->profile, sonde_weights[SONDE_WEIGHT_LIVE].types, add_heap_size,
                          &tracks);
    for (size_t heap = 0; heap < tracks.earlier_heap_sizes.count; heap++)
        add_earlier_heap_size(&tracks, heap);

    for (size_t i = 0; i < tracks.threads.count; i++)
        free(tracks.threads.items[i].open_spans.items);
    free(tracks.threads.items);
    free(tracks.earlier_heap_sizes.items);
}

/* What began before --from may last into the window, so these walks cover all of the time. */
void add_tracks(struct page_data *data)
{
    const struct sonde_filter *given = sonde_profile_filter(data->profile);
    struct sonde_filter filter = given ? *given : (struct sonde_filter){0}, timeless = filter;
    timeless.from_ns = timeless.to_ns = 0;
    sonde_profile_set_filter(data->profile, &timeless);
    add_lasting_things(data);
    add_latency_tracks(data);
    sonde_profile_set_filter(data->profile, &filter);
    add_traced_calls(data);
}
