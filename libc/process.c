/* System calls on processes, their memory and their time. */
#include "internal.h"
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

void _exit(int status)
{
    for (;;)
        SYSCALL(SYS_exit_group, status);
}

pid_t fork(void)
{
    return SYSCALL(SYS_clone, SIGCHLD);
}

int execve(const char *path, char *const arguments[], char *const environment[])
{
    return SYSCALL(SYS_execve, path, arguments, environment);
}

pid_t waitpid(pid_t pid, int *status, int options)
{
    return SYSCALL(SYS_wait4, pid, status, options);
}

pid_t wait(int *status)
{
    return waitpid(-1, status, 0);
}

pid_t getpid(void)
{
    return SYSCALL(SYS_getpid);
}

pid_t getppid(void)
{
    return SYSCALL(SYS_getppid);
}

pid_t gettid(void)
{
    return SYSCALL(SYS_gettid);
}

uid_t getuid(void)
{
    return SYSCALL(SYS_getuid);
}

uid_t geteuid(void)
{
    return SYSCALL(SYS_geteuid);
}

int setuid(uid_t user)
{
    return SYSCALL(SYS_setuid, user);
}

int setgid(gid_t group)
{
    return SYSCALL(SYS_setgid, group);
}

void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
    return (void *)SYSCALL(SYS_mmap, address, size, protection, flags, fd, offset);
}

int munmap(void *address, size_t size)
{
    return SYSCALL(SYS_munmap, address, size);
}

int mprotect(void *address, size_t size, int protection)
{
    return SYSCALL(SYS_mprotect, address, size, protection);
}

int sysinfo(struct sysinfo *info)
{
    return SYSCALL(SYS_sysinfo, info);
}

int sched_setscheduler(pid_t tid, int policy, const struct sched_param *parameters)
{
    return SYSCALL(SYS_sched_setscheduler, tid, policy, parameters);
}

int sched_yield(void)
{
    return SYSCALL(SYS_sched_yield);
}

int pause(void)
{
    return SYSCALL(SYS_ppoll);
}

int clock_gettime(int clock, struct timespec *now)
{
    return SYSCALL(SYS_clock_gettime, clock, now);
}

int nanosleep(const struct timespec *duration, struct timespec *remaining)
{
    return SYSCALL(SYS_nanosleep, duration, remaining);
}

int usleep(unsigned microseconds)
{
    struct timespec duration = {microseconds / 1000000, microseconds % 1000000 * 1000L};
    return nanosleep(&duration, NULL);
}
