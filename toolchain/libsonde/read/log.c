/* Picks the framed lines out of a serial log, and joins them into chunks. */
#include "read/chunks.h"

#include "read/log_line.h"

enum {
    /* Trying to mend a line is slow when it fails, so after this many failures it is given up. */
    MOST_SEARCHES_IN_VAIN = 500
};

struct sonde_log_chunk {
    struct sonde_buffer bytes;
    struct sonde_buffer rival; /* the other reading of the line at `rival_at` */
    size_t rival_at;
    bool was_finished;
};

static void add_piece(struct sonde_log *log, const struct sonde_log_line *line)
{
    uint64_t *number = sonde_map_at(&log->by_id, line->id);
    if (*number == 0) {
        (void)SONDE_PUSH(log->pieces);
        *number = log->pieces.count;
        log->unfinished_chunks++;
    }
    struct sonde_log_chunk *chunk = &log->pieces.items[*number - 1];
    /* At another offset it is a repeat, or follows a damaged line that a later dump may replace. */
    if (line->offset != chunk->bytes.count)
        return;
    sonde_buffer_append(&chunk->bytes, line->bytes.items, line->bytes.count);
    if (line->rival.count) {
        chunk->rival.count = 0;
        chunk->rival_at = line->offset;
        sonde_buffer_append(&chunk->rival, line->rival.items, line->rival.count);
    }

    struct sonde_chunk_header header;
    enum sonde_chunk_verdict verdict =
        sonde_check_chunk(chunk->bytes.items, chunk->bytes.count, &header);
    if (verdict == SONDE_CHUNK_IS_CUT || chunk->bytes.count < sizeof header)
        return;
    if (verdict != SONDE_CHUNK_IS_GOOD && chunk->rival.count)
        memcpy(chunk->bytes.items + chunk->rival_at, chunk->rival.items, chunk->rival.count);
    sonde_buffer_append(&log->chunks, chunk->bytes.items, chunk->bytes.count);
    sonde_buffer_free(&chunk->rival);
    sonde_buffer_free(&chunk->bytes);
    log->unfinished_chunks -= !chunk->was_finished;
    chunk->was_finished = true;
}

size_t sonde_log_read(struct sonde_log *log, const char *text, size_t size, bool is_growing)
{
    struct sonde_log_line line = {0};
    const char *at = text, *end = text + size;
    while ((at = memchr(at, '@', (size_t)(end - at)))) {
        bool may_mend = log->damaged_lines < MOST_SEARCHES_IN_VAIN + log->lines / 16;
        enum sonde_log_verdict verdict =
            sonde_read_log_line(at, (size_t)(end - at), is_growing, may_mend, &line);
        if (verdict == SONDE_LINE_MAY_GO_ON)
            break;
        log->damaged_lines += verdict == SONDE_LINE_IS_DAMAGED;
        if (verdict == SONDE_LINE_IS_GOOD) {
            log->lines++;
            add_piece(log, &line);
        }
        at += verdict == SONDE_LINE_IS_GOOD ? line.size : 1;
    }
    sonde_buffer_free(&line.bytes);
    sonde_buffer_free(&line.rival);
    sonde_log_unframe(log, text + log->unframed, size - log->unframed);
    log->unframed = at ? (size_t)(end - at) : 0;
    return size - log->unframed;
}

void sonde_log_free(struct sonde_log *log)
{
    for (size_t i = 0; i < log->pieces.count; i++) {
        sonde_buffer_free(&log->pieces.items[i].bytes);
        sonde_buffer_free(&log->pieces.items[i].rival);
    }
    free(log->pieces.items);
    sonde_map_free(&log->by_id);
    sonde_buffer_free(&log->frame);
    sonde_buffer_free(&log->chunks);
    *log = (struct sonde_log){0};
}
