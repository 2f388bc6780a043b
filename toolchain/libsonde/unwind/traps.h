/* Steps from the handler of a trap or a signal into the code that it interrupted. */
#ifndef SONDE_UNWIND_TRAPS_H
#define SONDE_UNWIND_TRAPS_H

#include "unwind/site.h"

enum sonde_crossing {
    SONDE_IS_NO_TRAP,
    SONDE_CROSSES, /* the state is now that of the interrupted code */
    SONDE_CROSSES_TO_USER,
    SONDE_CANNOT_CROSS
};

/* For a site whose code returns from a trap, or is reached from the CPU's vectors. */
enum sonde_crossing sonde_cross_stub(const struct sonde_site *site,
                                     const struct sonde_address_space *space,
                                     struct sonde_machine_state *state);
/* A handler's own functions may keep the trap's pc, and put it back before they return. */
void sonde_restore_special_registers(const struct sonde_site *site,
                                     struct sonde_machine_state *state);

/* x86: looks for what the CPU pushed, among so many words from an address. */
enum sonde_crossing sonde_cross_pushed_frame(const struct sonde_address_space *space,
                                             struct sonde_machine_state *state, uint64_t address,
                                             unsigned words);

/* Cortex-M: a handler's return address says where the CPU stacked the interrupted registers. */
bool sonde_is_exception_return(const struct sonde_cpu *cpu, uint64_t address);
enum sonde_crossing sonde_cross_exception(struct sonde_machine_state *state);

/* From the code that a signal's handler returns to. */
enum sonde_crossing sonde_cross_signal(struct sonde_machine_state *state);

#endif
