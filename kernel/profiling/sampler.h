/* What each CPU's folder supplies for sampling: a one-shot interrupt that cannot be masked. */
#ifndef PROFILING_SAMPLER_H
#define PROFILING_SAMPLER_H

#include "profiling/inline_port.h"

/* Fills in `sampling`, `register_slots`, and what of `call_ticks` is in assembly. */
void sampler_init(struct sonde_machine *machine);
/* Completes the machine's ticks for a sample, given those of one that interrupts the kernel. */
void sampler_calibrate(struct sonde_machine *machine, uint32_t sample_ticks);
void sampler_start_cpu(void);
/* Makes that CPU's handler run soon. It calls sonde_sample_due(), and is armed by the answer. */
void sampler_kick(unsigned cpu);
/* For a panic: the last samples are then those that led to it. */
void sampler_stop(void);

#endif
