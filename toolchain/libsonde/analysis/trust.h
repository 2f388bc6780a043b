/* How far a recording can be trusted: what every report and the page open with. */
#ifndef SONDE_ANALYSIS_TRUST_H
#define SONDE_ANALYSIS_TRUST_H

#include "base/output.h"

/* One object: the numbers, and "summary" and "doubts" as arrays of strings. */
void sonde_trust_write_json(const struct sonde_trust *trust, struct sonde_output *output);

/* As in JSON, by enum sonde_time_base. */
extern const char *const sonde_clock_names[];

#endif
