/* Turns weights, which may have fractions and units, into the whole counts of the model. */
#ifndef SONDE_IMPORT_WEIGHTS_H
#define SONDE_IMPORT_WEIGHTS_H

#include "model/import.h"

struct sonde_weight_unit {
    const char *name;
    double nanoseconds; /* 0 if it is no time */
};

/* By speedscope's name for it; NULL if unknown. */
const struct sonde_weight_unit *sonde_find_weight_unit(const char *name);

struct sonde_weighted_event {
    const struct sonde_profile_thread *thread;
    const char *command; /* may be NULL */
    uint32_t stack;
    const struct sonde_weight_unit *unit;
    double at, weight;
    const char *span; /* its name, if it is a span and no sample */
};

/* A SONDE_ARRAY. */
struct sonde_weighted_events {
    struct sonde_weighted_event *items;
    size_t count, capacity;
};

/* Whole weights of one unit become counts as they are. Otherwise a count is the largest amount
 * that divides every weight, and a warning says how much that is. */
void sonde_import_weighted(struct sonde_profile *profile,
                           const struct sonde_weighted_events *events);

#endif
