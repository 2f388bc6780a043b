/* Reads speedscope's own format, with sampled and evented profiles.
 *
 * Sonde's export adds keys that speedscope ignores: "pid", "tid", "process" and "thread" on a
 * profile, a "role" on the frames that stand for processes and on the profiles of spans, and the
 * file's "weight". */
#include "import/importers.h"
#include "import/weights.h"

#include "analysis/figures.h"

struct frame {
    const char *name;
    const struct sonde_frame *frame; /* NULL if it stands for a process */
};

/* A stack, and the process at its root. */
struct position {
    uint32_t stack;
    const char *command;
};

struct opening {
    uint64_t frame;
    double at;
    struct position outside;
};

/* One entry of "profiles". Keys come in any order, so its arrays are read afterwards. */
struct track {
    const char *name, *process_name, *thread_name;
    int64_t pid, tid;
    const struct sonde_weight_unit *unit;
    double start;
    bool has_spans;
    const char *samples, *weights, *events; /* where each is in the text, or NULL */
    const struct sonde_profile_thread *thread;
};

struct reader {
    struct sonde_profile *profile;
    struct sonde_json json;
    SONDE_ARRAY(struct frame) frames;
    SONDE_ARRAY(double) weights;
    SONDE_ARRAY(struct opening) open;
    struct sonde_weighted_events events;
    struct sonde_weight stated; /* without a name unless the file has a "weight" */
    size_t unclosed_tracks;
};

static bool recognizes(const char *text, size_t size)
{
    return sonde_json_first_key(text, size, (const char *const[]){"profiles", "shared", NULL}) >= 0;
}

static const char *read_text(struct reader *reader)
{
    return sonde_import_string(reader->profile, &reader->json);
}

static bool reads_as(struct sonde_json *json, const char *word)
{
    if (sonde_json_peek(json) == SONDE_JSON_STRING)
        return sonde_json_string(json) && sonde_json_is(json, word);
    sonde_json_skip(json);
    return false;
}

static void read_frame(struct reader *reader)
{
    struct sonde_json *json = &reader->json;
    struct frame frame = {.name = ""};
    struct sonde_named_frame named = {0};
    bool is_process = false;
    for (sonde_json_enter(json, '{'); sonde_next_known_member(json);) {
        if (sonde_json_is(json, "name"))
            frame.name = read_text(reader);
        else if (sonde_json_is(json, "file"))
            named.file = sonde_text_of(read_text(reader));
        else if (sonde_json_is(json, "line"))
            named.line = (uint32_t)sonde_json_integer(json);
        else if (sonde_json_is(json, "role"))
            is_process = reads_as(json, "process");
        else
            sonde_json_skip(json);
    }
    named.function = sonde_text_of(*frame.name ? frame.name : "(anonymous)");
    named.origin = named.file;
    named.is_kernel = sonde_text_drop_suffix(&named.function, "_[k]");
    frame.frame = is_process ? NULL : sonde_import_frame(reader->profile, &named);
    SONDE_APPEND(reader->frames, frame);
}

static void read_shared(struct reader *reader)
{
    struct sonde_json *json = &reader->json;
    for (sonde_json_enter(json, '{'); sonde_next_known_member(json);) {
        if (!sonde_json_is(json, "frames"))
            sonde_json_skip(json);
        else
            for (sonde_json_enter(json, '['); sonde_json_kept_element(json, reader->frames.count);)
                read_frame(reader);
    }
}

static uint64_t read_frame_index(struct reader *reader)
{
    uint64_t index = sonde_json_integer(&reader->json);
    if (index >= reader->frames.count)
        sonde_json_fail(&reader->json, "there is no frame %lld", (long long)index);
    return index;
}

static void enter_frame(struct reader *reader, struct position *position, uint64_t index)
{
    if (reader->json.failed)
        return;
    const struct frame *frame = &reader->frames.items[index];
    if (!frame->frame)
        position->command = frame->name;
    else
        position->stack = sonde_import_callee(reader->profile, position->stack, frame->frame);
    struct sonde_error error;
    if (sonde_profile_failed(reader->profile, &error))
        sonde_json_fail(&reader->json, "%s", error.message);
}

static void add_event(struct reader *reader, struct sonde_weighted_event event)
{
    if (!(event.weight >= 0))
        sonde_json_fail(&reader->json, "a weight is negative, or time runs backwards");
    else if (reader->events.count == SONDE_MOST_IMPORTED_EVENTS)
        sonde_json_fail(&reader->json, "the input has more events than the limit of %d",
                        SONDE_MOST_IMPORTED_EVENTS);
    else if (event.weight > 0 || event.span)
        SONDE_APPEND(reader->events, event);
}

