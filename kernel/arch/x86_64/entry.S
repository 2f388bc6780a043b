/*
 * Into the kernel and out again, and from one thread to another.
 * Each entry builds a struct trap_frame and sets %rbp to its address plus 1, which tells a stack
 * walk that a trap lies here. The user's frame is at the very top of the thread's kernel stack.
 */
#include "arch/assembly.h"
#include "layout.h"
#include "scheduler/offsets.h"

#define OTHER_REGISTERS rax, rbx, rcx, rdx, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
#define OTHER_REGISTERS_BACKWARDS r15, r14, r13, r12, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rbx, rax

/* A trap has no caller: what it interrupted is in its frame. */
.macro trap_function name
    function \name
    .cfi_undefined rip
.endm

.macro save_registers
    push %rbp
    lea 1 - FRAME_RBP(%rsp), %rbp
    .irp register, OTHER_REGISTERS
    push %\register
    .endr
    mov %rsp, %rdi
.endm

.macro restore_registers
    .irp register, OTHER_REGISTERS_BACKWARDS
    pop %\register
    .endr
    pop %rbp
    add $16, %rsp
.endm

    .text
trap_function syscall_entry
    swapgs
    mov %rsp, %gs:CPU_SCRATCH
    mov %gs:CPU_STACK_TOP, %rsp
    push $USER_DATA
    push %gs:CPU_SCRATCH
    push %r11
    push $USER_CODE
    push %rcx
    sub $16, %rsp
    save_registers
    call trap_syscall
    .globl return_to_user
return_to_user:
    restore_registers
    swapgs
    iretq
end syscall_entry

/* One stub for each vector, VECTOR_STUB_SIZE bytes apart. */
    .balign VECTOR_STUB_SIZE
trap_function trap_stubs
    .set vector, 0
    .rept VECTOR_COUNT
    .balign VECTOR_STUB_SIZE
    /* For these, the CPU has pushed an error code. */
    .if !(vector == 8 || (vector >= 10 && vector <= 14) || vector == 17 || vector == 21)
    push $0
    .endif
    push $vector
    jmp trap_entry
    .set vector, vector + 1
    .endr
end trap_stubs

trap_function trap_entry
    save_registers
    cld
    testb $3, FRAME_CS(%rsp)
    jz 1f
    swapgs
    call trap_handle
    restore_registers
    swapgs
    iretq
1:  cmpb $VECTOR_INVALID, FRAME_VECTOR(%rsp)
    je 2f
    call trap_handle
    restore_registers
    iretq
    /* A way out of its own, as the others may hold breakpoints for returns. */
2:  call profiling_kernel_breakpoint
    restore_registers
    iretq
end trap_entry

/* switch_stacks() returns here in a new thread, just below its user frame. */
trap_function thread_entry
    lea 1(%rsp), %rbp
    call thread_begin
    jmp return_to_user
end thread_entry

function switch_stacks
    .irp register, rbp, rbx, r12, r13, r14, r15
    push %\register
    .cfi_adjust_cfa_offset 8
    .cfi_rel_offset \register, 0
    .endr
    mov %rsp, (%rdi)
    mov %rdx, %gs:CPU_STACK_TOP
    mov %rsi, %rsp
    mov 40(%rsp), %rbp
    .irp register, r15, r14, r13, r12, rbx, rbp
    pop %\register
    .cfi_adjust_cfa_offset -8
    .cfi_restore \register
    .endr
    ret
end switch_stacks
