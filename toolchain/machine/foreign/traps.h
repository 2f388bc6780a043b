/* The guest's latest faults, from the log that QEMU keeps with `-d int`. A CPU's own registers hold
 * only the last fault, and when one leads to another it is the first that matters. */
#ifndef MACHINE_FOREIGN_TRAPS_H
#define MACHINE_FOREIGN_TRAPS_H

#include "machine/foreign/registers.h"

enum trap_family {
    TRAP_X86,
    TRAP_RISCV,
    TRAP_AARCH64,
    TRAP_ARM,
};

enum trap_kind {
    TRAP_ORDINARY, /* an interrupt or a system call */
    TRAP_FAULT,
    TRAP_BREAKPOINT,
};

enum {
    KEPT_TRAPS = 8,
    MOST_TRAPPING_CPUS = 64
};

struct trap {
    enum trap_family family;
    enum trap_kind kind;
    uint64_t number;   /* x86's vector, RISC-V's cause, or QEMU's number for an Arm exception */
    uint64_t syndrome; /* x86's error code, ESR, or a Cortex-M's CFSR */
    uint64_t address, handler, selector;
    struct registers registers; /* the pc, where the log gives it; on x86 all the others too */
    bool has_pc, has_address, is_interrupt, is_from_user, has_returned;
    uint64_t serial, last_serial; /* among its CPU's traps, of its first and its latest time */
    uint64_t count;               /* of times in a row, ordinary traps aside */
};

/* Oldest first: the faults, and before each an ordinary trap if it came directly before. */
struct trap_history {
    struct trap items[KEPT_TRAPS];
    size_t count;
    struct trap last_ordinary;
    uint64_t serial;
};

/* Empty when zeroed. x86's log does not name the CPU, so all of its traps count as CPU 0's. */
struct traps {
    SONDE_ARRAY(struct trap_history) cpus;
    uint64_t faults, distinct_faults;
    bool has_triple_fault, has_locked_up;
    struct registers dump; /* the latest outside a trap's entry: at a lockup, or as asked for */
    bool has_dump;

    struct sonde_buffer line; /* that is not whole yet */
    struct trap pending;
    uint64_t last_syndrome;
    unsigned pending_cpu, last_cpu;
    bool is_pending, expects_exception;
};

void traps_read(struct traps *traps, struct sonde_bytes log);
/* For when the guest is stopped, so that the last entry is whole. */
void traps_settle(struct traps *traps);
/* NULL if that CPU has had no fault. */
const struct trap_history *traps_of(const struct traps *traps, unsigned cpu);
void traps_free(struct traps *traps);

/* trap_causes.c: a phrase such as "a page fault writing 0x10 (page not present)", to be freed. */
char *trap_describe(const struct trap *trap);
/* The bit of a Cortex-M's CFSR that the text begins with, such as PRECISERR; or 0. */
uint32_t trap_status_bit(const char *name);

#endif
