/* Keeps an output from landing where it would do harm. */
#include "sonde/file_names.h"

#include "sonde/command.h"

#include <sys/stat.h>
#include <unistd.h>

bool is_same_file(const char *first, const char *second)
{
    struct stat a, b;
    return first && second && stat(first, &a) == 0 && stat(second, &b) == 0 && S_ISREG(a.st_mode) &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

bool refuses_to_replace(const char *output, const char *input)
{
    if (!is_same_file(output, input))
        return false;
    print_usage_error("%s is the input itself; name another output", output);
    return true;
}

bool refuses_to_replace_any(const char *output, char *const *inputs)
{
    while (*inputs && !refuses_to_replace(output, *inputs))
        inputs++;
    return *inputs;
}

bool refuses_the_terminal(const char *output, const char *format)
{
    if (!output || strcmp(output, "-") != 0 || !isatty(STDOUT_FILENO))
        return false;
    print_usage_error("%s is a binary format: give -o FILE, or redirect it", format);
    return true;
}
