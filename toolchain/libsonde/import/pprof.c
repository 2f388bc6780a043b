/* Reads pprof's profile.proto. Each of its sample types becomes a weight. */
#include "analysis/figures.h"
#include "export/pprof_fields.h"
#include "import/demangling.h"
#include "import/importers.h"
#include "import/protobuf.h"
#include "import/weights.h"

#include <inttypes.h>

enum {
    FIELDS_TO_RECOGNIZE = 64,
    NOT_KEPT = -1
};

struct messages {
    struct sonde_bytes *items;
    size_t count, capacity;
};

struct numbers {
    uint64_t *items;
    size_t count, capacity;
};

struct column {
    struct sonde_text name;
    enum sonde_unit unit;
    uint64_t factor; /* from its own unit to that */
    int field;       /* among the amounts, or NOT_KEPT */
};

struct mapping {
    struct sonde_text path;
    uint64_t start, offset;
    bool is_kernel;
};

struct function {
    struct sonde_text name, file;
};

/* Its frames, the innermost first. */
struct location {
    size_t first, count;
};

struct reader {
    struct sonde_profile *profile;
    struct sonde_bytes whole;
    struct messages lists[PROFILE_STRING + 1]; /* by field */
    bool is_sondes;

    SONDE_ARRAY(struct column) columns;
    int counting_column; /* the number of samples, or NOT_KEPT */
    size_t weight_count;
    SONDE_ARRAY(struct mapping) mappings;
    SONDE_ARRAY(struct function) functions;
    SONDE_ARRAY(struct location) locations;
    struct sonde_map ids[PROFILE_STRING]; /* by field, then by id: the index in those three */
    SONDE_ARRAY(const struct sonde_frame *) frames;
    struct sonde_demangling names;
    struct numbers location_ids, values;
};

static bool is_sample_type(struct sonde_bytes message)
{
    struct sonde_proto_field field;
    unsigned count = 0;
    while (sonde_next_field(&message, &field) && !field.has_bytes && field.id - 1 < TYPE_UNIT)
        count++;
    return count > 0 && sonde_bytes_left(&message) == 0 && !message.failed && !field.has_bytes;
}

/* It has no signature, but its fields have a form that no text has for long. */
static bool recognizes(const char *text, size_t size)
{
    struct sonde_bytes message = sonde_bytes_of(text, size);
    bool has_type = false;
    unsigned count = 0;
    for (struct sonde_proto_field field; sonde_next_field(&message, &field); count++) {
        if (field.id == 0 || (field.id <= PROFILE_STRING && !field.has_bytes))
            return false;
        has_type |= field.id == PROFILE_SAMPLE_TYPE && is_sample_type(field.bytes);
        if (has_type && count >= FIELDS_TO_RECOGNIZE)
            return true;
    }
    return has_type && count > 2;
}

static struct sonde_text string_at(struct reader *reader, uint64_t index)
{
    const struct messages *strings = &reader->lists[PROFILE_STRING];
    if (index >= strings->count) {
        sonde_profile_fail(reader->profile, "there is no string %" PRIu64, index);
        return sonde_text_of("");
    }
    const struct sonde_bytes *bytes = &strings->items[index];
    return (struct sonde_text){(const char *)bytes->at, sonde_bytes_left(bytes)};
}

static struct sonde_text string_in(struct reader *reader, struct sonde_bytes message, unsigned id)
{
    return string_at(reader, sonde_field_number(message, id));
}

static bool are_equal(struct sonde_text one, struct sonde_text other)
{
    return one.size == other.size && memcmp(one.start, other.start, one.size) == 0;
}

static struct column read_column(struct reader *reader, struct sonde_bytes type)
{
    const char *unit = sonde_import_text(reader->profile, string_in(reader, type, TYPE_UNIT));
    const struct sonde_weight_unit *known = sonde_find_weight_unit(unit);
    struct column column = {string_in(reader, type, TYPE_NAME), SONDE_UNIT_COUNT, 1, NOT_KEPT};
    if (known && known->nanoseconds)
        column =
            (struct column){column.name, SONDE_UNIT_TIME, (uint64_t)known->nanoseconds, NOT_KEPT};
    else
        sonde_unit_named(unit, &column.unit);
    return column;
}

