/* What each CPU's folder supplies for sampling: a one-shot interrupt that cannot be masked. */
#ifndef PROFILING_SAMPLER_H
#define PROFILING_SAMPLER_H

#include "profiling/inline_port.h"

/* Fills in `sampling`, `register_slots`, and the three counts of ticks. */
void sampler_init(struct sonde_machine *machine);
void sampler_start_cpu(void);
/* Makes that CPU's handler run soon. It calls sonde_sample_due(), and is armed by the answer. */
void sampler_kick(unsigned cpu);
/* For a panic: the last samples are then those that led to it. */
void sampler_stop(void);

#endif
