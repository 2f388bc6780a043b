/* How the library reports failure: false or NULL, and a message in a struct sonde_error. */
#ifndef SONDE_BASE_ERROR_H
#define SONDE_BASE_ERROR_H

#include "libsonde.h"

#define SONDE_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

/* All three return false, for `return sonde_fail(error, ...)`, and accept a NULL error. */
bool sonde_fail(struct sonde_error *error, const char *format, ...) SONDE_PRINTF(2, 3);
/* Appends ": " and errno's text. */
bool sonde_fail_errno(struct sonde_error *error, const char *format, ...) SONDE_PRINTF(2, 3);
/* Puts the text and ": " before the message that is already there. */
bool sonde_fail_within(struct sonde_error *error, const char *format, ...) SONDE_PRINTF(2, 3);

#endif
