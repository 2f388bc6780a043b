/* Reads the JSON dump of an imported file, whose stacks point into a list of named frames. */
#include "analysis/figures.h"
#include "model/import.h"
#include "read/readers.h"

struct named_reader {
    struct sonde_profile *profile;
    struct sonde_json *json;
    SONDE_ARRAY(const struct sonde_frame *) frames;
    uint64_t stack[SONDE_DEEPEST_STACK + 1]; /* so that one too deep is noticed */
    uint64_t amounts[SONDE_MOST_IMPORTED_WEIGHTS];
};

static const char *read_text(struct named_reader *reader)
{
    sonde_json_string(reader->json);
    return sonde_keep_text(reader->profile, reader->json->text, reader->json->size);
}

static struct sonde_text read_name(struct named_reader *reader)
{
    return sonde_text_of(read_text(reader));
}

static void read_frame(struct named_reader *reader)
{
    struct sonde_json *json = reader->json;
    struct sonde_named_frame frame = {0};
    for (sonde_json_enter(json, '{'); sonde_json_member(json);) {
        if (sonde_json_is(json, "function"))
            frame.function = read_name(reader);
        else if (sonde_json_is(json, "object"))
            frame.object = read_name(reader);
        else if (sonde_json_is(json, "file"))
            frame.file = read_name(reader);
        else if (sonde_json_is(json, "line"))
            frame.line = (uint32_t)sonde_json_integer(json);
        else if (sonde_json_is(json, "address"))
            frame.address = sonde_json_integer(json);
        else if (sonde_json_is(json, "unresolved"))
            frame.is_unresolved = sonde_json_boolean(json);
        else if (sonde_json_is(json, "kernel"))
            frame.is_kernel = sonde_json_boolean(json);
        else
            sonde_json_skip(json);
    }
    SONDE_APPEND(reader->frames, sonde_import_frame(reader->profile, &frame));
}

static void read_weight(struct named_reader *reader)
{
    struct sonde_json *json = reader->json;
    struct sonde_text name = {0};
    struct sonde_weight weight = {0};
    for (sonde_json_enter(json, '{'); sonde_json_member(json);) {
        if (sonde_json_is(json, "name"))
            name = read_name(reader);
        else if (sonde_json_is(json, "unit"))
            sonde_unit_named(read_text(reader), &weight.unit);
        else if (sonde_json_is(json, "decimals"))
            weight.decimals = (unsigned)sonde_json_integer(json);
        else if (sonde_json_is(json, "counted"))
            weight.is_sampled = !sonde_json_boolean(json);
        else
            sonde_json_skip(json);
    }
    sonde_import_weight(reader->profile, name, weight.unit, weight.decimals, weight.is_sampled);
}

static void read_summary(struct named_reader *reader)
{
    struct sonde_json *json = reader->json;
    struct sonde_facts *facts = &reader->profile->facts;
    for (sonde_json_enter(json, '{'); sonde_json_member(json);) {
        if (sonde_json_is(json, "has_time"))
            facts->has_time = sonde_json_boolean(json);
        else if (sonde_json_is(json, "sample_period"))
            facts->sample_period = sonde_json_integer(json);
        else if (sonde_json_is(json, "time_unit_digits"))
            facts->time_unit_digits =
                (unsigned)(sonde_json_integer(json) % (SONDE_MOST_DECIMALS + 1)) / 3 * 3;
        else if (sonde_json_is(json, "lost"))
            facts->lost[SONDE_TYPE_SAMPLE] = sonde_json_integer(json);
        else if (sonde_json_is(json, "damaged_chunks"))
            facts->damaged_chunks = sonde_json_integer(json);
        else if (sonde_json_is(json, "cut_short"))
            facts->is_cut_short |= sonde_json_boolean(json);
        else if (sonde_json_is(json, "frames"))
            for (sonde_json_enter(json, '['); sonde_json_kept_element(json, reader->frames.count);)
                read_frame(reader);
        else if (sonde_json_is(json, "weights"))
            for (sonde_json_enter(json, '['); sonde_json_element(json);)
                read_weight(reader);
        else
            sonde_json_skip(json);
    }
}

