/* How far a recording can be trusted: what every report and the page open with. */
#ifndef SONDE_ANALYSIS_TRUST_H
#define SONDE_ANALYSIS_TRUST_H

#include "base/output.h"

struct sonde_trust {
    const struct sonde_facts *facts;
    /* Of the events of the types asked about. `lost` is not narrowed by the filter. */
    struct sonde_stack_quality quality;
    uint64_t events, lost;

    /* Whole sentences: what kind of recording it is, and then each reason for doubt. */
    SONDE_ARRAY(char *) summary, doubts;
};

/* Call it straight after walking the events of `types`: it reads that walk's stack quality.
 * The profile's own warnings (sonde_profile_warning) are not repeated in it. */
struct sonde_trust sonde_assess_trust(struct sonde_profile *profile, uint64_t types);
/* One object: the numbers, and "summary" and "doubts" as arrays of strings. */
void sonde_trust_write_json(const struct sonde_trust *trust, struct sonde_output *output);
void sonde_trust_free(struct sonde_trust *trust);

/* As in JSON, by enum sonde_time_base. */
extern const char *const sonde_clock_names[];

#endif
