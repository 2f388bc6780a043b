/* Tells each program, in its own memory, which of its events are on. */
#ifndef PROFILING_BULLETINS_H
#define PROFILING_BULLETINS_H

#include "process/process.h"

/* After an exec, which has left that much room, all zeros, at the top of the stack. An update
 * follows. */
void bulletin_begin(struct process *process, uintptr_t address);
void bulletin_inherit(const struct process *parent, struct process *child);
void bulletin_update(struct process *process);
void bulletins_update(void);

#endif
