/* Picks the framed lines out of a serial log, and joins them into chunks. */
#include "read/chunks.h"

#include "base/text.h"
#include "format/encode.h"

enum {
    NUMBER_DIGITS = 8,
    /* The prefix, three numbers, the bytes in base64, and four separators. */
    LONGEST_FRAME =
        sizeof SONDE_LOG_PREFIX - 1 + 3 * NUMBER_DIGITS + SONDE_LOG_LINE_BYTES / 3 * 4 + 4,
};

struct sonde_log_chunk {
    struct sonde_buffer bytes;
    bool was_finished;
};

static uint32_t take_number(struct sonde_bytes *frame, uint8_t separator)
{
    const uint8_t *digits = sonde_bytes_take(frame, NUMBER_DIGITS + 1);
    if (!digits)
        return 0;
    uint32_t number = 0;
    for (int i = 0; i < NUMBER_DIGITS; i++) {
        frame->failed |= sonde_hex_digit(digits[i]) < 0;
        number = number << 4 | (uint32_t)sonde_hex_digit(digits[i]);
    }
    frame->failed |= digits[NUMBER_DIGITS] != separator;
    return number;
}

static void add_piece(struct sonde_log *log, uint32_t id, uint32_t offset,
                      const struct sonde_buffer *piece)
{
    uint64_t *number = sonde_map_at(&log->by_id, id);
    if (*number == 0) {
        (void)SONDE_PUSH(log->pieces);
        *number = log->pieces.count;
        log->unfinished_chunks++;
    }
    struct sonde_log_chunk *chunk = &log->pieces.items[*number - 1];
    /* Any other is a repeat, or follows a damaged line that a second dump may yet make good. */
    if (offset != chunk->bytes.count)
        return;
    sonde_buffer_append(&chunk->bytes, piece->items, piece->count);

    struct sonde_chunk_header header;
    enum sonde_chunk_verdict verdict =
        sonde_check_chunk(chunk->bytes.items, chunk->bytes.count, &header);
    if (verdict == SONDE_CHUNK_IS_CUT || chunk->bytes.count < sizeof header)
        return;
    sonde_buffer_append(&log->chunks, chunk->bytes.items, chunk->bytes.count);
    sonde_buffer_free(&chunk->bytes);
    log->unfinished_chunks -= !chunk->was_finished;
    chunk->was_finished = true;
}

/* `frame` starts after the prefix. */
static bool read_frame(struct sonde_log *log, struct sonde_bytes frame, struct sonde_buffer *piece)
{
    uint32_t id = take_number(&frame, ':'), offset = take_number(&frame, ':');
    const uint8_t *start = frame.at, *colon = memchr(start, ':', sonde_bytes_left(&frame));
    if (!colon)
        return false;
    frame.at = colon + 1;
    uint32_t check = take_number(&frame, '@');
    piece->count = 0;
    if (frame.failed || !sonde_decode_base64((const char *)start, (size_t)(colon - start), piece) ||
        piece->count == 0 ||
        check != sonde_log_line_checksum(id, offset, piece->items, piece->count))
        return false;
    add_piece(log, id, offset, piece);
    return true;
}

size_t sonde_log_read(struct sonde_log *log, const char *text, size_t size, bool is_growing)
{
    const size_t prefix_size = strlen(SONDE_LOG_PREFIX);
    struct sonde_buffer piece = {0};
    struct sonde_bytes rest = sonde_bytes_of(text, size);
    const uint8_t *found;
    while ((found = sonde_find_bytes(rest.at, sonde_bytes_left(&rest), SONDE_LOG_PREFIX,
                                     prefix_size))) {
        rest.at = found;
        size_t left = sonde_bytes_left(&rest), frame_size = SONDE_MIN(left, LONGEST_FRAME);
        if (read_frame(log, sonde_bytes_of(found + prefix_size, frame_size - prefix_size), &piece))
            log->lines++;
        else if (is_growing && left < LONGEST_FRAME && !memchr(found, '\n', left))
            break;
        else if (left > prefix_size && sonde_hex_digit(found[prefix_size]) >= 0)
            log->damaged_lines++; /* and not a prompt such as "root@sonde:~#" */
        rest.at += prefix_size;
    }
    sonde_buffer_free(&piece);
    size_t left = sonde_bytes_left(&rest);
    return !is_growing ? size : size - (found ? left : SONDE_MIN(left, prefix_size - 1));
}

void sonde_log_free(struct sonde_log *log)
{
    for (size_t i = 0; i < log->pieces.count; i++)
        sonde_buffer_free(&log->pieces.items[i].bytes);
    free(log->pieces.items);
    sonde_map_free(&log->by_id);
    sonde_buffer_free(&log->chunks);
    *log = (struct sonde_log){0};
}
