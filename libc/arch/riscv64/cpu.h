/* What the library needs to know about riscv64. */
#ifndef LIBC_CPU_H
#define LIBC_CPU_H

static inline long raw_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    register long a0 __asm__("a0") = a, a1 __asm__("a1") = b, a2 __asm__("a2") = c;
    register long a3 __asm__("a3") = d, a4 __asm__("a4") = e, a5 __asm__("a5") = f;
    register long a7 __asm__("a7") = number;
    __asm__ volatile("ecall"
                     : "+r"(a0)
                     : "r"(a1), "r"(a2), "r"(a3), "r"(a4), "r"(a5), "r"(a7)
                     : "memory");
    return a0;
}

static inline void set_thread_pointer(void *pointer)
{
    __asm__ volatile("mv tp, %0" : : "r"(pointer));
}

static inline void *thread_pointer(void)
{
    void *pointer;
    __asm__ volatile("mv %0, tp" : "=r"(pointer));
    return pointer;
}

#endif
