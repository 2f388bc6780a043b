/* When each thread ran, and on which CPU. */
#ifndef SONDE_ANALYSIS_SCHEDULE_H
#define SONDE_ANALYSIS_SCHEDULE_H

#include "libsonde.h"

struct sonde_turn {
    const struct sonde_profile_thread *thread;
    const char *command;
    uint32_t cpu;
    uint64_t start_ns, end_ns;
};

typedef void sonde_turn_visitor(void *context, const struct sonde_turn *turn);

/* Rewinds, and visits the turns that a selected switch or exit ends, and those that last to the
 * end. Those of one thread come in time order. Idling is no turn. */
void sonde_walk_turns(struct sonde_profile *profile, sonde_turn_visitor *visit, void *context);

#endif
