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

/* Rewinds, and visits the turns that a selected context switch ends, or that one begins for the
 * last time. Those of one thread come in time order. Idle threads have turns too. */
void sonde_walk_turns(struct sonde_profile *profile, sonde_turn_visitor *visit, void *context);

#endif
