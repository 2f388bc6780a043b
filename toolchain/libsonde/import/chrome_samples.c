/* Reads V8's CPU profiles, whole or in the chunks that a trace has of them. */
#include "import/chrome.h"

#include <inttypes.h>

enum {
    DEEPEST_WRAPPING = 3 /* "args", "data" and "cpuProfile" */
};

struct sonde_cpu_node {
    uint64_t id;
    const struct sonde_frame *frame; /* NULL for the root */
    bool is_idle, has_stack;
    uint32_t stack;
};

struct reader {
    struct sonde_profile *profile;
    struct sonde_json *json;
    struct sonde_cpu_profile *cpu;
};

static void read_call_frame(struct reader *reader, struct sonde_cpu_node *node)
{
    struct sonde_json *json = reader->json;
    const char *name = "", *url = "";
    int64_t line = -1, column = -1; /* from 0 */
    for (sonde_json_enter(json, '{'); sonde_next_known_member(json);) {
        if (sonde_json_is(json, "functionName"))
            name = sonde_import_string(reader->profile, json);
        else if (sonde_json_is(json, "url"))
            url = sonde_import_string(reader->profile, json);
        else if (sonde_json_is(json, "lineNumber"))
            line = (int32_t)sonde_json_integer(json);
        else if (sonde_json_is(json, "columnNumber"))
            column = (int32_t)sonde_json_integer(json);
        else
            sonde_json_skip(json);
    }
    struct sonde_named_frame frame = {.function = sonde_text_of(*name ? name : "(anonymous)"),
                                      .object = sonde_text_of(url),
                                      .file = sonde_text_of(line < 0 ? "" : url),
                                      .line = line < 0 ? 0 : (uint32_t)line + 1,
                                      .is_kernel = strcmp(url, "[kernel]") == 0};
    /* These are of the function's start, and so tell anonymous ones apart. */
    char *origin = line < 0 ? NULL
                   : column < 0
                       ? sonde_format("%.900s:%" PRId64, url, line + 1)
                       : sonde_format("%.900s:%" PRId64 ":%" PRId64, url, line + 1, column + 1);
    frame.origin = sonde_text_of(origin ? origin : "");
    node->is_idle = strcmp(name, "(idle)") == 0;
    if (!node->is_idle && strcmp(name, "(root)") != 0)
        node->frame = sonde_import_frame(reader->profile, &frame);
    free(origin);
}

static void read_node(struct reader *reader)
{
    struct sonde_json *json = reader->json;
    struct sonde_cpu_profile *cpu = reader->cpu;
    struct sonde_cpu_node node = {0};
    const char *parent = NULL, *children = NULL;
    for (sonde_json_enter(json, '{'); sonde_next_known_member(json);) {
        if (sonde_json_is(json, "id"))
            node.id = sonde_json_integer(json);
        else if (sonde_json_is(json, "callFrame"))
            read_call_frame(reader, &node);
        else if (sonde_json_is(json, "parent"))
            parent = sonde_json_postpone(json);
        else if (sonde_json_is(json, "children"))
            children = sonde_json_postpone(json);
        else
            sonde_json_skip(json);
    }
    const char *end = json->at;
    if (parent) {
        sonde_json_seek(json, parent);
        *sonde_map_at(&cpu->parents, node.id) = sonde_json_integer(json);
    }
    if (children) {
        sonde_json_seek(json, children);
        for (sonde_json_enter(json, '['); sonde_json_element(json);)
            *sonde_map_at(&cpu->parents, sonde_json_integer(json)) = node.id;
    }
    sonde_json_seek(json, end);
    *sonde_map_at(&cpu->node_indexes, node.id) = cpu->nodes.count;
    SONDE_APPEND(cpu->nodes, node);
}

