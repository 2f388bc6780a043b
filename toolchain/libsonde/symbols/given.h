/* The files that --elf arguments stand for. */
#ifndef SONDE_SYMBOLS_GIVEN_H
#define SONDE_SYMBOLS_GIVEN_H

#include "base/memory.h"

struct sonde_given_file {
    char *path;
    uint64_t address; /* where its first loaded segment runs */
    bool has_address;
    bool is_from_folder; /* so nobody chose it, and it may well be of no use */
};

struct sonde_given_files {
    struct sonde_given_file *items;
    size_t count, capacity;
};

/* Appends the files of each argument, in order: FILE, FILE@ADDRESS or a folder. A folder gives the
 * programs, libraries, modules and perf-PID.map files anywhere below it, sorted by path. A file
 * that comes twice at one address is kept once. The list starts zeroed, and must be freed. */
bool sonde_expand_given(const char *const *arguments, size_t count, struct sonde_given_files *files,
                        struct sonde_error *error);
void sonde_given_files_free(struct sonde_given_files *files);

/* Whether the file's name is perf-PID.map, and which pid that is. */
bool sonde_is_perf_map(const char *path, int64_t *pid);
/* Whether its name is that of a compressed module, such as ext4.ko.xz. */
bool sonde_is_compressed_module(const char *path);

#endif
