/* The options of the commands that look into a running machine's memory. */
#ifndef SONDE_TARGET_OPTIONS_H
#define SONDE_TARGET_OPTIONS_H

#include "machine/board/target.h"
#include "sonde/command.h"

extern const struct option_group target_options; /* --qmp, --gdb, --range */
/* Its address is NULL without those, unless choose_source() finds that the operand is one. */
extern struct target chosen_target;

/* The operand or the options' socket; NULL, after a usage error, unless there is just one. */
const char *choose_source(const char *operand, const char *kind_of_file);
/* Searches it, and warns of memory that could not be read. */
bool search_chosen_target(struct capture *capture, struct sonde_error *error);

#endif
