/* The bytes that a profile is read from. A file is mapped, but does not stay in memory. */
#ifndef SONDE_READ_INPUT_H
#define SONDE_READ_INPUT_H

#include "base/file.h"

#define SONDE_LARGEST_INPUT ((uint64_t)8 << 30) /* from a pipe */
/* A compressed file may expand to so many times its size, between the two limits. */
#define SONDE_LEAST_EXPANSION_LIMIT ((uint64_t)512 << 20)
#define SONDE_MOST_EXPANSION 200

struct sonde_input {
    const uint8_t *bytes; /* may be narrowed to a part of `file` */
    size_t size;
    struct sonde_file file; /* empty if the bytes are someone else's */
    int descriptor;
    size_t released_at;
    struct sonde_error damage; /* why its decompressor gave up part of the way; else empty */
};

/* A path or "-", which may be a pipe, and may be compressed. */
bool sonde_input_open(struct sonde_input *input, const char *path, struct sonde_error *error);
/* Whether its decompressor met something worse than an early end, so that any byte may be wrong. */
bool sonde_input_is_corrupt(const struct sonde_input *input);
/* Takes the descriptor over, also on failure. */
bool sonde_input_adopt(struct sonde_input *input, int descriptor, struct sonde_error *error);
void sonde_input_close(struct sonde_input *input);

/* Tells it how far a scan has come, so that it can drop the pages behind. Pointers stay good. */
void sonde_input_progress(struct sonde_input *input, size_t position);
/* Copies without making the pages resident. */
bool sonde_input_copy(const struct sonde_input *input, uint64_t offset, void *buffer, size_t size);

#endif
