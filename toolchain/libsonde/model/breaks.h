/* Why stacks broke. */
#ifndef SONDE_MODEL_BREAKS_H
#define SONDE_MODEL_BREAKS_H

#include "libsonde.h"
#include "unwind/unwind.h"

struct sonde_stack_break {
    enum sonde_break cause;
    const struct sonde_function *function; /* the outermost that was reached */
    uint64_t count;
};

/* The commonest cause among all the stacks that have been walked, selected or not, with the
 * function at which it struck most. NULL if none broke here: they may have come broken. */
const struct sonde_stack_break *sonde_commonest_break(const struct sonde_profile *profile);

#endif
