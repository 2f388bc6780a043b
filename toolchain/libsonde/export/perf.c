/* Writes each weighted event as a sample of perf's, whose period is its weight. */
#include "export/export.h"
#include "export/naming.h"
#include "export/perf_trace.h"

struct writer {
    const struct sonde_export *export;
    struct sonde_perf_file file;
    struct sonde_perf_machine machine;
    size_t attribute_of[SONDE_TYPE_COUNT]; /* a provider's events add their description's index */
    uint64_t chain[SONDE_PERF_LONGEST_CHAIN];
    bool has_cut_stacks;
};

static void add_attribute(struct writer *writer, const char *name, uint64_t config, uint64_t period)
{
    SONDE_APPEND(writer->file.attributes,
                 (struct sonde_perf_attribute){sonde_printable_copy(name), SONDE_PERF_SOFTWARE,
                                               config, SONDE_MAX(period, 1)});
}

static void add_provider_attributes(struct writer *writer)
{
    struct sonde_profile *profile = writer->export->profile;
    struct sonde_event event = {.type = SONDE_TYPE_PROVIDER};
    struct sonde_buffer name = {0};
    for (size_t i = 0; (event.provider.description = sonde_profile_description(profile, i)); i++)
        add_attribute(writer, sonde_event_name(profile, &event, &name), SONDE_PERF_OTHER_OUTPUT, 1);
    sonde_buffer_free(&name);
}

/* Under Linux's name, where it has the same event. */
static void add_attributes(struct writer *writer, enum sonde_type type)
{
    const struct sonde_weight *weight = &writer->export->weight;
    const struct sonde_facts *facts = sonde_profile_facts(writer->export->profile);
    bool is_count = weight->unit == SONDE_UNIT_COUNT;
    writer->attribute_of[type] = writer->file.attributes.count;
    if (weight->measure == SONDE_MEASURE_AMOUNT)
        add_attribute(
            writer, weight->name,
            weight->unit == SONDE_UNIT_TIME ? SONDE_PERF_CPU_CLOCK : SONDE_PERF_OTHER_OUTPUT, 1);
    else if (type == SONDE_TYPE_SAMPLE)
        add_attribute(writer,
                      facts->sampler == SONDE_SAMPLER_COUNTER ? facts->sample_counter : "cpu-clock",
                      SONDE_PERF_CPU_CLOCK, facts->sample_period);
    else if (type == SONDE_TYPE_PAGE_FAULT)
        add_attribute(writer, "page-faults", SONDE_PERF_PAGE_FAULTS, 1);
    else if (type == SONDE_TYPE_CONTEXT_SWITCH && is_count)
        add_attribute(writer, "context-switches", SONDE_PERF_CONTEXT_SWITCHES, 1);
    else if (type == SONDE_TYPE_PROVIDER)
        add_provider_attributes(writer);
    else
        add_attribute(writer, sonde_type_names[type], SONDE_PERF_OTHER_OUTPUT, 1);
}

static size_t build_chain(struct writer *writer, const struct sonde_event *event,
                          const struct sonde_perf_origin *origin)
{
    const struct sonde_frame *const *frames;
    size_t depth = sonde_profile_frames(writer->export->profile, event->stack, &frames);
    size_t length = 0;
    uint64_t last_context = 0;
    for (size_t i = 0; i < depth; i++) {
        if (length + 2 > SONDE_PERF_LONGEST_CHAIN) {
            writer->has_cut_stacks = true;
            break;
        }
        struct sonde_perf_address next =
            sonde_perf_announce_frame(&writer->machine, origin, event->process, frames[i]);
        uint64_t context = next.is_kernel ? SONDE_PERF_KERNEL_CONTEXT : SONDE_PERF_USER_CONTEXT;
        if (context != last_context)
            writer->chain[length++] = last_context = context;
        writer->chain[length++] = next.address;
    }
    return length;
}

static void write_sample(void *context, const struct sonde_event *event, uint64_t amount)
{
    struct writer *writer = context;
    struct sonde_perf_origin origin = sonde_perf_announce_thread(&writer->machine, event);
    origin.attribute = writer->attribute_of[event->type];
    if (event->type == SONDE_TYPE_PROVIDER)
        origin.attribute += event->provider.description->index;
    uint64_t period = amount * writer->file.attributes.items[origin.attribute].period;
    size_t length = build_chain(writer, event, &origin);
    sonde_perf_sample(&writer->file, &origin, period, writer->chain, length);
}

static void write_losses(struct writer *writer, const struct sonde_facts *facts)
{
    for (int type = 0; type < SONDE_TYPE_COUNT; type++) {
        struct sonde_perf_origin origin = {.time_ns = facts->end_ns,
                                           .attribute = writer->attribute_of[type]};
        if (writer->export->weight.types & SONDE_TYPE_BIT(type) && facts->lost[type] &&
            origin.attribute < writer->file.attributes.count)
            sonde_perf_lost(&writer->file, &origin, facts->lost[type]);
    }
}

static void warn_of_changes(const struct writer *writer)
{
    if (writer->machine.has_moved_user_code)
        sonde_profile_warn(writer->export->profile,
                           "some functions are in no ELF file that perf can open; it will show "
                           "their names, but as kernel code at made-up addresses");
    if (writer->has_cut_stacks)
        sonde_profile_warn(writer->export->profile,
                           "perf.data holds %d frames of a stack; outer ones were left off",
                           SONDE_PERF_LONGEST_CHAIN - 2);
}

bool sonde_export_perf(const struct sonde_export *export, struct sonde_output *output,
                       struct sonde_error *error)
{
    const struct sonde_facts *facts = sonde_profile_facts(export->profile);
    struct writer *writer = sonde_allocate(1, sizeof *writer);
    writer->export = export;
    writer->machine.file = &writer->file;
    writer->machine.finder.profile = export->profile;
    for (int type = 0; type < SONDE_TYPE_COUNT; type++)
        if (export->weight.types & SONDE_TYPE_BIT(type) &&
            (facts->events[type] || facts->lost[type]))
            add_attributes(writer, type);
    if (writer->file.attributes.count == 0)
        add_attributes(writer, SONDE_TYPE_SAMPLE);
    sonde_perf_declare_trace(&writer->file, export->profile);

    if (sonde_perf_begin(&writer->file, output, error)) {
        sonde_weigh(export->profile, &export->weight, write_sample, writer);
        write_losses(writer, facts);
        sonde_perf_write_trace(&writer->machine);
        warn_of_changes(writer);
    }
    bool is_written = sonde_perf_end(&writer->file, facts, error);
    sonde_perf_machine_free(&writer->machine);
    free(writer);
    return is_written;
}
