/* Merges the writers' records by time, and finds where some are missing. */
#ifndef SONDE_READ_MERGE_H
#define SONDE_READ_MERGE_H

#include "catalog.h"
#include "decode.h"

/* Not a type of the format: `lost` says what is missing between `time` and `gap_end`. */
#define SONDE_RECORD_GAP SONDE_TYPE_LIMIT

/* One writer's place in its chunks. */
struct sonde_cursor {
    struct sonde_decoder record;
    uint64_t time; /* the record's, in ticks; it never steps back */
    uint64_t gap_end;
    uint64_t lost[SONDE_TYPE_LIMIT];

    const struct sonde_listed_writer *writer;
    const struct sonde_listed_chunk *next_chunk;
    struct sonde_vector buffer;
    uint64_t accounted[SONDE_TYPE_LIMIT]; /* seen, or known to be lost */
    bool follows_hole;                    /* records are missing that had been stored */
    bool has_read_ledger;
};

struct sonde_merge {
    struct sonde_catalog *catalog;
    struct sonde_cursor *cursors;
    struct sonde_cursor **queue; /* a binary heap, earliest first */
    size_t cursor_count, queue_size;
    bool has_begun;
    uint64_t malformed_chunks;
};

bool sonde_merge_open(struct sonde_merge *merge, struct sonde_catalog *catalog);
void sonde_merge_rewind(struct sonde_merge *merge, bool wants_callers);
/* The cursor that holds the next record, or NULL. */
const struct sonde_cursor *sonde_merge_next(struct sonde_merge *merge);
void sonde_merge_free(struct sonde_merge *merge);

#endif
