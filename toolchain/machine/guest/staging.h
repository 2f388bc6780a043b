/* Gathers all that the guest starts with: its own programs, the user's files, and the job. */
#ifndef MACHINE_GUEST_STAGING_H
#define MACHINE_GUEST_STAGING_H

#include "base/bytes.h"
#include "machine/guest/archive.h"
#include "machine/guest/board.h"

enum {
    ALL_MAY_READ = 0444,
    ALL_MAY_RUN = 0555,
};

struct staging {
    const struct board *board;
    const char *kernel;
    struct archive archive;
    struct sonde_buffer job;
    struct sonde_interner program_folders, library_folders; /* for the two search paths */
    struct sonde_interner libraries;                        /* their names */
    struct sonde_interner binaries;                         /* the host's paths of ELF files */
    struct sonde_interner lent_folders;
    struct sonde_arena arena;
};

/* `sonde` is argv[0]. Close it also after a failure. */
bool staging_open(struct staging *staging, const struct board *board, const char *sonde,
                  struct sonde_error *error);
/* An ELF file brings its loader and libraries. `permissions` are added to the file's own. */
bool staging_copy_file(struct staging *staging, const char *source, const char *target,
                       unsigned permissions, struct sonde_error *error);
/* A file, or a folder with all that is in it. */
bool staging_copy_tree(struct staging *staging, const char *source, const char *target,
                       struct sonde_error *error);
/* `kind` is one of the protocol's JOB_ letters. */
void staging_job_line(struct staging *staging, char kind, const char *text);
bool staging_finish(struct staging *staging, struct sonde_error *error);
/* Keeps the kernel and every binary by build ID, so that recordings outlast a rebuild. */
bool staging_keep_binaries(const struct staging *staging, struct sonde_error *error);
void staging_close(struct staging *staging);

void add_to_set(struct sonde_interner *set, const char *text);

#endif
