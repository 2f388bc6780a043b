/* Writes each thread's samples as a CPU profile inside the trace, as V8 does. DevTools and
 * Perfetto both draw a flame chart from that. */
#include "export/chrome.h"

#include "analysis/figures.h"
#include "base/map.h"

#define CATEGORY "disabled-by-default-v8.cpu_profiler"

enum {
    ROOT_NODE = 1,
    IDLE_NODE = 2,
    SAMPLES_PER_CHUNK = 1000,
    ASSUMED_PERIOD_NS = 1000000,
    /* A longer gap, in sampling periods, is time off the CPU. Jitter stays below it. */
    LONGEST_GAP = 2,
};

struct track {
    uint64_t end_ns; /* of its last sample */
    uint64_t last_us;
    uint32_t node_count;
    size_t sample_count;                        /* in the chunk */
    struct sonde_output nodes, samples, deltas; /* the chunk's three arrays */
    struct sonde_map node_of_stack, node_of_call;
};

struct writer {
    struct sonde_chrome *chrome;
    struct sonde_profile *profile;
    uint64_t period_ns;               /* 0 if samples are not taken by time */
    SONDE_ARRAY(struct track) tracks; /* by thread */
};

static void separate(struct sonde_output *array)
{
    if (array->buffer.count)
        sonde_put_char(array, ',');
}

static uint32_t add_node(struct track *track, uint32_t parent, const char *name, const char *object)
{
    struct sonde_output *nodes = &track->nodes;
    separate(nodes);
    sonde_put_format(nodes, "{\"id\":%u,", ++track->node_count);
    if (parent)
        sonde_put_format(nodes, "\"parent\":%u,", parent);
    sonde_put_json_after(nodes, "\"callFrame\":{\"scriptId\":0,\"functionName\":", name);
    sonde_put_json_after(nodes, ",\"url\":", object);
    sonde_put(nodes, "}}");
    return track->node_count;
}

static uint32_t node_of(struct writer *writer, struct track *track, uint32_t stack)
{
    uint64_t *known = sonde_map_at(&track->node_of_stack, stack);
    if (*known)
        return (uint32_t)*known;
    const struct sonde_frame *const *frames;
    uint32_t node = stack ? ROOT_NODE : add_node(track, ROOT_NODE, "[unknown]", "");
    for (size_t i = sonde_profile_frames(writer->profile, stack, &frames); i-- > 0;) {
        const struct sonde_function *function = frames[i]->function;
        uint64_t *child = sonde_map_at(&track->node_of_call, sonde_key_pair(node, function->index));
        if (*child == 0)
            *child = add_node(track, node, function->label,
                              function->is_kernel ? "[kernel]" : function->object);
        node = (uint32_t)*child;
    }
    *known = node;
    return node;
}

static void begin_event(struct writer *writer, size_t thread, const char *name, uint64_t time_ns)
{
    struct sonde_chrome *chrome = writer->chrome;
    sonde_chrome_begin(chrome, 'P', CATEGORY, name, chrome->tracks.items[thread], time_ns);
    sonde_put_format(chrome->output, ",\"id\":\"0x%zx\",\"args\":{\"data\":{", thread + 1);
}

static void move_array(struct sonde_output *output, const char *before, struct sonde_output *array)
{
    sonde_put(output, before);
    sonde_put_bytes(output, array->buffer.items, array->buffer.count);
    array->buffer.count = 0;
}

static void end_chunk(struct writer *writer, size_t thread)
{
    struct track *track = &writer->tracks.items[thread];
    struct sonde_output *output = writer->chrome->output;
    begin_event(writer, thread, "ProfileChunk", track->last_us * 1000);
    move_array(output, "\"cpuProfile\":{\"nodes\":[", &track->nodes);
    move_array(output, "],\"samples\":[", &track->samples);
    move_array(output, "]},\"timeDeltas\":[", &track->deltas);
    sonde_put(output, "]}}}");
    track->sample_count = 0;
}

