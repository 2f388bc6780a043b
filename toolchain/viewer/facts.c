/* What the page knows of the recording as a whole, and of what was left out of it. */
#include "format.h"
#include "viewer/data.h"

#include <inttypes.h>

static void put_ids(struct sonde_output *text, const char *option, const uint64_t *ids,
                    size_t count)
{
    for (size_t i = 0; i < count; i++)
        sonde_put_format(text, "%s%" PRIu64, i ? "," : option, ids[i]);
}

static void put_pattern(struct sonde_output *text, const char *option, const char *pattern)
{
    if (pattern)
        sonde_put_format(text, " %s '%s'", option, pattern);
}

/* As the options that make it, so that an empty view can name them. */
static void add_filter(struct page_data *data, const struct sonde_filter *filter)
{
    struct sonde_output text;
    sonde_output_to_memory(&text);
    put_ids(&text, " --pid ", filter->pids, filter->pid_count);
    put_ids(&text, " --tid ", filter->tids, filter->tid_count);
    put_pattern(&text, "--name", filter->name);
    put_pattern(&text, "--function", filter->function);
    put_pattern(&text, "--span", filter->span);
    if (filter->from_ns)
        sonde_put_format(&text, " --from %" PRIu64 "ns", filter->from_ns);
    if (filter->to_ns)
        sonde_put_format(&text, " --until %" PRIu64 "ns", filter->to_ns);
    if (filter->side != SONDE_SIDE_BOTH)
        sonde_put(&text, filter->side == SONDE_SIDE_KERNEL ? " --kernel" : " --user");
    data_text_member(data, "filter", sonde_buffer_text(&text.buffer));
    sonde_output_discard(&text);
}

static void add_recorded_types(struct page_data *data)
{
    const struct sonde_facts *facts = data->facts;
    data_member(data, "types");
    sonde_put_char(&data->json, '{');
    for (int type = 0; type < SONDE_TYPE_COUNT; type++) {
        if (!(facts->enabled_types & SONDE_TYPE_BIT(type)))
            continue;
        data_member(data, sonde_type_names[type]);
        sonde_put_format(&data->json, "{\"kept\":%" PRIu64 ",\"lost\":%" PRIu64 "}",
                         facts->events[type], facts->lost[type]);
    }
    sonde_put_char(&data->json, '}');
}

/* The axis holds its start and not its end, so it goes one past the last event. */
static void add_axis(struct page_data *data)
{
    const struct sonde_facts *facts = data->facts;
    uint64_t from = 0, until = data->events_passed;
    if (facts->has_time) {
        until = SONDE_MIN(data_time(data, facts->end_ns) + 1, data->until_ns);
        from = SONDE_MIN(data->from_ns, until - 1);
    }
    data_flag_member(data, "hasTime", facts->has_time);
    data_number_member(data, "origin", facts->start_ns);
    data_number_member(data, "from", from);
    data_number_member(data, "until", SONDE_MAX(until, 1));
}

void add_facts(struct page_data *data)
{
    const struct sonde_facts *facts = data->facts;
    data_text_member(data, "title", data->options->title);
    data_text_member(data, "baseTitle", data->options->base_title);
    data_text_member(data, "version", SONDE_VERSION);
    data_number_member(data, "codeLimit", data->options->code_limit);
    data_flag_member(data, "hasLinuxSyscalls", facts->has_linux_syscalls);
    data_number_member(data, "cpuCount", facts->cpu_count);
    bool is_periodic = facts->has_time && facts->sampler != SONDE_SAMPLER_COUNTER;
    data_number_member(data, "samplePeriod", is_periodic ? facts->sample_period : 0);
    bool is_trace = facts->events[SONDE_COUNTED_STACK] > 0;
    data_number_member(data, "instructionsPerSample", is_trace ? facts->sample_period : 0);
    data_flag_member(data, "samplesEachCpu",
                     is_trace || (is_periodic && facts->sampler != SONDE_SAMPLER_UNKNOWN));
    add_axis(data);
    add_recorded_types(data);
    if (sonde_profile_filter(data->profile))
        add_filter(data, sonde_profile_filter(data->profile));
}
