/* System calls on files and paths. */
#include "internal.h"
#include <fcntl.h>
#include <poll.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

enum {
    TCGETS = 0x5401,
    TERMIOS_SIZE = 64
};

int open(const char *path, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    return SYSCALL(SYS_openat, AT_FDCWD, path, flags, mode);
}

int fcntl(int fd, int command, ...)
{
    va_list arguments;
    va_start(arguments, command);
    int argument = command == F_GETFD || command == F_GETFL ? 0 : va_arg(arguments, int);
    va_end(arguments);
    return SYSCALL(SYS_fcntl, fd, command, argument);
}

int isatty(int fd)
{
    char settings[TERMIOS_SIZE];
    return SYSCALL(SYS_ioctl, fd, TCGETS, settings) == 0;
}

int poll(struct pollfd *files, unsigned long count, int milliseconds)
{
    struct timespec limit = {milliseconds / 1000, milliseconds % 1000 * 1000000L};
    return SYSCALL(SYS_ppoll, files, count, milliseconds < 0 ? NULL : &limit);
}

int dup2(int fd, int new_fd)
{
    if (fd == new_fd)
        return fcntl(fd, F_GETFD) < 0 ? -1 : fd;
    return SYSCALL(SYS_dup3, fd, new_fd);
}

int dup(int fd)
{
    return SYSCALL(SYS_dup, fd);
}

int close(int fd)
{
    return SYSCALL(SYS_close, fd);
}

ssize_t read(int fd, void *bytes, size_t size)
{
    return SYSCALL(SYS_read, fd, bytes, size);
}

ssize_t pread(int fd, void *bytes, size_t size, off_t offset)
{
    return SYSCALL(SYS_pread64, fd, bytes, size, offset);
}

ssize_t preadv(int fd, const struct iovec *blocks, int count, off_t offset)
{
    return SYSCALL(SYS_preadv, fd, blocks, count, offset);
}

ssize_t write(int fd, const void *bytes, size_t size)
{
    return SYSCALL(SYS_write, fd, bytes, size);
}

off_t lseek(int fd, off_t offset, int whence)
{
    return SYSCALL(SYS_lseek, fd, offset, whence);
}

int pipe(int ends[2])
{
    return pipe2(ends, 0);
}

int pipe2(int ends[2], int flags)
{
    return SYSCALL(SYS_pipe2, ends, flags);
}

int fstat(int fd, struct stat *status)
{
    return SYSCALL(SYS_fstat, fd, status);
}

int stat(const char *path, struct stat *status)
{
    return SYSCALL(SYS_newfstatat, AT_FDCWD, path, status);
}

int lstat(const char *path, struct stat *status)
{
    return SYSCALL(SYS_newfstatat, AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);
}

int access(const char *path, int mode)
{
    return SYSCALL(SYS_faccessat, AT_FDCWD, path, mode);
}

int chmod(const char *path, mode_t mode)
{
    return SYSCALL(SYS_fchmodat, AT_FDCWD, path, mode);
}

ssize_t readlink(const char *path, char *target, size_t size)
{
    return SYSCALL(SYS_readlinkat, AT_FDCWD, path, target, size);
}

int mkdir(const char *path, mode_t mode)
{
    return SYSCALL(SYS_mkdirat, AT_FDCWD, path, mode);
}

int rmdir(const char *path)
{
    return SYSCALL(SYS_unlinkat, AT_FDCWD, path, AT_REMOVEDIR);
}

int unlink(const char *path)
{
    return SYSCALL(SYS_unlinkat, AT_FDCWD, path);
}

int chdir(const char *path)
{
    return SYSCALL(SYS_chdir, path);
}

char *getcwd(char *path, size_t size)
{
    return SYSCALL(SYS_getcwd, path, size) < 0 ? NULL : path;
}

mode_t umask(mode_t mask)
{
    return SYSCALL(SYS_umask, mask);
}
