/* A recording's strings: the registered ones at their own index, and then the names of files. */
#ifndef SONDE_READ_NAMES_H
#define SONDE_READ_NAMES_H

#include "support.h"

struct sonde_names {
    struct sonde_vector text;
    struct sonde_vector registered; /* by index */
    struct sonde_lookup files;      /* by a hash of the name */
};

/* `index` is below SONDE_MAX_STRINGS. */
void sonde_names_register(struct sonde_heap *heap, struct sonde_names *names, size_t index,
                          struct sonde_slice text);
/* A file name's index, which is final once nothing more is registered. */
size_t sonde_names_file(struct sonde_heap *heap, struct sonde_names *names,
                        struct sonde_slice path);
size_t sonde_names_count(const struct sonde_names *names);
struct sonde_slice sonde_names_at(const struct sonde_names *names, uint64_t index);
void sonde_names_free(struct sonde_heap *heap, struct sonde_names *names);

#endif
