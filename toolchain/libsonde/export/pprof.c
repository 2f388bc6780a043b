/* Writes pprof's profile.proto, with every location resolved to its lines and inlined functions. */
#include "export/export.h"

#include "analysis/trust.h"
#include "base/map.h"
#include "base/program.h"
#include "export/naming.h"
#include "export/pprof_columns.h"
#include "export/pprof_fields.h"
#include "export/protobuf.h"
#include "export/region.h"

struct sample_key {
    const struct sonde_profile_thread *thread;
    const char *command;
    uint32_t stack;
    uint32_t event_name; /* a string; 0 if the weight's name says all */
};

struct sample {
    uint64_t values[SONDE_PPROF_MOST_COLUMNS];
};

struct writer {
    struct sonde_profile *profile;
    struct sonde_pprof_columns columns;
    enum sonde_measure measure; /* of the present pass */
    struct sonde_buffer message, name;
    struct sonde_interner strings, sample_keys, mappings, functions;
    SONDE_ARRAY(struct sample) samples;
    SONDE_ARRAY(bool) is_frame_used;
    struct sonde_region_finder finder;
};

/* A protobuf string must be UTF-8. */
static uint32_t string_of(struct writer *writer, const char *text)
{
    char *printable = sonde_printable_copy(text);
    uint32_t index = sonde_intern(&writer->strings, printable, strlen(printable));
    free(printable);
    return index;
}

static void add_event(void *context, const struct sonde_event *event, uint64_t amount)
{
    struct writer *writer = context;
    const char *name = sonde_event_name(writer->profile, event, &writer->name);
    struct sample_key key = {event->thread, event->command, event->stack,
                             name == sonde_type_names[event->type] ? 0 : string_of(writer, name)};
    uint32_t index = sonde_intern(&writer->sample_keys, &key, sizeof key);
    struct sample *sample = SONDE_AT(writer->samples, index);
    for (size_t i = 0; i < writer->columns.count; i++) {
        const struct sonde_pprof_column *column = &writer->columns.items[i];
        if (column->measure == writer->measure)
            sample->values[i] += column->factor ? amount * column->factor : event->count;
    }
}

static void sum_columns(struct writer *writer, struct sonde_weight weight)
{
    for (size_t i = 0; i < writer->columns.count; i++) {
        weight.measure = writer->columns.items[i].measure;
        if (i > 0 && weight.measure == writer->measure)
            continue;
        writer->measure = weight.measure;
        sonde_weigh(writer->profile, &weight, add_event, writer);
    }
}

static void put_type(struct writer *writer, unsigned field, const struct sonde_pprof_column *column)
{
    struct sonde_buffer type = {0};
    sonde_proto_number(&type, TYPE_NAME, string_of(writer, column->name));
    sonde_proto_number(&type, TYPE_UNIT, string_of(writer, column->unit));
    sonde_proto_nest(&writer->message, field, &type);
}

static void put_description(struct writer *writer, const struct sonde_weight *weight)
{
    const struct sonde_facts *facts = sonde_profile_facts(writer->profile);
    const struct sonde_pprof_column *columns = writer->columns.items, *shown = NULL;
    for (size_t i = 0; i < writer->columns.count; i++) {
        put_type(writer, PROFILE_SAMPLE_TYPE, &columns[i]);
        if (!shown && columns[i].measure == weight->measure && columns[i].factor)
            shown = &columns[i];
    }
    sonde_proto_number(&writer->message, PROFILE_DEFAULT_TYPE,
                       string_of(writer, shown ? shown->name : ""));
    sonde_proto_number(&writer->message, PROFILE_IS_SONDES, true);
    sonde_proto_number(&writer->message, PROFILE_DURATION, facts->end_ns - facts->start_ns);
    const struct sonde_pprof_column *last = &columns[writer->columns.count - 1];
    put_type(writer, PROFILE_PERIOD_TYPE, last);
    sonde_proto_number(&writer->message, PROFILE_PERIOD, last->factor);

    struct sonde_trust trust = sonde_assess_trust(writer->profile, weight->types);
    for (size_t i = 0; i < trust.doubts.count; i++)
        sonde_proto_number(&writer->message, PROFILE_COMMENT,
                           string_of(writer, trust.doubts.items[i]));
    sonde_trust_free(&trust);
}

