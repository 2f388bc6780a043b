/* Walks each writer's chunks, compares what it saw with the tallies, and merges by time. */
#include "merge.h"

enum {
    SONDE_TALLY_SINCE_EVENT,
    SONDE_TALLY_SINCE_DROP,
    SONDE_TALLY_COUNTS
};

/* Turns the record in hand into a gap, if the writer counted more than is accounted for. */
static bool sonde_find_gap(struct sonde_cursor *cursor, const uint64_t *counts, unsigned types,
                           uint64_t first_drop, uint64_t last_event)
{
    uint64_t mask = cursor->record.word_mask, any = 0;
    for (unsigned type = 0; type < SONDE_TYPE_LIMIT; type++) {
        uint64_t missing = type < types ? (counts[type] - cursor->accounted[type]) & mask : 0;
        /* A count below ours comes from a ledger that later chunks have overtaken. */
        cursor->lost[type] = missing > mask / 2 ? 0 : missing;
        cursor->accounted[type] += cursor->lost[type];
        any |= cursor->lost[type];
    }
    if (!any)
        return false;
    if (!cursor->follows_hole && first_drop <= last_event)
        cursor->time = sonde_later(cursor->time, first_drop);
    cursor->gap_end = sonde_later(cursor->time, last_event);
    cursor->record.type = SONDE_RECORD_GAP;
    return true;
}

/* The form with no fields: see struct sonde_tally. */
static bool sonde_check_tally_of_words(struct sonde_cursor *cursor)
{
    struct sonde_decoder *tally = &cursor->record;
    size_t word = tally->word_mask > UINT32_MAX ? 8 : 4, count = 0;
    struct sonde_ledger_times times;

    if (tally->bytes.size < sizeof times)
        return false;
    times.last_event = times.first_drop = 0; /* for analysers that cannot follow the copy */
    sonde_copy(&times, tally->bytes.bytes, sizeof times);
    for (size_t left = tally->bytes.size - sizeof times; left > word; left -= word + 1)
        count++;

    /* The fields are free to hold the counts. A type that is not named has lost nothing. */
    const uint8_t *words = tally->bytes.bytes + sizeof times, *types = words + count * word;
    sonde_copy(tally->fields, cursor->accounted, sizeof cursor->accounted);
    for (size_t i = 0; i < count; i++) {
        if (types[i] < SONDE_TYPE_LIMIT) {
            tally->fields[types[i]] = 0;
            sonde_copy(&tally->fields[types[i]], words + i * word, word);
        }
    }
    return sonde_find_gap(cursor, tally->fields, SONDE_TYPE_LIMIT, times.first_drop,
                          times.last_event < tally->time ? times.last_event : tally->time);
}

static bool sonde_check_tally(struct sonde_cursor *cursor)
{
    const struct sonde_decoder *tally = &cursor->record;
    if (tally->field_count < SONDE_TALLY_COUNTS)
        return sonde_check_tally_of_words(cursor);
    uint64_t since_drop = tally->fields[SONDE_TALLY_SINCE_DROP];
    uint64_t since_event = tally->fields[SONDE_TALLY_SINCE_EVENT];
    return sonde_find_gap(cursor, tally->fields + SONDE_TALLY_COUNTS,
                          tally->field_count - SONDE_TALLY_COUNTS,
                          since_drop ? tally->time - (since_drop - 1) : 0,
                          since_event <= tally->time ? tally->time - since_event : tally->time);
}

static bool sonde_check_ledger(struct sonde_merge *merge, struct sonde_cursor *cursor)
{
    const struct sonde_listed_writer *writer = cursor->writer;
    if (cursor->has_read_ledger)
        return false;
    cursor->has_read_ledger = true;
    /* A damaged chunk may have been this writer's last. */
    cursor->follows_hole = cursor->record.is_malformed || merge->catalog->damaged > 0;
    return sonde_find_gap(cursor, writer->ledger, SONDE_TYPE_LIMIT, writer->ledger_times.first_drop,
                          writer->ledger_times.last_event);
}

static void sonde_enter_next_chunk(struct sonde_merge *merge, struct sonde_cursor *cursor)
{
    const struct sonde_listed_chunk *chunk = cursor->next_chunk++;
    uint64_t expected = chunk == cursor->writer->first ? 0 : chunk[-1].order + 1, base_time = 0;
    cursor->follows_hole = chunk->order != expected || cursor->record.is_malformed;
    struct sonde_slice payload =
        sonde_catalog_load(merge->catalog, chunk, &cursor->buffer, &base_time);
    sonde_decoder_begin(&cursor->record, payload, base_time);
}

