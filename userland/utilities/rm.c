/* rm [-fr] PATH...: removes files; with -r folders too; with -f a missing one is no error. */
#include "flags.h"
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static bool remove_path(const char *path);

static bool remove_folder(const char *path)
{
    DIR *folder = opendir(path);
    if (!folder)
        return false;
    for (struct dirent *entry; (entry = readdir(folder));) {
        char child[PATH_MAX];
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0 &&
            snprintf(child, sizeof child, "%s/%s", path, entry->d_name) < PATH_MAX)
            remove_path(child);
    }
    closedir(folder);
    return rmdir(path) == 0;
}

static bool remove_path(const char *path)
{
    struct stat status;
    bool descend = flag_given['r'] && lstat(path, &status) == 0 && S_ISDIR(status.st_mode);
    if (descend ? remove_folder(path) : unlink(path) == 0)
        return true;
    if (errno == ENOENT && flag_given['f'])
        return true;
    warn("%s", path);
    return false;
}

int main(int argc, char **argv)
{
    if (argc < 2)
        errx(2, "usage: rm [-fr] PATH...");
    bool succeeded = true;
    for (char **path = read_flags(argv, "fr"); *path; path++)
        succeeded &= remove_path(*path);
    return !succeeded;
}
