/* Takes binary frames out of what a UART carried, and expands each into its chunk. */
#include "format/framing.h"
#include "read/chunks.h"

enum {
    LONGEST_FRAME = SONDE_MAX_CHUNK_SIZE * 16 / SONDE_FRAME_BITS,
    SHORTEST_FRAME = 16, /* less is a stray mark among text */
    MOST_ZEROS = 16,
    /* A few bytes can stand for a whole chunk, so frames that fail may cost this much in all. */
    MOST_BYTES_IN_VAIN = 64 << 20
};

struct bits {
    const struct sonde_buffer *frame;
    size_t at;
    bool has_failed;
};

static uint32_t take_bits(struct bits *bits, unsigned count)
{
    uint32_t value = 0;
    bits->has_failed |= bits->at + count > bits->frame->count * SONDE_FRAME_BITS;
    for (; count > 0 && !bits->has_failed; count--, bits->at++) {
        uint8_t byte = bits->frame->items[bits->at / SONDE_FRAME_BITS];
        value = value << 1 | (byte >> (SONDE_FRAME_BITS - 1 - bits->at % SONDE_FRAME_BITS) & 1);
    }
    return value;
}

static uint32_t take_number(struct bits *bits, unsigned order)
{
    unsigned zeros = 0;
    while (!bits->has_failed && take_bits(bits, 1) == 0)
        bits->has_failed |= ++zeros > MOST_ZEROS;
    return (1u << (zeros + order) | take_bits(bits, zeros + order)) - (1u << order);
}

/* Appends to `chunks` as far as the frame makes sense. */
static void expand(const struct sonde_buffer *frame, struct sonde_buffer *chunks)
{
    static const uint32_t magic[] = {SONDE_MAGIC_LOW, SONDE_MAGIC_HIGH};
    struct bits bits = {.frame = frame};
    size_t start = chunks->count;
    sonde_buffer_append(chunks, magic, sizeof magic);
    for (;;) {
        bool is_copy = take_bits(&bits, 1);
        size_t value = is_copy ? take_number(&bits, SONDE_DISTANCE_ORDER) : take_bits(&bits, 8);
        size_t length = is_copy ? take_number(&bits, SONDE_LENGTH_ORDER) + SONDE_SHORTEST_COPY : 1;
        size_t size = chunks->count - start;
        if (bits.has_failed || (is_copy && value >= size) || length > SONDE_MAX_CHUNK_SIZE - size)
            return;
        SONDE_RESERVE(*chunks, chunks->count + length);
        for (; length > 0; length--, chunks->count++)
            chunks->items[chunks->count] =
                is_copy ? chunks->items[chunks->count - value - 1] : (uint8_t)value;
    }
}

/* Noise may have left a frame without either of its marks. */
static void end_frame(struct sonde_log *log)
{
    struct sonde_chunk_header header = {0};
    size_t start = log->chunks.count;
    if (log->frame.count > 0 && log->bytes_in_vain < MOST_BYTES_IN_VAIN + 256 * start)
        expand(&log->frame, &log->chunks);
    size_t size = log->chunks.count - start;
    enum sonde_chunk_verdict verdict =
        size ? sonde_check_chunk(log->chunks.items + start, size, &header) : SONDE_CHUNK_IS_ABSENT;
    bool is_good = (verdict == SONDE_CHUNK_IS_GOOD || verdict == SONDE_CHUNK_IS_NEWER) &&
                   header.seal == SONDE_SEALED;
    log->chunks.count = start + (is_good ? sizeof header + header.length : 0);
    log->bytes_in_vain += is_good ? 0 : size;
    log->frames += is_good;
    log->damaged_frames += !is_good && log->frame.count >= SHORTEST_FRAME;
    log->frame.count = 0;
}

void sonde_log_unframe(struct sonde_log *log, const void *bytes, size_t size)
{
    for (const uint8_t *at = bytes; size > 0; at++, size--) {
        if (*at == SONDE_FRAME_BEGIN || *at == SONDE_FRAME_END ||
            log->frame.count == LONGEST_FRAME) {
            end_frame(log);
            log->is_in_frame = *at == SONDE_FRAME_BEGIN;
            continue;
        }
        /* Outside a frame they are kept too, in case only its first mark is missing. */
        if (*at & SONDE_FRAME_MARK)
            SONDE_APPEND(log->frame, *at);
        else if (!log->is_in_frame)
            log->frame.count = 0;
    }
}
