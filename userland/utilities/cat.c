/* cat [FILE]...: copies files, or standard input, to standard output. */
#include "copy.h"
#include <fcntl.h>
#include <string.h>

static bool print_file(const char *path)
{
    if (strcmp(path, "-") == 0)
        return copy_bytes(STDIN_FILENO, "standard input", STDOUT_FILENO, "standard output");
    int fd = open(path, O_RDONLY);
    if (fd < 0) {
        warn("%s", path);
        return false;
    }
    bool copied = copy_bytes(fd, path, STDOUT_FILENO, "standard output");
    close(fd);
    return copied;
}

int main(int argc, char **argv)
{
    bool succeeded = argc > 1 || print_file("-");
    for (int i = 1; i < argc; i++)
        succeeded &= print_file(argv[i]);
    return !succeeded;
}