static void add_sample(struct reader *reader, const struct track *track, struct position position,
                       double at, double weight)
{
    add_event(reader, (struct sonde_weighted_event){track->thread, position.command, position.stack,
                                                    track->samples, track->unit, at, weight, NULL});
}

static void read_samples(struct reader *reader, const struct track *track)
{
    struct sonde_json *json = &reader->json;
    reader->weights.count = 0;
    if (track->weights) {
        sonde_json_seek(json, track->weights);
        for (sonde_json_enter(json, '['); sonde_json_kept_element(json, reader->weights.count);)
            SONDE_APPEND(reader->weights, sonde_json_real(json));
    }
    size_t count = 0;
    double at = track->start;
    sonde_json_seek(json, track->samples);
    for (sonde_json_enter(json, '['); sonde_json_element(json); count++) {
        struct position position = {0};
        for (sonde_json_enter(json, '['); sonde_json_element(json);)
            enter_frame(reader, &position, read_frame_index(reader));
        double weight = count < reader->weights.count ? reader->weights.items[count] : 1;
        add_sample(reader, track, position, at, weight);
        at += weight;
    }
    if (track->weights && count != reader->weights.count)
        sonde_json_fail(json, "%zu samples have %zu weights", count, reader->weights.count);
}

/* True if it opens its frame, false if it closes it. */
static bool read_event(struct reader *reader, struct opening *event)
{
    struct sonde_json *json = &reader->json;
    bool opens = false, has_type = false, has_time = false, has_frame = false;
    for (sonde_json_enter(json, '{'); sonde_next_known_member(json);) {
        if (sonde_json_is(json, "type")) {
            opens = reads_as(json, "O");
            has_type = opens || sonde_json_is(json, "C");
        } else if (sonde_json_is(json, "at")) {
            event->at = sonde_json_real(json);
            has_time = true;
        } else if (sonde_json_is(json, "frame")) {
            event->frame = read_frame_index(reader);
            has_frame = true;
        } else {
            sonde_json_skip(json);
        }
    }
    if (!has_type || !has_time || !has_frame)
        sonde_json_fail(json, "an event needs a \"type\" of O or C, an \"at\" and a \"frame\"");
    return opens;
}

static void close_frame(struct reader *reader, const struct track *track,
                        const struct opening *event, struct position *position)
{
    size_t depth = reader->open.count;
    if (depth == 0 || reader->open.items[depth - 1].frame != event->frame) {
        sonde_json_fail(&reader->json, "frame %llu is closed, but is not the innermost open one",
                        (unsigned long long)event->frame);
        return;
    }
    const struct opening *opening = &reader->open.items[--reader->open.count];
    *position = opening->outside;
    if (track->has_spans)
        add_event(reader, (struct sonde_weighted_event){track->thread, NULL, 0, false, track->unit,
                                                        opening->at, event->at - opening->at,
                                                        reader->frames.items[event->frame].name});
}

/* What lies between two events is a sample of the frames that are open. */
static void read_events(struct reader *reader, const struct track *track)
{
    struct sonde_json *json = &reader->json;
    struct position position = {0};
    double last = 0;
    reader->open.count = 0;
    sonde_json_seek(json, track->events);
    for (sonde_json_enter(json, '['); sonde_json_element(json);) {
        struct opening event = {.outside = position};
        bool opens = read_event(reader, &event);
        if (reader->open.count && (!track->has_spans || event.at < last))
            add_sample(reader, track, position, last, event.at - last);
        last = event.at;
        if (opens) {
            SONDE_APPEND(reader->open, event);
            enter_frame(reader, &position, event.frame);
        } else if (!json->failed) {
            close_frame(reader, track, &event, &position);
        }
    }
    if (reader->open.count && reader->unclosed_tracks++ == 0)
        sonde_profile_warn(reader->profile, "profile '%s' is the first that ends with frames open",
                           track->name);
}

