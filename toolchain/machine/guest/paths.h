/* Paths on the host and in the guest. Results live in the arena. */
#ifndef MACHINE_GUEST_PATHS_H
#define MACHINE_GUEST_PATHS_H

#include "base/memory.h"

#include <dirent.h>

#define GUEST_PROGRAMS "/bin"

/* Moves a string, which may be NULL, from the heap into the arena. */
const char *path_keep(struct sonde_arena *arena, char *text);
const char *path_join(struct sonde_arena *arena, const char *folder, const char *name);
/* What comes before its last part. */
const char *path_folder(struct sonde_arena *arena, const char *path);
/* Absolute, and without links. */
const char *path_real_folder(struct sonde_arena *arena, const char *path);
/* An absolute path without ".", ".." and spare slashes. No link is looked at. */
const char *path_tidy(struct sonde_arena *arena, const char *path);
/* Whether it is that folder, or below it. */
bool path_is_within(const char *path, const char *folder);
/* Whether the guest's kernel makes what is there. */
bool path_is_the_kernels(const char *path);
/* For scandir: by bytes, so that no locale changes a run. */
int path_entry_order(const struct dirent **a, const struct dirent **b);
/* A host folder's place in the guest: the same, unless the guest needs that for itself. */
const char *path_in_guest(const char *folder);

#endif
