/* Reads the JSON dump, Sonde's or SerenityOS's. */
#include "read/chunks.h"
#include "read/dump_record.h"
#include "read/dump_source.h"
#include "read/readers.h"

/* Where SerenityOS's kernel begins, and where most others do. */
#define SERENITY_KERNEL_32 0xc0000000u
#define SERENITY_KERNEL_64 0x2000000000u
#define UPPER_HALF ((uint64_t)1 << 63)

struct dump_reader {
    struct sonde_profile *profile;
    struct sonde_dump_source *dump;
    struct sonde_dump_parser parser;
    bool has_strings, has_summary, has_marks, has_events;
    const char *events_at; /* while they wait for the strings and the summary */
    const char *summary_at;
    bool has_names; /* its stacks are not addresses */
    bool has_divided_stacks;
    uint64_t highest_address, highest_mapping, unknown_events;
};

static bool is_dump(const char *text, size_t size)
{
    /* Speedscope's keys end the search early, and rule out its files whatever else they have. */
    static const char *const keys[] = {"profiles", "shared", "events", "strings", "sonde", NULL};
    const int first_of_ours = 2;
    return sonde_json_first_key(text, size, keys) >= first_of_ours;
}

static bool enter_member(struct sonde_json *json, const char *key)
{
    for (sonde_json_enter(json, '{'); sonde_json_member(json); sonde_json_skip(json))
        if (sonde_json_is(json, key))
            return true;
    return false;
}

/* Reads nothing else, since a newer version may have changed all the rest. 0 if it has none. */
static uint64_t find_version(const char *text, size_t size)
{
    struct sonde_json json;
    sonde_json_open(&json, text, size);
    sonde_json_find_object(&json);
    bool has_version = enter_member(&json, "sonde") && enter_member(&json, "version");
    uint64_t version = has_version ? sonde_json_integer(&json) : 0;
    sonde_json_close(&json);
    return version;
}

static struct sonde_slice keep_bytes(struct dump_reader *reader, const void *bytes, size_t size)
{
    return (struct sonde_slice){(void *)sonde_arena_copy(&reader->profile->arena, bytes, size),
                                size};
}

static void read_strings(struct dump_reader *reader)
{
    struct sonde_json *json = &reader->parser.json;
    struct sonde_dump_source *dump = reader->dump;
    sonde_json_enter(json, '[');
    while (sonde_json_kept_element(json, dump->strings.count) && sonde_parse_name(json))
        SONDE_APPEND(dump->strings, keep_bytes(reader, json->text, json->size));
    dump->source.string_count = dump->strings.count;
}

static void add_mark(struct sonde_dump_source *dump, const struct sonde_record *mark)
{
    if (mark->type == SONDE_RECORD_LOST) {
        uint64_t type = sonde_field(mark, SONDE_AT_LOST_TYPE);
        if (!sonde_has_field(mark, SONDE_AT_LOST_TYPE) || type >= SONDE_TYPE_LIMIT)
            return;
        dump->source.lost[type] += sonde_field(mark, SONDE_AT_LOST_COUNT);
    }
    sonde_spool_add(&dump->marks, mark);
}

static void read_marks(struct dump_reader *reader)
{
    struct sonde_dump_parser *parser = &reader->parser;
    reader->has_marks = true;
    for (sonde_json_enter(&parser->json, '['); sonde_json_element(&parser->json);)
        if (sonde_parse_record(parser, SONDE_SET_OF_MARKS))
            add_mark(reader->dump, &parser->record);
}

static void read_summary(struct dump_reader *reader)
{
    struct sonde_dump_parser *parser = &reader->parser;
    struct sonde_json *json = &parser->json;
    struct sonde_record *summary = &reader->dump->source.summary;
    reader->summary_at = json->at;
    for (sonde_json_enter(json, '{'); sonde_json_member(json);) {
        reader->has_names |= sonde_json_is(json, "frames");
        if (sonde_json_is(json, "marks")) {
            read_marks(reader);
            continue;
        }
        parser->record = *summary;
        parser->data.count = 0;
        if (sonde_json_peek(json) == SONDE_JSON_NULL ||
            !sonde_parse_own_field(parser, SONDE_RECORD_DESCRIPTION))
            sonde_json_skip(json);
        *summary = parser->record;
        if (parser->data.count > 0)
            summary->data = keep_bytes(reader, parser->data.items, parser->data.count);
    }
}

