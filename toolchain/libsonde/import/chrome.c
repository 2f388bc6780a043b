/* Reads Chrome's trace JSON. CPU profiles become samples, and slices become spans. In a trace
 * without samples, the slices that are open are the stack too, and weigh their time. */
#include "import/chrome.h"

#include "analysis/figures.h"

#include <inttypes.h>
#include <math.h>

/* In microseconds: less is the error of adding two times. */
#define HALF_A_NANOSECOND 0.0005

struct slice {
    size_t track, order;
    const char *name;
    double start, end; /* NAN until it has ended */
};

struct track {
    int64_t pid, tid;
    const char *name;
    SONDE_ARRAY(size_t) open; /* slices */
};

/* Keys come in any order, so the arguments are read afterwards. */
struct event {
    char phase;
    const char *name, *arguments;
    int64_t pid, tid, id;
    double time, duration;
};

struct reader {
    struct sonde_profile *profile;
    struct sonde_json json;
    struct sonde_interner track_keys, cpu_keys, named_ids;
    SONDE_ARRAY(struct track) tracks;
    struct sonde_map process_names; /* by pid */
    SONDE_ARRAY(struct slice) slices;
    SONDE_ARRAY(struct sonde_cpu_profile) cpus;
    struct sonde_weighted_events events;
    uint64_t unmatched, crossing, others;
    double last_time;
};

static const char *const first_keys[] = {"traceEvents", "timeDeltas", NULL};
enum {
    HAS_EVENTS,
    IS_CPU_PROFILE
};

static bool is_bare_list(const char *text, size_t size)
{
    struct sonde_json json;
    bool has_phase = false;
    sonde_json_open(&json, text, size);
    if (sonde_json_enter(&json, '[') && sonde_json_element(&json))
        for (sonde_json_enter(&json, '{'); !has_phase && sonde_json_member(&json);
             sonde_json_skip(&json))
            has_phase = sonde_json_is(&json, "ph");
    sonde_json_close(&json);
    return has_phase;
}

static bool recognizes(const char *text, size_t size)
{
    return is_bare_list(text, size) || sonde_json_first_key(text, size, first_keys) >= 0;
}

/* Some writers have names for ids. Those get negative numbers. */
static int64_t read_id(struct reader *reader)
{
    uint64_t number;
    if (sonde_json_peek(&reader->json) != SONDE_JSON_STRING)
        return (int64_t)sonde_json_integer(&reader->json);
    const char *text = sonde_import_string(reader->profile, &reader->json);
    if (sonde_text_number(sonde_text_of(text), 10, &number))
        return (int64_t)number;
    return -2 - (int64_t)sonde_intern(&reader->named_ids, text, strlen(text));
}

static const char *name_of_id(const struct reader *reader, int64_t id)
{
    uint64_t index = (uint64_t)-2 - (uint64_t)id;
    return index < reader->named_ids.count ? reader->named_ids.items[index].text : "";
}

static size_t track_of(struct reader *reader, const struct event *event)
{
    const int64_t key[] = {event->pid, event->tid};
    size_t index = sonde_intern(&reader->track_keys, key, sizeof key);
    if (index == reader->tracks.count)
        SONDE_APPEND(reader->tracks, (struct track){.pid = event->pid, .tid = event->tid});
    return index;
}

static const struct sonde_profile_thread *thread_of(struct reader *reader, size_t index)
{
    const struct track *track = &reader->tracks.items[index];
    const uint64_t *named = sonde_map_find(&reader->process_names, (uint64_t)track->pid);
    const char *process = named ? (const char *)(uintptr_t)*named : name_of_id(reader, track->pid);
    const char *thread = track->name ? track->name : name_of_id(reader, track->tid);
    /* A process without a name would only put "[unknown]" below every stack. */
    return sonde_import_thread(reader->profile, *process ? SONDE_MAX(track->pid, -1) : -1,
                               SONDE_MAX(track->tid, -1), sonde_text_of(process),
                               sonde_text_of(thread));
}