static void keep_column(struct reader *reader, struct column *column)
{
    if (column->field != NOT_KEPT)
        return;
    unsigned field = sonde_import_weight(reader->profile, column->name, column->unit, 0,
                                         reader->counting_column != NOT_KEPT);
    if (field < reader->weight_count)
        sonde_profile_fail(reader->profile, "two of its sample types have one name");
    column->field = (int)field;
    reader->weight_count = field + 1;
}

/* Samples that only come with their period's multiple need no weight of their own. */
static bool take_period(struct reader *reader)
{
    const struct column *other = &reader->columns.items[reader->columns.count - 1];
    struct sonde_facts *facts = sonde_import_facts(reader->profile);
    uint64_t period = sonde_field_number(reader->whole, PROFILE_PERIOD);
    if (reader->columns.count == 1)
        return true;
    if (reader->columns.count > 2 || reader->counting_column != 0 || period == 0)
        return false;
    facts->sample_period = period * other->factor;
    if (other->unit != SONDE_UNIT_TIME) {
        facts->sampler = SONDE_SAMPLER_COUNTER;
        facts->sample_counter = sonde_import_text(reader->profile, other->name);
    }
    return true;
}

/* pprof shows the last type, unless the file names another. */
static void read_columns(struct reader *reader)
{
    const struct messages *types = &reader->lists[PROFILE_SAMPLE_TYPE];
    struct sonde_text usual = string_in(reader, reader->whole, PROFILE_DEFAULT_TYPE);
    size_t first = types->count - 1;
    for (size_t i = 0; i < types->count; i++) {
        struct column column = read_column(reader, types->items[i]);
        SONDE_APPEND(reader->columns, column);
        if (sonde_text_is(column.name, "samples") && column.unit == SONDE_UNIT_COUNT)
            reader->counting_column = (int)i;
        first = usual.size && are_equal(column.name, usual) ? i : first;
    }
    if ((int)first == reader->counting_column && take_period(reader))
        return;
    if (reader->counting_column == NOT_KEPT &&
        sonde_field_number(reader->whole, PROFILE_PERIOD) > 1)
        sonde_profile_warn(reader->profile, "its values are estimates from samples, but it does "
                                            "not say from how many, so no sampling error is shown");
    keep_column(reader, &reader->columns.items[first]);
    for (size_t i = 0; i < types->count; i++)
        if ((int)i != reader->counting_column)
            keep_column(reader, &reader->columns.items[i]);
}

/* All three kinds of message have their id first. */
static void note_id(struct reader *reader, unsigned list, size_t index)
{
    uint64_t id = sonde_field_number(reader->lists[list].items[index], MAPPING_ID);
    *sonde_map_at(&reader->ids[list], id) = index;
}

static void read_mappings(struct reader *reader)
{
    for (size_t i = 0; i < reader->lists[PROFILE_MAPPING].count; i++) {
        struct sonde_bytes message = reader->lists[PROFILE_MAPPING].items[i];
        struct mapping mapping = {string_in(reader, message, MAPPING_PATH),
                                  sonde_field_number(message, MAPPING_START),
                                  sonde_field_number(message, MAPPING_OFFSET),
                                  sonde_field_number(message, MAPPING_IS_KERNEL)};
        mapping.is_kernel |= sonde_text_contains(mapping.path, "[kernel");
        if (mapping.is_kernel)
            mapping.path = sonde_text_of("[kernel]");
        SONDE_APPEND(reader->mappings, mapping);
        note_id(reader, PROFILE_MAPPING, i);
    }
}

static void read_functions(struct reader *reader)
{
    for (size_t i = 0; i < reader->lists[PROFILE_FUNCTION].count; i++) {
        struct sonde_bytes message = reader->lists[PROFILE_FUNCTION].items[i];
        struct function function = {string_in(reader, message, FUNCTION_NAME),
                                    string_in(reader, message, FUNCTION_FILE)};
        if (function.name.size == 0)
            function.name = string_in(reader, message, FUNCTION_SYSTEM_NAME);
        sonde_note_name(&reader->names, function.name);
        SONDE_APPEND(reader->functions, function);
        note_id(reader, PROFILE_FUNCTION, i);
    }
    sonde_demangle_noted(&reader->names, reader->profile);
}

