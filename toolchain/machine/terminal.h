/* The user's side of a run: the guest's output, a line of progress, and the keyboard. */
#ifndef MACHINE_TERMINAL_H
#define MACHINE_TERMINAL_H

#include "base/error.h"

/* Writes to standard output or error. A reader that has stalled is waited for only until a signal
 * comes or `deadline` (host_time_ns; 0 for none) passes. Sets errno when it fails. */
bool terminal_forward(int descriptor, const void *bytes, size_t size, uint64_t deadline);

/* Shown only on a terminal, a few times a second, and never over an unfinished line. */
void terminal_show_progress(const char *format, ...) SONDE_PRINTF(1, 2);
void terminal_clear_progress(void);

/* Whether standard input is a terminal, with sonde in its foreground. */
bool terminal_is_ours(void);
/* Passes every key on as it is typed. */
void terminal_make_raw(void);
/* The same, but Ctrl-C stays a signal. */
void terminal_make_nearly_raw(void);
void terminal_restore(void);

#endif
