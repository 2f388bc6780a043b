/* Programs, libraries and the kernel, as far as finding a function needs to know them. */
#ifndef PROFILE_SYMBOLS_H
#define PROFILE_SYMBOLS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct function {
    const char *name;
    const char *source; /* the file of a static function, else "" */
    uint64_t address, offset;
    bool is_indirect; /* this code only picks an implementation, as the program loads */
};

struct binary {
    const char *path;
    int fd;
    const char *bytes;
    size_t size;
    bool is_kernel, is_stripped;
    struct function *functions;
    size_t function_count;
    struct binary *next;
};

/* symbols.c. False if it cannot be read, or is not a 64-bit ELF file. */
bool open_binary(struct binary *binary, const char *path);
/* The same for one whose bytes are there already. */
bool read_functions(struct binary *binary);
/* NULL after the last. */
const char *needed_library(const struct binary *binary, size_t index);
bool debug_information_names(const struct binary *binary, const char *name);

/* binaries.c. The target's program, its libraries, and the kernel if the user may read it. */
struct binary *list_binaries(const char *program, pid_t pid);
/* The same without the kernel. The program comes first. */
void add_binaries_in_use(struct binary **list, const char *program, pid_t pid);
/* What a child may run: the system's C libraries, and the user's own programs on the PATH. */
void add_binaries_of_children(struct binary **list);
/* One of those, or else a program or library that is found by this name. NULL if there is none. */
struct binary *find_binary(struct binary **list, const char *name);

#endif