static void take_name(struct reader *reader, const struct event *event)
{
    struct sonde_json *json = &reader->json;
    bool is_thread = strcmp(event->name, "thread_name") == 0;
    if (!is_thread && strcmp(event->name, "process_name") != 0)
        return;
    for (sonde_json_enter(json, '{'); sonde_next_known_member(json);) {
        if (!sonde_json_is(json, "name")) {
            sonde_json_skip(json);
            continue;
        }
        const char *name = sonde_import_string(reader->profile, json);
        size_t track = track_of(reader, event);
        if (is_thread)
            reader->tracks.items[track].name = name;
        else if (strcmp(name, "[unknown]") != 0)
            *sonde_map_at(&reader->process_names, (uint64_t)event->pid) = (uintptr_t)name;
    }
}

/* Its chunks may come from another thread than its first event, which is the profiled one. */
static struct sonde_cpu_profile *cpu_profile_of(struct reader *reader, const struct event *event)
{
    const int64_t key[] = {event->pid, event->id};
    size_t index = sonde_intern(&reader->cpu_keys, key, sizeof key);
    if (index == reader->cpus.count || strcmp(event->name, "Profile") == 0) {
        size_t track = track_of(reader, event);
        SONDE_AT(reader->cpus, index)->track = track;
    }
    return &reader->cpus.items[index];
}

static void take_slice(struct reader *reader, const struct event *event)
{
    size_t index = track_of(reader, event), count = reader->slices.count;
    struct track *track = &reader->tracks.items[index];
    double end = event->phase == 'B' ? NAN : event->time + event->duration;
    if (!isfinite(event->time) ||
        !(event->duration >= 0 && isfinite(event->time + event->duration)))
        sonde_json_fail(&reader->json, "a slice needs a \"ts\", and no negative \"dur\"");
    else if (event->phase != 'E')
        SONDE_APPEND(reader->slices, (struct slice){index, count, event->name, event->time, end});
    else if (track->open.count > 0)
        reader->slices.items[track->open.items[--track->open.count]].end = event->time;
    else
        reader->unmatched++;
    if (event->phase == 'B' && !reader->json.failed)
        SONDE_APPEND(track->open, count);
    reader->last_time = fmax(reader->last_time, event->time + event->duration);
}

static void take_event(struct reader *reader, const struct event *event)
{
    struct sonde_json *json = &reader->json;
    const char *end = json->at;
    if (event->arguments)
        sonde_json_seek(json, event->arguments);
    if (event->phase && strchr("XBE", event->phase))
        take_slice(reader, event);
    else if (event->phase == 'M' && event->arguments)
        take_name(reader, event);
    else if (event->arguments &&
             (!strcmp(event->name, "Profile") || !strcmp(event->name, "ProfileChunk") ||
              !strcmp(event->name, "CpuProfile")))
        sonde_read_cpu_profile(reader->profile, json, cpu_profile_of(reader, event));
    else
        reader->others += event->phase != 0;
    sonde_json_seek(json, end);
}

static void read_event(struct reader *reader)
{
    struct sonde_json *json = &reader->json;
    struct event event = {.name = "", .pid = -1, .tid = -1, .time = NAN};
    for (sonde_json_enter(json, '{'); sonde_next_known_member(json);) {
        if (sonde_json_is(json, "ph"))
            event.phase = *sonde_import_string(reader->profile, json);
        else if (sonde_json_is(json, "name"))
            event.name = sonde_import_string(reader->profile, json);
        else if (sonde_json_is(json, "pid"))
            event.pid = read_id(reader);
        else if (sonde_json_is(json, "tid"))
            event.tid = read_id(reader);
        else if (sonde_json_is(json, "id"))
            event.id = read_id(reader);
        else if (sonde_json_is(json, "ts"))
            event.time = sonde_json_real(json);
        else if (sonde_json_is(json, "dur"))
            event.duration = sonde_json_real(json);
        else if (sonde_json_is(json, "args") && sonde_json_peek(json) == SONDE_JSON_OBJECT)
            event.arguments = sonde_json_postpone(json);
        else
            sonde_json_skip(json);
    }
    if (!json->failed)
        take_event(reader, &event);
}

