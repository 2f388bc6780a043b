/* Collects chunks from the core and reads them back, for a test to look at. */
#ifndef TESTS_CAPTURE_H
#define TESTS_CAPTURE_H

#include "read/sonde_read.h"
#include "sonde.h"

struct capture {
    uint8_t *bytes;
    size_t size, capacity;
    struct sonde_reader *reader;
    struct sonde_source *source; /* after capture_read() */
};

sonde_chunk_sink capture_chunk;
/* Adds every chunk that a search of this memory finds. */
void capture_ram(struct capture *capture, const uint8_t *ram, size_t size);
struct sonde_source *capture_read(struct capture *capture);
void capture_free(struct capture *capture);

/* A snapshot, read. It lasts until the next one. */
struct sonde_source *snapshot_of(struct sonde_recording *recording);
/* The next record of the type, or NULL. */
const struct sonde_record *next_of(struct sonde_source *source, unsigned type);
/* Stores a part's pc and callers, innermost first. Returns how many. */
size_t frames_of(const struct sonde_raw_part *part, uintptr_t *frames);

#endif
