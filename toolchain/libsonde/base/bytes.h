/* Bytes in memory: a buffer that grows, and a cursor that cannot leave its range. */
#ifndef SONDE_BASE_BYTES_H
#define SONDE_BASE_BYTES_H

#include "base/memory.h"

/* A SONDE_ARRAY of bytes. */
struct sonde_buffer {
    uint8_t *items;
    size_t count, capacity;
};

void sonde_buffer_append(struct sonde_buffer *buffer, const void *bytes, size_t size);
/* Takes the first bytes out. */
void sonde_buffer_drop(struct sonde_buffer *buffer, size_t size);
void sonde_buffer_uleb(struct sonde_buffer *buffer, uint64_t value);
/* The contents as a string: puts a NUL after them, which is not counted. */
char *sonde_buffer_text(struct sonde_buffer *buffer);
void sonde_buffer_free(struct sonde_buffer *buffer);

/* 0, -1, 1, -2... become 0, 1, 2, 3..., so that small numbers of either sign are short. */
static inline uint64_t sonde_zigzag64(uint64_t value)
{
    return value << 1 ^ -(value >> 63);
}

/* Reading past the end gives zeros or NULL and sets `failed`, so one check serves many reads. */
struct sonde_bytes {
    const uint8_t *at, *end;
    bool failed;
};

static inline struct sonde_bytes sonde_bytes_of(const void *start, size_t size)
{
    const uint8_t *at = start ? start : "";
    return (struct sonde_bytes){at, at + size, false};
}

static inline size_t sonde_bytes_left(const struct sonde_bytes *bytes)
{
    return (size_t)(bytes->end - bytes->at);
}

/* Steps over `size` bytes, and returns where they start. */
static inline const uint8_t *sonde_bytes_take(struct sonde_bytes *bytes, uint64_t size)
{
    if (size > sonde_bytes_left(bytes)) {
        bytes->at = bytes->end;
        bytes->failed = true;
        return NULL;
    }
    bytes->at += size;
    return bytes->at - size;
}

/* An unsigned little-endian number of 1 to 8 bytes. */
static inline uint64_t sonde_bytes_integer(struct sonde_bytes *bytes, size_t size)
{
    const uint8_t *start = sonde_bytes_take(bytes, size);
    uint64_t value = 0;
    while (start && size--)
        value = value << 8 | start[size];
    return value;
}

uint64_t sonde_bytes_uleb(struct sonde_bytes *bytes);
int64_t sonde_bytes_sleb(struct sonde_bytes *bytes);
/* A NUL-terminated string; "" on failure. */
const char *sonde_bytes_string(struct sonde_bytes *bytes);
/* A cursor on `size` bytes at `offset` from the present position; a failed one if out of range. */
struct sonde_bytes sonde_bytes_slice(const struct sonde_bytes *bytes, uint64_t offset,
                                     uint64_t size);

/* The first place where `needle` occurs, or NULL. */
const uint8_t *sonde_find_bytes(const void *bytes, size_t size, const void *needle,
                                size_t needle_size);

#endif
