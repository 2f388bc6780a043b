/* Reads the fields of a protocol buffer's message. */
#ifndef SONDE_IMPORT_PROTOBUF_H
#define SONDE_IMPORT_PROTOBUF_H

#include "export/protobuf.h"

enum {
    SONDE_WIRE_64_BITS = 1,
    SONDE_WIRE_32_BITS = 5
};

struct sonde_proto_field {
    uint64_t id, number;
    bool has_bytes;
    struct sonde_bytes
        bytes; /* a text, an inner message or packed numbers; else the number's own */
};

/* False at the end, or with message->failed set. */
static inline bool sonde_next_field(struct sonde_bytes *message, struct sonde_proto_field *field)
{
    if (message->failed || sonde_bytes_left(message) == 0)
        return false;
    uint64_t key = sonde_bytes_uleb(message), type = key & 7;
    const uint8_t *start = message->at;
    *field = (struct sonde_proto_field){.id = key >> 3, .has_bytes = type == SONDE_WIRE_BYTES};
    if (type == SONDE_WIRE_NUMBER)
        field->number = sonde_bytes_uleb(message);
    else if (type == SONDE_WIRE_BYTES)
        start = sonde_bytes_take(message, sonde_bytes_uleb(message));
    else if (type == SONDE_WIRE_64_BITS || type == SONDE_WIRE_32_BITS)
        sonde_bytes_take(message, type == SONDE_WIRE_64_BITS ? 8 : 4);
    else
        message->failed = true;
    field->bytes = sonde_bytes_of(start, start ? (size_t)(message->at - start) : 0);
    return !message->failed;
}

/* The last value of a field, or 0. */
static inline uint64_t sonde_field_number(struct sonde_bytes message, uint64_t id)
{
    uint64_t number = 0;
    for (struct sonde_proto_field field; sonde_next_field(&message, &field);)
        number = field.id == id ? field.number : number;
    return number;
}

#endif
