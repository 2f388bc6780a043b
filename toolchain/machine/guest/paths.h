/* Paths on the host and in the guest. Results live in the arena. */
#ifndef MACHINE_GUEST_PATHS_H
#define MACHINE_GUEST_PATHS_H

#include "base/memory.h"

#define GUEST_PROGRAMS "/bin"

/* Moves a string, which may be NULL, from the heap into the arena. */
const char *path_keep(struct sonde_arena *arena, char *text);
const char *path_join(struct sonde_arena *arena, const char *folder, const char *name);
/* What comes before its last part. */
const char *path_folder(struct sonde_arena *arena, const char *path);
/* Absolute, and without links. */
const char *path_real_folder(struct sonde_arena *arena, const char *path);
/* A host folder's place in the guest: the same, unless the guest needs that for itself. */
const char *path_in_guest(const char *folder);

#endif
