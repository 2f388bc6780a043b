/* Fetches the registers of 32-bit Arm CPUs that QEMU's gdb stub does not show. */
#ifndef MACHINE_FOREIGN_HIDDEN_REGISTERS_H
#define MACHINE_FOREIGN_HIDDEN_REGISTERS_H

#include "machine/foreign/debuggee.h"

/* Adds the special registers that lead from a handler to the stack which it interrupted. The guest
 * must be able to run, and is left as it was. False if there are none to add. */
bool fetch_hidden_registers(struct debuggee *debuggee, struct registers *registers);

#endif
