/* A stopped guest as its gdb stub shows it: each CPU's registers, and memory as that CPU sees it.
 */
#ifndef MACHINE_FOREIGN_DEBUGGEE_H
#define MACHINE_FOREIGN_DEBUGGEE_H

#include "base/map.h"
#include "machine/foreign/gdb.h"
#include "machine/foreign/registers.h"
#include "machine/ram.h"

struct stub_thread {
    char *id;
    unsigned process; /* QEMU shows each cluster of CPUs as one; 0 if the stub has none */
};

struct debuggee {
    struct gdb gdb;
    const struct ram *kept_ram;              /* what memory is read from once the stub has gone */
    SONDE_ARRAY(struct stub_thread) threads; /* by CPU */
    unsigned cpu_count, process_count, selected;
    char architecture[32];             /* in gdb's words; "" if the stub does not say */
    struct sonde_map register_numbers; /* by process and name, plus one */
};

/* Takes the socket over. Close the debuggee also after a failure. */
bool debuggee_open(struct debuggee *debuggee, int socket, struct sonde_error *error);
/* Lets the guest run on. */
void debuggee_detach(struct debuggee *debuggee);
void debuggee_close(struct debuggee *debuggee);

/* The descriptor for the selected CPU, in the mode that it is in; NULL if there is none. */
const struct sonde_cpu *debuggee_cpu(struct debuggee *debuggee);
/* Also selects that CPU for the calls below. */
bool debuggee_read_registers(struct debuggee *debuggee, const struct sonde_cpu *kind, unsigned cpu,
                             struct registers *registers, struct sonde_error *error);
/* Adds those that the code of traps uses. */
void debuggee_read_special_registers(struct debuggee *debuggee, const struct sonde_cpu *kind,
                                     struct registers *registers);
/* By gdb's name for it. False if the CPU has no such register. */
bool debuggee_read_register(struct debuggee *debuggee, const char *name, uint64_t *value);
/* Of a 32-bit register. */
void debuggee_write_register(struct debuggee *debuggee, const char *name, uint32_t value);
bool debuggee_is_in_user_mode(struct debuggee *debuggee);
/* Appends up to `size` bytes, as far as they can be read. */
void debuggee_read_memory(struct debuggee *debuggee, uint64_t address, size_t size,
                          struct sonde_buffer *bytes);
bool debuggee_read_word(struct debuggee *debuggee, uint64_t address, unsigned size,
                        uint64_t *value);

#endif
