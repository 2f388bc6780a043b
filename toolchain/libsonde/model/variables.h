/* Names for the addresses of data. */
#ifndef SONDE_MODEL_VARIABLES_H
#define SONDE_MODEL_VARIABLES_H

#include "libsonde.h"

/* The global variable around an address, as "table" or "table+0x18", in any binary of the kernel's
 * or the program's part of the stack. "" if there is none. */
const char *sonde_variable_at(struct sonde_profile *profile, uint32_t stack, bool is_kernel,
                              uint64_t address);

#endif
