/* Writes speedscope's format: for each thread its weighted stacks in time order, and its spans.
 * import/speedscope.c reads the keys that are Sonde's own. */
#include "export/export.h"

#include "analysis/figures.h"
#include "base/map.h"

enum role {
    USER_FUNCTION,
    KERNEL_FUNCTION,
    PROCESS,
    SPAN
};

struct frame_key {
    const char *name;
    uintptr_t role;
};

struct sample {
    const char *command;
    uint64_t amount;
    uint32_t stack;
};

struct span {
    uint64_t start_ns, end_ns;
    size_t serial; /* in order of ending */
    uint32_t frame;
};

struct track {
    SONDE_ARRAY(struct sample) samples;
    SONDE_ARRAY(struct span) spans;
    uint64_t total;
};

struct writer {
    const struct sonde_export *export;
    struct sonde_output *output;
    SONDE_ARRAY(struct track) tracks; /* by thread */
    struct sonde_interner frames;
    SONDE_ARRAY(uint32_t) frame_of_function; /* plus one */
    SONDE_ARRAY(struct span) open;
    size_t profile_count, heaviest_profile;
    uint64_t heaviest_total;
};

static uint32_t frame_of(struct writer *writer, const char *name, enum role role)
{
    return sonde_intern(&writer->frames, &(struct frame_key){name, role}, sizeof(struct frame_key));
}

static void gather_sample(void *context, const struct sonde_event *event, uint64_t amount)
{
    struct writer *writer = context;
    struct track *track = SONDE_AT(writer->tracks, event->thread->index);
    SONDE_APPEND(track->samples, (struct sample){event->command, amount, event->stack});
    track->total += amount;
}

static void gather_spans(struct writer *writer)
{
    struct sonde_profile *profile = writer->export->profile;
    sonde_profile_rewind(profile, SONDE_TYPE_BIT(SONDE_TYPE_SIGNPOST));
    size_t serial = 0;
    for (const struct sonde_event *event; (event = sonde_profile_next(profile));) {
        if (event->signpost.phase != SONDE_PHASE_END || !event->has_duration)
            continue;
        uint64_t start_ns = event->time_ns - SONDE_MIN(event->duration_ns, event->time_ns);
        struct track *track = SONDE_AT(writer->tracks, event->thread->index);
        SONDE_APPEND(track->spans, (struct span){start_ns, start_ns + event->duration_ns, serial++,
                                                 frame_of(writer, event->signpost.name, SPAN)});
    }
}

static void put_profile_head(struct writer *writer, const struct sonde_profile_thread *thread,
                             const char *type, const char *suffix)
{
    struct sonde_output *output = writer->output;
    const char *known_name = *thread->name ? thread->name : "stacks";
    char *name = thread->tid < 0 ? sonde_format("%s%s", known_name, suffix)
                                 : sonde_format("%s (pid %lld, tid %lld)%s", known_name,
                                                (long long)thread->process->pid,
                                                (long long)thread->tid, suffix);
    sonde_put_format(output, "%s\n{\"type\":\"%s\",\"name\":", writer->profile_count++ ? "," : "",
                     type);
    sonde_put_json(output, name);
    free(name);
    sonde_put_format(output,
                     ",\"pid\":%lld,\"tid\":%lld,\"process\":", (long long)thread->process->pid,
                     (long long)thread->tid);
    sonde_put_json(output, thread->process->name);
    sonde_put_json_after(output, ",\"thread\":", thread->name);
}

/* speedscope knows no other units, so the file's "weight" has Sonde's. */
static void put_range(struct sonde_output *output, const struct sonde_weight *weight,
                      uint64_t start, uint64_t end)
{
    static const char *const times[] = {"nanoseconds", "microseconds", "milliseconds", "seconds"};
    const char *unit = weight->unit == SONDE_UNIT_TIME    ? times[weight->decimals / 3]
                       : weight->unit == SONDE_UNIT_BYTES ? "bytes"
                                                          : "none";
    sonde_put_format(output, ",\"unit\":\"%s\",\"startValue\":%s,\"endValue\":%s", unit,
                     sonde_weight_digits(weight, start).text,
                     sonde_weight_digits(weight, end).text);
}

static void put_stack(struct writer *writer, const struct sample *sample)
{
    struct sonde_output *output = writer->output;
    const struct sonde_frame *const *frames;
    size_t depth = sonde_profile_frames(writer->export->profile, sample->stack, &frames);
    sonde_put_char(output, '[');
    if (*sample->command)
        sonde_put_unsigned(output, frame_of(writer, sample->command, PROCESS));
    for (size_t i = depth; i-- > 0;) {
        const struct sonde_function *function = frames[i]->function;
        uint32_t *frame = SONDE_AT(writer->frame_of_function, function->index);
        if (*frame == 0)
            *frame = 1 + frame_of(writer, function->label,
                                  function->is_kernel ? KERNEL_FUNCTION : USER_FUNCTION);
        if (*sample->command || i + 1 < depth)
            sonde_put_char(output, ',');
        sonde_put_unsigned(output, *frame - 1);
    }
    sonde_put_char(output, ']');
}

