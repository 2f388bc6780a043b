/* The values of a pprof profile. It holds a weight's relatives too, under the names that Go's own
 * profiles have, since pprof's flags and fleet-wide stores go by those. */
#ifndef SONDE_EXPORT_PPROF_COLUMNS_H
#define SONDE_EXPORT_PPROF_COLUMNS_H

#include "analysis/weight.h"

enum {
    SONDE_PPROF_MOST_COLUMNS = 4
};

struct sonde_pprof_column {
    const char *name, *unit;
    enum sonde_measure measure;
    uint64_t factor; /* on an event's amount; 0 counts the events instead */
};

struct sonde_pprof_columns {
    struct sonde_pprof_column items[SONDE_PPROF_MOST_COLUMNS];
    size_t count;
};

struct sonde_pprof_columns sonde_pprof_columns(const struct sonde_facts *facts,
                                               const struct sonde_weight *weight);

#endif
