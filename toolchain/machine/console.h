/* Cuts what a guest prints into lines. */
#ifndef MACHINE_CONSOLE_H
#define MACHINE_CONSOLE_H

#include "base/bytes.h"

/* Empty when zeroed. A longer line is handed over in parts. */
struct console_line {
    char text[1024];
    size_t size;
    bool is_whole;
};

/* Takes input up to the end of a line. True if `text` now holds one, without CR or LF. */
bool console_next_line(struct console_line *line, struct sonde_bytes *input);

#endif
