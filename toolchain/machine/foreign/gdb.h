/* A client of the gdb remote protocol. */
#ifndef MACHINE_FOREIGN_GDB_H
#define MACHINE_FOREIGN_GDB_H

#include "base/bytes.h"

enum {
    GDB_LONGEST_PACKET = 64 * 1024
};

enum gdb_verdict {
    GDB_HAS_PACKET,
    GDB_NEEDS_MORE,
    GDB_IS_GARBLED,
};

/* Takes the first packet off the input, if it is whole, and puts its expanded text in `packet`.
 * What is garbled is taken off too, up to where a packet may begin. */
enum gdb_verdict gdb_parse_packet(struct sonde_bytes *input, struct sonde_buffer *packet);
/* Appends the bytes that a reply spells in hex; unavailable ones ("xx") are 0. */
bool gdb_parse_hex(const char *text, struct sonde_buffer *bytes);

struct gdb {
    int socket;
    struct sonde_buffer received, packet;
    bool owes_acknowledgement;
    bool has_answered, acknowledges; /* at any time so far */
    bool is_qmp;                     /* it has greeted as that, and is no gdb server */
    bool may_repeat_itself;          /* after noise or a delay, an old reply may yet come */
    bool is_impatient;               /* a silence is more likely a lost byte than a busy host */
    uint64_t slowest_reply_ns;
    size_t read_size; /* the most that it is asked for at once; 0 is a usual size */
    bool has_read;    /* that much, so that a refusal is the address's fault */
    bool is_lost; /* the stub has gone, is silent or talks nonsense, and is asked nothing more */
};

enum gdb_stop {
    GDB_INTERRUPTED,
    GDB_STOPPED_ITSELF, /* it shut down or panicked, and can still be looked at */
    GDB_GONE,
};

/* Begins as gdb does with a server of any make, and stops the target. */
bool gdb_greet(struct gdb *gdb, struct sonde_error *error);
/* Sends a command to the stopped target, and again if noise calls for that. The reply lasts until
 * the next; NULL on failure. */
const char *gdb_ask(struct gdb *gdb, struct sonde_error *error, const char *format, ...)
    SONDE_PRINTF(3, 4);
/* Runs a command in QEMU's monitor. True if that took it without a word. */
bool gdb_monitor(struct gdb *gdb, const char *command);
/* Appends up to `size` bytes, as far as the memory can be read. */
void gdb_read_memory(struct gdb *gdb, uint64_t address, size_t size, struct sonde_buffer *bytes);
/* Takes in a further process of the stub's. False if it has none of that number. */
bool gdb_attach(struct gdb *gdb, unsigned process);
/* Runs one instruction. False if the CPU has not got to it within that time. */
bool gdb_step(struct gdb *gdb, uint64_t nanoseconds);
void gdb_resume(struct gdb *gdb);
enum gdb_stop gdb_interrupt(struct gdb *gdb);
/* Lets the target run for so long, and stops it again. */
enum gdb_stop gdb_run_for(struct gdb *gdb, uint64_t nanoseconds);
void gdb_detach(struct gdb *gdb);
void gdb_close(struct gdb *gdb);

#endif
