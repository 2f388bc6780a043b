/* The list of commands, which the build derives from the files in commands/. */
#include "sonde/command.h"

#define COMMAND(name) extern const struct command command_##name;
COMMAND_LIST
#undef COMMAND

#define COMMAND(name) &command_##name,
const struct command *const commands[] = {COMMAND_LIST NULL};
