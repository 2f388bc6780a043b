/* Writes the guest's first files as a cpio archive, the same bytes for the same files. */
#ifndef MACHINE_GUEST_ARCHIVE_H
#define MACHINE_GUEST_ARCHIVE_H

#include "base/map.h"

/* A mode's kind of file, whatever the host's own numbers are. */
enum {
    GUEST_KIND_FOLDER = 0040000,
    GUEST_KIND_FILE = 0100000,
};

struct archive {
    int file;
    uint64_t size;
    struct sonde_interner paths, files; /* all entries, and those that are no folders */
};

bool archive_open(struct archive *archive, struct sonde_error *error);
bool archive_has(const struct archive *archive, const char *path);
/* Paths are absolute. Missing parents are added, and a path that is there already is kept. */
bool archive_add_folder(struct archive *archive, const char *path, unsigned permissions,
                        struct sonde_error *error);
bool archive_add_file(struct archive *archive, const char *path, unsigned permissions,
                      const void *bytes, size_t size, struct sonde_error *error);
bool archive_finish(struct archive *archive, struct sonde_error *error);
void archive_close(struct archive *archive);

#endif
