/* Frames a forged recording as a serial log. */
#ifndef TESTS_READER_FORGE_LOG_H
#define TESTS_READER_FORGE_LOG_H

#include "base/output.h"
#include "read/chunks.h"
#include "reader/forge.h"

static inline void forge_base64(struct sonde_output *log, const uint8_t *bytes, size_t size)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t bit = 0; bit < (size + 2) / 3 * 24; bit += 6) {
        size_t at = bit / 8;
        unsigned pair = at >= size ? 0 : bytes[at] << 8 | (at + 1 < size ? bytes[at + 1] : 0);
        sonde_put_char(log, at < size ? digits[pair >> (10 - bit % 8) & 63] : '=');
    }
}

static inline void forge_log_chunk(struct sonde_output *log, const uint8_t *chunk,
                                   const char *before, const char *after)
{
    struct sonde_chunk_header header;
    memcpy(&header, chunk, sizeof header);
    size_t chunk_size = sizeof header + header.length;
    for (uint32_t at = 0; at < chunk_size; at += SONDE_LOG_LINE_BYTES) {
        size_t size = SONDE_MIN(chunk_size - at, SONDE_LOG_LINE_BYTES);
        sonde_put_format(log, "%s@sonde:%08x:%08x:", before, header.checksum, at);
        forge_base64(log, chunk + at, size);
        sonde_put_format(log, ":%08x@%s",
                         sonde_log_line_checksum(header.checksum, at, chunk + at, size), after);
    }
}

static inline void forge_log(struct sonde_output *log, const struct forge *forge,
                             const char *before, const char *after)
{
    struct sonde_chunk_search search = {.bytes = forge->file.items, .size = forge->file.count};
    while (sonde_next_chunk(&search))
        forge_log_chunk(log, search.chunk, before, after);
}

#endif
