/* What C cannot say on riscv64: where programs and threads begin, and jumps between frames. */
#include "../function.inc"
#include <sys/syscall.h>

function _start
    .cfi_undefined ra
    .option push
    .option norelax
    lla gp, __global_pointer$
    .option pop
    li s0, 0
    mv a0, sp
    call __libc_start
    unimp
end_function _start

/* long __clone_thread(flags, stack, int *tid, struct thread *thread) */
function __clone_thread
    mv a4, a2
    li a7, SYS_clone
    ecall
    beqz a0, 1f
    ret
1:  .cfi_undefined ra
    li s0, 0
    call __thread_start
    unimp
end_function __clone_thread

.macro each_saved_register integer, float
    .set offset, 0
    .irp register, ra, sp, s0, s1, s2, s3, s4, s5, s6, s7, s8, s9, s10, s11
    \integer \register, offset(a0)
    .set offset, offset + 8
    .endr
    .irp register, fs0, fs1, fs2, fs3, fs4, fs5, fs6, fs7, fs8, fs9, fs10, fs11
    \float \register, offset(a0)
    .set offset, offset + 8
    .endr
.endm

function setjmp
    each_saved_register sd, fsd
    li a0, 0
    ret
end_function setjmp

function longjmp
    each_saved_register ld, fld
    seqz a0, a1
    add a0, a0, a1
    ret
end_function longjmp
