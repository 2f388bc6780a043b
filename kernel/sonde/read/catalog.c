/* Lists chunks, sorts them by writer, and loads them on demand. */
#include "catalog.h"

#define SONDE_LONGEST_TRACE_RANGE ((uint64_t)64 << 20)

void sonde_catalog_add(struct sonde_catalog *catalog, const struct sonde_chunk_header *header,
                       const void *chunk, uint64_t place)
{
    if (catalog->first.version == 0 || header->kind == SONDE_CHUNK_DESCRIPTION)
        sonde_copy(&catalog->first, header, sizeof *header);
    bool is_trace = header->kind == SONDE_CHUNK_AUX && header->length > SONDE_AUX_OFFSET_SIZE;
    if (header->kind > SONDE_CHUNK_LEDGER && !is_trace)
        return;
    struct sonde_listed_chunk *listed = (struct sonde_listed_chunk *)sonde_vector_at(
        catalog->heap, &catalog->chunks, catalog->chunks.count, sizeof *listed);
    if (!listed)
        return;
    listed->place = catalog->fetch ? place : (uintptr_t)chunk;
    listed->order = header->sequence;
    listed->length = (uint16_t)header->length;
    listed->kind = header->kind;
    listed->seal = header->seal;
    if (is_trace) {
        sonde_copy(&listed->order, (const uint8_t *)chunk + sizeof *header, SONDE_AUX_OFFSET_SIZE);
    } else if (header->kind != SONDE_CHUNK_DESCRIPTION) {
        listed->cpu = header->cpu;
        listed->lane = header->lane;
    }
}

/* The writers come first, with their state lanes ahead of the others, since those win a tie. */
static uint32_t sonde_chunk_group(const struct sonde_listed_chunk *chunk)
{
    if (chunk->kind != SONDE_CHUNK_RECORDS && chunk->kind != SONDE_CHUNK_LEDGER)
        return (uint32_t)chunk->kind << 25;
    return (uint32_t)(chunk->lane != SONDE_LANE_STATE) << 24 | (uint32_t)chunk->cpu << 8 |
           chunk->lane;
}

/* Of duplicates, the one that counts comes first. */
static bool sonde_chunk_precedes(const struct sonde_listed_chunk *one,
                                 const struct sonde_listed_chunk *other)
{
    if (sonde_chunk_group(one) != sonde_chunk_group(other))
        return sonde_chunk_group(one) < sonde_chunk_group(other);
    if (one->kind != other->kind)
        return one->kind < other->kind;
    if (one->order != other->order)
        return one->order < other->order;
    if (one->length != other->length)
        return one->length > other->length;
    if (one->seal != other->seal)
        return one->seal > other->seal;
    return one->place > other->place;
}

static void sonde_swap_chunks(struct sonde_listed_chunk *one, struct sonde_listed_chunk *other)
{
    struct sonde_listed_chunk kept;
    sonde_copy(&kept, one, sizeof kept);
    sonde_copy(one, other, sizeof kept);
    sonde_copy(other, &kept, sizeof kept);
}

static void sonde_sift_chunk(struct sonde_listed_chunk *chunks, size_t at, size_t count)
{
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && sonde_chunk_precedes(&chunks[child], &chunks[child + 1]);
        if (!sonde_chunk_precedes(&chunks[at], &chunks[child]))
            break;
        sonde_swap_chunks(&chunks[at], &chunks[child]);
    }
}

/* Heapsort, which needs neither memory nor stack. */
static void sonde_sort_chunks(struct sonde_listed_chunk *chunks, size_t count)
{
    for (size_t at = count / 2; at-- > 0;)
        sonde_sift_chunk(chunks, at, count);
    while (count-- > 1) {
        sonde_swap_chunks(&chunks[0], &chunks[count]);
        sonde_sift_chunk(chunks, 0, count);
    }
}

static size_t sonde_drop_duplicates(struct sonde_listed_chunk *chunks, size_t count)
{
    size_t kept = count > 0;
    for (size_t i = 1; i < count; i++) {
        const struct sonde_listed_chunk *last = &chunks[kept - 1], *chunk = &chunks[i];
        if (chunk->kind == SONDE_CHUNK_LEDGER || chunk->kind != last->kind ||
            chunk->order != last->order || sonde_chunk_group(chunk) != sonde_chunk_group(last))
            sonde_copy(&chunks[kept++], chunk, sizeof *chunk);
    }
    return kept;
}

/* False if it tells nothing that an earlier ledger did not. */
static bool sonde_take_ledger(struct sonde_listed_writer *writer, struct sonde_slice payload,
                              unsigned word_size)
{
    if (payload.size < sizeof writer->ledger_times)
        return false;
    bool is_news = false;
    struct sonde_slice times = sonde_slice_take(&payload, sizeof writer->ledger_times);
    for (unsigned type = 0; type < SONDE_TYPE_LIMIT && payload.size >= word_size; type++) {
        uint64_t count = 0;
        sonde_copy(&count, sonde_slice_take(&payload, word_size).bytes, word_size);
        if (count > writer->ledger[type]) {
            writer->ledger[type] = count;
            sonde_copy(&writer->ledger_times, times.bytes, times.size);
            is_news = true;
        }
    }
    return is_news;
}

