/* Points file descriptors where a command asks, and back again. */
#include "shell.h"
#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

void move_fd(int from, int to)
{
    if (from != to) {
        dup2(from, to);
        close(from);
    }
}

static bool duplicate(const char *source, int fd)
{
    if (strcmp(source, "-") == 0) {
        close(fd);
        return true;
    }
    errno = EBADF;
    return isdigit(source[0]) && !source[1] && dup2(source[0] - '0', fd) >= 0;
}

static bool open_as(const char *path, const char *direction, int fd)
{
    int flags = O_RDONLY;
    if (direction[0] == '>')
        flags = O_WRONLY | O_CREAT | (direction[1] == '>' ? O_APPEND : O_TRUNC);
    int opened = open(path, flags, 0666);
    if (opened >= 0)
        move_fd(opened, fd);
    return opened >= 0;
}

/* Without `saved`, the change is for good. */
bool redirect(const struct words *redirections, struct saved_files *saved)
{
    for (size_t i = 0; i < redirections->count; i += 2) {
        const char *direction = redirections->items[i];
        const char *target = expand_to_one(redirections->items[i + 1]);
        int fd = *direction == '<' ? STDIN_FILENO : STDOUT_FILENO;
        if (isdigit(*direction))
            fd = *direction++ - '0';
        if (saved && !saved->changed[fd]) {
            saved->changed[fd] = true;
            saved->copies[fd] = fcntl(fd, F_DUPFD_CLOEXEC, REDIRECTABLE_FDS);
        }
        if (direction[1] == '&' ? !duplicate(target, fd) : !open_as(target, direction, fd)) {
            warn("%s", target);
            return false;
        }
    }
    return true;
}

void restore_files(const struct saved_files *saved)
{
    for (int fd = 0; fd < REDIRECTABLE_FDS; fd++) {
        if (saved->changed[fd] && saved->copies[fd] >= 0)
            move_fd(saved->copies[fd], fd);
        else if (saved->changed[fd])
            close(fd);
    }
}
