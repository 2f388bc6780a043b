/* The syscalls that x86-64 has from before the general ones, which newer CPUs have alone. */
#include "files/file.h"
#include "process/process.h"
#include "syscall/syscall.h"

#include <linux/sched.h>
#include <linux/time.h>

/* One that is a newer syscall with some arguments filled in. */
#define OLD_SYSCALL(name, call, ...) \
    SYSCALL(name, __VA_ARGS__)       \
    {                                \
        return call;                 \
    }

OLD_SYSCALL(open, sys_openat(AT_FDCWD, path, flags, mode), uintptr_t path, int flags, unsigned mode)
OLD_SYSCALL(creat, sys_open(path, O_CREAT | O_WRONLY | O_TRUNC, mode), uintptr_t path,
            unsigned mode)
OLD_SYSCALL(stat, sys_newfstatat(AT_FDCWD, path, buffer, 0), uintptr_t path, uintptr_t buffer)
OLD_SYSCALL(lstat, sys_newfstatat(AT_FDCWD, path, buffer, AT_SYMLINK_NOFOLLOW), uintptr_t path,
            uintptr_t buffer)
OLD_SYSCALL(access, sys_faccessat(AT_FDCWD, path, wanted), uintptr_t path, int wanted)
OLD_SYSCALL(mkdir, sys_mkdirat(AT_FDCWD, path, mode), uintptr_t path, unsigned mode)
OLD_SYSCALL(rmdir, sys_unlinkat(AT_FDCWD, path, AT_REMOVEDIR), uintptr_t path)
OLD_SYSCALL(unlink, sys_unlinkat(AT_FDCWD, path, 0), uintptr_t path)
OLD_SYSCALL(rename, sys_renameat2(AT_FDCWD, from, AT_FDCWD, to, 0), uintptr_t from, uintptr_t to)
OLD_SYSCALL(renameat, sys_renameat2(from_base, from, to_base, to, 0), int from_base, uintptr_t from,
            int to_base, uintptr_t to)
OLD_SYSCALL(link, sys_linkat(AT_FDCWD, from, AT_FDCWD, to, 0), uintptr_t from, uintptr_t to)
OLD_SYSCALL(symlink, sys_symlinkat(target, AT_FDCWD, path), uintptr_t target, uintptr_t path)
OLD_SYSCALL(readlink, sys_readlinkat(AT_FDCWD, path, buffer, size), uintptr_t path,
            uintptr_t buffer, int size)
OLD_SYSCALL(chmod, sys_fchmodat(AT_FDCWD, path, mode), uintptr_t path, unsigned mode)
OLD_SYSCALL(chown, sys_fchownat(AT_FDCWD, path, uid, gid, 0), uintptr_t path, unsigned uid,
            unsigned gid)
OLD_SYSCALL(lchown, sys_fchownat(AT_FDCWD, path, uid, gid, AT_SYMLINK_NOFOLLOW), uintptr_t path,
            unsigned uid, unsigned gid)
OLD_SYSCALL(pipe, sys_pipe2(fds, 0), uintptr_t fds)
OLD_SYSCALL(fork, process_clone(SIGCHLD, 0, 0, 0, 0), void)
OLD_SYSCALL(vfork, process_clone(CLONE_VM | CLONE_VFORK | SIGCHLD, 0, 0, 0, 0), void)
OLD_SYSCALL(getpgrp, current_process()->group, void)
OLD_SYSCALL(poll, poll_descriptors(requests, count, deadline_in_milliseconds(milliseconds)),
            uintptr_t requests, unsigned count, int milliseconds)
OLD_SYSCALL(epoll_create, size > 0 ? sys_epoll_create1(0) : -EINVAL, int size)
OLD_SYSCALL(epoll_wait, sys_epoll_pwait(fd, events, most, milliseconds, 0), int fd,
            uintptr_t events, int most, int milliseconds)
OLD_SYSCALL(eventfd, sys_eventfd2(count, 0), unsigned count)
OLD_SYSCALL(pause, poll_descriptors(0, 0, NO_DEADLINE), void)

SYSCALL(dup2, int fd, int new_fd)
{
    if (fd == new_fd)
        return descriptor_file(fd) ? fd : -EBADF;
    return sys_dup3(fd, new_fd, 0);
}

SYSCALL(select, int count, uintptr_t reads, uintptr_t writes, uintptr_t errors, uintptr_t timeout)
{
    struct timeval time;
    uint64_t delay = 0;
    int error =
        timeout ? copy_from_user(&time, timeout, sizeof time) ?: timeval_to_ns(&time, &delay) : 0;
    const uintptr_t sets[] = {reads, writes, errors};
    return error ?: select_descriptors(count, sets, timeout ? clock_ns() + delay : NO_DEADLINE);
}

SYSCALL(alarm, unsigned seconds)
{
    return (alarm_set(seconds * NS_PER_SECOND, 0) + NS_PER_SECOND - 1) / NS_PER_SECOND;
}

SYSCALL(time, uintptr_t address)
{
    long seconds = time_of_day_ns() / NS_PER_SECOND;
    return address && copy_to_user(address, &seconds, sizeof seconds) ? -EFAULT : seconds;
}
