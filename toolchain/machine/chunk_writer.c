/* Lays records out as meta/docs/format.md says, with the core's table and its arithmetic. */
#include "machine/chunk_writer.h"

#include "format/encode.h"
#include "read/sonde_read.h"

enum {
    /* A chunk is closed once it is this full, so that a reader can follow the file. */
    CHUNK_TARGET = 8192,
    LONGEST_BYTES = 4096,
    LONGEST_COPY = 40960,
};

struct last_part {
    uint64_t pc, callers[SONDE_MAX_DEPTH]; /* outermost first */
    size_t count;
    unsigned end;
};

struct chunk_lane {
    struct sonde_buffer records;
    uint32_t sequence;
    uint64_t counts[SONDE_COUNTED_TYPES], base_time, time;

    struct running_state {
        uint64_t pid, tid, addresses[SONDE_LAST_ADDRESSES];
        struct last_part parts[SONDE_PARTS];
    } running;
};

static void put_number(struct sonde_buffer *out, uint64_t value)
{
    SONDE_RESERVE(*out, out->count + SONDE_MAX_VARINT);
    out->count = sonde_put_varint(out->items + out->count, value) - out->items;
}

/* In the guest's word size, which need not be the host's. */
static void put_signed(const struct chunk_writer *writer, struct sonde_buffer *out, uint64_t value)
{
    int64_t number = writer->header.word_size == 4 ? (int32_t)value : (int64_t)value;
    put_number(out, (uint64_t)number << 1 ^ (uint64_t)(number >> 63));
}

static void put_head(struct sonde_buffer *out, unsigned tag, size_t field_count, uint64_t elapsed)
{
    SONDE_APPEND(*out, tag);
    SONDE_APPEND(*out, field_count);
    put_number(out, elapsed);
}

static void put_plain(struct sonde_buffer *out, unsigned type, const uint64_t *fields, size_t count)
{
    put_head(out, type, count, 0);
    for (size_t i = 0; i < count; i++)
        put_number(out, fields[i]);
}

static void put_chunk(struct chunk_writer *writer, struct sonde_chunk_header header,
                      struct sonde_buffer *payload)
{
    header.magic[0] = SONDE_MAGIC_LOW;
    header.magic[1] = SONDE_MAGIC_HIGH;
    header.version = SONDE_FORMAT_VERSION;
    header.seal = SONDE_SEALED;
    header.length = payload->count;
    capture_add(writer->capture, &header, payload->items);
    payload->count = 0;
}

void chunk_writer_describe(struct chunk_writer *writer,
                           const uint64_t fields[SONDE_DESCRIPTION_FIELDS])
{
    struct sonde_buffer record = {0};
    struct sonde_chunk_header header = writer->header;
    header.kind = SONDE_CHUNK_DESCRIPTION;
    header.sequence = writer->description_count++;
    put_plain(&record, SONDE_RECORD_DESCRIPTION, fields, SONDE_DESCRIPTION_FIELDS);
    put_chunk(writer, header, &record);
    sonde_buffer_free(&record);
}

static void close_chunk(struct chunk_writer *writer, unsigned cpu)
{
    struct chunk_lane *lane = writer->lanes.items[cpu];
    if (!lane || lane->records.count == 0)
        return;
    struct sonde_chunk_header header = writer->header;
    header.kind = SONDE_CHUNK_RECORDS;
    header.cpu = cpu;
    header.sequence = lane->sequence++;
    header.base_time = lane->base_time;
    put_chunk(writer, header, &lane->records);
}

static void open_chunk(struct chunk_lane *lane, uint64_t time)
{
    uint64_t tally[2 + SONDE_COUNTED_TYPES] = {lane->sequence ? time - lane->time : 0};
    size_t count = SONDE_COUNT(tally);
    memcpy(tally + 2, lane->counts, sizeof lane->counts);
    while (count > 2 && tally[count - 1] == 0)
        count--;
    put_plain(&lane->records, SONDE_RECORD_TALLY, tally, count);
    lane->base_time = lane->time = time;
    memset(&lane->running, 0, sizeof lane->running);
}

/* The running value that a type's first field is a difference from, or NULL. */
static uint64_t *last_address(struct running_state *running, unsigned type)
{
    return type == SONDE_MALLOC || type == SONDE_FREE ? &running->addresses[SONDE_LAST_HEAP]
           : type == SONDE_KMALLOC || type == SONDE_KFREE
               ? &running->addresses[SONDE_LAST_KERNEL_HEAP]
           : type == SONDE_PAGE_FAULT ? &running->addresses[SONDE_LAST_FAULT]
                                      : NULL;
}

static void put_fields(const struct chunk_writer *writer, struct chunk_lane *lane,
                       const struct host_record *record)
{
    uint64_t *last = last_address(&lane->running, record->type), zigzags = 0;
    for (const struct sonde_type_field *field = sonde_type_row(record->type)->fields; field->name;
         field++)
        if (field->traits & SONDE_ZIGZAG)
            zigzags |= UINT64_C(1) << field->index;
    for (size_t i = 0; i < record->field_count; i++, zigzags >>= 1) {
        if (i == 0 && last) {
            put_signed(writer, &lane->records, record->fields[0] - *last);
            *last = record->fields[0];
        } else if (zigzags & 1) {
            put_signed(writer, &lane->records, record->fields[i]);
        } else {
            put_number(&lane->records, record->fields[i]);
        }
    }
}

static unsigned put_copy(struct sonde_buffer *out, const struct sonde_snapshot *copy)
{
    size_t size = SONDE_MIN(copy->stack_size, LONGEST_COPY);
    put_number(out, copy->pc);
    put_number(out, copy->valid_registers);
    for (uint64_t mask = copy->valid_registers; mask; mask &= mask - 1)
        put_number(out, copy->registers[__builtin_ctzll(mask)]);
    put_number(out, size << 1 | (copy->stack_goes_on || size < copy->stack_size));
    sonde_buffer_append(out, copy->stack, size);
    return SONDE_PART_COPIED;
}

