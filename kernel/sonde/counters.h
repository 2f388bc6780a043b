/* Samples that a counter's overflow brings, in place of a timer. */
#ifndef SONDE_COUNTERS_H
#define SONDE_COUNTERS_H

#include "recorder.h"

#if SONDE_COUNTERS
SONDE_BEGIN_C

/*
 * sonde_sample_due() for a counter, from this CPU's running `count`. Returns the count at which to
 * call it again, or SONDE_NEVER. Without registers it takes no sample.
 */
uint64_t sonde_sample_on_count(enum sonde_sample_source source, uint64_t count,
                               const struct sonde_registers *interrupted);

SONDE_END_C
#endif

#endif
