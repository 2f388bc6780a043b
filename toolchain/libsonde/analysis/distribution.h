/* Percentiles and histograms of durations, in bounded memory. */
#ifndef SONDE_ANALYSIS_DISTRIBUTION_H
#define SONDE_ANALYSIS_DISTRIBUTION_H

#include "base/map.h"

/* Empty when zeroed. The four numbers are always exact. Percentiles are exact up to 4,096 distinct
 * values, and within 0.2% beyond. */
struct sonde_distribution {
    uint64_t count, sum, least, most;
    struct sonde_map frequencies;
    bool is_rounded;
};

void sonde_distribution_add(struct sonde_distribution *distribution, uint64_t value);
void sonde_distribution_free(struct sonde_distribution *distribution);

uint64_t sonde_mean(const struct sonde_distribution *distribution);
/* The smallest value that at least `percent` of them do not exceed. */
uint64_t sonde_percentile(const struct sonde_distribution *distribution, unsigned percent);

enum {
    SONDE_HISTOGRAM_BUCKETS = 64
};

/* Bucket N counts the values from 2^N to below 2^(N+1), and bucket 0 also the zeros. */
void sonde_histogram(const struct sonde_distribution *distribution,
                     uint64_t buckets[SONDE_HISTOGRAM_BUCKETS]);

#endif
