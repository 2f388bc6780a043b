/* Reads one-letter flags, for the utilities that have any. */
#ifndef UTILITIES_FLAGS_H
#define UTILITIES_FLAGS_H

#include <err.h>
#include <limits.h>
#include <stdbool.h>
#include <string.h>

static bool flag_given[1 << CHAR_BIT];

/* Fills flag_given, and returns the arguments that follow the flags. */
static inline char **read_flags(char **argv, const char *known)
{
    for (argv++; *argv && **argv == '-'; argv++) {
        if (strcmp(*argv, "--") == 0)
            return argv + 1;
        for (const char *letter = *argv + 1; *letter; letter++) {
            if (!strchr(known, *letter))
                errx(2, "unknown flag -%c; it knows -%s", *letter, known);
            flag_given[(unsigned char)*letter] = true;
        }
    }
    return argv;
}

#endif
