/* Formats error messages. */
#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void describe(struct sonde_error *error, const char *cause, const char *format,
                     va_list arguments)
{
    if (!error)
        return;
    struct sonde_error result;
    vsnprintf(result.message, sizeof result.message, format, arguments);
    size_t length = strlen(result.message);
    if (cause)
        snprintf(result.message + length, sizeof result.message - length, ": %s", cause);
    *error = result;
}

bool sonde_fail(struct sonde_error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    describe(error, NULL, format, arguments);
    va_end(arguments);
    return false;
}

bool sonde_fail_errno(struct sonde_error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    describe(error, strerror(errno), format, arguments);
    va_end(arguments);
    return false;
}

bool sonde_fail_within(struct sonde_error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    describe(error, error ? error->message : NULL, format, arguments);
    va_end(arguments);
    return false;
}
