/* Records from a board's serial line, while passing its text on. */
#ifndef MACHINE_BOARD_SERIAL_LINE_H
#define MACHINE_BOARD_SERIAL_LINE_H

#include "machine/capture.h"
#include "machine/outcome.h"

bool serial_line_has_speed(uint64_t baud);
/* Until the board stops its recording, the line closes, or the outcome is decided otherwise. */
void serial_line_record(const char *path, uint64_t baud, struct capture *capture,
                        struct outcome *outcome);

#endif