static void put_samples(struct writer *writer, const struct sonde_profile_thread *thread,
                        const struct track *track)
{
    const struct sonde_weight written = sonde_weight_as_written(writer->export), *weight = &written;
    struct sonde_output *output = writer->output;
    if (track->total > writer->heaviest_total) {
        writer->heaviest_total = track->total;
        writer->heaviest_profile = writer->profile_count;
    }
    put_profile_head(writer, thread, "sampled", "");
    put_range(output, weight, 0, track->total);
    sonde_put(output, ",\n\"samples\":[");
    for (size_t i = 0; i < track->samples.count && !output->failure; i++) {
        sonde_put(output, i ? "," : "");
        put_stack(writer, &track->samples.items[i]);
    }
    sonde_put(output, "],\n\"weights\":[");
    for (size_t i = 0; i < track->samples.count; i++) {
        sonde_put(output, i ? "," : "");
        sonde_put(output, sonde_weight_digits(weight, track->samples.items[i].amount).text);
    }
    sonde_put(output, "]}");
}

/* The outer one first. */
static int compare_spans(const void *first_span, const void *second_span)
{
    const struct span *first = first_span, *second = second_span;
    if (first->start_ns != second->start_ns)
        return SONDE_COMPARE(first->start_ns, second->start_ns);
    return SONDE_COMPARE(second->serial, first->serial);
}

static void put_edge(struct sonde_output *output, char type, uint32_t frame, uint64_t time_ns)
{
    sonde_put_format(output, "{\"type\":\"%c\",\"frame\":%u,\"at\":%llu}", type, frame,
                     (unsigned long long)time_ns);
}

/* speedscope needs spans to nest, so one that outlives its parent is closed and opened again. */
static void close_spans_until(struct writer *writer, uint64_t time_ns)
{
    while (writer->open.count) {
        struct span *open = writer->open.items;
        size_t count = writer->open.count, ending = count - 1;
        for (size_t i = ending; i-- > 0;)
            if (open[i].end_ns < open[ending].end_ns)
                ending = i;
        uint64_t end_ns = open[ending].end_ns;
        if (end_ns > time_ns)
            return;
        for (size_t i = count; i-- > ending;) {
            sonde_put_char(writer->output, ',');
            put_edge(writer->output, 'C', open[i].frame, end_ns);
        }
        for (size_t i = ending; i + 1 < count; i++) {
            open[i] = open[i + 1];
            sonde_put_char(writer->output, ',');
            put_edge(writer->output, 'O', open[i].frame, end_ns);
        }
        writer->open.count--;
    }
}

static void put_spans(struct writer *writer, const struct sonde_profile_thread *thread,
                      struct track *track)
{
    SONDE_SORT(track->spans, compare_spans);
    put_profile_head(writer, thread, "evented", ": spans");
    sonde_put(writer->output, ",\"role\":\"spans\",\n\"events\":[");
    uint64_t end_ns = 0;
    for (size_t i = 0; i < track->spans.count; i++) {
        const struct span *span = &track->spans.items[i];
        close_spans_until(writer, span->start_ns);
        sonde_put(writer->output, i ? "," : "");
        put_edge(writer->output, 'O', span->frame, span->start_ns);
        SONDE_APPEND(writer->open, *span);
        end_ns = SONDE_MAX(end_ns, span->end_ns);
    }
    close_spans_until(writer, UINT64_MAX);
    sonde_put_char(writer->output, ']');
    put_range(writer->output, &(struct sonde_weight){.unit = SONDE_UNIT_TIME},
              track->spans.items[0].start_ns, end_ns);
    sonde_put_char(writer->output, '}');
}

static void put_frames(struct writer *writer)
{
    for (size_t i = 0; i < writer->frames.count; i++) {
        const struct frame_key *key = (const void *)writer->frames.items[i].text;
        char *name = sonde_format("%s%s", key->name, key->role == KERNEL_FUNCTION ? "_[k]" : "");
        sonde_put(writer->output, i ? ",\n{\"name\":" : "\n{\"name\":");
        sonde_put_json(writer->output, name);
        sonde_put(writer->output, key->role == PROCESS ? ",\"role\":\"process\"}" : "}");
        free(name);
    }
}

bool sonde_export_speedscope(const struct sonde_export *export, struct sonde_output *output,
                             struct sonde_error *error)
{
    (void)error;
    struct writer writer = {.export = export, .output = output};
    sonde_weigh(export->profile, &export->weight, gather_sample, &writer);
    gather_spans(&writer);

    sonde_put(output, "{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\","
                      "\"exporter\":\"sonde " SONDE_VERSION "\",\"name\":");
    sonde_put_json(output, export->title ? export->title : export->weight.title);
    sonde_put(output, ",\"weight\":");
    sonde_put_weight_json(output, &export->weight);
    sonde_put(output, ",\"profiles\":[");
    for (size_t i = 0; i < writer.tracks.count; i++) {
        struct track *track = &writer.tracks.items[i];
        if (track->samples.count)
            put_samples(&writer, sonde_profile_thread(export->profile, i), track);
        if (track->spans.count)
            put_spans(&writer, sonde_profile_thread(export->profile, i), track);
        free(track->samples.items);
        free(track->spans.items);
    }
    sonde_put_format(output, "],\n\"activeProfileIndex\":%zu,\"shared\":{\"frames\":[",
                     writer.heaviest_profile);
    put_frames(&writer);
    sonde_put(output, "]}}\n");

    free(writer.tracks.items);
    free(writer.frame_of_function.items);
    free(writer.open.items);
    sonde_interner_free(&writer.frames);
    return true;
}
