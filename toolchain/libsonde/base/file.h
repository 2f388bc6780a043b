/* Reading files whose names may come from a recording, and so cannot be trusted. */
#ifndef SONDE_BASE_FILE_H
#define SONDE_BASE_FILE_H

#include "base/bytes.h"

/* A descriptor, or -1. Anything but a regular file is refused, and never opened or waited for. */
int sonde_open_regular(const char *path, uint64_t *size, struct sonde_error *error);
/* An empty file without a name, in $TMPDIR, that vanishes when closed; or -1. */
int sonde_open_scratch(struct sonde_error *error);

/* These retry after signals and short transfers, and leave errno set when they fail. */
bool sonde_write_all(int descriptor, const void *bytes, size_t size);
bool sonde_read_at(int descriptor, uint64_t offset, void *bytes, size_t size);

/* A whole file, read-only. Its pages are read when they are touched. */
struct sonde_file {
    const uint8_t *bytes;
    size_t size;
};

bool sonde_file_map(struct sonde_file *file, const char *path, struct sonde_error *error);
bool sonde_file_map_descriptor(struct sonde_file *file, int descriptor, struct sonde_error *error);
/* Like sonde_file_map, but gives what a gzip, xz or zstd file holds, up to `limit` bytes. */
bool sonde_file_map_expanded(struct sonde_file *file, const char *path, uint64_t limit,
                             struct sonde_error *error);
void sonde_file_unmap(struct sonde_file *file);

/* If the open file is compressed, closes it and returns a scratch file with its contents; if not,
 * returns it as it is. -1 on failure, with the file closed. With a non-NULL `damage`, a
 * decompressor that fails gives what it had written until then, and its complaint there. */
int sonde_expand(int descriptor, uint64_t limit, struct sonde_error *damage,
                 struct sonde_error *error);

#endif
