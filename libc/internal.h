/* What the library's own files share. */
#ifndef LIBC_INTERNAL_H
#define LIBC_INTERNAL_H

#include "cpu.h"
#include <stddef.h>
#include <sys/syscall.h>

/* What the thread pointer points to. */
struct thread {
    struct thread *self;
    int error;
    int tid; /* the kernel clears it when the thread has ended */
    void *(*run)(void *);
    void *argument;
    void *result;
};

/* Makes a system call with up to six arguments. On failure it sets errno and returns -1. */
#define SYSCALL(...) SYSCALL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define SYSCALL_PADDED(number, a, b, c, d, e, f, ...) \
    __syscall_result(                                 \
        raw_syscall(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f)))

long __syscall_result(long result);

extern const char *__program_name;

/* Between C and cpu.S. */
_Noreturn void __libc_start(long *stack);
_Noreturn void __thread_start(void);
long __clone_thread(long flags, void *stack, int *tid, struct thread *thread);
void __signal_return(void);

#endif
