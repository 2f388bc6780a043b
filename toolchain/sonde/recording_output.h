/* What the commands that make a recording have in common. */
#ifndef SONDE_RECORDING_OUTPUT_H
#define SONDE_RECORDING_OUTPUT_H

#include "machine/ending.h"

/* Without a `path`, it is named for its subject: app.sonde for bin/app or app.elf. It refuses to
 * overwrite the subject. Close it also after a failure. */
bool open_capture(struct capture *capture, const char *path, const char *subject,
                  struct sonde_error *error);
/* Names the kernel in recordings that do not, and keeps a copy, so that they read without --elf. */
bool label_capture(struct capture *capture, const char *kernel, struct sonde_error *error);
/* Saves the recording and says what it holds and what was lost. False, after saying why. */
bool finish_capture(struct capture *capture);

/* The same for a run that sonde made: adds its ending first, and after a crash prints its report.
 * `stacks` are NULL for the reference kernel, which reports for itself. Returns the exit status. */
int finish_run(struct capture *capture, const struct outcome *outcome,
               const struct last_stacks *stacks);

/* Says why, and returns STATUS_SONDE_FAILED. */
int print_run_failure(const struct sonde_error *error);

#endif
