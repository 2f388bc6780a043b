/* Replacing a process's program. The new image is built on the side, and committed last. */
#ifndef PROCESS_EXEC_H
#define PROCESS_EXEC_H

#include "files/file.h"
#include "memory/space.h"

struct image {
    struct address_space *space;
    uintptr_t start; /* the first instruction: the loader's, if there is one */
    uintptr_t entry, headers, header_count, loader_base;
};

/* Takes null-terminated user arrays, or 0 for none. */
int exec(const char *path, uintptr_t arguments, uintptr_t environment);
/* What follows the last slash. */
const char *last_name(const char *path);
int open_executable(const char *path, struct file **opened);
/* Maps a program, and the dynamic loader that it names. */
int elf_load(struct file *file, struct image *image);

#endif
