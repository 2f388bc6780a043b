/* What the library needs to know about x86_64. */
#ifndef LIBC_CPU_H
#define LIBC_CPU_H

#include <sys/syscall.h>

#define ARCH_SET_FS 0x1002
/* A handler returns through code that the program names. */
#define SA_RESTORER 0x04000000

static inline long raw_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

/* The first word of what it points to must point to itself. */
static inline void set_thread_pointer(void *pointer)
{
    raw_syscall(SYS_arch_prctl, ARCH_SET_FS, (long)pointer, 0, 0, 0, 0);
}

static inline void *thread_pointer(void)
{
    void *pointer;
    __asm__("mov %%fs:0, %0" : "=r"(pointer));
    return pointer;
}

#endif
