/* Writes recordings by hand, from the format's text and apart from the recorder, so that a test can
 * make any history it likes: a lost chunk, a clock that steps back, a type from the future. */
#ifndef TESTS_READER_FORGE_H
#define TESTS_READER_FORGE_H

#include "base/bytes.h"
#include "format/encode.h"

struct forge {
    struct sonde_buffer file;
    struct sonde_chunk_header common;
};

struct forge_part {
    uint64_t pc;
    const uint64_t *callers; /* outermost first */
    size_t count;
    unsigned end;
    uint8_t hint_mask;
    const uint64_t *hints;
};

struct forge_record {
    uint64_t time;
    unsigned type;
    const uint64_t *fields;
    size_t field_count;
    const char *text;
    const struct forge_part *kernel, *user;
};

#define NUMBERS(...) (const uint64_t[]){__VA_ARGS__}, SONDE_COUNT(((uint64_t[]){__VA_ARGS__}))
#define PART(at, ...)                      \
    &(struct forge_part)                   \
    {                                      \
        at, NUMBERS(__VA_ARGS__), .end = 0 \
    }
#define LEAF(at)         \
    &(struct forge_part) \
    {                    \
        .pc = (at)       \
    }
#define SIGNED(value) sonde_zigzag((uintptr_t)(value))
/* The rest are a forge_record's members after `type`. */
#define RECORD(writer, at, what, ...) \
    forge_add(writer, &(struct forge_record){.time = (at), .type = (what), __VA_ARGS__})

struct forge_writer {
    struct forge *forge;
    uint16_t cpu;
    uint8_t lane;
    uint64_t pid, tid;

    uint32_t sequence;
    uint64_t given[SONDE_COUNTED_TYPES], last_event, first_drop;
    struct {
        struct sonde_buffer payload;
        uint64_t base_time, time, pid, tid;
        uint64_t pcs[2], callers[2][SONDE_MAX_DEPTH];
        size_t depths[2];
    } open;
};

static inline struct forge forge_new(unsigned word_size, uint64_t ticks_per_second)
{
    return (struct forge){.common = {.magic = {SONDE_MAGIC_LOW, SONDE_MAGIC_HIGH},
                                     .version = SONDE_FORMAT_VERSION,
                                     .word_size = (uint8_t)word_size,
                                     .seal = SONDE_SEALED,
                                     .clock = SONDE_CLOCK_INSTRUCTIONS,
                                     .recording_id = 1,
                                     .ticks_per_second = ticks_per_second,
                                     .elf_machine = word_size == 8 ? 62 : 3}};
}

/* The low `size` bytes of the value, little-endian. */
static inline void forge_integer(struct sonde_buffer *buffer, uint64_t value, size_t size)
{
    for (; size > 0; size--, value >>= 8)
        SONDE_APPEND(*buffer, (uint8_t)value);
}

/* Takes the payload over. */
static inline void forge_chunk(struct forge *forge, struct sonde_chunk_header header,
                               struct sonde_buffer *payload)
{
    header.length = (uint32_t)payload->count;
    header.checksum = sonde_chunk_checksum(&header, header.seal, sonde_buffer_text(payload));
    sonde_buffer_append(&forge->file, &header, sizeof header);
    sonde_buffer_append(&forge->file, payload->items, payload->count);
    sonde_buffer_free(payload);
}

static inline void forge_head(struct sonde_buffer *out, unsigned tag, uint64_t ticks,
                              const uint64_t *fields, size_t count)
{
    forge_integer(out, tag | count << 8, 2);
    sonde_buffer_uleb(out, ticks);
    for (size_t i = 0; i < count; i++)
        sonde_buffer_uleb(out, fields[i]);
}

static inline void forge_describe(struct forge *forge, enum sonde_mode mode, uint64_t start,
                                  uint64_t stop)
{
    const uint64_t fields[SONDE_DESCRIPTION_FIELDS] = {
        [SONDE_DESCRIBE_FLAGS] = SONDE_IS_LINUX_ABI,
        [SONDE_DESCRIBE_MASK] = SONDE_MASK(SONDE_SAMPLE),
        [SONDE_DESCRIBE_MODE] = mode,
        [SONDE_DESCRIBE_SAMPLING] = SONDE_SAMPLING_NMI,
        [SONDE_DESCRIBE_RATE_HZ] = 1000,
        [SONDE_DESCRIBE_DEPTH] = 128,
        [SONDE_DESCRIBE_START_TIME] = start,
        [SONDE_DESCRIBE_STOP_TIME] = stop,
    };
    struct sonde_buffer payload = {0};
    forge_head(&payload, SONDE_RECORD_DESCRIPTION, 0, fields, SONDE_COUNT(fields));
    struct sonde_chunk_header header = forge->common;
    header.kind = SONDE_CHUNK_DESCRIPTION;
    header.sequence = stop != 0;
    forge_chunk(forge, header, &payload);
}

static inline void forge_trace(struct forge *forge, uint64_t offset, const char *bytes)
{
    struct sonde_buffer payload = {0};
    forge_integer(&payload, offset, sizeof offset);
    sonde_buffer_append(&payload, bytes, strlen(bytes));
    struct sonde_chunk_header header = forge->common;
    header.kind = SONDE_CHUNK_AUX;
    forge_chunk(forge, header, &payload);
}

