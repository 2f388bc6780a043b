/* What the two halves of the reader of Chrome's traces share. Times are in microseconds. */
#ifndef SONDE_IMPORT_CHROME_H
#define SONDE_IMPORT_CHROME_H

#include "base/map.h"
#include "import/importers.h"
#include "import/weights.h"

/* A CPU profile as V8 writes it: a tree of nodes, and samples that each name one. */
struct sonde_cpu_profile {
    size_t track; /* whose it is */
    double start, end, clock;
    bool is_counted;    /* Sonde wrote it, and each sample stands for the same */
    uint64_t period_ns; /* of those; 0 if unknown */
    SONDE_ARRAY(struct sonde_cpu_node) nodes;
    struct sonde_map node_indexes, parents; /* by id */
    SONDE_ARRAY(uint64_t) samples;
    SONDE_ARRAY(double) times;
};

/* Adds what the object that comes next holds: a whole .cpuprofile, or an event's "args". */
void sonde_read_cpu_profile(struct sonde_profile *profile, struct sonde_json *json,
                            struct sonde_cpu_profile *cpu);
/* Appends its samples, each with the time until the next. Idle ones are left out. */
void sonde_list_cpu_samples(struct sonde_profile *profile, struct sonde_cpu_profile *cpu,
                            const struct sonde_profile_thread *thread,
                            struct sonde_weighted_events *events);
void sonde_cpu_profile_free(struct sonde_cpu_profile *cpu);

#endif
