/* What kind of file a path names, and who may use it. */
#ifndef _SYS_STAT_H
#define _SYS_STAT_H

#include <bits/stat.h>

#define S_IFMT 0170000
#define S_ISUID 04000
#define S_ISCHR(mode) (((mode)&S_IFMT) == 0020000)
#define S_ISDIR(mode) (((mode)&S_IFMT) == 0040000)
#define S_ISREG(mode) (((mode)&S_IFMT) == 0100000)
#define S_ISLNK(mode) (((mode)&S_IFMT) == 0120000)

int stat(const char *path, struct stat *status);
int lstat(const char *path, struct stat *status);
int fstat(int fd, struct stat *status);
int chmod(const char *path, mode_t mode);
int mkdir(const char *path, mode_t mode);
mode_t umask(mode_t mask);

#endif
