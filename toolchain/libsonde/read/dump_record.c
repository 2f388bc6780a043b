/* Parses an object of the JSON dump by the same tables that the core writes it by. */
#include "read/dump_record.h"

#include "base/text.h"
#include "base/units.h"

enum {
    UNKNOWN = -1,
    LONGEST_NAME = 64 << 10
};

/* A name is handled again for each event and frame that uses it, so it may be no longer than in
 * the binary form, where it must fit in a chunk. */
bool sonde_parse_name(struct sonde_json *json)
{
    return sonde_json_string(json) &&
           (json->size <= LONGEST_NAME ||
            sonde_json_fail(json, "a name is longer than the limit of %d KiB", LONGEST_NAME >> 10));
}

/* A word that a later version added leaves the field out. */
static void parse_word(struct sonde_dump_parser *parser, const struct sonde_type_field *field)
{
    struct sonde_json *json = &parser->json;
    if (sonde_json_peek(json) == SONDE_JSON_NUMBER) {
        sonde_set_field(&parser->record, field->index, sonde_json_integer(json));
        return;
    }
    sonde_json_string(json);
    for (uint64_t value = 0; value < SONDE_TYPE_LIMIT; value++) {
        const char *word = sonde_word_for(field, value);
        if (word && sonde_json_is(json, word)) {
            sonde_set_field(&parser->record, field->index, value);
            return;
        }
    }
}

static void parse_hex(struct sonde_json *json, struct sonde_buffer *bytes)
{
    sonde_parse_name(json);
    bytes->count = 0;
    for (size_t i = 0; i < json->size; i += 2) {
        int high = sonde_hex_digit(json->text[i]);
        int low = i + 1 < json->size ? sonde_hex_digit(json->text[i + 1]) : -1;
        if (high < 0 || low < 0)
            sonde_json_fail(json, "a build ID is not hexadecimal");
        else
            SONDE_APPEND(*bytes, (uint8_t)(high << 4 | low));
    }
}

static void parse_arguments(struct sonde_dump_parser *parser, unsigned first)
{
    struct sonde_record *record = &parser->record;
    size_t count =
        sonde_json_integers(&parser->json, record->fields + first, SONDE_RECORD_FIELDS - first);
    record->present |= (uint32_t)((((uint64_t)1 << count) - 1) << first);
}

static void parse_field(struct sonde_dump_parser *parser, const struct sonde_type_field *field)
{
    struct sonde_json *json = &parser->json;
    struct sonde_record *record = &parser->record;
    switch (field->kind) {
    case SONDE_AS_WORD:
    case SONDE_AS_TYPE:
        parse_word(parser, field);
        break;
    case SONDE_AS_BOOLEAN:
    case SONDE_AS_FLAG:
        parser->says_if_code |= field->kind == SONDE_AS_BOOLEAN;
        if (sonde_json_boolean(json))
            sonde_set_field(record, field->index, sonde_field(record, field->index) | field->bit);
        break;
    case SONDE_AS_TEXT:
        sonde_parse_name(json);
        parser->text.count = 0;
        sonde_buffer_append(&parser->text, json->text, json->size);
        break;
    case SONDE_AS_HEX:
        parse_hex(json, &parser->data);
        break;
    case SONDE_AS_BASE64:
        parser->data.count = 0;
        if (sonde_json_string(json) && !sonde_decode_base64(json->text, json->size, &parser->data))
            sonde_json_fail(json, "a trace's data is not base64");
        break;
    case SONDE_AS_ARGUMENTS:
        parse_arguments(parser, field->index);
        break;
    case SONDE_AS_PROVIDED: /* read once the definition is known */
        parser->provided = sonde_json_postpone(json);
        break;
    case SONDE_AS_STRING:
        sonde_json_skip(json);
        break;
    default:
        sonde_set_field(record, field->index, sonde_json_integer(json));
    }
}

bool sonde_parse_own_field(struct sonde_dump_parser *parser, uint32_t type)
{
    for (const struct sonde_type_field *field = sonde_type_row(type)->fields; field->name;
         field++) {
        if (sonde_json_is(&parser->json, field->name) && !(field->traits & SONDE_NOT_DUMPED)) {
            parse_field(parser, field);
            return true;
        }
    }
    return false;
}

static uint64_t parse_provided_value(struct sonde_dump_parser *parser, char type)
{
    struct sonde_json *json = &parser->json;
    if (type == 'b')
        return sonde_json_boolean(json);
    if (type == 's') {
        sonde_json_string(json);
        sonde_buffer_append(&parser->text, json->text, json->size);
        return json->size;
    }
    uint64_t number = sonde_json_integer(json);
    return type == 'i' ? sonde_zigzag64(number) : number;
}