/* A bare list may lack its closing bracket, so that a program can write it until it dies. */
static void read_events(struct reader *reader, bool may_stay_open)
{
    struct sonde_json *json = &reader->json;
    bool is_in_event = false;
    for (sonde_json_enter(json, '['); sonde_json_kept_element(json, reader->slices.count);) {
        is_in_event = sonde_json_peek(json) != SONDE_JSON_NOTHING;
        read_event(reader);
        is_in_event &= json->failed;
    }
    if (json->is_cut_short) {
        sonde_import_facts(reader->profile)->is_cut_short |= is_in_event || !may_stay_open;
        json->failed = false;
    }
}

static void read_file(struct reader *reader, const char *text, size_t size)
{
    struct sonde_json *json = &reader->json;
    if (is_bare_list(text, size)) {
        read_events(reader, true);
        return;
    }
    sonde_json_find_object(json);
    if (sonde_json_first_key(text, size, first_keys) == IS_CPU_PROFILE)
        sonde_read_cpu_profile(
            reader->profile, json,
            cpu_profile_of(reader, &(struct event){.name = "", .pid = -1, .tid = -1}));
    else
        for (sonde_json_enter(json, '{'); !json->is_cut_short && sonde_next_known_member(json);)
            if (sonde_json_is(json, "traceEvents"))
                read_events(reader, false);
            else
                sonde_json_skip(json);
    if (!json->is_cut_short && sonde_json_has_more(json, "trace"))
        sonde_profile_warn(reader->profile, "the text after the end of the JSON was ignored");
}

/* By track, and the outer one first. */
static int compare_slices(const void *first, const void *second)
{
    const struct slice *a = first, *b = second;
    return a->track != b->track   ? SONDE_COMPARE(a->track, b->track)
           : a->start != b->start ? SONDE_COMPARE(a->start, b->start)
           : a->end != b->end     ? SONDE_COMPARE(b->end, a->end)
                                  : SONDE_COMPARE(a->order, b->order);
}

struct level {
    double end;
    uint32_t stack;
};

struct nesting {
    struct sonde_weighted_event own; /* the time since the last edge */
    SONDE_ARRAY(struct level) open;
};

/* Gives the time until `until` to the innermost slice that is open at each moment. */
static void advance(struct reader *reader, struct nesting *nesting, double until)
{
    while (nesting->open.count > 0) {
        const struct level *level = &nesting->open.items[nesting->open.count - 1];
        double end = fmin(level->end, until);
        nesting->own.stack = level->stack;
        nesting->own.weight = end - nesting->own.at;
        if (nesting->own.weight >= HALF_A_NANOSECOND)
            SONDE_APPEND(reader->events, nesting->own);
        nesting->own.at = end;
        if (level->end > until + HALF_A_NANOSECOND)
            break;
        nesting->open.count--;
    }
    nesting->own.at = until;
}

/* A slice that outlasts the one around it is cut off there. */
static void nest(struct reader *reader, struct nesting *nesting, const struct slice *slice)
{
    struct level outer = {INFINITY, 0};
    advance(reader, nesting, slice->start);
    if (nesting->open.count > 0)
        outer = nesting->open.items[nesting->open.count - 1];
    reader->crossing += slice->end > outer.end + HALF_A_NANOSECOND;
    struct sonde_named_frame frame = {
        .function = sonde_text_of(*slice->name ? slice->name : "(anonymous)")};
    uint32_t stack = sonde_import_callee(reader->profile, outer.stack,
                                         sonde_import_frame(reader->profile, &frame));
    SONDE_APPEND(nesting->open, (struct level){fmin(slice->end, outer.end), stack});
}

