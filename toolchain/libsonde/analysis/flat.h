/* Self and total for each function, line, file or object. */
#ifndef SONDE_ANALYSIS_FLAT_H
#define SONDE_ANALYSIS_FLAT_H

#include "analysis/totals.h"

enum sonde_code_unit {
    SONDE_PER_FUNCTION,
    SONDE_PER_LINE,
    SONDE_PER_FILE,
    SONDE_PER_OBJECT,
};

struct sonde_flat_entry {
    /* The first place met. What is finer than the unit says nothing about the rest of the entry.
     * A NULL function stands for the events that have no stack. */
    struct sonde_line place;
    uint64_t self;
    uint64_t total; /* a stack counts once, however often it passes through */
};

/* A SONDE_ARRAY in order of first appearance. free(items) ends it. */
struct sonde_flat {
    struct sonde_flat_entry *items;
    size_t count, capacity;
};

/* Lines and files take in inlined frames. */
struct sonde_flat sonde_flatten(struct sonde_profile *profile, const struct sonde_totals *totals,
                                enum sonde_code_unit unit);

#endif