/* Anything with a name, but for the likes of "/usr/lib/libc.so: .data". */
static bool may_be_code(struct sonde_slice name)
{
    if (sonde_find_bytes(name.bytes, name.size, ": .", strlen(": .")))
        return sonde_find_bytes(name.bytes, name.size, ": .text", strlen(": .text"));
    return name.size > 0;
}

static void note_mapping(struct dump_reader *reader, struct sonde_record *mmap)
{
    if (!reader->parser.says_if_code && may_be_code(mmap->text))
        sonde_set_field(mmap, SONDE_AT_FLAGS, sonde_field(mmap, SONDE_AT_FLAGS) | SONDE_EXECUTABLE);
    uint64_t start = sonde_field(mmap, SONDE_AT_MAP_START);
    if (start < UPPER_HALF)
        reader->highest_mapping = SONDE_MAX(reader->highest_mapping, start);
}

/* A dump without marks, such as SerenityOS's, has only this count in each event. */
static void note_lost_samples(struct dump_reader *reader, const struct sonde_record *event)
{
    if (reader->parser.lost_samples == 0)
        return;
    struct sonde_record mark = {.type = SONDE_RECORD_LOST, .time_ns = event->time_ns};
    sonde_set_field(&mark, SONDE_AT_LOST_TYPE, SONDE_SAMPLE);
    sonde_set_field(&mark, SONDE_AT_LOST_COUNT, reader->parser.lost_samples);
    sonde_set_field(&mark, SONDE_AT_LOST_DURATION, 0);
    sonde_set_field(&mark, SONDE_AT_AFTER, reader->dump->events.count);
    add_mark(reader->dump, &mark);
}

static void add_event(struct dump_reader *reader)
{
    struct sonde_record *event = &reader->parser.record;
    const struct sonde_dump_stack *stack = &reader->parser.stack;
    if (event->type == SONDE_MMAP)
        note_mapping(reader, event);
    if (!reader->has_marks)
        note_lost_samples(reader, event);
    reader->has_divided_stacks |= stack->has_kernel_frames;
    /* An outer frame may be any garbage, so only the innermost tells. */
    if (stack->addresses.count > 0)
        reader->highest_address = SONDE_MAX(reader->highest_address, stack->addresses.items[0]);
    reader->dump->source.events[event->type]++;
    sonde_spool_add(&reader->dump->events, event);
}

static void read_events(struct dump_reader *reader)
{
    struct sonde_json *json = &reader->parser.json;
    for (sonde_json_enter(json, '['); sonde_json_element(json);) {
        if (sonde_parse_record(&reader->parser, SONDE_SET_OF_EVENTS))
            add_event(reader);
        else
            reader->unknown_events += !json->failed;
        sonde_input_progress(&reader->profile->input, (size_t)(json->at - json->start));
    }
}

static void pass_over_events(struct dump_reader *reader)
{
    struct sonde_json *json = &reader->parser.json;
    reader->events_at = json->at;
    for (sonde_json_enter(json, '['); sonde_json_element(json); sonde_json_skip(json))
        sonde_input_progress(&reader->profile->input, (size_t)(json->at - json->start));
}

static bool is_first(struct sonde_json *json, bool *has_been_seen)
{
    if (*has_been_seen)
        return sonde_json_fail(json, "\"%.*s\" comes twice", (int)json->size, json->text);
    return *has_been_seen = true;
}

