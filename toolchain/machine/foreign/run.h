/* One run of someone's own machine: starts their command, drives the guest's console, and ends it.
 *
 *     if (run_prepare(&run)) {
 *         ...look at run.qemu, and add to run.emulator...
 *         if (run_start(&run))
 *             while ((event = run_advance(&run)) != RUN_ENDED)
 *                 ...
 *     }
 *     run_finish(&run);
 *     ...read run.outcome and run.ending...
 *     run_close(&run);
 *
 * Whatever fails is said to the user, and decides the outcome. */
#ifndef MACHINE_FOREIGN_RUN_H
#define MACHINE_FOREIGN_RUN_H

#include "machine/foreign/command_line.h"
#include "machine/foreign/launcher.h"
#include "machine/foreign/qmp.h"
#include "machine/foreign/steps.h"
#include "machine/foreign/streams.h"
#include "machine/outcome.h"
#include "machine/ram.h"

enum run_event {
    RUN_GOES_ON,
    RUN_AT_START, /* a --start step. The guest is stopped until the next call */
    RUN_ENDED,    /* the guest is stopped for good, or QEMU has gone */
};

/* The caller sets the first group, and zeroes the rest. */
struct run {
    char **command;       /* QEMU, or anything that starts it from PATH; NULL-terminated */
    const char *own_name; /* sonde's argv[0] */
    struct step_list steps;
    struct outcome *outcome;
    bool wants_instruction_clock; /* adds -icount, a fixed date and a seed, where there are none */
    bool spares_disks;            /* adds -snapshot */
    bool shares_ram;              /* so that `ram` outlasts QEMU, on the boards that allow it */
    bool is_stepped;              /* the caller lets the guest run, between calls of run_advance */

    struct emulator emulator; /* after run_prepare, the real program and the user's arguments */
    struct qemu_facts qemu;
    struct qmp qmp;
    struct ram ram;
    struct streams streams;
    struct launcher launcher;

    size_t next_step;
    bool is_running, has_met_text, has_met_last_text;
    bool sleeps; /* it had nothing to do after the last awaited text */
    bool has_powered_off, has_exited, has_reset;
    uint64_t next_look_time, instructions;
    unsigned still_looks, silent_looks;
    uint64_t seen_output_time;
};

/* Starts the command, and returns when that is about to start QEMU. */
bool run_prepare(struct run *run);
/* Starts QEMU, with the guest stopped before its first instruction. */
bool run_start(struct run *run);
/* Lets the guest run for at most POLL_INTERVAL_MS, passes its console on, and takes the steps. */
enum run_event run_advance(struct run *run);
/* A line such as "sampling, 3 s", for as long as the guest leaves the terminal alone. */
void run_show_progress(const struct run *run, const char *activity, const char *detail);
/* Has QEMU quit in order, so that plugins finish, and waits for the rest of the command. */
void run_finish(struct run *run);
void run_close(struct run *run);

#endif
