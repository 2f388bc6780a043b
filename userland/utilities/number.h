/* Reads a whole argument as a number, for the utilities that take one. */
#ifndef UTILITIES_NUMBER_H
#define UTILITIES_NUMBER_H

#include <err.h>
#include <limits.h>
#include <stdlib.h>

/* Exits unless the text is a number from `smallest` to INT_MAX. `meaning` is for the message. */
static inline int number_argument(const char *text, int base, long smallest, const char *meaning)
{
    char *end;
    long value = strtol(text, &end, base);
    if (end == text || *end || value < smallest || value > INT_MAX)
        errx(2, "'%s' is not %s", text, meaning);
    return (int)value;
}

#endif
