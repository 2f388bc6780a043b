/* Gathers all that the guest starts with: its own programs, the user's files, and the job. */
#ifndef MACHINE_GUEST_STAGING_H
#define MACHINE_GUEST_STAGING_H

#include "base/bytes.h"
#include "machine/guest/archive.h"
#include "machine/guest/board.h"

struct staging {
    const struct board *board;
    const char *image;
    struct archive archive;
    struct sonde_buffer job;
    struct sonde_interner program_folders, library_folders; /* for the two search paths */
    struct sonde_interner libraries;                        /* their names */
    struct sonde_interner binaries;                         /* the host's paths of ELF files */
    struct sonde_arena arena;
};

/* `sonde` is argv[0]. Close it also after a failure. */
bool staging_open(struct staging *staging, const struct board *board, const char *sonde,
                  struct sonde_error *error);
/* Puts a program on the guest's PATH, and any other file or a folder in its working directory. */
bool staging_add(struct staging *staging, const char *path, struct sonde_error *error);
/* Brings a program, as a shell would name it, and makes it the job's next argument. */
bool staging_add_command(struct staging *staging, const char *name, struct sonde_error *error);
/* `kind` is one of the protocol's JOB_ letters. */
void staging_job_line(struct staging *staging, char kind, const char *text);
bool staging_finish(struct staging *staging, struct sonde_error *error);
/* Keeps the kernel and every binary by build ID, so that recordings outlast a rebuild. */
bool staging_keep_binaries(const struct staging *staging, struct sonde_error *error);
void staging_close(struct staging *staging);

#endif