static void read_object(struct reader *reader, unsigned depth)
{
    struct sonde_json *json = reader->json;
    struct sonde_cpu_profile *cpu = reader->cpu;
    for (sonde_json_enter(json, '{'); sonde_next_known_member(json);) {
        if ((sonde_json_is(json, "data") || sonde_json_is(json, "cpuProfile")) &&
            depth < DEEPEST_WRAPPING)
            read_object(reader, depth + 1);
        else if (sonde_json_is(json, "startTime"))
            cpu->start = sonde_json_real(json);
        else if (sonde_json_is(json, "endTime"))
            cpu->end = sonde_json_real(json);
        else if (sonde_json_is(json, "samplePeriodNs") && (cpu->is_counted = true))
            cpu->period_ns = sonde_json_integer(json);
        else if (sonde_json_is(json, "nodes"))
            for (sonde_json_enter(json, '['); sonde_json_kept_element(json, cpu->nodes.count);)
                read_node(reader);
        else if (sonde_json_is(json, "samples"))
            for (sonde_json_enter(json, '['); sonde_json_kept_element(json, cpu->samples.count);)
                SONDE_APPEND(cpu->samples, sonde_json_integer(json));
        else if (sonde_json_is(json, "timeDeltas"))
            for (sonde_json_enter(json, '['); sonde_json_kept_element(json, cpu->times.count);)
                SONDE_APPEND(cpu->times, cpu->clock += sonde_json_real(json));
        else
            sonde_json_skip(json);
    }
}

void sonde_read_cpu_profile(struct sonde_profile *profile, struct sonde_json *json,
                            struct sonde_cpu_profile *cpu)
{
    read_object(&(struct reader){profile, json, cpu}, 0);
}

/* NULL, with the profile failed, if the node or one of its callers is missing. */
static const struct sonde_cpu_node *find_node(struct sonde_profile *profile,
                                              struct sonde_cpu_profile *cpu, uint64_t id)
{
    SONDE_ARRAY(struct sonde_cpu_node *) path = {0};
    uint32_t stack = 0;
    for (const uint64_t *next = &id; next; next = sonde_map_find(&cpu->parents, *next)) {
        const uint64_t *index = sonde_map_find(&cpu->node_indexes, *next);
        if (!index || path.count == cpu->nodes.count) {
            sonde_profile_fail(
                profile, index ? "node %" PRIu64 " is its own caller" : "there is no node %" PRIu64,
                *next);
            break;
        }
        struct sonde_cpu_node *node = &cpu->nodes.items[*index];
        stack = node->stack;
        if (node->has_stack)
            break;
        SONDE_APPEND(path, node);
    }
    while (path.count > 0) {
        struct sonde_cpu_node *node = path.items[--path.count];
        stack = node->stack =
            node->frame ? sonde_import_callee(profile, stack, node->frame) : stack;
        node->has_stack = true;
    }
    free((void *)path.items);
    return sonde_profile_failed(profile, NULL)
               ? NULL
               : &cpu->nodes.items[*sonde_map_find(&cpu->node_indexes, id)];
}

void sonde_list_cpu_samples(struct sonde_profile *profile, struct sonde_cpu_profile *cpu,
                            const struct sonde_profile_thread *thread,
                            struct sonde_weighted_events *events)
{
    size_t count = cpu->samples.count;
    double *times = cpu->times.items;
    if (count != cpu->times.count) {
        sonde_profile_fail(profile, "%zu samples have %zu times", count, cpu->times.count);
        return;
    }
    /* V8 now and then writes a sample a little out of order. */
    for (size_t i = 1; i < count; i++)
        times[i] = SONDE_MAX(times[i], times[i - 1]);
    for (size_t i = 0; i < count; i++) {
        const struct sonde_cpu_node *node = find_node(profile, cpu, cpu->samples.items[i]);
        if (!node)
            return;
        /* Without an end, the last sample gets the mean. */
        double at = cpu->start + times[i];
        double length = i + 1 < count   ? times[i + 1] - times[i]
                        : cpu->end > at ? cpu->end - at
                        : i > 0         ? (times[i] - times[0]) / (double)i
                                        : SONDE_MAX(times[0], 1);
        if (!node->is_idle)
            SONDE_APPEND(*events, (struct sonde_weighted_event){
                                      .thread = thread,
                                      .stack = node->stack,
                                      .is_sampled = true,
                                      .unit = sonde_find_weight_unit("microseconds"),
                                      .at = at,
                                      .weight = length});
    }
}

void sonde_cpu_profile_free(struct sonde_cpu_profile *cpu)
{
    free(cpu->nodes.items);
    free(cpu->samples.items);
    free(cpu->times.items);
    sonde_map_free(&cpu->node_indexes);
    sonde_map_free(&cpu->parents);
}
