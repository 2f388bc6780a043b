/* A scratch file, for output whose size must be known before it goes to a pipe. */
#ifndef SONDE_EXPORT_SCRATCH_H
#define SONDE_EXPORT_SCRATCH_H

#include "base/output.h"

/* End it with sonde_drain_scratch() or sonde_output_discard(). */
bool sonde_output_to_scratch(struct sonde_output *scratch, struct sonde_error *error);
/* Copies all that it holds to `output`, and ends it. */
bool sonde_drain_scratch(struct sonde_output *scratch, struct sonde_output *output,
                         struct sonde_error *error);

#endif
