/* Keeps parsed records in a compact form, so that a JSON dump is parsed once however often it is
 * walked. Beyond a few megabytes they go to a temporary file. */
#ifndef SONDE_READ_SPOOL_H
#define SONDE_READ_SPOOL_H

#include "base/map.h"
#include "read/input.h"
#include "read/sonde_read.h"

/* Empty when zeroed. */
struct sonde_spool {
    struct sonde_buffer pending;
    struct sonde_input stored;
    struct sonde_interner callers;
    bool has_file, is_out_of_order;
    int descriptor; /* of the file; 0 until one is needed, and -1 if none can be had */
    int failure;    /* the errno of a failed write */
    uint64_t count, last_time_ns;

    SONDE_ARRAY(struct sonde_spool_place) order; /* only if they came out of order */
    uint64_t taken;
    struct sonde_bytes rest;
    struct sonde_record record;
    struct sonde_raw_part parts[SONDE_PARTS];
};

void sonde_spool_add(struct sonde_spool *spool, const struct sonde_record *record);
/* Ends adding, sorts by time, and rewinds. */
bool sonde_spool_finish(struct sonde_spool *spool, struct sonde_error *error);
void sonde_spool_rewind(struct sonde_spool *spool);
/* NULL at the end. The caller may change the record, but not its callers. */
struct sonde_record *sonde_spool_next(struct sonde_spool *spool);
void sonde_spool_free(struct sonde_spool *spool);

#endif