/* Lists the callers, innermost first, with a marker before each pc that was interrupted. */
static size_t list_callers(const struct chunk_writer *writer, const struct host_stack *stack,
                           bool is_kernel, uint64_t callers[SONDE_MAX_DEPTH], unsigned *end)
{
    size_t count = 0;
    *end = stack->is_cut ? SONDE_WALK_CUT : stack->is_broken ? SONDE_WALK_BAD_POINTER : 0;
    for (size_t i = 1; i < stack->count; i++) {
        bool is_marked = is_kernel && !stack->frames[i].is_return;
        if (count + is_marked >= SONDE_MAX_DEPTH) {
            *end = SONDE_WALK_CUT;
            break;
        }
        if (is_marked)
            callers[count++] = writer->header.word_size == 4 ? UINT32_MAX : UINT64_MAX;
        callers[count++] = stack->frames[i].address;
    }
    return count;
}

static unsigned put_frames(const struct chunk_writer *writer, struct chunk_lane *lane,
                           const struct host_stack *stack, unsigned which)
{
    struct last_part *last = &lane->running.parts[which];
    uint64_t callers[SONDE_MAX_DEPTH];
    unsigned bits = SONDE_PART_WALKED, end;
    size_t count = list_callers(writer, stack, which == SONDE_KERNEL_PART, callers, &end), kept = 0;
    if (stack->frames[0].address != last->pc) {
        bits |= SONDE_PART_PC;
        put_signed(writer, &lane->records, stack->frames[0].address - last->pc);
        last->pc = stack->frames[0].address;
    }
    while (kept < SONDE_MIN(count, last->count) && last->callers[kept] == callers[count - 1 - kept])
        kept++;
    if (kept == count && count == last->count && end == last->end)
        return bits;
    put_number(&lane->records, kept);
    put_number(&lane->records, (count - kept) << SONDE_WALK_FLAG_BITS | end);
    for (size_t i = kept; i < count; i++) {
        last->callers[i] = callers[count - 1 - i];
        put_signed(writer, &lane->records,
                   last->callers[i] - (i ? last->callers[i - 1] : last->pc));
    }
    last->count = count;
    last->end = end;
    return bits | SONDE_PART_CALLERS;
}

static bool is_present(const struct host_stack *stack)
{
    return stack->copy || stack->count > 0;
}

static void put_stack(const struct chunk_writer *writer, struct chunk_lane *lane,
                      const struct host_record *record)
{
    size_t bits_at = lane->records.count;
    SONDE_APPEND(lane->records, 0);
    for (unsigned which = 0; which < SONDE_PARTS; which++) {
        const struct host_stack *part =
            which == SONDE_KERNEL_PART ? &record->kernel : &record->user;
        unsigned bits = part->copy    ? put_copy(&lane->records, part->copy)
                        : part->count ? put_frames(writer, lane, part, which)
                                      : 0;
        lane->records.items[bits_at] |= bits << which * SONDE_USER_PART_SHIFT;
    }
}

void chunk_writer_add(struct chunk_writer *writer, const struct host_record *record)
{
    struct chunk_lane **place = SONDE_AT(writer->lanes, record->cpu);
    struct chunk_lane *lane = *place = *place ? *place : sonde_allocate(1, sizeof *lane);
    struct running_state *running = &lane->running;
    uint64_t time = SONDE_MAX(record->time, lane->time);
    size_t size = SONDE_MIN(record->size, LONGEST_BYTES);
    bool has_stack = is_present(&record->kernel) || is_present(&record->user);
    if (lane->records.count == 0)
        open_chunk(lane, time);
    if (record->pid != running->pid || record->tid != running->tid)
        put_plain(&lane->records, SONDE_RECORD_THREAD, (uint64_t[]){record->pid, record->tid}, 2);
    bool is_followed = record->type == SONDE_CONTEXT_SWITCH &&
                       record->field_count > SONDE_AT_REASON &&
                       record->fields[SONDE_AT_REASON] & SONDE_SWITCH_FOLLOWED;
    running->pid = is_followed ? record->fields[SONDE_AT_NEXT_PID] : record->pid;
    running->tid = is_followed ? record->fields[SONDE_AT_NEXT_TID] : record->tid;

    put_head(&lane->records,
             record->type | (has_stack ? SONDE_TAG_STACK : 0) | (size ? SONDE_TAG_BYTES : 0),
             record->field_count, time - lane->time);
    put_fields(writer, lane, record);
    if (size) {
        put_number(&lane->records, size);
        sonde_buffer_append(&lane->records, record->bytes, size);
    }
    if (has_stack)
        put_stack(writer, lane, record);
    lane->time = time;
    if (record->type < SONDE_COUNTED_TYPES)
        lane->counts[record->type]++;
    if (lane->records.count >= CHUNK_TARGET)
        close_chunk(writer, record->cpu);
}

void chunk_writer_flush(struct chunk_writer *writer)
{
    for (unsigned cpu = 0; cpu < writer->lanes.count; cpu++)
        close_chunk(writer, cpu);
}

void chunk_writer_close(struct chunk_writer *writer)
{
    chunk_writer_flush(writer);
    for (unsigned cpu = 0; cpu < writer->lanes.count; cpu++) {
        if (writer->lanes.items[cpu])
            sonde_buffer_free(&writer->lanes.items[cpu]->records);
        free(writer->lanes.items[cpu]);
    }
    free(writer->lanes.items);
    *writer = (struct chunk_writer){0};
}
