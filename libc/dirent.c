/* Reading directories. */
#include "internal.h"
#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

struct directory {
    int fd;
    long position, filled;
    char entries[4000];
};

DIR *opendir(const char *path)
{
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    DIR *directory = calloc(1, sizeof *directory);
    if (directory)
        directory->fd = fd;
    else
        close(fd);
    return directory;
}

struct dirent *readdir(DIR *directory)
{
    if (directory->position >= directory->filled) {
        directory->position = 0;
        directory->filled =
            SYSCALL(SYS_getdents64, directory->fd, directory->entries, sizeof directory->entries);
        if (directory->filled <= 0)
            return NULL;
    }
    struct dirent *entry = (struct dirent *)(directory->entries + directory->position);
    directory->position += entry->d_reclen;
    return entry;
}

int closedir(DIR *directory)
{
    int result = close(directory->fd);
    free(directory);
    return result;
}