static uint32_t import_stack(struct named_reader *reader, size_t depth, unsigned flags)
{
    uint32_t stack = 0;
    for (size_t i = depth; i-- > 0;) {
        if (reader->stack[i] >= reader->frames.count)
            return sonde_json_fail(reader->json, "a stack names a frame that is not in \"frames\"");
        const struct sonde_frame *frame = reader->frames.items[reader->stack[i]];
        stack = stack ? sonde_import_callee(reader->profile, stack, frame)
                      : sonde_import_root(reader->profile, frame, flags);
    }
    return stack;
}

/* The members that are plain parts of the event. */
static bool read_event_member(struct named_reader *reader, struct sonde_event *event)
{
    struct sonde_json *json = reader->json;
    if (sonde_json_is(json, "type") && sonde_json_string(json)) {
        event->type = sonde_json_is(json, "sample")     ? SONDE_TYPE_SAMPLE
                      : sonde_json_is(json, "signpost") ? SONDE_TYPE_SIGNPOST
                                                        : SONDE_TYPE_COUNT;
    } else if (sonde_json_is(json, "phase") && sonde_json_string(json)) {
        event->signpost.phase = sonde_json_is(json, "begin") ? SONDE_PHASE_BEGIN
                                : sonde_json_is(json, "end") ? SONDE_PHASE_END
                                                             : SONDE_PHASE_INSTANT;
    } else if (sonde_json_is(json, "name")) {
        event->signpost.name = read_text(reader);
    } else if (sonde_json_is(json, "command")) {
        event->command = read_text(reader);
    } else if (sonde_json_is(json, "cpu")) {
        event->cpu = (uint16_t)sonde_json_integer(json);
    } else if (sonde_json_is(json, "time_ns")) {
        event->time_ns = sonde_json_integer(json);
    } else if (sonde_json_is(json, "count")) {
        event->count = sonde_json_integer(json);
    } else if (sonde_json_is(json, "amounts")) {
        event->amounts = reader->amounts;
        event->amount_count =
            sonde_json_integers(json, reader->amounts, SONDE_COUNT(reader->amounts));
    } else if (sonde_json_is(json, "duration_ns")) {
        event->duration_ns = sonde_json_integer(json);
        event->has_duration = true;
    } else {
        return false;
    }
    return true;
}

static void read_event(struct named_reader *reader)
{
    struct sonde_json *json = reader->json;
    struct sonde_event event = {
        .type = SONDE_TYPE_COUNT, .count = 1, .signpost.name = reader->profile->empty};
    struct sonde_text process = {0}, thread = {0};
    int64_t pid = -1, tid = -1;
    size_t depth = 0;
    unsigned flags = 0;
    for (sonde_json_enter(json, '{'); sonde_json_member(json);) {
        if (sonde_json_is(json, "pid"))
            pid = (int64_t)sonde_json_integer(json);
        else if (sonde_json_is(json, "tid"))
            tid = (int64_t)sonde_json_integer(json);
        else if (sonde_json_is(json, "process"))
            process = read_name(reader);
        else if (sonde_json_is(json, "thread"))
            thread = read_name(reader);
        else if (sonde_json_is(json, "stack"))
            depth = sonde_json_integers(json, reader->stack, SONDE_COUNT(reader->stack));
        else if (sonde_json_is(json, "cut"))
            flags |= sonde_json_boolean(json) ? SONDE_STACK_IS_CUT : 0;
        else if (sonde_json_is(json, "broken"))
            flags |= sonde_json_boolean(json) ? SONDE_STACK_IS_BROKEN : 0;
        else if (!read_event_member(reader, &event))
            sonde_json_skip(json);
    }
    event.stack = json->failed ? 0 : import_stack(reader, depth, flags);
    if (json->failed)
        return;
    if (event.type == SONDE_TYPE_COUNT) {
        reader->profile->facts.unknown_events++;
        return;
    }
    event.thread = sonde_import_thread(reader->profile, pid, tid, process, thread);
    sonde_import_event(reader->profile, &event);
    struct sonde_error error;
    if (sonde_profile_failed(reader->profile, &error))
        sonde_json_fail(json, "%s", error.message);
}

void sonde_read_named_dump(struct sonde_profile *profile, struct sonde_json *json,
                           const char *summary_at, const char *events_at)
{
    struct named_reader *reader = sonde_allocate(1, sizeof *reader);
    reader->profile = profile;
    reader->json = json;
    sonde_json_seek(json, summary_at);
    read_summary(reader);
    sonde_json_seek(json, events_at);
    for (sonde_json_enter(json, '['); sonde_json_element(json);)
        read_event(reader);
    free(reader->frames.items);
    free(reader);
}