/* The members may come in any order, but their texts must be laid out in the definition's. */
static void parse_provided(struct sonde_dump_parser *parser)
{
    struct sonde_json *json = &parser->json;
    struct sonde_source *source = parser->source;
    struct sonde_slice definition =
        source->string(source, sonde_field(&parser->record, SONDE_AT_DEFINITION));
    struct sonde_slice names[SONDE_RECORD_FIELDS];
    const char *places[SONDE_RECORD_FIELDS] = {0}, *resume = json->at;
    char types[SONDE_RECORD_FIELDS];
    unsigned end = SONDE_AT_VALUES;
    while (end < SONDE_RECORD_FIELDS &&
           (types[end] = sonde_next_provided(&definition, &names[end])))
        end++;

    sonde_json_seek(json, parser->provided);
    for (sonde_json_enter(json, '{'); sonde_json_member(json); sonde_json_skip(json)) {
        unsigned i = SONDE_AT_VALUES;
        while (i < end && (places[i] || names[i].size != json->size ||
                           memcmp(names[i].bytes, json->text, json->size) != 0))
            i++;
        if (i < end)
            places[i] = json->at;
    }
    for (unsigned i = SONDE_AT_VALUES; i < end; i++) {
        if (!places[i])
            continue;
        sonde_json_seek(json, places[i]);
        sonde_set_field(&parser->record, i, parse_provided_value(parser, types[i]));
    }
    sonde_json_seek(json, resume);
}

/* The type decides what the other keys mean, so if it is not first, the object is read twice.
 * SONDE_TYPE_LIMIT for a type from the future; UNKNOWN, after the object, if it has none. */
static int parse_type(struct sonde_json *json)
{
    const char *start = json->at;
    unsigned depth = json->depth;
    sonde_json_enter(json, '{');
    for (bool is_first = true; sonde_json_member(json); is_first = false) {
        if (!sonde_json_is(json, "type") || sonde_json_peek(json) != SONDE_JSON_STRING) {
            sonde_json_skip(json);
            continue;
        }
        sonde_json_string(json);
        int type = (int)sonde_type_named(json->text, json->size);
        if (!is_first && !json->failed) {
            json->at = start;
            json->depth = depth;
            sonde_json_enter(json, '{');
        }
        return type;
    }
    return UNKNOWN;
}

struct seen_keys {
    bool has_ns, has_tid;
    uint64_t ms;
};

static bool parse_common_field(struct sonde_dump_parser *parser, struct seen_keys *seen)
{
    struct sonde_json *json = &parser->json;
    struct sonde_record *record = &parser->record;
    if (sonde_json_is(json, "pid")) {
        record->pid = sonde_json_integer(json);
    } else if (sonde_json_is(json, "tid")) {
        record->tid = sonde_json_integer(json);
        seen->has_tid = true;
    } else if (sonde_json_is(json, "cpu")) {
        record->cpu = (uint16_t)sonde_json_integer(json);
    } else if (sonde_json_is(json, "time_ns")) {
        record->time_ns = sonde_json_integer(json);
        seen->has_ns = true;
    } else if (sonde_json_is(json, "timestamp")) {
        seen->ms = sonde_json_integer(json);
    } else if (sonde_json_is(json, "lost_samples")) {
        parser->lost_samples = sonde_json_integer(json);
    } else if (!sonde_is_event_type(record->type) && sonde_json_is(json, "after")) {
        sonde_set_field(record, SONDE_AT_AFTER, sonde_json_integer(json));
    } else {
        return false;
    }
    return true;
}

bool sonde_parse_record(struct sonde_dump_parser *parser, uint64_t types)
{
    struct sonde_json *json = &parser->json;
    struct sonde_record *record = &parser->record;
    int type = parse_type(json);
    if (type == UNKNOWN)
        return false;
    bool is_wanted = sonde_is_in_set(types, (uint32_t)type);
    record->type = (uint32_t)type;
    record->cpu = record->present = 0;
    record->pid = record->time_ns = parser->lost_samples = 0;
    parser->text.count = parser->data.count = 0;
    parser->provided = NULL;
    parser->says_if_code = false;
    sonde_begin_stack(&parser->stack);

    struct seen_keys seen = {0};
    while (sonde_json_member(json))
        if (!is_wanted || sonde_json_peek(json) == SONDE_JSON_NULL ||
            !(parse_common_field(parser, &seen) || sonde_parse_stack_member(json, &parser->stack) ||
              sonde_parse_own_field(parser, record->type)))
            sonde_json_skip(json);
    if (!is_wanted || json->failed)
        return false;

    if (!seen.has_ns)
        record->time_ns = SONDE_MIN(seen.ms, UINT64_MAX / NS_PER_MS) * NS_PER_MS;
    if (!seen.has_tid)
        record->tid = record->pid;
    if (parser->provided)
        parse_provided(parser);
    record->text = (struct sonde_slice){parser->text.items, parser->text.count};
    record->data = (struct sonde_slice){parser->data.items, parser->data.count};
    sonde_finish_stack(json, &parser->stack,
                       (unsigned)sonde_field(&parser->source->summary, SONDE_SUMMARY_WORD_SIZE),
                       record);
    return !json->failed;
}

void sonde_dump_parser_free(struct sonde_dump_parser *parser)
{
    sonde_json_close(&parser->json);
    sonde_buffer_free(&parser->text);
    sonde_buffer_free(&parser->data);
    free(parser->stack.addresses.items);
    free(parser->stack.exact.items);
    for (unsigned which = 0; which < SONDE_PARTS; which++) {
        sonde_buffer_free(&parser->stack.registers[which]);
        sonde_buffer_free(&parser->stack.copies[which]);
    }
}
