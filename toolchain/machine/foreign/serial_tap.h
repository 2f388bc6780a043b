/* Follows what someone's kernel prints: keeps a recording's lines and frames off the screen. */
#ifndef MACHINE_FOREIGN_SERIAL_TAP_H
#define MACHINE_FOREIGN_SERIAL_TAP_H

#include "machine/console.h"

/* Empty when zeroed. */
struct serial_tap {
    size_t matched; /* bytes of a frame, or of what may become one, that are held back */
    bool is_at_end; /* of a frame, whose line end is left out too */
    bool is_in_binary_frame;
    struct console_line line;
    char panic_line[160]; /* the first that announced one, as far as it has come; else empty */
    bool is_in_panic_line;
};

/* Appends what is for people to `text`. `log`, if given, gets everything: where other output has
 * broken into a line, only the log's reader can tell the parts apart. */
void serial_tap_split(struct serial_tap *tap, struct sonde_bytes input, struct sonde_buffer *log,
                      struct sonde_buffer *text);

#endif
