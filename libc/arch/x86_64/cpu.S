/* What C cannot say on x86_64: where programs and threads begin, and jumps between frames. */
#include "../function.inc"
#include <sys/syscall.h>

function _start
    .cfi_undefined rip
    xor %ebp, %ebp
    mov %rsp, %rdi
    call __libc_start
    hlt
end_function _start

/* long __clone_thread(flags, stack, int *tid, struct thread *thread) */
function __clone_thread
    mov %rcx, %r8
    mov %rdx, %r10
    mov $SYS_clone, %eax
    syscall
    test %rax, %rax
    jz 1f
    ret
1:  .cfi_undefined rip
    xor %ebp, %ebp
    call __thread_start
    hlt
end_function __clone_thread

function __signal_return
    mov $SYS_rt_sigreturn, %rax
    syscall
end_function __signal_return

function setjmp
    .set offset, 0
    .irp register, rbx, rbp, r12, r13, r14, r15
    mov %\register, offset(%rdi)
    .set offset, offset + 8
    .endr
    lea 8(%rsp), %rax
    mov %rax, offset(%rdi)
    mov (%rsp), %rax
    mov %rax, offset + 8(%rdi)
    xor %eax, %eax
    ret
end_function setjmp

function longjmp
    mov $1, %eax
    test %esi, %esi
    cmovnz %esi, %eax
    .set offset, 0
    .irp register, rbx, rbp, r12, r13, r14, r15, rsp
    mov offset(%rdi), %\register
    .set offset, offset + 8
    .endr
    jmp *offset(%rdi)
end_function longjmp
