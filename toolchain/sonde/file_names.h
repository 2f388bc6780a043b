/* What the commands ask about the names of files. */
#ifndef SONDE_FILE_NAMES_H
#define SONDE_FILE_NAMES_H

#include <stdbool.h>

/* Whether both name one regular file. Either may be NULL. */
bool is_same_file(const char *first, const char *second);

/* Each is true, after a usage error, if writing to `output` would do harm: by replacing the file
 * `input`, or by sending a binary format to the terminal. */
bool refuses_to_replace(const char *output, const char *input);
bool refuses_to_replace_any(const char *output, char *const *inputs); /* NULL-terminated */
bool refuses_the_terminal(const char *output, const char *format);

#endif
