/* Reads the link's frames, in whatever portions they arrive. */
#include "machine/guest/link.h"

bool link_gather(struct sonde_bytes *input, void *object, size_t size, size_t *gathered)
{
    size_t count = SONDE_MIN(size - *gathered, sonde_bytes_left(input));
    memcpy((char *)object + *gathered, sonde_bytes_take(input, count), count);
    *gathered += count;
    return *gathered == size;
}

static bool is_valid(const struct link_frame *frame)
{
    if (frame->channel == LINK_REQUEST)
        return frame->size == LINK_FRAME_LIMIT;
    return frame->channel >= LINK_STDOUT && frame->channel <= LINK_MISSING && frame->size > 0 &&
           frame->size <= LINK_FRAME_LIMIT;
}

enum link_result link_next(struct link_reader *reader, struct sonde_bytes *input,
                           struct link_piece *piece)
{
    const struct link_frame *frame = &reader->frame;
    while (link_gather(input, &reader->frame, sizeof *frame, &reader->header_size)) {
        if (!is_valid(frame))
            return LINK_IS_GARBLED;
        bool is_request = frame->channel == LINK_REQUEST;
        if (is_request && reader->body_size < sizeof reader->request) {
            if (!link_gather(input, &reader->request, sizeof reader->request, &reader->body_size))
                break;
            *piece = (struct link_piece){frame->channel, &reader->request, sizeof reader->request};
            return LINK_HAS_PIECE;
        }
        size_t size = SONDE_MIN(frame->size - reader->body_size, sonde_bytes_left(input));
        if (size == 0)
            break;
        *piece = (struct link_piece){frame->channel, sonde_bytes_take(input, size), size};
        reader->body_size += size;
        if (reader->body_size == frame->size)
            reader->header_size = reader->body_size = 0;
        if (!is_request)
            return LINK_HAS_PIECE;
    }
    return LINK_NEEDS_MORE;
}
