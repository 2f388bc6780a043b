/* The user's own QEMU command line, and what sonde adds to it. */
#ifndef MACHINE_FOREIGN_COMMAND_LINE_H
#define MACHINE_FOREIGN_COMMAND_LINE_H

#include "machine/emulator.h"

/* What the command line says of the machine, the instruction clock that sonde adds included. */
struct qemu_facts {
    const char *program;
    char target[32];       /* "riscv64" */
    unsigned major, minor; /* of its version; 0 if it does not say */
    unsigned cpus;
    bool uses_kvm, is_multithreaded; /* either rules -icount out */
    bool has_icount, skips_idle_time;
    int icount_shift; /* an instruction lasts 2 to the power of this, in ns; -1 for `auto` */
    bool repeats;     /* one CPU, whose time depends on nothing but its instructions */
};

/* Whether a file of this name is a QEMU that emulates whole machines. */
bool is_qemu_program(const char *name);
/* Whether the NULL-terminated command only asks QEMU something, such as -version or -cpu help. */
bool command_line_only_asks(char **words);
/* Fills in all but the version. */
void command_line_describe(const struct emulator *emulator, struct qemu_facts *facts);
/* Has the CPUs take turns on one thread, without -icount. False if the user's options rule it out.
 */
bool command_line_take_turns(struct emulator *emulator);
void command_line_ask_version(struct qemu_facts *facts);

/* Adds a connected socket as the character device `name`. `ends` are sonde's and QEMU's. */
bool command_line_add_socket(struct emulator *emulator, const char *name, int ends[2],
                             struct sonde_error *error);
/* Puts the first serial port on the standard streams, unless the user has said where it goes.
 * Without a desktop, it asks for no display. */
void command_line_show_console(struct emulator *emulator);
bool command_line_reads_input(const struct emulator *emulator);
/* Whether QEMU would pass Ctrl-C to the guest, and take Ctrl-A for itself. */
bool command_line_multiplexes(const struct emulator *emulator);
/* Has QEMU itself serve the guest's semihosting calls, also when a debugger is attached. */
void command_line_keep_semihosting(struct emulator *emulator);
/* Whether the user has asked for a gdb stub of their own. */
bool command_line_has_debugger(const struct emulator *emulator);
/* The file that a serial port is written to, or NULL. */
const char *command_line_serial_file(const struct emulator *emulator);
/* The size of RAM, if this board is known to keep all of it in one backend that is free; else 0. */
uint64_t command_line_shareable_ram(const struct emulator *emulator);

#endif