static void add_line(struct reader *reader, struct sonde_named_frame frame, struct sonde_bytes line)
{
    uint64_t id = sonde_field_number(line, LINE_FUNCTION);
    const uint64_t *index = sonde_map_find(&reader->ids[PROFILE_FUNCTION], id);
    if (index) {
        frame.function = sonde_demangled(&reader->names, reader->functions.items[*index].name);
        frame.file = reader->functions.items[*index].file;
        frame.origin = reader->is_sondes ? frame.origin : frame.file;
        frame.line = (uint32_t)sonde_field_number(line, LINE_NUMBER);
    } else if (id != 0) {
        sonde_profile_fail(reader->profile, "there is no function %" PRIu64, id);
    }
    SONDE_APPEND(reader->frames, sonde_import_frame(reader->profile, &frame));
}

/* Inlined functions are frames, as in pprof; but Sonde's own stacks come back as they were. */
static void read_location(struct reader *reader, struct sonde_bytes message)
{
    struct location location = {.first = reader->frames.count};
    struct sonde_named_frame frame = {.address = sonde_field_number(message, LOCATION_ADDRESS)};
    const uint64_t *index = sonde_map_find(&reader->ids[PROFILE_MAPPING],
                                           sonde_field_number(message, LOCATION_MAPPING));
    struct mapping mapping = index ? reader->mappings.items[*index] : (struct mapping){0};
    frame.object = mapping.path;
    frame.is_kernel = mapping.is_kernel || frame.address >= SONDE_UPPER_HALF;
    for (struct sonde_proto_field field; sonde_next_field(&message, &field);) {
        if (field.id == LOCATION_LINE && reader->is_sondes)
            reader->frames.count = location.first;
        if (field.id == LOCATION_LINE)
            add_line(reader, frame, field.bytes);
    }
    if (reader->frames.count == location.first) {
        frame.address += frame.is_kernel ? 0 : mapping.offset - mapping.start;
        add_line(reader, frame, sonde_bytes_of(NULL, 0));
    }
    location.count = reader->frames.count - location.first;
    SONDE_APPEND(reader->locations, location);
}

static uint32_t import_stack(struct reader *reader)
{
    uint32_t stack = 0;
    for (size_t i = reader->location_ids.count; i-- > 0;) {
        uint64_t id = reader->location_ids.items[i];
        const uint64_t *index = sonde_map_find(&reader->ids[PROFILE_LOCATION], id);
        if (!index)
            sonde_profile_fail(reader->profile, "there is no location %" PRIu64, id);
        if (!index || sonde_profile_failed(reader->profile, NULL))
            break;
        const struct location *location = &reader->locations.items[*index];
        for (size_t at = location->first + location->count; at-- > location->first;)
            stack = sonde_import_callee(reader->profile, stack, reader->frames.items[at]);
    }
    return stack;
}

struct owner {
    struct sonde_text process, thread;
    int64_t pid, tid;
};

static void read_label(struct reader *reader, struct sonde_bytes label, struct owner *owner)
{
    struct sonde_text key = string_in(reader, label, LABEL_KEY);
    struct sonde_text text = string_in(reader, label, LABEL_TEXT);
    uint64_t number = sonde_field_number(label, LABEL_NUMBER);
    bool is_number = text.size == 0 || sonde_text_number(text, 10, &number);
    if (sonde_text_is(key, "process") || sonde_text_is(key, "comm"))
        owner->process = text;
    else if (sonde_text_is(key, "thread"))
        owner->thread = text;
    else if (sonde_text_is(key, "pid") && is_number)
        owner->pid = (int64_t)number;
    else if (sonde_text_is(key, "tid") && is_number)
        owner->tid = (int64_t)number;
}

/* Packed or one at a time. */
static bool append_numbers(struct numbers *numbers, struct sonde_bytes bytes)
{
    while (sonde_bytes_left(&bytes) > 0)
        SONDE_APPEND(*numbers, sonde_bytes_uleb(&bytes));
    return !bytes.failed;
}