static void begin_profile(struct writer *writer, size_t thread, uint64_t time_ns)
{
    struct track *track = &writer->tracks.items[thread];
    sonde_output_to_memory(&track->nodes);
    sonde_output_to_memory(&track->samples);
    sonde_output_to_memory(&track->deltas);
    add_node(track, 0, "(root)", "");
    add_node(track, ROOT_NODE, "(idle)", "");
    track->end_ns = time_ns;
    track->last_us = time_ns / 1000;
    begin_event(writer, thread, "Profile", track->last_us * 1000);
    /* Where each sample stands for one period, Sonde's reader counts them, as the recording did. */
    if (sonde_profile_facts(writer->profile)->has_time &&
        writer->chrome->export->weight.measure != SONDE_MEASURE_AMOUNT)
        sonde_put_format(writer->chrome->output, "\"samplePeriodNs\":%llu,",
                         (unsigned long long)writer->period_ns);
    sonde_put_format(writer->chrome->output, "\"startTime\":%llu}}}",
                     (unsigned long long)track->last_us);
}

static void add_sample(struct track *track, uint32_t node, uint64_t time_ns)
{
    uint64_t time_us = SONDE_MAX(time_ns / 1000, track->last_us);
    separate(&track->samples);
    sonde_put_unsigned(&track->samples, node);
    separate(&track->deltas);
    sonde_put_unsigned(&track->deltas, time_us - track->last_us);
    track->last_us = time_us;
    track->sample_count++;
}

/* The format has only time, so without any, a weight of 1 stands for one period. */
static uint64_t length_of(const struct writer *writer, const struct sonde_event *event)
{
    const struct sonde_weight *weight = &writer->chrome->export->weight;
    bool is_time = weight->unit == SONDE_UNIT_TIME;
    uint64_t amount = 0;
    if (weight->measure != SONDE_MEASURE_AMOUNT ||
        (!is_time && sonde_profile_facts(writer->profile)->has_time))
        return event->count * writer->period_ns;
    sonde_event_weight(writer->profile, weight, event, &amount);
    return sonde_round(sonde_share(amount, sonde_weight_scale(weight)) *
                       (double)(is_time ? 1 : writer->period_ns));
}

/* A viewer stretches a sample until the next, so an idle one must end it where the thread slept.
 * Samples that have no time are laid end to end. */
static void put_sample(struct writer *writer, const struct sonde_event *event)
{
    size_t thread = event->thread->index;
    struct track *track = SONDE_AT(writer->tracks, thread);
    if (track->node_count == 0)
        begin_profile(writer, thread, event->time_ns);
    bool has_time = sonde_profile_facts(writer->profile)->has_time;
    uint64_t time_ns = has_time ? event->time_ns : track->end_ns;
    if (writer->period_ns && time_ns > track->end_ns + (LONGEST_GAP - 1) * writer->period_ns)
        add_sample(track, IDLE_NODE, track->end_ns);
    add_sample(track, node_of(writer, track, event->stack), time_ns);
    track->end_ns = time_ns + length_of(writer, event);
    if (track->sample_count >= SAMPLES_PER_CHUNK)
        end_chunk(writer, thread);
}

static void end_profile(struct writer *writer, size_t thread)
{
    struct track *track = &writer->tracks.items[thread];
    add_sample(track, IDLE_NODE, track->end_ns);
    end_chunk(writer, thread);
    sonde_output_discard(&track->nodes);
    sonde_output_discard(&track->samples);
    sonde_output_discard(&track->deltas);
    sonde_map_free(&track->node_of_stack);
    sonde_map_free(&track->node_of_call);
}

void sonde_chrome_put_samples(struct sonde_chrome *chrome)
{
    struct writer writer = {.chrome = chrome, .profile = chrome->export->profile};
    const struct sonde_facts *facts = sonde_profile_facts(writer.profile);
    if (!(chrome->export->types & SONDE_TYPE_BIT(SONDE_TYPE_SAMPLE)))
        return;
    if (!facts->has_time)
        writer.period_ns = ASSUMED_PERIOD_NS;
    else if (facts->sampler != SONDE_SAMPLER_COUNTER)
        writer.period_ns = facts->sample_period;
    sonde_profile_rewind(writer.profile, SONDE_TYPE_BIT(SONDE_TYPE_SAMPLE));
    const struct sonde_event *event;
    while (!chrome->output->failure && (event = sonde_profile_next(writer.profile)))
        put_sample(&writer, event);
    for (size_t thread = 0; thread < writer.tracks.count; thread++)
        if (writer.tracks.items[thread].node_count)
            end_profile(&writer, thread);
    free(writer.tracks.items);
}
