/* sonde's side of a trace: it readies the plugin's memory, and turns the counts into a recording.
 */
#ifndef MACHINE_TRACER_TRACER_H
#define MACHINE_TRACER_TRACER_H

#include "machine/ending.h"
#include "machine/foreign/command_line.h"
#include "machine/tracer/trace.h"
#include "symbols/given.h"

struct sonde_cpu;
struct sonde_object;

/* The caller sets the first, and zeroes the rest. */
struct tracer {
    uint32_t stack_limit;

    struct trace *trace;
    int file;
    const struct sonde_cpu *cpu;
    struct sonde_finder *finder;
    SONDE_ARRAY(struct sonde_object *) objects; /* by file; NULL for the two that are none */
    unsigned qemu_major, qemu_minor;
};

/* Takes the --elf arguments, the kernel first, and QEMU's target. Close the tracer also after a
 * failure. */
bool tracer_open(struct tracer *tracer, const char *const *elf_files, size_t count,
                 const char *target, struct sonde_error *error);
/* Adds the plugin to QEMU's command line, or says why that machine cannot be traced. `sonde` is
 * argv[0]. */
bool tracer_load(struct tracer *tracer, struct emulator *emulator, const struct qemu_facts *qemu,
                 const char *sonde, struct sonde_error *error);
/* Once QEMU has started or failed to: whether it runs the plugin, and if not, why. */
bool tracer_is_loaded(const struct tracer *tracer, struct sonde_error *error);
/* Leaves out all that was counted so far. The guest must be stopped. */
void tracer_start_over(struct tracer *tracer);
uint64_t tracer_instructions(const struct tracer *tracer);
/* Once QEMU has gone. Adds the last stacks of CPUs, tasks and calls to `stacks`, unless that is
 * NULL. */
void tracer_write(struct tracer *tracer, struct capture *capture, struct last_stacks *stacks);
void tracer_close(struct tracer *tracer);

/* catalog.c */
bool tracer_fill_catalog(struct tracer *tracer, const struct sonde_given_files *files,
                         const char *target, struct sonde_error *error);

#endif
