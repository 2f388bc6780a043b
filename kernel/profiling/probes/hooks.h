/* Where the rest of the port calls on the probes. The kernel lock is held, unless noted. */
#ifndef PROBES_HOOKS_H
#define PROBES_HOOKS_H

#include "process/process.h"

/* SONDE_CALL_PROBE. */
long probes_add(int pid, uintptr_t request);
/* After anything that may have turned a recording on or off, or freed it. */
void probes_review(void);
void probes_fork(const struct process *parent, struct process *child);
void probes_thread_create(struct thread *thread);
void probes_thread_exit(struct thread *thread);
void probes_mmap(struct process *process, const struct mapping *mapping);

/* The name of the mappings in which displaced instructions run. */
extern const char probe_slots_name[];
/* Tells the recordings which code each of that mapping's slots stands for. */
void probes_describe_slots(struct process *process, const struct mapping *slots);

/* With interrupts off and without the lock. False if it is no probe's. */
bool profiling_breakpoint(struct trap_frame *frame);
/* The same in the kernel, straight from the entry code. It panics if it is no probe's. */
void profiling_kernel_breakpoint(struct trap_frame *frame);

#endif