static bool sonde_advance_cursor(struct sonde_merge *merge, struct sonde_cursor *cursor)
{
    struct sonde_decoder *record = &cursor->record;
    for (;;) {
        if (!sonde_decoder_next(record)) {
            merge->malformed_chunks += record->is_malformed && !cursor->has_read_ledger;
            if (cursor->next_chunk == cursor->writer->end)
                return sonde_check_ledger(merge, cursor);
            sonde_enter_next_chunk(merge, cursor);
        } else if (record->type == SONDE_RECORD_TALLY) {
            if (sonde_check_tally(cursor))
                return true;
        } else if (record->type != SONDE_RECORD_THREAD) {
            cursor->accounted[record->type]++;
            cursor->time = sonde_later(cursor->time, record->time);
            return true;
        }
    }
}

/* The cursors lie in the catalog's order, which settles a tie. */
static bool sonde_cursor_precedes(const struct sonde_cursor *one, const struct sonde_cursor *other)
{
    return one->time != other->time ? one->time < other->time : one < other;
}

static void sonde_sift_cursor(struct sonde_merge *merge, size_t at)
{
    struct sonde_cursor **queue = merge->queue, *moving = queue[at];
    for (size_t child; (child = 2 * at + 1) < merge->queue_size; at = child) {
        if (child + 1 < merge->queue_size && sonde_cursor_precedes(queue[child + 1], queue[child]))
            child++;
        if (sonde_cursor_precedes(moving, queue[child]))
            break;
        queue[at] = queue[child];
    }
    queue[at] = moving;
}

static void sonde_fill_queue(struct sonde_merge *merge)
{
    for (size_t i = 0; i < merge->cursor_count; i++) {
        struct sonde_cursor *cursor = &merge->cursors[i];
        sonde_decoder_begin(&cursor->record, sonde_slice_of(NULL, 0), 0);
        sonde_clear(cursor->accounted, sizeof cursor->accounted);
        cursor->next_chunk = cursor->writer->first;
        cursor->time = 0;
        cursor->has_read_ledger = false;
        if (sonde_advance_cursor(merge, cursor))
            merge->queue[merge->queue_size++] = cursor;
    }
    for (size_t at = merge->queue_size / 2; at-- > 0;)
        sonde_sift_cursor(merge, at);
    merge->has_begun = true;
}

const struct sonde_cursor *sonde_merge_next(struct sonde_merge *merge)
{
    if (!merge->has_begun) {
        sonde_fill_queue(merge);
    } else if (merge->queue_size > 0) {
        if (!sonde_advance_cursor(merge, merge->queue[0]))
            merge->queue[0] = merge->queue[--merge->queue_size];
        if (merge->queue_size > 1)
            sonde_sift_cursor(merge, 0);
    }
    return merge->queue_size > 0 && !merge->catalog->heap->has_failed ? merge->queue[0] : NULL;
}

void sonde_merge_rewind(struct sonde_merge *merge, bool wants_callers)
{
    for (size_t i = 0; i < merge->cursor_count; i++)
        merge->cursors[i].record.wants_callers = wants_callers;
    merge->has_begun = false;
    merge->queue_size = 0;
    merge->malformed_chunks = 0;
}

static size_t sonde_merge_size(size_t cursor_count)
{
    return cursor_count * (sizeof(struct sonde_cursor) + sizeof(struct sonde_cursor *));
}

bool sonde_merge_open(struct sonde_merge *merge, struct sonde_catalog *catalog)
{
    size_t count = catalog->writers.count;
    merge->catalog = catalog;
    if (count == 0)
        return true;
    merge->cursors = (struct sonde_cursor *)sonde_heap_take(catalog->heap, sonde_merge_size(count));
    if (!merge->cursors)
        return false;
    merge->cursor_count = count;
    merge->queue = (struct sonde_cursor **)(void *)(merge->cursors + count);
    for (size_t i = 0; i < count; i++) {
        struct sonde_cursor *cursor = &merge->cursors[i];
        cursor->writer = (const struct sonde_listed_writer *)catalog->writers.items + i;
        cursor->record.heap = catalog->heap;
        cursor->record.word_mask = sonde_word_mask(catalog->first.word_size);
    }
    return true;
}

void sonde_merge_free(struct sonde_merge *merge)
{
    if (!merge->cursors)
        return;
    struct sonde_heap *heap = merge->catalog->heap;
    for (size_t i = 0; i < merge->cursor_count; i++) {
        sonde_decoder_free(&merge->cursors[i].record);
        sonde_vector_free(heap, &merge->cursors[i].buffer);
    }
    sonde_heap_give(heap, merge->cursors, sonde_merge_size(merge->cursor_count));
}
