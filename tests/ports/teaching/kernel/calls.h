/* What the kernel and its programs share: the syscalls, and work of a known length. */
#define EACH_SYSCALL(X) \
    X(fork) X(exec) X(exit) X(wait) X(getpid) X(put) X(grind) X(pages) X(profile)
#define SYSCALL_NUMBER(name) SYS_##name,

enum {
    EACH_SYSCALL(SYSCALL_NUMBER)
};

/* One percent is a million instructions. */
#define SPEND(percent)                                                                 \
    asm volatile("li t0, %0\n1: .rept 38\n nop\n .endr\n addi t0, t0, -1; bnez t0, 1b" \
                 :                                                                     \
                 : "i"((percent)*25000)                                                \
                 : "t0")
