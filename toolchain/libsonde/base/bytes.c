/* Growing buffers and bounded cursors. */
#include "base/bytes.h"

enum {
    LEB_MORE = 0x80,
    LEB_SIGN = 0x40,
    LEB_BITS = 7
};

void sonde_buffer_append(struct sonde_buffer *buffer, const void *bytes, size_t size)
{
    if (size == 0)
        return;
    SONDE_RESERVE(*buffer, buffer->count + size);
    memcpy(buffer->items + buffer->count, bytes, size);
    buffer->count += size;
}

void sonde_buffer_drop(struct sonde_buffer *buffer, size_t size)
{
    if (size == 0)
        return;
    buffer->count -= size;
    memmove(buffer->items, buffer->items + size, buffer->count);
}

void sonde_buffer_uleb(struct sonde_buffer *buffer, uint64_t value)
{
    for (; value >= LEB_MORE; value >>= LEB_BITS)
        SONDE_APPEND(*buffer, (uint8_t)(value | LEB_MORE));
    SONDE_APPEND(*buffer, (uint8_t)value);
}

char *sonde_buffer_text(struct sonde_buffer *buffer)
{
    SONDE_APPEND(*buffer, 0);
    buffer->count--;
    return (char *)buffer->items;
}

void sonde_buffer_free(struct sonde_buffer *buffer)
{
    free(buffer->items);
    *buffer = (struct sonde_buffer){0};
}

static uint64_t read_leb(struct sonde_bytes *bytes, bool is_signed)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && bytes->at < bytes->end;) {
        uint8_t byte = *bytes->at++;
        value |= (uint64_t)(byte & ~LEB_MORE) << shift;
        shift += LEB_BITS;
        if (byte & LEB_MORE)
            continue;
        return is_signed && (byte & LEB_SIGN) && shift < 64 ? value | UINT64_MAX << shift : value;
    }
    bytes->at = bytes->end;
    bytes->failed = true;
    return 0;
}

uint64_t sonde_bytes_uleb(struct sonde_bytes *bytes)
{
    if (bytes->at != bytes->end && *bytes->at < LEB_MORE)
        return *bytes->at++;
    return read_leb(bytes, false);
}

int64_t sonde_bytes_sleb(struct sonde_bytes *bytes)
{
    return (int64_t)read_leb(bytes, true);
}

const char *sonde_bytes_string(struct sonde_bytes *bytes)
{
    size_t length = strnlen((const char *)bytes->at, sonde_bytes_left(bytes));
    const uint8_t *start = sonde_bytes_take(bytes, length + 1);
    return start ? (const char *)start : "";
}

struct sonde_bytes sonde_bytes_slice(const struct sonde_bytes *bytes, uint64_t offset,
                                     uint64_t size)
{
    struct sonde_bytes slice = *bytes;
    if (sonde_bytes_take(&slice, offset) && sonde_bytes_take(&slice, size))
        return (struct sonde_bytes){slice.at - size, slice.at, bytes->failed};
    return slice;
}

const uint8_t *sonde_find_bytes(const void *bytes, size_t size, const void *needle,
                                size_t needle_size)
{
    if (needle_size == 0 || size < needle_size)
        return NULL;
    const uint8_t *at = bytes, *last = at + (size - needle_size);
    for (; at <= last && (at = memchr(at, *(const uint8_t *)needle, (size_t)(last - at) + 1)); at++)
        if (memcmp(at, needle, needle_size) == 0)
            return at;
    return NULL;
}