static void read_top_level(struct dump_reader *reader)
{
    struct sonde_json *json = &reader->parser.json;
    for (sonde_json_enter(json, '{'); sonde_json_member(json);) {
        if (sonde_json_is(json, "strings") && is_first(json, &reader->has_strings))
            read_strings(reader);
        else if (sonde_json_is(json, "sonde") && is_first(json, &reader->has_summary))
            read_summary(reader);
        else if (!sonde_json_is(json, "events") || !is_first(json, &reader->has_events))
            sonde_json_skip(json);
        else if (reader->has_strings && reader->has_summary && !reader->has_names)
            read_events(reader);
        else
            pass_over_events(reader);
    }
    if (!reader->has_events)
        sonde_json_fail(json, "the dump has no \"events\"");
    if (sonde_json_has_more(json, "dump"))
        sonde_profile_warn(reader->profile, "the text after the end of the dump was ignored");
}

static void guess_layout(struct dump_reader *reader)
{
    struct sonde_record *summary = &reader->dump->source.summary;
    bool is_wide =
        reader->highest_address > UINT32_MAX || reader->highest_mapping >= SERENITY_KERNEL_32;
    if (!sonde_has_field(summary, SONDE_SUMMARY_WORD_SIZE))
        sonde_set_field(summary, SONDE_SUMMARY_WORD_SIZE,
                        is_wide || reader->has_divided_stacks ? 8 : 4);
    if (reader->has_divided_stacks)
        return;
    bool is_serenity =
        reader->highest_address < UPPER_HALF && reader->highest_mapping < SERENITY_KERNEL_64;
    reader->dump->kernel_start = !is_serenity ? UPPER_HALF
                                 : is_wide    ? SERENITY_KERNEL_64
                                              : SERENITY_KERNEL_32;
}

/* A dump that merely ends too soon still gives what came before. */
static bool is_usable(struct dump_reader *reader, struct sonde_error *error)
{
    struct sonde_json *json = &reader->parser.json;
    reader->profile->facts.is_cut_short |= json->is_cut_short;
    if (json->failed && !json->is_cut_short)
        return sonde_fail(error, "%s", json->error.message);
    json->failed = json->is_cut_short = false;
    json->depth = 0;
    return true;
}

static bool read_dump(struct dump_reader *reader, struct sonde_error *error)
{
    struct sonde_profile *profile = reader->profile;
    struct sonde_dump_source *dump = reader->dump;
    struct sonde_record *summary = &dump->source.summary;
    struct sonde_json *json = &reader->parser.json;
    read_top_level(reader);
    uint64_t version = json->failed ? find_version(json->start, (size_t)(json->end - json->start))
                                    : sonde_field(summary, SONDE_SUMMARY_VERSION);
    if (version > SONDE_FORMAT_VERSION)
        return sonde_refuse_version(version, error);
    if (!is_usable(reader, error))
        return false;
    if (!reader->has_events)
        return sonde_fail(error, "it is a JSON dump, but cut off before its events");
    profile->facts.format = reader->has_summary ? "json" : "serenity";
    if (reader->has_names) {
        sonde_read_named_dump(profile, json, reader->summary_at, reader->events_at);
        return is_usable(reader, error);
    }
    if (reader->events_at) {
        sonde_json_seek(json, reader->events_at);
        read_events(reader);
    }
    sonde_set_field(summary, SONDE_SUMMARY_UNKNOWN_EVENTS,
                    sonde_field(summary, SONDE_SUMMARY_UNKNOWN_EVENTS) + reader->unknown_events);
    guess_layout(reader);
    profile->source = &dump->source;
    return is_usable(reader, error) && sonde_spool_finish(&dump->events, error) &&
           sonde_spool_finish(&dump->marks, error);
}

enum sonde_reading sonde_read_dump(struct sonde_profile *profile, const char *text, size_t size,
                                   struct sonde_error *error)
{
    if (!is_dump(text, size))
        return SONDE_NOT_THIS_FORMAT;
    struct dump_reader *reader = sonde_allocate(1, sizeof *reader);
    reader->profile = profile;
    reader->dump = sonde_dump_source_new();
    reader->parser.source = &reader->dump->source;
    sonde_profile_own(profile, reader->dump, sonde_dump_source_free);
    sonde_json_open(&reader->parser.json, text, size);
    sonde_json_find_object(&reader->parser.json);
    bool is_read = read_dump(reader, error);
    sonde_dump_parser_free(&reader->parser);
    free(reader);
    return is_read ? SONDE_READ_WELL : SONDE_READ_BADLY;
}
