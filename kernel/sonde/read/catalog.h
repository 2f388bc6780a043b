/* The list of a recording's chunks, sorted by writer, and how to get at each again. */
#ifndef SONDE_READ_CATALOG_H
#define SONDE_READ_CATALOG_H

#include "support.h"

struct sonde_listed_chunk {
    uint64_t place;
    uint64_t order; /* its sequence number; for AUX, its offset in the trace */
    uint16_t length, cpu;
    uint8_t kind, lane, seal;
};

struct sonde_listed_writer {
    const struct sonde_listed_chunk *first, *end; /* its record chunks */
    uint16_t cpu;
    uint8_t lane;
    struct sonde_ledger_times ledger_times;
    uint64_t ledger[SONDE_TYPE_LIMIT];
};

struct sonde_catalog {
    struct sonde_heap *heap;
    sonde_fetch_chunk *fetch;
    void *fetch_context;
    struct sonde_chunk_header first; /* what all its chunks have in common */
    struct sonde_vector chunks, writers;
    const struct sonde_listed_chunk *description, *trace, *trace_end;
    uint64_t damaged, unverified, trace_size;
};

void sonde_catalog_add(struct sonde_catalog *catalog, const struct sonde_chunk_header *header,
                       const void *chunk, uint64_t place);
/* Sorts the chunks, drops duplicates, and finds the writers. */
void sonde_catalog_close(struct sonde_catalog *catalog);
void sonde_catalog_free(struct sonde_catalog *catalog);

/* A chunk's payload, which may be kept in `buffer`; empty after a failure. */
struct sonde_slice sonde_catalog_load(struct sonde_catalog *catalog,
                                      const struct sonde_listed_chunk *chunk,
                                      struct sonde_vector *buffer, uint64_t *base_time);

/* The trace's bytes in a range, gathered in `buffer`. Where some are missing, those after them. */
struct sonde_slice sonde_catalog_trace(struct sonde_catalog *catalog, uint64_t offset,
                                       uint64_t size, struct sonde_vector *buffer);

#endif
