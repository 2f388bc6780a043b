/* Gathers lines from a serial port. */
#include "machine/console.h"

bool console_next_line(struct console_line *line, struct sonde_bytes *input)
{
    if (line->is_whole)
        *line = (struct console_line){0};
    while (!line->is_whole && sonde_bytes_left(input) > 0) {
        char character = *sonde_bytes_take(input, 1);
        if (character != '\n' && character != '\r' && character != '\0')
            line->text[line->size++] = character;
        line->is_whole = character == '\n' || line->size == sizeof line->text - 1;
    }
    return line->is_whole;
}
