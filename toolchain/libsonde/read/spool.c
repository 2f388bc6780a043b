/* Writes records as varints, and reads them back. */
#include "read/spool.h"

#include "format/encode.h"

#include <errno.h>
#include <unistd.h>

enum {
    LARGEST_IN_MEMORY = 2 << 20,
    MOST_NUMBERS = 64, /* in one run of put_numbers() */
    HAS_PART = 1,
    IS_COPIED = 2,
    END_SHIFT = 2,
};

struct sonde_spool_place {
    uint64_t time_ns, offset;
};

static void put_numbers(struct sonde_buffer *buffer, const uint64_t *numbers, size_t count)
{
    SONDE_RESERVE(*buffer, buffer->count + MOST_NUMBERS * SONDE_MAX_VARINT);
    uint8_t *at = buffer->items + buffer->count;
    for (size_t i = 0; i < count; i++)
        at = sonde_put_varint(at, numbers[i]);
    buffer->count = (size_t)(at - buffer->items);
}

static void put_slice(struct sonde_buffer *buffer, struct sonde_slice slice)
{
    sonde_buffer_uleb(buffer, slice.size);
    sonde_buffer_append(buffer, slice.bytes, slice.size);
}

static struct sonde_slice take_slice(struct sonde_bytes *rest)
{
    size_t size = (size_t)sonde_bytes_uleb(rest);
    return (struct sonde_slice){sonde_bytes_take(rest, size), size};
}

static void put_part(struct sonde_spool *spool, const struct sonde_raw_part *part)
{
    if (!part) {
        SONDE_APPEND(spool->pending, 0);
        return;
    }
    const uint64_t numbers[] = {
        HAS_PART | (part->is_copied ? IS_COPIED : 0) | part->end << END_SHIFT,
        part->pc,
        sonde_intern(&spool->callers, part->callers, part->caller_count * sizeof *part->callers),
        part->hint_mask,
    };
    put_numbers(&spool->pending, numbers, SONDE_COUNT(numbers));
    put_numbers(&spool->pending, part->hints, (size_t)__builtin_popcount(part->hint_mask));
    if (part->is_copied) {
        put_numbers(&spool->pending, &part->register_mask, 1);
        put_slice(&spool->pending, part->registers);
        put_slice(&spool->pending, part->copy);
    }
}

static const struct sonde_raw_part *take_part(struct sonde_spool *spool,
                                              struct sonde_raw_part *part)
{
    struct sonde_bytes *rest = &spool->rest;
    uint64_t shape = sonde_bytes_uleb(rest);
    if (!shape)
        return NULL;
    part->is_copied = shape & IS_COPIED;
    part->end = (uint8_t)(shape >> END_SHIFT);
    part->pc = sonde_bytes_uleb(rest);
    const struct sonde_interned *callers = &spool->callers.items[sonde_bytes_uleb(rest)];
    part->callers = (void *)callers->text;
    part->caller_count = callers->size / sizeof *part->callers;
    part->hint_mask = (uint8_t)sonde_bytes_uleb(rest);
    for (unsigned mask = part->hint_mask, i = 0; mask != 0; mask &= mask - 1)
        part->hints[i++] = sonde_bytes_uleb(rest);
    if (part->is_copied) {
        part->register_mask = sonde_bytes_uleb(rest);
        part->registers = take_slice(rest);
        part->copy = take_slice(rest);
    }
    return part;
}

/* Without a temporary file, everything simply stays in memory. */
static void flush(struct sonde_spool *spool)
{
    if (!spool->has_file && spool->descriptor == 0)
        spool->has_file = (spool->descriptor = sonde_open_scratch(NULL)) >= 0;
    if (!spool->has_file)
        return;
    if (!sonde_write_all(spool->descriptor, spool->pending.items, spool->pending.count))
        spool->failure = errno;
    spool->pending.count = 0;
}

