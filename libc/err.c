/* Messages on standard error that begin with the program's name. */
#include "internal.h"
#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void report(const char *cause, const char *format, va_list arguments)
{
    char message[BUFSIZ];
    vsnprintf(message, sizeof message, format, arguments);
    fprintf(stderr, "%s: %s%s%s\n", __program_name, message, *cause ? ": " : "", cause);
}

#define REPORT(cause, format)             \
    do {                                  \
        va_list arguments;                \
        va_start(arguments, format);      \
        report(cause, format, arguments); \
        va_end(arguments);                \
    } while (0)

void warn(const char *format, ...)
{
    REPORT(strerror(errno), format);
}

void warnx(const char *format, ...)
{
    REPORT("", format);
}

void err(int status, const char *format, ...)
{
    REPORT(strerror(errno), format);
    exit(status);
}

void errx(int status, const char *format, ...)
{
    REPORT("", format);
    exit(status);
}
