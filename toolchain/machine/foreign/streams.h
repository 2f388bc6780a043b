/* QEMU's standard streams, which pass through sonde: the guest's console, and the user's keys. */
#ifndef MACHINE_FOREIGN_STREAMS_H
#define MACHINE_FOREIGN_STREAMS_H

#include "machine/foreign/serial_tap.h"
#include "machine/foreign/traps.h"
#include "machine/outcome.h"

enum {
    FROM_OUTPUT,
    FROM_ERROR,
    FROM_FILE, /* a serial port's */
    SOURCE_COUNT
};

struct source {
    int descriptor;
    int shown_on; /* or -1 */
    struct serial_tap tap;
};

struct streams {
    struct outcome *outcome; /* NULL until they are open */
    struct source sources[SOURCE_COUNT];
    struct sonde_buffer frames; /* the lines of a port's log */
    struct sonde_buffer heard;  /* all other output, for the caller to take */
    struct traps *traps;        /* if set, it is shown what QEMU logs on standard error */
    bool has_printed, is_at_prompt;
    uint64_t output_time; /* of the latest, by host_time_ns */

    int user_input, guest_input;
    struct sonde_buffer typed; /* what QEMU has not taken yet */
    bool passes_input, has_passed_input;
    bool is_keyboard, is_multiplexed, is_escaped;
};

/* `user` are the streams that QEMU would have had. `qemu` receives its ends, for the caller to
 * close. Close the streams also after a failure. */
bool streams_open(struct streams *streams, const int user[3], int qemu[3], struct outcome *outcome,
                  struct sonde_error *error);
/* From here on the user's input goes to the guest. At a terminal, a console that QEMU multiplexes
 * gets Ctrl-C too. */
void streams_pass_input(struct streams *streams, bool is_multiplexed);
/* The keys that end the run. */
const char *streams_ending_keys(const struct streams *streams);
void streams_type(struct streams *streams, const void *bytes, size_t size);
/* Waits that long for output or input, and passes on what there is. True if there was output. */
bool streams_pump(struct streams *streams, int timeout_ms);
/* Passes on all that QEMU has written so far. */
void streams_drain(struct streams *streams);
/* The line with which the guest announced a panic, or NULL. */
const char *streams_panic_line(const struct streams *streams);
void streams_close(struct streams *streams);

#endif
