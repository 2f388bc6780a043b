/* A chunk as a binary frame, for a UART that also carries text. meta/docs/format.md is the text. */
#ifndef SONDE_FRAMING_H
#define SONDE_FRAMING_H

#include "../format.h"

enum {
    SONDE_FRAME_BEGIN = 0x1e,
    SONDE_FRAME_END = 0x1f,
    SONDE_FRAME_MARK = 0x80, /* on each byte between them, so that ASCII can pass among those */
    SONDE_FRAME_BITS = 7,    /* that each of them carries */

    /* A copy repeats earlier bytes. Its distance and length are exp-Golomb codes of these orders.
     */
    SONDE_SHORTEST_COPY = 2,
    SONDE_DISTANCE_ORDER = 4,
    SONDE_LENGTH_ORDER = 1,

    SONDE_FRAME_SKIPS = 8, /* the magic number */
    SONDE_FRAME_HASH_BITS = 6
};

struct sonde_framer {
    void (*put_char)(char);
    const uint8_t *header, *payload;
    unsigned bits; /* that wait for their byte, below a leading one */
};

static inline void sonde_frame_bits(struct sonde_framer *framer, uint32_t value, unsigned count)
{
    while (count--) {
        framer->bits = framer->bits << 1 | (value >> count & 1);
        if (framer->bits & SONDE_FRAME_MARK) {
            framer->put_char((char)framer->bits);
            framer->bits = 1;
        }
    }
}

static inline void sonde_frame_number(struct sonde_framer *framer, uint32_t value, unsigned order)
{
    unsigned zeros = 0;
    value += 1u << order;
    while (value >> (order + 1 + zeros))
        zeros++;
    sonde_frame_bits(framer, value, 2 * zeros + order + 1);
}

static inline uint8_t sonde_framed_byte(const struct sonde_framer *framer, uint32_t at)
{
    const uint32_t header_size = sizeof(struct sonde_chunk_header);
    return at < header_size ? framer->header[at] : framer->payload[at - header_size];
}

/* It takes a fixed time for each byte, and 128 bytes of stack for its table. */
static inline void sonde_frame_chunk(const struct sonde_chunk_header *header, const void *payload,
                                     void (*put_char)(char))
{
    struct sonde_framer framer = {put_char, (const uint8_t *)header, (const uint8_t *)payload, 1};
    uint32_t size = (uint32_t)sizeof *header + header->length;
    /* Where each pair of bytes last began a step. Volatile, or clearing it would call memset. */
    volatile uint16_t seen[1 << SONDE_FRAME_HASH_BITS];
    for (unsigned i = 0; i < 1 << SONDE_FRAME_HASH_BITS; i++)
        seen[i] = 0;

    put_char(SONDE_FRAME_BEGIN);
    for (uint32_t at = SONDE_FRAME_SKIPS, length; at < size; at += length) {
        uint32_t byte = sonde_framed_byte(&framer, at);
        uint32_t pair = byte << 8 | (at + 1 < size ? sonde_framed_byte(&framer, at + 1) : 0);
        volatile uint16_t *slot = &seen[pair * 0x9e3779b1u >> (32 - SONDE_FRAME_HASH_BITS)];
        uint32_t earlier = *slot;
        *slot = (uint16_t)at;
        for (length = 0; earlier && at + length < size; length++)
            if (sonde_framed_byte(&framer, earlier + length) !=
                sonde_framed_byte(&framer, at + length))
                break;
        if (length < SONDE_SHORTEST_COPY) {
            sonde_frame_bits(&framer, byte, 1 + 8);
            length = 1;
        } else {
            sonde_frame_bits(&framer, 1, 1);
            sonde_frame_number(&framer, at - earlier - 1, SONDE_DISTANCE_ORDER);
            sonde_frame_number(&framer, length - SONDE_SHORTEST_COPY, SONDE_LENGTH_ORDER);
        }
    }
    sonde_frame_bits(&framer, 0, SONDE_FRAME_BITS - 1);
    put_char(SONDE_FRAME_END);
}

#endif