static void put_label(struct writer *writer, struct sonde_buffer *sample, const char *key,
                      uint32_t text)
{
    if (text == 0)
        return;
    struct sonde_buffer label = {0};
    sonde_proto_number(&label, LABEL_KEY, string_of(writer, key));
    sonde_proto_number(&label, LABEL_TEXT, text);
    sonde_proto_nest(sample, SAMPLE_LABEL, &label);
}

/* As text: pprof would take a number for a quantity, and drop a zero. */
static void put_id_label(struct writer *writer, struct sonde_buffer *sample, const char *key,
                         int64_t id)
{
    char *text = sonde_format("%lld", (long long)id);
    put_label(writer, sample, key, id < 0 ? 0 : string_of(writer, text));
    free(text);
}

static void put_sample(struct writer *writer, const struct sample_key *key, const uint64_t *values)
{
    struct sonde_buffer sample = {0}, numbers = {0};
    const struct sonde_frame *const *frames;
    size_t depth = sonde_profile_frames(writer->profile, key->stack, &frames);
    for (size_t i = 0; i < depth; i++) {
        sonde_buffer_uleb(&numbers, frames[i]->index + 1);
        *SONDE_AT(writer->is_frame_used, frames[i]->index) = true;
    }
    sonde_proto_nest(&sample, SAMPLE_LOCATIONS, &numbers);
    for (size_t i = 0; i < writer->columns.count; i++)
        sonde_buffer_uleb(&numbers, values[i]);
    sonde_proto_nest(&sample, SAMPLE_VALUES, &numbers);
    put_label(writer, &sample, "process", string_of(writer, key->command));
    put_label(writer, &sample, "thread", string_of(writer, key->thread->name));
    put_label(writer, &sample, "event", key->event_name);
    put_id_label(writer, &sample, "pid", key->thread->process->pid);
    put_id_label(writer, &sample, "tid", key->thread->tid);
    sonde_proto_nest(&writer->message, PROFILE_SAMPLE, &sample);
}

/* Each of the next two writes it the first time, and returns its id. */
static uint32_t put_mapping(struct writer *writer, const struct sonde_frame *frame)
{
    struct sonde_region region = sonde_find_region(&writer->finder, frame);
    size_t known = writer->mappings.count;
    uint32_t id = sonde_intern(&writer->mappings, &region, sizeof region) + 1;
    if (id <= known)
        return id;
    struct sonde_buffer mapping = {0};
    sonde_proto_number(&mapping, MAPPING_ID, id);
    sonde_proto_number(&mapping, MAPPING_START, region.start);
    sonde_proto_number(&mapping, MAPPING_LIMIT, region.start + region.size);
    sonde_proto_number(&mapping, MAPPING_OFFSET, region.file_offset);
    sonde_proto_number(&mapping, MAPPING_PATH, string_of(writer, region.path));
    sonde_proto_number(&mapping, MAPPING_BUILD_ID, string_of(writer, region.build_id));
    for (unsigned field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINED; field++)
        sonde_proto_number(&mapping, field, true);
    sonde_proto_number(&mapping, MAPPING_IS_KERNEL, frame->is_kernel);
    sonde_proto_nest(&writer->message, PROFILE_MAPPING, &mapping);
    return id;
}

