/* Finds chunks in a file, a RAM image or a serial log. */
#ifndef SONDE_READ_CHUNKS_H
#define SONDE_READ_CHUNKS_H

#include "base/bytes.h"
#include "base/map.h"
#include "read/sonde_read.h"

/* Start with {.bytes = bytes, .size = size}. */
struct sonde_chunk_search {
    const uint8_t *bytes;
    size_t size;
    size_t position; /* just after the last chunk found */
    size_t pause_at; /* not 0: look for no chunk that starts there or later */
    /* If given, the identities of good chunks: a bad one among them is only a copy of a header. */
    const struct sonde_map *identities;

    const uint8_t *chunk; /* the last found, header included */
    size_t chunk_size;
    struct sonde_chunk_header header;

    uint64_t damaged;       /* with a magic number and little else */
    uint64_t damaged_bytes; /* that those claim to hold */
    unsigned newer_version; /* of the newest format met, if that is above ours */
    bool is_newer_certain;  /* and its checksum held, so that it is no flipped bit */
};

/* Finds the next good chunk, at any alignment. One that is still open counts as good. */
bool sonde_next_chunk(struct sonde_chunk_search *search);

/* Equal for the copies of a chunk, however far it had grown. */
uint64_t sonde_chunk_identity(const struct sonde_chunk_header *header);

/* Names both version numbers, and returns false. */
bool sonde_refuse_version(uint64_t version, struct sonde_error *error);

/* Puts chunks together again from a log's lines and binary frames. Empty when zeroed. */
struct sonde_log {
    struct sonde_buffer chunks; /* the whole ones so far, one after the other: a .sonde file */
    uint64_t lines, damaged_lines;
    uint64_t unfinished_chunks; /* of which some lines were seen, but never all */
    uint64_t frames, damaged_frames;

    struct sonde_map by_id;
    SONDE_ARRAY(struct sonde_log_chunk) pieces;
    struct sonde_buffer frame; /* as far as it has come */
    bool is_in_frame;
    size_t unframed; /* how many of the bytes that are to be offered again */
    uint64_t bytes_in_vain;
};

/* Reads more of the log, and returns how much. If it is still growing, a line that has only begun
 * is left: offer it again with what follows. */
size_t sonde_log_read(struct sonde_log *log, const char *text, size_t size, bool is_growing);
/* Its part for binary frames, which takes each byte once. */
void sonde_log_unframe(struct sonde_log *log, const void *bytes, size_t size);
void sonde_log_free(struct sonde_log *log);

#endif
