/* Text as people save it: any common encoding, and any line end. */
#ifndef SONDE_READ_LINES_H
#define SONDE_READ_LINES_H

#include "base/bytes.h"

/* Steps over a byte-order mark, and converts UTF-16 (with or without one) to UTF-8 in `storage`.
 * Anything else stays where it is. */
void sonde_normalize_text(const char **text, size_t *size, struct sonde_buffer *storage);

/* The character that a UTF-16 unit begins, which is above 0xffff if it took the next unit too. */
uint32_t sonde_join_surrogates(uint32_t unit, uint32_t next);

/* Start with {.rest = text, .rest_size = size}. */
struct sonde_lines {
    const char *rest;
    size_t rest_size;
    const char *line; /* without its LF, CRLF or CR */
    size_t size;
    uint64_t number; /* from 1 */
};

bool sonde_next_line(struct sonde_lines *lines);

#endif
