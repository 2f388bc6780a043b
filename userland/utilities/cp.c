/* cp FILE NEW, or cp FILE... FOLDER: copies files. */
#include "copy.h"
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static bool copy_open_file(int from, const char *source, const char *target)
{
    struct stat original, existing;
    if (fstat(from, &original) < 0 || S_ISDIR(original.st_mode)) {
        warnx("%s is not a file", source);
        return false;
    }
    if (stat(target, &existing) == 0 && existing.st_dev == original.st_dev &&
        existing.st_ino == original.st_ino) {
        warnx("%s and %s are the same file", source, target);
        return false;
    }
    /* The owner may write the copy even of a read-only file, such as a dump in /proc. */
    int to = open(target, O_WRONLY | O_CREAT | O_TRUNC, (original.st_mode & 0777) | 0200);
    if (to < 0) {
        warn("%s", target);
        return false;
    }
    bool copied = copy_bytes(from, source, to, target);
    close(to);
    return copied;
}

static bool copy_file(const char *source, const char *target)
{
    int from = open(source, O_RDONLY);
    if (from < 0) {
        warn("%s", source);
        return false;
    }
    bool copied = copy_open_file(from, source, target);
    close(from);
    return copied;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        errx(2, "usage: cp FILE NEW, or cp FILE... FOLDER");
    const char *target = argv[argc - 1];
    struct stat status;
    if (stat(target, &status) < 0 || !S_ISDIR(status.st_mode)) {
        if (argc > 3)
            errx(1, "%s is not a folder", target);
        return !copy_file(argv[1], target);
    }

    bool succeeded = true;
    for (int i = 1; i < argc - 1; i++) {
        char path[PATH_MAX];
        const char *slash = strrchr(argv[i], '/');
        snprintf(path, sizeof path, "%s/%s", target, slash ? slash + 1 : argv[i]);
        succeeded &= copy_file(argv[i], path);
    }
    return !succeeded;
}
