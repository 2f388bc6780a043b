/* The options that drive someone's own machine: for trace, attach and record --elf. */
#ifndef SONDE_RUN_OPTIONS_H
#define SONDE_RUN_OPTIONS_H

#include "machine/foreign/run.h"
#include "sonde/command.h"

extern const struct option_group run_options;

/* Whether any of them was given. */
bool has_run_options(void);
void apply_run_options(struct run *run);

#endif
