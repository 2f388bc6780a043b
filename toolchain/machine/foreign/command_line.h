/* The user's own QEMU command line, and what sonde adds to it. */
#ifndef MACHINE_FOREIGN_COMMAND_LINE_H
#define MACHINE_FOREIGN_COMMAND_LINE_H

#include "machine/emulator.h"

/* Takes the NULL-terminated words over. Without a desktop, it asks for no display. */
void command_line_adopt(struct emulator *emulator, char **words);
/* Adds a connected socket as the character device `name`. `ends` are sonde's and QEMU's. */
bool command_line_add_socket(struct emulator *emulator, const char *name, int ends[2],
                             struct sonde_error *error);
/* Sends the first serial port to standard output, unless the user has said where it goes. */
void command_line_show_serial(struct emulator *emulator);
/* The file that a serial port is written to, or NULL. */
const char *command_line_serial_file(const struct emulator *emulator);
/* The size of RAM, if this board is known to keep all of it in one backend that is free; else 0. */
uint64_t command_line_shareable_ram(const struct emulator *emulator);

#endif
