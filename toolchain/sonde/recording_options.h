/* The options that `sonde record` passes on to the guest's `profile`. */
#ifndef SONDE_RECORDING_OPTIONS_H
#define SONDE_RECORDING_OPTIONS_H

#include "sonde/command.h"

extern const struct option_group recording_options;
/* Those that were given, as words for `profile`. */
extern struct text_list profile_arguments;

#endif
