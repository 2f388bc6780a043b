/* The options that describe the guest's machine, and running a job on it. */
#ifndef SONDE_MACHINE_OPTIONS_H
#define SONDE_MACHINE_OPTIONS_H

#include "machine/guest/programs.h"
#include "machine/guest/session.h"
#include "sonde/command.h"
#include "sonde/recording_output.h"

extern const struct option_group machine_options;
/* What they gathered. A command may change these before it runs its job. */
extern struct guest_settings machine_settings;
extern struct outcome machine_outcome;

/* The first of them that was given and has no meaning outside the reference kernel, or NULL. */
const char *reference_only_option(void);

/* Stages the guest and the added files; the command then adds its job. Always close `staging`. */
bool stage_machine(struct staging *staging, struct sonde_error *error);
/* Returns the exit status. */
int run_machine(struct staging *staging, struct capture *capture);

#endif
