/* Turns weights that are real numbers, in speedscope's units, into the model's whole amounts. */
#ifndef SONDE_IMPORT_WEIGHTS_H
#define SONDE_IMPORT_WEIGHTS_H

#include "model/import.h"

struct sonde_weight_unit {
    const char *name;
    enum sonde_unit kind;
    double nanoseconds; /* 0 if it is no time */
    unsigned digits;    /* the zeros of that */
};

/* By speedscope's name for it; NULL if unknown. */
const struct sonde_weight_unit *sonde_find_weight_unit(const char *name);

struct sonde_weighted_event {
    const struct sonde_profile_thread *thread;
    const char *command; /* may be NULL */
    uint32_t stack;
    bool is_sampled; /* else it is the exact time between two events */
    const struct sonde_weight_unit *unit;
    double at, weight;
    const char *span; /* its name, if it is a span and no sample */
};

/* A SONDE_ARRAY. */
struct sonde_weighted_events {
    struct sonde_weighted_event *items;
    size_t count, capacity;
};

/* Each kind of unit becomes a weight, the first as `stated` if that is given. Whole numbers without
 * a unit are numbers of samples. */
void sonde_import_weighted(struct sonde_profile *profile,
                           const struct sonde_weighted_events *events,
                           const struct sonde_weight *stated);

#endif
