/* One run of someone's own machine: starts their command, drives the guest's console, and ends it.
 *
 *     if (run_prepare(&run)) {
 *         ...look at run.qemu, and add to run.emulator...
 *         if (run_start(&run))
 *             while ((event = run_advance(&run)) != RUN_ENDED)
 *                 ...
 *     }
 *     run_finish(&run);
 *     ...read run.outcome and run.last_stacks...
 *     run_close(&run);
 *
 * Whatever fails is said to the user, and decides the outcome. */
#ifndef MACHINE_FOREIGN_RUN_H
#define MACHINE_FOREIGN_RUN_H

#include "machine/ending.h"
#include "machine/foreign/binaries.h"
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

enum {
    REMEMBERED_STATES = 16
};

/* What watch.c remembers from one look at the guest to the next. */
struct watch {
    uint64_t next_look_time, instructions, output_time;
    unsigned still_looks, silent_looks;
    uint64_t faults, distinct_faults;
    unsigned fault_looks, inspections, acquittals; /* since the last distinct fault */
    uint64_t states[REMEMBERED_STATES];            /* hashes of a faulting CPU's registers */
};

/* The caller sets the first group, and zeroes the rest. */
struct run {
    char **command;               /* QEMU, or anything that starts it from PATH; NULL-terminated */
    const char *own_name;         /* sonde's argv[0] */
    const char *const *elf_files; /* the --elf arguments, the kernel first */
    size_t elf_file_count;
    struct step_list steps;
    struct outcome *outcome;
    bool wants_instruction_clock; /* adds -icount, a fixed date and a seed, where there are none */
    bool spares_disks;            /* adds -snapshot */
    bool shares_ram;              /* so that `ram` outlasts QEMU, on the boards that allow it */
    bool is_stepped;              /* the caller lets the guest run, between calls of run_advance */

    struct emulator emulator; /* after run_prepare, the real program and the user's arguments */
    struct qemu_facts qemu;
    struct binaries binaries;
    struct last_stacks last_stacks; /* after RUN_ENDED, unless the guest ended well */

    struct qmp qmp;
    struct ram ram;
    struct streams streams;
    struct launcher launcher;
    struct debuggee debuggee;
    int stub[2];
    bool has_debuggee;
    struct traps traps;
    bool has_trap_log, logs_panic;
    int trap_log;
    uint64_t trap_log_position;
    unsigned busy_looks;

    struct watch watch;
    size_t next_step;
    bool has_started, is_running, has_met_text;
    bool sleeps; /* it had nothing to do after the last awaited text */
    bool has_powered_off, has_exited;
    int exit_status; /* QEMU's */
};

/* Starts the command, and returns when that is about to start QEMU. */
bool run_prepare(struct run *run);
/* Starts QEMU, with the guest stopped before its first instruction. */
bool run_start(struct run *run);
/* Makes `debuggee` ready, for a guest that is stopped. */
bool run_attach_debugger(struct run *run, struct sonde_error *error);
/* Lets the guest run for at most POLL_INTERVAL_MS, passes its console on, and takes the steps. */
enum run_event run_advance(struct run *run);
/* A line such as "sampling, 3 s", for as long as the guest leaves the terminal alone. */
void run_show_progress(const struct run *run, const char *activity, const char *detail);
/* Whether an --expect is still to be met. */
bool run_awaits_text(const struct run *run);
/* Has QEMU quit in order, so that plugins finish, and waits for the rest of the command. */
void run_finish(struct run *run);
void run_close(struct run *run);

#endif
