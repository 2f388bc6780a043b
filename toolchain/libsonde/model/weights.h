/* The weights that an input brings with it. */
#ifndef SONDE_MODEL_WEIGHTS_H
#define SONDE_MODEL_WEIGHTS_H

#include "analysis/weight.h"
#include "model/profile.h"

struct model_weight {
    struct sonde_weight shown;
    uint64_t imported; /* the sum of its amounts */
};

/* Its name must last. Add those that lead before the others. */
void sonde_add_weight(struct sonde_profile *profile, struct sonde_weight weight, bool leads);
/* Adds the fields that the table of types calls weights, for the types that occur. */
void sonde_add_recorded_weights(struct sonde_profile *profile);

#endif
