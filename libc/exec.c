/* Finds a program on the PATH and runs it. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int execv(const char *path, char *const arguments[])
{
    return execve(path, arguments, environ);
}

int execvp(const char *name, char *const arguments[])
{
    if (!*name || strchr(name, '/'))
        return execv(name, arguments);

    const char *folder = getenv("PATH");
    if (!folder)
        folder = "/bin:/usr/bin";
    int failure = ENOENT;
    do {
        char path[PATH_MAX];
        int length = (int)strcspn(folder, ":");
        int size = snprintf(path, sizeof path, "%.*s%s%s", length, folder, length ? "/" : "", name);
        folder += length;
        if (size >= PATH_MAX)
            continue;
        execv(path, arguments);
        if (errno == EACCES)
            failure = EACCES;
        else if (errno != ENOENT && errno != ENOTDIR)
            return -1;
    } while (*folder++);
    errno = failure;
    return -1;
}
