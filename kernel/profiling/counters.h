/* Each thread's counters, and the clock that programs read. */
#ifndef PROFILING_COUNTERS_H
#define PROFILING_COUNTERS_H

#include "process/process.h"

void counters_begin(struct thread *thread);
/* SONDE_CALL_OPEN_COUNTERS, and its undoing at an exec or exit. Both are for the current thread. */
long counters_open(void);
void counters_close(void);

/* Each CPU's folder supplies the rest. */

/* Sets `sample_sources`, and learns what user_clock_describe() tells. */
void pmu_init(struct sonde_machine *machine);
/* Whether the entry code counts each thread's instructions and cycles. */
extern const bool has_pmu;
/* Lets user mode on this CPU read the counter registers, or forbids it. */
void pmu_allow(bool is_allowed);
/* Sets `ticks_per_second` and `offset_ns`. */
void user_clock_describe(struct sonde_bulletin *bulletin);

#endif
