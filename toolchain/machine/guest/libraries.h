/* Finds a program's loader and shared libraries on the host, without running it. */
#ifndef MACHINE_GUEST_LIBRARIES_H
#define MACHINE_GUEST_LIBRARIES_H

#include "base/memory.h"
#include "machine/guest/board.h"
#include "symbols/elf.h"

/* Results live in `arena`, and are NULL when nothing is found. */
const char *find_loader(struct sonde_arena *arena, const struct board *board, const char *path);
/* `user` needs the library, and lies in the folder `origin`. */
const char *find_library(struct sonde_arena *arena, const struct board *board, const char *name,
                         const struct sonde_elf *user, const char *origin);
/* The first of the loader's own folders that holds the C library. */
const char *find_system_libraries(struct sonde_arena *arena, const struct board *board);
/* If the host's loader searches `folder` unasked, the guest's folder that stands for it. */
const char *standard_library_folder(struct sonde_arena *arena, const struct board *board,
                                    const char *folder);
/* Whether the file is an ELF file for this board. */
bool is_binary_for(const struct board *board, const char *path);

#endif
