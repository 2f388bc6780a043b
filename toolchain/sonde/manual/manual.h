/* The man pages and the bash completion, written from the commands' own descriptions. */
#ifndef SONDE_MANUAL_MANUAL_H
#define SONDE_MANUAL_MANUAL_H

#include "sonde/command.h"

/* sonde-NAME(1); or sonde(1), for NULL. */
void print_man_page(struct sonde_output *output, const struct command *command);
void print_bash_completion(struct sonde_output *output);

#endif
