/* Files, processes and users. */
#ifndef _UNISTD_H
#define _UNISTD_H

#include <sys/types.h>

#define STDIN_FILENO 0
#define STDOUT_FILENO 1
#define STDERR_FILENO 2

#define SEEK_SET 0
#define SEEK_CUR 1
#define SEEK_END 2

#define F_OK 0
#define X_OK 1
#define W_OK 2
#define R_OK 4

extern char **environ;

long syscall(long number, ...);

ssize_t read(int fd, void *bytes, size_t size);
ssize_t pread(int fd, void *bytes, size_t size, off_t offset);
ssize_t write(int fd, const void *bytes, size_t size);
off_t lseek(int fd, off_t offset, int whence);
int close(int fd);
int dup(int fd);
int dup2(int fd, int new_fd);
int pipe(int ends[2]);
int pipe2(int ends[2], int flags);
int isatty(int fd);

int access(const char *path, int mode);
int chdir(const char *path);
char *getcwd(char *path, size_t size);
ssize_t readlink(const char *path, char *target, size_t size);
int rmdir(const char *path);
int unlink(const char *path);

pid_t fork(void);
int execv(const char *path, char *const arguments[]);
int execve(const char *path, char *const arguments[], char *const environment[]);
int execvp(const char *name, char *const arguments[]);
_Noreturn void _exit(int status);
pid_t getpid(void);
pid_t getppid(void);
pid_t gettid(void);
int pause(void);
int usleep(unsigned microseconds);

uid_t getuid(void);
uid_t geteuid(void);
int setuid(uid_t user);
int setgid(gid_t group);

#endif
