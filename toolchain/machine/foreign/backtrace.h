/* Copies as much of a stopped CPU's stack as shows its callers. */
#ifndef MACHINE_FOREIGN_BACKTRACE_H
#define MACHINE_FOREIGN_BACKTRACE_H

#include "machine/foreign/binaries.h"
#include "unwind/unwind.h"

enum {
    MOST_STACK_COPY = 32768
};

/* The caller sets the first group. It may be used again, and its `stack` must be freed. */
struct backtrace {
    const struct binaries *binaries;
    struct debuggee *debuggee;
    const struct sonde_cpu *kind;
    struct registers registers; /* of the debuggee's selected CPU */
    bool is_user;
    bool can_run; /* it may be stepped, to fetch registers that its stub hides */

    const struct binary *program; /* that user code belongs to; NULL if none was recognized */
    struct sonde_buffer stack;
    struct sonde_stopped_cpu stopped;
    struct sonde_snapshot snapshot;
    struct sonde_unwound unwound;
    struct sonde_unwound_frame frames[SONDE_MAX_DEPTH];
};

void backtrace_take(struct backtrace *backtrace);
/* The name of the function around an address; "" if it has none. */
const char *backtrace_name(const struct backtrace *backtrace, uint64_t address);

#endif
