/* Reads the JSON dump, Sonde's or SerenityOS's. */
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
    bool has_strings, has_summary, has_events;
    const char *events_at; /* while they wait for the strings and the summary */
    const char *summary_at;
    bool has_names; /* its stacks are not addresses */
    bool has_divided_stacks;
    uint64_t highest_address, highest_mapping, unknown_events;
};

/* By the first key that tells. */
static bool is_dump(struct sonde_json *json)
{
    if (!sonde_json_find_object(json))
        return false;
    const char *start = json->at;
    bool is_ours = false, is_foreign = false;
    for (sonde_json_enter(json, '{'); !is_ours && !is_foreign && sonde_json_member(json);) {
        is_ours = sonde_json_is(json, "events") || sonde_json_is(json, "strings") ||
                  sonde_json_is(json, "sonde");
        is_foreign = sonde_json_is(json, "profiles") || sonde_json_is(json, "shared");
        if (!is_ours && !is_foreign)
            sonde_json_skip(json);
    }
    json->at = start;
    json->depth = 0;
    return is_ours;
}

static void read_strings(struct dump_reader *reader)
{
    struct sonde_json *json = &reader->parser.json;
    struct sonde_dump_source *dump = reader->dump;
    for (sonde_json_enter(json, '['); sonde_json_element(json) && sonde_json_string(json);) {
        const char *text = sonde_arena_copy(&reader->profile->arena, json->text, json->size);
        SONDE_APPEND(dump->strings, (struct sonde_slice){(const uint8_t *)text, json->size});
    }
    dump->source.string_count = dump->strings.count;
}

static void add_mark(struct sonde_dump_source *dump, const struct sonde_record *mark)
{
    if (mark->type == SONDE_RECORD_LOST) {
        uint64_t type = sonde_field(mark, SONDE_AT_LOST_TYPE);
        if (!sonde_has_field(mark, SONDE_AT_LOST_TYPE) || type >= SONDE_COUNTED_TYPES)
            return;
        dump->source.lost[type] += sonde_field(mark, SONDE_AT_LOST_COUNT);
    }
    sonde_spool_add(&dump->marks, mark);
}

static void read_marks(struct dump_reader *reader)
{
    struct sonde_dump_parser *parser = &reader->parser;
    for (sonde_json_enter(&parser->json, '['); sonde_json_element(&parser->json);)
        if (sonde_parse_record(parser, SONDE_MASK_MARKS))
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
            summary->data = (struct sonde_slice){(void *)sonde_arena_copy(&reader->profile->arena,
                                                                          parser->data.items,
                                                                          parser->data.count),
                                                 parser->data.count};
        /* The rest may mean something else by now. */
        if (sonde_field(summary, SONDE_SUMMARY_VERSION) > SONDE_FORMAT_VERSION)
            sonde_json_fail(json, "a newer version");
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

/* SerenityOS has no marks, only this count in each event. */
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
    if (!reader->has_summary)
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
        if (sonde_parse_record(&reader->parser, SONDE_MASK_ALL))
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
    if (json->failed)
        return;
    if (!reader->has_events)
        sonde_json_fail(json, "the dump has no \"events\"");
    else if (sonde_json_peek(json) == SONDE_JSON_OBJECT)
        sonde_json_fail(json, "a second dump begins; give each in a file of its own");
    else if (json->at != json->end)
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
    if (sonde_field(summary, SONDE_SUMMARY_VERSION) > SONDE_FORMAT_VERSION)
        return sonde_refuse_version(summary->fields[SONDE_SUMMARY_VERSION], error);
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
        json->at = reader->events_at;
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
    struct dump_reader *reader = sonde_allocate(1, sizeof *reader);
    enum sonde_reading reading = SONDE_NOT_THIS_FORMAT;
    sonde_json_open(&reader->parser.json, text, size);
    if (is_dump(&reader->parser.json)) {
        reader->profile = profile;
        reader->dump = sonde_dump_source_new();
        reader->parser.source = &reader->dump->source;
        sonde_profile_own(profile, reader->dump, sonde_dump_source_free);
        reading = read_dump(reader, error) ? SONDE_READ_WELL : SONDE_READ_BADLY;
    }
    sonde_dump_parser_free(&reader->parser);
    free(reader);
    return reading;
}