static void read_track_member(struct reader *reader, struct track *track)
{
    struct sonde_json *json = &reader->json;
    if (sonde_json_is(json, "name"))
        track->name = read_text(reader);
    else if (sonde_json_is(json, "unit"))
        track->unit = sonde_find_weight_unit(read_text(reader));
    else if (sonde_json_is(json, "startValue"))
        track->start = sonde_json_real(json);
    else if (sonde_json_is(json, "samples"))
        track->samples = sonde_json_postpone(json);
    else if (sonde_json_is(json, "weights"))
        track->weights = sonde_json_postpone(json);
    else if (sonde_json_is(json, "events"))
        track->events = sonde_json_postpone(json);
    else if (sonde_json_is(json, "role"))
        track->has_spans = reads_as(json, "spans");
    else if (sonde_json_is(json, "process") && sonde_json_peek(json) == SONDE_JSON_STRING)
        track->process_name = read_text(reader);
    else if (sonde_json_is(json, "thread") && sonde_json_peek(json) == SONDE_JSON_STRING)
        track->thread_name = read_text(reader);
    else if (sonde_json_is(json, "pid") && sonde_json_peek(json) == SONDE_JSON_NUMBER)
        track->pid = (int64_t)sonde_json_integer(json);
    else if (sonde_json_is(json, "tid") && sonde_json_peek(json) == SONDE_JSON_NUMBER)
        track->tid = (int64_t)sonde_json_integer(json);
    else
        sonde_json_skip(json);
}

static void read_track(struct reader *reader)
{
    struct sonde_json *json = &reader->json;
    struct track track = {.name = "", .pid = -1, .tid = -1, .unit = sonde_find_weight_unit("none")};
    for (sonde_json_enter(json, '{'); sonde_next_known_member(json);)
        read_track_member(reader, &track);
    if (!track.unit)
        sonde_json_fail(json, "profile '%s' has an unknown unit", track.name);
    if (!track.samples == !track.events)
        sonde_json_fail(json, "profile '%s' needs either \"samples\" or \"events\"", track.name);
    if (json->failed)
        return;
    /* Without Sonde's own keys, the file has no process, and none is added. */
    bool has_process = track.process_name && track.thread_name;
    track.thread = sonde_import_thread(reader->profile, has_process ? track.pid : -1, track.tid,
                                       sonde_text_of(has_process ? track.process_name : ""),
                                       sonde_text_of(has_process ? track.thread_name : track.name));
    const char *end = json->at;
    if (track.samples)
        read_samples(reader, &track);
    else
        read_events(reader, &track);
    sonde_json_seek(json, end);
}

static void read_weight(struct reader *reader)
{
    struct sonde_json *json = &reader->json;
    for (sonde_json_enter(json, '{'); sonde_next_known_member(json);) {
        if (sonde_json_is(json, "name"))
            reader->stated.name = read_text(reader);
        else if (sonde_json_is(json, "unit"))
            sonde_unit_named(read_text(reader), &reader->stated.unit);
        else if (sonde_json_is(json, "counted"))
            reader->stated.is_sampled = !sonde_json_boolean(json);
        else
            sonde_json_skip(json);
    }
}

static void read_file(struct reader *reader)
{
    struct sonde_json *json = &reader->json;
    const char *tracks = NULL;
    sonde_json_find_object(json);
    for (sonde_json_enter(json, '{'); sonde_next_known_member(json);) {
        if (sonde_json_is(json, "shared"))
            read_shared(reader);
        else if (sonde_json_is(json, "weight") && sonde_json_peek(json) == SONDE_JSON_OBJECT)
            read_weight(reader);
        else if (sonde_json_is(json, "profiles"))
            tracks = sonde_json_postpone(json);
        else
            sonde_json_skip(json);
    }
    if (!tracks)
        sonde_json_fail(json, "a speedscope file needs \"profiles\"");
    if (sonde_json_has_more(json, "speedscope file"))
        sonde_profile_warn(reader->profile, "the text after the end of the JSON was ignored");
    sonde_json_seek(json, tracks);
    for (sonde_json_enter(json, '[');
         !sonde_profile_failed(reader->profile, NULL) && sonde_json_element(json);)
        read_track(reader);
}

static bool read_speedscope(struct sonde_profile *profile, const struct sonde_open_options *options,
                            const char *text, size_t size, struct sonde_error *error)
{
    (void)options;
    struct reader reader = {.profile = profile};
    sonde_json_open(&reader.json, text, size);
    read_file(&reader);
    if (reader.json.failed)
        sonde_fail(error, "%s", reader.json.error.message);
    else
        sonde_import_weighted(profile, &reader.events, reader.stated.name ? &reader.stated : NULL);
    bool is_read = !reader.json.failed && !sonde_profile_failed(profile, error);
    sonde_json_close(&reader.json);
    free(reader.frames.items);
    free(reader.weights.items);
    free(reader.open.items);
    free(reader.events.items);
    return is_read;
}

const struct sonde_importer sonde_speedscope_importer = {"speedscope", recognizes, read_speedscope};