void sonde_spool_add(struct sonde_spool *spool, const struct sonde_record *record)
{
    uint64_t numbers[MOST_NUMBERS] = {record->type, record->cpu, record->time_ns,
                                      record->pid,  record->tid, record->present};
    size_t count = 6;
    for (uint32_t present = record->present; present != 0; present &= present - 1)
        numbers[count++] = record->fields[__builtin_ctz(present)];
    put_numbers(&spool->pending, numbers, count);
    put_slice(&spool->pending, record->text);
    put_slice(&spool->pending, record->data);
    for (unsigned which = 0; which < SONDE_PARTS; which++)
        put_part(spool, record->parts[which]);

    spool->is_out_of_order |= record->time_ns < spool->last_time_ns;
    spool->last_time_ns = record->time_ns;
    spool->count++;
    if (spool->pending.count > LARGEST_IN_MEMORY)
        flush(spool);
}

struct sonde_record *sonde_spool_next(struct sonde_spool *spool)
{
    struct sonde_bytes *rest = &spool->rest;
    struct sonde_record *record = &spool->record;
    if (spool->taken == spool->count)
        return NULL;
    if (spool->order.count == spool->count)
        rest->at = spool->stored.bytes + spool->order.items[spool->taken].offset;
    else
        sonde_input_progress(&spool->stored, (size_t)(rest->at - spool->stored.bytes));
    spool->taken++;
    record->type = (uint32_t)sonde_bytes_uleb(rest);
    record->cpu = (uint32_t)sonde_bytes_uleb(rest);
    record->time_ns = sonde_bytes_uleb(rest);
    record->pid = sonde_bytes_uleb(rest);
    record->tid = sonde_bytes_uleb(rest);
    record->present = (uint32_t)sonde_bytes_uleb(rest);
    for (uint32_t present = record->present; present != 0; present &= present - 1)
        record->fields[__builtin_ctz(present)] = sonde_bytes_uleb(rest);
    record->text = take_slice(rest);
    record->data = take_slice(rest);
    for (unsigned which = 0; which < SONDE_PARTS; which++)
        record->parts[which] = take_part(spool, &spool->parts[which]);
    return record;
}

void sonde_spool_rewind(struct sonde_spool *spool)
{
    spool->rest = sonde_bytes_of(spool->stored.bytes, spool->stored.size);
    spool->taken = 0;
}

static int compare_places(const void *one, const void *other)
{
    const struct sonde_spool_place *first = one, *second = other;
    return first->time_ns != second->time_ns ? SONDE_COMPARE(first->time_ns, second->time_ns)
                                             : SONDE_COMPARE(first->offset, second->offset);
}

static void sort(struct sonde_spool *spool)
{
    while (spool->taken < spool->count) {
        struct sonde_spool_place place = {.offset =
                                              (uint64_t)(spool->rest.at - spool->stored.bytes)};
        place.time_ns = sonde_spool_next(spool)->time_ns;
        SONDE_APPEND(spool->order, place);
    }
    SONDE_SORT(spool->order, compare_places);
    sonde_spool_rewind(spool);
}

bool sonde_spool_finish(struct sonde_spool *spool, struct sonde_error *error)
{
    if (spool->has_file) {
        flush(spool);
        sonde_buffer_free(&spool->pending);
        if (spool->failure)
            return sonde_fail(error, "cannot write a temporary file: %s", strerror(spool->failure));
        spool->has_file = false;
        if (!sonde_input_adopt(&spool->stored, spool->descriptor, error))
            return false;
    } else {
        spool->stored.bytes = spool->pending.items;
        spool->stored.size = spool->pending.count;
    }
    sonde_spool_rewind(spool);
    if (spool->is_out_of_order)
        sort(spool);
    return true;
}

void sonde_spool_free(struct sonde_spool *spool)
{
    if (spool->has_file)
        close(spool->descriptor);
    sonde_input_close(&spool->stored);
    sonde_buffer_free(&spool->pending);
    sonde_interner_free(&spool->callers);
    free(spool->order.items);
}
