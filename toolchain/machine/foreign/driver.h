/* The parts of a run that run.c has others do. */
#ifndef MACHINE_FOREIGN_DRIVER_H
#define MACHINE_FOREIGN_DRIVER_H

#include "machine/foreign/run.h"

void run_resume(struct run *run);
void run_pause(struct run *run);
/* How many instructions the guest has run; 0 without -icount. */
uint64_t run_count_instructions(struct run *run);

/* driver.c: takes the steps that are due. True at a --start. */
bool driver_take_steps(struct run *run);
/* Whether it has been quiet for long enough to take input that nobody timed. */
bool driver_is_guest_ready(const struct run *run);
/* Passes the user's input on, once the steps are done and the guest is ready for it. */
void driver_offer_input(struct run *run);
/* Says which --expect was not met, if any, and makes that a failure. */
void driver_conclude(struct run *run);

/* watch.c: decides the outcome if the guest has come to an end. */
void watch_guest(struct run *run);

#endif
