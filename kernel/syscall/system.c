/* Syscalls about the machine as a whole, and those that programs can do without. */
#include "files/file.h"
#include "host/requests.h"
#include "memory/memory.h"
#include "process/process.h"
#include "syscall/syscall.h"

#include <linux/reboot.h>
#include <linux/resource.h>
#include <linux/sysinfo.h>
#include <linux/utsname.h>

#define DEFAULT_PRIORITY 20 /* nice 0, as the syscall gives it */

SYSCALL(uname, uintptr_t address)
{
    /* glibc refuses to start on anything but a recent Linux. */
    static const struct new_utsname name = {
        .sysname = "Linux",
        .nodename = "sonde",
        .release = "6.1.0-sonde",
        .version = "Sonde reference kernel",
        .machine = MACHINE_NAME,
    };
    return copy_to_user(address, &name, sizeof name);
}

SYSCALL(sysinfo, uintptr_t address)
{
    struct sysinfo info = {
        .uptime = clock_ns() / NS_PER_SECOND,
        .totalram = pages_total * PAGE_SIZE,
        .freeram = pages_free * PAGE_SIZE,
        .mem_unit = 1,
    };
    FOR_EACH_PROCESS(process)
        info.procs++;
    return copy_to_user(address, &info, sizeof info);
}

SYSCALL(reboot, unsigned magic, unsigned second_magic, unsigned command)
{
    if (!is_root())
        return -EPERM;
    if (magic != LINUX_REBOOT_MAGIC1 || second_magic != LINUX_REBOOT_MAGIC2 ||
        (command != LINUX_REBOOT_CMD_POWER_OFF && command != LINUX_REBOOT_CMD_HALT))
        return -EINVAL;
    interrupts_off();
    cpus_stop_others();
    arch_power_off();
}

/* The limits are fixed: a new one is accepted, and has no effect. */
SYSCALL(prlimit64, int pid, unsigned resource, uintptr_t new_limit, uintptr_t old_limit)
{
    (void)new_limit;
    if (resource >= RLIM_NLIMITS)
        return -EINVAL;
    if (pid && !process_find(pid))
        return -ESRCH;
    uint64_t value = resource == RLIMIT_STACK    ? USER_STACK_SIZE
                     : resource == RLIMIT_NOFILE ? MAX_DESCRIPTORS
                     : resource == RLIMIT_CORE   ? 0
                                                 : RLIM64_INFINITY;
    struct rlimit64 limit = {value, value};
    return old_limit ? copy_to_user(old_limit, &limit, sizeof limit) : 0;
}

SYSCALL(getrlimit, unsigned resource, uintptr_t limit)
{
    return sys_prlimit64(0, resource, 0, limit);
}

CONSTANT_SYSCALL(setrlimit, 0)
CONSTANT_SYSCALL(getpriority, DEFAULT_PRIORITY)
CONSTANT_SYSCALL(setpriority, 0)

/* C libraries try it to look up users, so only a program that then fails is told of it. */
SYSCALL(socket, void)
{
    host_tell_missing("%d (socket)", __NR_socket);
    return -EAFNOSUPPORT;
}

/* Libraries try these, and fall back quietly when they fail. */
CONSTANT_SYSCALL(close_range, -ENOSYS)
CONSTANT_SYSCALL(copy_file_range, -ENOSYS)
CONSTANT_SYSCALL(faccessat2, -ENOSYS)
CONSTANT_SYSCALL(getpeername, -ENOTSOCK)
CONSTANT_SYSCALL(getxattr, -EOPNOTSUPP)
CONSTANT_SYSCALL(lgetxattr, -EOPNOTSUPP)
CONSTANT_SYSCALL(membarrier, -ENOSYS)
CONSTANT_SYSCALL(pidfd_open, -ENOSYS)
CONSTANT_SYSCALL(rseq, -ENOSYS)
CONSTANT_SYSCALL(sendfile, -EINVAL)
CONSTANT_SYSCALL(set_robust_list, -ENOSYS)
CONSTANT_SYSCALL(statfs, -ENOSYS)
CONSTANT_SYSCALL(statx, -ENOSYS)
CONSTANT_SYSCALL(waitid, -ENOSYS)
#ifdef __riscv
#ifndef __NR_riscv_hwprobe
#define __NR_riscv_hwprobe 258 /* programs may be newer than the headers */
#endif
CONSTANT_SYSCALL(riscv_hwprobe, -ENOSYS)
#endif