static void list_slices(struct reader *reader, bool are_stacks)
{
    struct slice *slices = reader->slices.items;
    struct nesting nesting = {.own.unit = sonde_find_weight_unit("microseconds")};
    for (size_t i = 0; i < reader->slices.count; i++) {
        reader->unmatched += isnan(slices[i].end) != 0;
        slices[i].end =
            fmax(slices[i].start, isnan(slices[i].end) ? reader->last_time : slices[i].end);
    }
    SONDE_SORT(reader->slices, compare_slices);
    for (size_t i = 0; i < reader->slices.count && !sonde_profile_failed(reader->profile, NULL);
         i++) {
        if (i == 0 || slices[i].track != slices[i - 1].track) {
            advance(reader, &nesting, INFINITY);
            nesting.own.thread = thread_of(reader, slices[i].track);
        }
        if (are_stacks)
            nest(reader, &nesting, &slices[i]);
        SONDE_APPEND(reader->events,
                     (struct sonde_weighted_event){.thread = nesting.own.thread,
                                                   .unit = nesting.own.unit,
                                                   .at = slices[i].start,
                                                   .weight = slices[i].end - slices[i].start,
                                                   .span = slices[i].name});
    }
    advance(reader, &nesting, INFINITY);
    free(nesting.open.items);
}

/* Sonde's own samples each count once, as they did in their recording. */
static void count_samples(struct reader *reader, uint64_t period_ns)
{
    sonde_import_facts(reader->profile)->sample_period = period_ns;
    for (size_t i = 0; i < reader->events.count; i++) {
        const struct sonde_weighted_event *sample = &reader->events.items[i];
        sonde_import_event(reader->profile,
                           &(struct sonde_event){.thread = sample->thread,
                                                 .stack = sample->stack,
                                                 .count = 1,
                                                 .time_ns = sonde_round(sample->at * 1000)});
    }
    reader->events.count = 0;
}

static void import_trace(struct reader *reader)
{
    struct sonde_profile *profile = reader->profile;
    for (size_t i = 0; i < reader->cpus.count; i++) {
        struct sonde_cpu_profile *cpu = &reader->cpus.items[i];
        sonde_list_cpu_samples(profile, cpu, thread_of(reader, cpu->track), &reader->events);
    }
    bool has_samples = reader->events.count > 0;
    if (has_samples && reader->cpus.items[0].is_counted)
        count_samples(reader, reader->cpus.items[0].period_ns);
    list_slices(reader, !has_samples);
    sonde_import_weighted(profile, &reader->events, NULL);
    if (reader->unmatched)
        sonde_profile_warn(
            profile, "slices that lack their beginning, or last until the trace ends: %" PRIu64,
            reader->unmatched);
    if (reader->crossing)
        sonde_profile_warn(profile,
                           "slices that outlast the one around them, and so are cut off in stacks: "
                           "%" PRIu64,
                           reader->crossing);
    if (reader->others)
        sonde_profile_warn(
            profile, "instants, counters, flows and other events that were left out: %" PRIu64,
            reader->others);
}

static bool read_chrome(struct sonde_profile *profile, const struct sonde_open_options *options,
                        const char *text, size_t size, struct sonde_error *error)
{
    (void)options;
    struct reader reader = {.profile = profile};
    sonde_json_open(&reader.json, text, size);
    read_file(&reader, text, size);
    if (reader.json.failed)
        sonde_profile_fail(profile, "%s", reader.json.error.message);
    else
        import_trace(&reader);
    sonde_json_close(&reader.json);
    for (size_t i = 0; i < reader.tracks.count; i++)
        free(reader.tracks.items[i].open.items);
    for (size_t i = 0; i < reader.cpus.count; i++)
        sonde_cpu_profile_free(&reader.cpus.items[i]);
    sonde_interner_free(&reader.track_keys);
    sonde_interner_free(&reader.cpu_keys);
    sonde_interner_free(&reader.named_ids);
    sonde_map_free(&reader.process_names);
    free(reader.tracks.items);
    free(reader.slices.items);
    free(reader.cpus.items);
    free(reader.events.items);
    return !sonde_profile_failed(profile, error);
}

const struct sonde_importer sonde_chrome_importer = {"chrome", recognizes, read_chrome};
