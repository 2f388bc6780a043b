/* Splits the guest's output into its channels, trusting none of it. */
#ifndef MACHINE_GUEST_LINK_H
#define MACHINE_GUEST_LINK_H

#include "../../../kernel/host/protocol.h"
#include "base/bytes.h"

/* Empty when zeroed. */
struct link_reader {
    struct link_frame frame;
    struct link_request request;
    size_t header_size, body_size; /* as far as they have come */
};

/* Some bytes of a channel. For LINK_REQUEST, a whole struct link_request. */
struct link_piece {
    enum link_channel channel;
    const void *bytes;
    size_t size;
};

enum link_result {
    LINK_HAS_PIECE,
    LINK_NEEDS_MORE,
    LINK_IS_GARBLED,
};

enum link_result link_next(struct link_reader *reader, struct sonde_bytes *input,
                           struct link_piece *piece);

/* Moves input into `object` until it has `size` bytes. True once it is whole. */
bool link_gather(struct sonde_bytes *input, void *object, size_t size, size_t *gathered);

#endif
