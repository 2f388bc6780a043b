/* Tells from a stopped CPU whether it is still in the handler of a fault, and of which. */
#ifndef MACHINE_FOREIGN_FAULT_STATE_H
#define MACHINE_FOREIGN_FAULT_STATE_H

#include "machine/foreign/backtrace.h"
#include "machine/foreign/traps.h"

struct fault_state {
    bool is_faulting;
    bool is_storm;  /* it takes the fault again and again */
    bool is_nested; /* the fault came in the handler of `origin` */
    struct trap fault, origin;
    /* Whether no handler has run since each, so that the CPU's registers are still its code's. */
    bool has_fault_registers, has_origin_registers;
};

/* `backtrace` is the CPU's. `history` is the log's for it, or NULL. */
struct fault_state fault_state_of(const struct backtrace *backtrace, const struct traps *traps,
                                  const struct trap_history *history);
/* Where an interrupted pc stands among the frames, from `first` on; or their count. */
size_t find_interrupted(const struct sonde_unwound *unwound, size_t first, uint64_t pc);

#endif
