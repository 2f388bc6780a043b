/* A parsed JSON dump, as a source of records. */
#ifndef SONDE_READ_DUMP_SOURCE_H
#define SONDE_READ_DUMP_SOURCE_H

#include "read/spool.h"

struct sonde_dump_source {
    struct sonde_source source;
    SONDE_ARRAY(struct sonde_slice) strings;
    struct sonde_spool events, marks;
    /* Not 0: stacks were stored undivided, and addresses from here up are the kernel's. */
    uint64_t kernel_start;

    uint64_t types;
    struct sonde_record *event, *mark; /* the next of each */
    const struct sonde_record *given;
    struct sonde_raw_part divided[SONDE_PARTS];
};

struct sonde_dump_source *sonde_dump_source_new(void);
void sonde_dump_source_free(void *dump);

#endif
