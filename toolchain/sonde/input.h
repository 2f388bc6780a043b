/* The options that the reading commands share, and opening an input by them. */
#ifndef SONDE_INPUT_H
#define SONDE_INPUT_H

#include "sonde/command.h"

extern const struct option_group input_options;  /* --elf, --sysroot, --recording */
extern const struct option_group event_options;  /* --event */
extern const struct option_group filter_options; /* --pid, --tid, --name, --from, --span... */

/* What input_options gathered. */
struct sonde_open_options input_settings(void);
/* The SONDE_TYPE_BITs that --event named (it repeats, and takes a,b); 0 without it. */
uint64_t chosen_types(void);

/* Opens the input, sets the filter, and prints the warnings so far. NULL, after saying why. */
struct sonde_profile *open_input(const char *path);
/* Prints the warnings that walking added, and closes. Returns `status`; or EXIT_FAILED, after
 * saying why, if the input could not be read to its end. */
int close_input(struct sonde_profile *profile, int status);

#endif
