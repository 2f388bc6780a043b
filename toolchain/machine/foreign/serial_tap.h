/* Follows what someone's kernel prints: keeps the framed lines, and lets the rest through. */
#ifndef MACHINE_FOREIGN_SERIAL_TAP_H
#define MACHINE_FOREIGN_SERIAL_TAP_H

#include "machine/console.h"

/* Empty when zeroed. */
struct serial_tap {
    size_t matched; /* bytes of a frame, or of what may become one, that are held back */
    bool is_at_end; /* of a frame, whose line end is left out too */
    struct console_line line;
    bool has_seen_panic;
};

/* Appends frames, one to a line, to `frames`, and all else to `text`. */
void serial_tap_split(struct serial_tap *tap, struct sonde_bytes input, struct sonde_buffer *frames,
                      struct sonde_buffer *text);

#endif