/* It gets no system name, or pprof would strip the name of its templates and parameters. */
static uint32_t put_function(struct writer *writer, const struct sonde_line *line)
{
    const void *key[] = {line->function, line->file};
    size_t known = writer->functions.count;
    uint32_t id = sonde_intern(&writer->functions, key, sizeof key) + 1;
    if (id <= known)
        return id;
    struct sonde_buffer function = {0};
    sonde_proto_number(&function, FUNCTION_ID, id);
    sonde_proto_number(&function, FUNCTION_NAME, string_of(writer, line->function->label));
    sonde_proto_number(&function, FUNCTION_FILE, string_of(writer, line->file));
    sonde_proto_nest(&writer->message, PROFILE_FUNCTION, &function);
    return id;
}

static void put_location(struct writer *writer, const struct sonde_frame *frame)
{
    struct sonde_buffer location = {0}, line = {0};
    sonde_proto_number(&location, LOCATION_ID, frame->index + 1);
    sonde_proto_number(&location, LOCATION_MAPPING, put_mapping(writer, frame));
    sonde_proto_number(&location, LOCATION_ADDRESS, sonde_lookup_address(frame));
    const struct sonde_line *lines;
    size_t count = sonde_profile_lines(writer->profile, frame, &lines);
    for (size_t i = 0; i < count; i++) {
        sonde_proto_number(&line, LINE_FUNCTION, put_function(writer, &lines[i]));
        sonde_proto_number(&line, LINE_NUMBER, lines[i].line);
        sonde_proto_nest(&location, LOCATION_LINE, &line);
    }
    sonde_proto_nest(&writer->message, PROFILE_LOCATION, &location);
}

/* pprof names a profile after its first mapping, so the kernel's comes last. */
static void put_locations(struct writer *writer, bool in_kernel)
{
    for (uint32_t i = 0; i < writer->is_frame_used.count; i++) {
        const struct sonde_frame *frame = sonde_profile_frame(writer->profile, i);
        if (writer->is_frame_used.items[i] && frame->is_kernel == in_kernel)
            put_location(writer, frame);
    }
}

/* The format asks for gzip, though pprof itself does without. */
static void put_compressed(struct writer *writer, struct sonde_output *output)
{
    struct sonde_buffer compressed = {0};
    struct sonde_error error;
    const struct sonde_buffer *result = &compressed;
    if (!sonde_run_program(
            &(struct sonde_program){.arguments = (const char *[]){"gzip", "-n", NULL},
                                    .input = writer->message.items,
                                    .input_size = writer->message.count,
                                    .output = &compressed},
            &error)) {
        sonde_profile_warn(writer->profile, "the profile is not compressed: %s", error.message);
        result = &writer->message;
    }
    sonde_put_bytes(output, result->items, result->count);
    sonde_buffer_free(&compressed);
}

static void free_writer(struct writer *writer)
{
    sonde_buffer_free(&writer->message);
    sonde_buffer_free(&writer->name);
    sonde_interner_free(&writer->strings);
    sonde_interner_free(&writer->sample_keys);
    sonde_interner_free(&writer->mappings);
    sonde_interner_free(&writer->functions);
    free(writer->samples.items);
    free(writer->is_frame_used.items);
    sonde_region_finder_free(&writer->finder);
}

bool sonde_export_pprof(const struct sonde_export *export, struct sonde_output *output,
                        struct sonde_error *error)
{
    (void)error;
    struct writer writer = {
        .profile = export->profile,
        .columns = sonde_pprof_columns(sonde_profile_facts(export->profile), &export->weight),
        .finder.profile = export->profile,
    };
    string_of(&writer, ""); /* it must be string 0 */
    sum_columns(&writer, export->weight);
    put_description(&writer, &export->weight);
    for (size_t i = 0; i < writer.samples.count; i++)
        put_sample(&writer, (const void *)writer.sample_keys.items[i].text,
                   writer.samples.items[i].values);
    put_locations(&writer, false);
    put_locations(&writer, true);
    for (size_t i = 0; i < writer.strings.count; i++)
        sonde_proto_bytes(&writer.message, PROFILE_STRING, writer.strings.items[i].text,
                          writer.strings.items[i].size);
    put_compressed(&writer, output);
    free_writer(&writer);
    return true;
}
