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
/* Takes the --expect steps that the guest's last words meet. */
void driver_hear_last_words(struct run *run);
/* Says which --expect was not met, if any, and makes that a failure. */
void driver_conclude(struct run *run);

/* access.c: before QEMU starts, and after. */
bool run_add_access(struct run *run, struct sonde_error *error);
void run_keep_memory(struct run *run);
void run_read_trap_log(struct run *run);

struct faulting_cpu {
    uint64_t registers; /* a hash of them */
    bool is_storm, is_breakpoint;
};

/* post_mortem.c: whether any CPU of the stopped guest is in the handler of a fault. */
bool post_mortem_find_fault(struct run *run, struct faulting_cpu *found);
/* Fills in `last_stacks`, and revises the outcome by what it finds. */
void post_mortem_take(struct run *run);

/* watch.c: decides the outcome if the guest has come to an end. */
void watch_guest(struct run *run);

#endif
