/* Which functions a stack may have passed through without showing them. */
#ifndef SONDE_ANALYSIS_GAPS_H
#define SONDE_ANALYSIS_GAPS_H

#include "libsonde.h"

/* For user code and for the kernel's: NULL if nothing is missing, "" if any function may be, and
 * else the one object whose frames have no name. */
struct sonde_gap {
    const char *objects[2];
};

/* Of all of a stack, which may be empty, cut, broken or unnamed; and of its innermost frame. */
struct sonde_gap sonde_stack_gap(const struct sonde_profile *profile, uint32_t stack);
struct sonde_gap sonde_leaf_gap(const struct sonde_profile *profile, uint32_t stack);

static inline bool sonde_is_gap(struct sonde_gap gap)
{
    return gap.objects[0] || gap.objects[1];
}

bool sonde_gap_may_hide(struct sonde_gap gap, const struct sonde_function *function);

/* The gap that stands for all the functions met so far that match. */
struct sonde_gap sonde_gap_of_pattern(const struct sonde_profile *profile, const char *pattern);
bool sonde_gaps_meet(struct sonde_gap first, struct sonde_gap second);

#endif
