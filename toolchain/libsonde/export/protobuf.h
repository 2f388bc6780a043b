/* The two wire types of protocol buffers that pprof uses. */
#ifndef SONDE_EXPORT_PROTOBUF_H
#define SONDE_EXPORT_PROTOBUF_H

#include "base/bytes.h"

enum {
    SONDE_WIRE_NUMBER = 0,
    SONDE_WIRE_BYTES = 2
};

static inline void sonde_proto_number(struct sonde_buffer *message, unsigned field, uint64_t number)
{
    sonde_buffer_uleb(message, field << 3 | SONDE_WIRE_NUMBER);
    sonde_buffer_uleb(message, number);
}

static inline void sonde_proto_bytes(struct sonde_buffer *message, unsigned field,
                                     const void *bytes, size_t size)
{
    sonde_buffer_uleb(message, field << 3 | SONDE_WIRE_BYTES);
    sonde_buffer_uleb(message, size);
    sonde_buffer_append(message, bytes, size);
}

/* Adds an inner message, or packed numbers, and frees that buffer. */
static inline void sonde_proto_nest(struct sonde_buffer *message, unsigned field,
                                    struct sonde_buffer *inner)
{
    sonde_proto_bytes(message, field, inner->items, inner->count);
    sonde_buffer_free(inner);
}

#endif
