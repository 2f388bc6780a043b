/* Runs another program by its argument vector, never through a shell. */
#ifndef SONDE_BASE_PROGRAM_H
#define SONDE_BASE_PROGRAM_H

#include "base/bytes.h"

struct sonde_program {
    const char *const *arguments; /* NULL-terminated; the first is looked up on PATH */

    /* Standard input: these bytes, or the open file that `input_file` points to. */
    const void *input;
    size_t input_size;
    const int *input_file;

    /* Standard output is appended to `output`, or else handed to `receive`, which may refuse. */
    struct sonde_buffer *output;
    size_t output_limit; /* for `output`; 0 is 1 GiB */
    bool (*receive)(void *context, const uint8_t *bytes, size_t size, struct sonde_error *error);
    void *context;

    unsigned timeout_seconds; /* of silence; 0 is 5 minutes */
};

/* True if it ran and exited with 0. If not, the message has the start of its standard error. */
bool sonde_run_program(const struct sonde_program *program, struct sonde_error *error);
/* The program's path if it is on PATH, to be freed; else NULL. */
char *sonde_find_program(const char *name);

#endif
