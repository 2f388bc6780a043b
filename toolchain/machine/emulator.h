/* A QEMU process that never outlives sonde. */
#ifndef MACHINE_EMULATOR_H
#define MACHINE_EMULATOR_H

#include "base/memory.h"

#include <sys/types.h>

/* Empty when zeroed. Build the command line, start it, and always end it. */
struct emulator {
    SONDE_ARRAY(char *) arguments;
    SONDE_ARRAY(char *) environment; /* sonde's own if empty */
    const int *folder;               /* its working folder, open; sonde's own if NULL */
    SONDE_ARRAY(int) lent;
    pid_t pid;
    int wait_status;
};

/* Adds words, up to a NULL. */
void emulator_add(struct emulator *emulator, ...) __attribute__((sentinel));
/* Adds an option and its value. */
void emulator_option(struct emulator *emulator, const char *option, const char *format, ...)
    SONDE_PRINTF(3, 4);
/* Has QEMU inherit a descriptor under the same number, which is returned. */
int emulator_lend(struct emulator *emulator, int descriptor);
/* QEMU takes an option with one dash or two. */
bool is_qemu_option(const char *word, const char *option);
bool emulator_has_option(const struct emulator *emulator, const char *option);
/* Makes one guest instruction last one nanosecond, and fixes the date and the random bytes. */
void emulator_count_instructions(struct emulator *emulator);

/* `streams` become its standard input, output and error. */
bool emulator_start(struct emulator *emulator, const int streams[3], struct sonde_error *error);
/* For when it has stopped talking: waits a little for its end, and returns its exit status, or -1
 * if it was killed or lives on. Unless that is 0, `error` says what happened. */
int emulator_await_end(struct emulator *emulator, struct sonde_error *error);
bool emulator_has_ended(struct emulator *emulator);
/* After it has ended by itself: true if it did so without a fault of its own. */
bool emulator_ended_well(const struct emulator *emulator, struct sonde_error *error);
void emulator_kill(struct emulator *emulator);
/* Kills it if it runs, and frees everything. */
void emulator_end(struct emulator *emulator);

#endif
