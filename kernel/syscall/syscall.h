/* Defining syscalls. Their numbers, flags and structures come from Linux's own ABI headers. */
#ifndef SYSCALL_SYSCALL_H
#define SYSCALL_SYSCALL_H

#include "arch/arch.h"

#include <asm/unistd.h>

#define SYSCALL_LIMIT 1032
#define FIRST_PROFILING_SYSCALL 1000

struct syscall_definition {
    unsigned long number;
    void (*function)(void);
};

/* Begins the function sys_NAME, and enters it in the table. Parameters are integers. */
#define SYSCALL(name, ...)                                                                      \
    long sys_##name(__VA_ARGS__);                                                               \
    static const struct syscall_definition definition_##name                                    \
        __attribute__((used, section(".syscalls"), aligned(8))) = {__NR_##name,                 \
                                                                   (void (*)(void))sys_##name}; \
    long sys_##name(__VA_ARGS__)

/* For a syscall that programs can do without, and that always gives the same answer. */
#define CONSTANT_SYSCALL(name, result) \
    SYSCALL(name, void)                \
    {                                  \
        return result;                 \
    }

extern const char *const syscall_names[SYSCALL_LIMIT];

void syscalls_init(void);
void trap_syscall(struct trap_frame *frame);

/* Those that other syscalls are built on. */
long sys_openat(int base, uintptr_t path, int flags, unsigned mode);
long sys_close(int fd);
long sys_write(int fd, uintptr_t buffer, size_t size);
long sys_dup3(int fd, int new_fd, int flags);
long sys_pipe2(uintptr_t fds, int flags);
long sys_newfstatat(int base, uintptr_t path, uintptr_t buffer, int flags);
long sys_faccessat(int base, uintptr_t path, int wanted);
long sys_mkdirat(int base, uintptr_t path, unsigned mode);
long sys_unlinkat(int base, uintptr_t path, int flags);
long sys_renameat2(int old_base, uintptr_t old_path, int new_base, uintptr_t new_path, int flags);
long sys_linkat(int old_base, uintptr_t old_path, int new_base, uintptr_t new_path, int flags);
long sys_symlinkat(uintptr_t target, int base, uintptr_t path);
long sys_readlinkat(int base, uintptr_t path, uintptr_t buffer, int size);
long sys_fchmodat(int base, uintptr_t path, unsigned mode);
long sys_fchownat(int base, uintptr_t path, unsigned uid, unsigned gid, int flags);
long sys_epoll_create1(int flags);
long sys_epoll_pwait(int fd, uintptr_t events, int most, int milliseconds, uintptr_t mask);
long sys_eventfd2(unsigned count, int flags);
long process_clone(unsigned long flags, uintptr_t stack, uintptr_t parent_tid, uintptr_t child_tid,
                   uintptr_t tls);
long poll_descriptors(uintptr_t requests, unsigned count, uint64_t deadline);
long select_descriptors(int count, const uintptr_t sets[3], uint64_t deadline);
/* Returns the time that was left of the previous alarm. */
uint64_t alarm_set(uint64_t delay_ns, uint64_t interval_ns);

#endif