static inline struct sonde_chunk_header forge_header(const struct forge_writer *writer,
                                                     uint8_t kind)
{
    struct sonde_chunk_header header = writer->forge->common;
    header.kind = kind;
    header.cpu = writer->cpu;
    header.lane = writer->lane;
    return header;
}

static inline void forge_seal(struct forge_writer *writer)
{
    if (writer->open.payload.count == 0)
        return;
    struct sonde_chunk_header header = forge_header(writer, SONDE_CHUNK_RECORDS);
    header.sequence = writer->sequence++;
    header.base_time = writer->open.base_time;
    forge_chunk(writer->forge, header, &writer->open.payload);
    memset(&writer->open, 0, sizeof writer->open);
}

/* As a ring does. */
static inline void forge_overwrite(struct forge_writer *writer)
{
    size_t size = writer->forge->file.count;
    forge_seal(writer);
    writer->forge->file.count = size;
}

/* As a full buffer does. */
static inline void forge_drop(struct forge_writer *writer, uint64_t time, unsigned type)
{
    forge_seal(writer);
    writer->given[type]++;
    writer->first_drop = writer->first_drop ? writer->first_drop : time;
    writer->last_event = time;
}

/* Seals, and adds the ledger. */
static inline void forge_finish(struct forge_writer *writer)
{
    forge_seal(writer);
    struct sonde_buffer payload = {0};
    forge_integer(&payload, writer->last_event, 8);
    forge_integer(&payload, writer->first_drop, 8);
    for (unsigned type = 0; type < SONDE_COUNTED_TYPES; type++)
        forge_integer(&payload, writer->given[type], writer->forge->common.word_size);
    forge_chunk(writer->forge, forge_header(writer, SONDE_CHUNK_LEDGER), &payload);
}

static inline void forge_difference(struct forge_writer *writer, uint64_t value, uint64_t base)
{
    int64_t difference = (int64_t)(value - base);
    if (writer->forge->common.word_size == 4)
        difference = (int32_t)difference;
    sonde_buffer_uleb(&writer->open.payload, SIGNED(difference));
}

static inline void forge_stack_part(struct forge_writer *writer, int which,
                                    const struct forge_part *part)
{
    struct sonde_buffer *out = &writer->open.payload;
    uint64_t *callers = writer->open.callers[which];
    forge_difference(writer, part->pc, writer->open.pcs[which]);
    writer->open.pcs[which] = part->pc;
    SONDE_APPEND(*out, part->hint_mask);
    for (int i = 0; part->hints && i < __builtin_popcount(part->hint_mask); i++)
        forge_difference(writer, part->hints[i], part->pc);
    size_t kept = 0;
    while (kept < part->count && kept < writer->open.depths[which] &&
           callers[kept] == part->callers[kept])
        kept++;
    sonde_buffer_uleb(out, kept);
    sonde_buffer_uleb(out, (part->count - kept) << SONDE_WALK_FLAG_BITS | part->end);
    for (size_t i = kept; i < part->count; i++)
        forge_difference(writer, callers[i] = part->callers[i], i ? callers[i - 1] : part->pc);
    writer->open.depths[which] = part->count;
}

static inline void forge_open(struct forge_writer *writer, uint64_t time)
{
    uint64_t tally[2 + SONDE_COUNTED_TYPES] = {
        time - writer->last_event, writer->first_drop ? time - writer->first_drop + 1 : 0};
    memcpy(tally + 2, writer->given, sizeof writer->given);
    writer->open.base_time = writer->open.time = time;
    writer->first_drop = 0;
    forge_head(&writer->open.payload, SONDE_RECORD_TALLY, 0, tally, SONDE_COUNT(tally));
}

/* Fields go in as they are, so a test works out differences and signs itself. */
static inline void forge_add(struct forge_writer *writer, const struct forge_record *record)
{
    enum {
        FULL = 16 * 1024,
        ALL_OF_A_PART = 15
    };
    struct sonde_buffer *out = &writer->open.payload;
    if (out->count > FULL)
        forge_seal(writer);
    if (out->count == 0)
        forge_open(writer, record->time);
    if (writer->pid != writer->open.pid || writer->tid != writer->open.tid)
        forge_head(out, SONDE_RECORD_THREAD, 0,
                   (uint64_t[]){writer->open.pid = writer->pid, writer->open.tid = writer->tid}, 2);

    bool has_stack = record->kernel || record->user;
    forge_head(out,
               record->type | (record->text ? SONDE_TAG_BYTES : 0) |
                   (has_stack ? SONDE_TAG_STACK : 0),
               record->time - writer->open.time, record->fields, record->field_count);
    if (record->text) {
        sonde_buffer_uleb(out, strlen(record->text));
        sonde_buffer_append(out, record->text, strlen(record->text));
    }
    if (has_stack)
        SONDE_APPEND(*out, (record->kernel ? ALL_OF_A_PART : 0) |
                               (record->user ? ALL_OF_A_PART << SONDE_USER_PART_SHIFT : 0));
    if (record->kernel)
        forge_stack_part(writer, 0, record->kernel);
    if (record->user)
        forge_stack_part(writer, 1, record->user);

    writer->open.time = writer->last_event = record->time;
    if (record->type < SONDE_COUNTED_TYPES)
        writer->given[record->type]++;
    if (record->type == SONDE_CONTEXT_SWITCH && record->fields[2] & SONDE_SWITCH_FOLLOWED) {
        writer->pid = writer->open.pid = record->fields[0];
        writer->tid = writer->open.tid = record->fields[1];
    }
}

#endif
