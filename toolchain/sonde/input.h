/* The options that the reading commands share, and opening an input by them. */
#ifndef SONDE_INPUT_H
#define SONDE_INPUT_H

#include "sonde/command.h"

extern const struct option_group input_options;  /* --elf, --sysroot, --recording, --hide... */
extern const struct option_group event_options;  /* --event */
extern const struct option_group filter_options; /* --pid, --tid, --name, --from, --span... */

/* What input_options gathered. */
struct sonde_open_options input_settings(void);
/* The SONDE_TYPE_BITs that --event named (it repeats, and takes a,b); 0 without it. */
uint64_t chosen_types(void);

/* Opens the input, sets the filter, and prints the warnings so far. NULL, after saying why. */
struct sonde_profile *open_input(const char *path);
/* The same for a NULL-terminated list, as one sum. */
struct sonde_profile *open_inputs(char *const *paths);
/* The exit status for the last of those that gave NULL. */
int input_failure(void);
/* Whether the file opens. It says nothing. */
bool is_input(const char *path);

/* Whether the command will use both counts of a pair, so that opening one needs no warning. */
void expect_a_pair(bool is_expected);
/* What `new` is compared with: the sum of the paths, or without any, its own first counts. Close it
 * before `new`. */
struct sonde_profile *open_baseline(const struct text_list *paths, struct sonde_profile *new);

/* Prints the warnings that walking added, and closes. Returns `status`; or EXIT_FAILED, after
 * saying why, if the input could not be read to its end. */
int close_input(struct sonde_profile *profile, int status);

#endif