static void weigh_sample(struct reader *reader, struct sonde_event *event, uint64_t *amounts)
{
    for (size_t i = 0; i < reader->values.count; i++) {
        const struct column *column = &reader->columns.items[i];
        uint64_t value = reader->values.items[i];
        if (value > INT64_MAX)
            sonde_profile_fail(reader->profile, "a value is negative, as in a difference; give "
                                                "both of its profiles to `sonde diff`");
        if (column->field != NOT_KEPT &&
            __builtin_mul_overflow(value, column->factor, &amounts[column->field]))
            amounts[column->field] = UINT64_MAX;
        if ((int)i == reader->counting_column)
            event->count = SONDE_MAX(event->count, value);
        else if (column->field != NOT_KEPT && value > 0)
            event->count = SONDE_MAX(event->count, 1);
    }
}

static void read_sample(struct reader *reader, struct sonde_bytes message)
{
    struct owner owner = {.pid = -1, .tid = -1};
    bool is_sound = true;
    reader->location_ids.count = reader->values.count = 0;
    for (struct sonde_proto_field field; sonde_next_field(&message, &field);) {
        if (field.id == SAMPLE_LOCATIONS || field.id == SAMPLE_VALUES)
            is_sound &= append_numbers(
                field.id == SAMPLE_VALUES ? &reader->values : &reader->location_ids, field.bytes);
        else if (field.id == SAMPLE_LABEL)
            read_label(reader, field.bytes, &owner);
    }
    if (!is_sound || message.failed || reader->values.count != reader->columns.count) {
        sonde_profile_fail(reader->profile, "a sample does not have one value for each type");
        return;
    }
    uint64_t amounts[SONDE_MOST_IMPORTED_WEIGHTS] = {0};
    struct sonde_event event = {.stack = import_stack(reader),
                                .command = sonde_import_text(reader->profile, owner.process),
                                .amounts = amounts,
                                .amount_count = reader->weight_count};
    event.thread =
        sonde_import_thread(reader->profile, owner.pid, owner.tid, owner.process, owner.thread);
    weigh_sample(reader, &event, amounts);
    sonde_import_event(reader->profile, &event);
}

static void read_profile(struct reader *reader)
{
    struct sonde_profile *profile = reader->profile;
    struct sonde_bytes rest = reader->whole;
    for (struct sonde_proto_field field; sonde_next_field(&rest, &field);)
        if (field.id <= PROFILE_STRING)
            SONDE_APPEND(reader->lists[field.id], field.bytes);
    if (rest.failed || reader->lists[PROFILE_STRING].count == 0) {
        sonde_profile_fail(profile, "it is a pprof profile, but cut off or damaged");
        return;
    }
    reader->is_sondes = sonde_field_number(reader->whole, PROFILE_IS_SONDES);
    read_columns(reader);
    read_mappings(reader);
    read_functions(reader);
    const struct messages *locations = &reader->lists[PROFILE_LOCATION];
    for (size_t i = 0; i < locations->count && !sonde_profile_failed(profile, NULL); i++) {
        read_location(reader, locations->items[i]);
        note_id(reader, PROFILE_LOCATION, i);
    }
    const struct messages *samples = &reader->lists[PROFILE_SAMPLE];
    for (size_t i = 0; i < samples->count && !sonde_profile_failed(profile, NULL); i++)
        read_sample(reader, samples->items[i]);
}

static bool read_pprof(struct sonde_profile *profile, const struct sonde_open_options *options,
                       const char *text, size_t size, struct sonde_error *error)
{
    (void)options;
    struct reader reader = {
        .profile = profile, .whole = sonde_bytes_of(text, size), .counting_column = NOT_KEPT};
    read_profile(&reader);
    for (size_t i = 0; i < SONDE_COUNT(reader.lists); i++)
        free(reader.lists[i].items);
    for (size_t i = 0; i < SONDE_COUNT(reader.ids); i++)
        sonde_map_free(&reader.ids[i]);
    free(reader.columns.items);
    free(reader.mappings.items);
    free(reader.functions.items);
    free(reader.locations.items);
    free((void *)reader.frames.items);
    free(reader.location_ids.items);
    free(reader.values.items);
    sonde_demangling_free(&reader.names);
    return !sonde_profile_failed(profile, error);
}

const struct sonde_importer sonde_pprof_importer = {"pprof", recognizes, read_pprof};