static struct sonde_listed_writer *sonde_writer_of(struct sonde_catalog *catalog,
                                                   const struct sonde_listed_chunk *chunk)
{
    size_t count = catalog->writers.count;
    struct sonde_listed_writer *writer = (struct sonde_listed_writer *)catalog->writers.items;
    if (count > 0 && writer[count - 1].cpu == chunk->cpu && writer[count - 1].lane == chunk->lane)
        return &writer[count - 1];
    if (count == SONDE_MAX_WRITERS) {
        catalog->damaged++;
        return NULL;
    }
    writer = (struct sonde_listed_writer *)sonde_vector_at(catalog->heap, &catalog->writers, count,
                                                           sizeof *writer);
    if (writer) {
        writer->first = writer->end = chunk;
        writer->cpu = chunk->cpu;
        writer->lane = chunk->lane;
    }
    return writer;
}

void sonde_catalog_close(struct sonde_catalog *catalog)
{
    struct sonde_listed_chunk *chunks = (struct sonde_listed_chunk *)catalog->chunks.items;
    sonde_sort_chunks(chunks, catalog->chunks.count);
    catalog->chunks.count = sonde_drop_duplicates(chunks, catalog->chunks.count);

    struct sonde_vector buffer;
    sonde_clear(&buffer, sizeof buffer);
    for (size_t i = 0; i < catalog->chunks.count; i++) {
        const struct sonde_listed_chunk *chunk = &chunks[i];
        struct sonde_listed_writer *writer;
        bool is_used = true;
        if (chunk->kind == SONDE_CHUNK_DESCRIPTION) {
            catalog->description = chunk;
        } else if (chunk->kind == SONDE_CHUNK_AUX) {
            catalog->trace = catalog->trace ? catalog->trace : chunk;
            catalog->trace_end = chunk + 1;
            catalog->trace_size += chunk->length;
        } else if ((writer = sonde_writer_of(catalog, chunk)) != NULL) {
            if (chunk->kind == SONDE_CHUNK_RECORDS)
                writer->end = chunk + 1;
            else
                is_used =
                    sonde_take_ledger(writer, sonde_catalog_load(catalog, chunk, &buffer, NULL),
                                      catalog->first.word_size);
        }
        catalog->unverified += is_used && chunk->seal != SONDE_SEALED;
    }
    sonde_vector_free(catalog->heap, &buffer);
}

void sonde_catalog_free(struct sonde_catalog *catalog)
{
    sonde_vector_free(catalog->heap, &catalog->chunks);
    sonde_vector_free(catalog->heap, &catalog->writers);
}

struct sonde_slice sonde_catalog_load(struct sonde_catalog *catalog,
                                      const struct sonde_listed_chunk *chunk,
                                      struct sonde_vector *buffer, uint64_t *base_time)
{
    const size_t header_size = sizeof(struct sonde_chunk_header);
    const uint8_t *bytes = (const uint8_t *)(uintptr_t)chunk->place;
    if (catalog->fetch) {
        size_t size = header_size + chunk->length;
        if (!sonde_vector_reserve(catalog->heap, buffer, size) ||
            !catalog->fetch(catalog->fetch_context, chunk->place, buffer->items, size)) {
            catalog->heap->has_failed = true;
            return sonde_slice_of(NULL, 0);
        }
        bytes = (const uint8_t *)buffer->items;
    }
    if (base_time)
        sonde_copy(base_time, bytes + offsetof(struct sonde_chunk_header, base_time),
                   sizeof *base_time);
    return sonde_slice_of(bytes + header_size, chunk->length);
}

/* The first trace chunk that starts at or after the offset. */
static const struct sonde_listed_chunk *sonde_trace_chunk_from(const struct sonde_catalog *catalog,
                                                               uint64_t offset)
{
    const struct sonde_listed_chunk *low = catalog->trace, *high = catalog->trace_end;
    while (low != high) {
        const struct sonde_listed_chunk *middle = low + (high - low) / 2;
        if (middle->order < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct sonde_slice sonde_catalog_trace(struct sonde_catalog *catalog, uint64_t offset,
                                       uint64_t size, struct sonde_vector *buffer)
{
    uint64_t end = offset + size, start = end;
    if (size > SONDE_LONGEST_TRACE_RANGE)
        offset = end - SONDE_LONGEST_TRACE_RANGE;
    const struct sonde_listed_chunk *last = sonde_trace_chunk_from(catalog, end), *chunk = last;
    while (start > offset && chunk != catalog->trace &&
           start - chunk[-1].order <= (uint64_t)chunk[-1].length - SONDE_AUX_OFFSET_SIZE)
        start = sonde_later((--chunk)->order, offset);
    if (start == end || !sonde_vector_reserve(catalog->heap, buffer, (size_t)(end - start)))
        return sonde_slice_of(NULL, 0);

    struct sonde_vector loaded;
    sonde_clear(&loaded, sizeof loaded);
    size_t done = 0;
    for (; chunk != last; chunk++) {
        struct sonde_slice payload = sonde_catalog_load(catalog, chunk, &loaded, NULL);
        sonde_slice_take(&payload, SONDE_AUX_OFFSET_SIZE + (start + done - chunk->order));
        payload = sonde_slice_take(&payload, end - start - done);
        sonde_copy((uint8_t *)buffer->items + done, payload.bytes, payload.size);
        done += payload.size;
    }
    sonde_vector_free(catalog->heap, &loaded);
    return sonde_slice_of(buffer->items, done);
}
