/* The entry of a non-maskable interrupt. It can come anywhere, even beside a swapgs. */
#include "layout.h"

/* What C keeps by itself is stored only if the whole frame is needed. */
#define KEPT (4 * 8)
#define FRAME_RBX (FRAME_RBP - 2 * 8)

.macro leave_nmi
    .irp register, r11, r10, r9, r8, rdi, rsi, rdx, rcx
    pop %\register
    .endr
    mov 8(%rsp), %rax
    add $FRAME_RIP - FRAME_RBX, %rsp
    iretq
.endm

.macro call_with_frame
    .irp register, r12, r13, r14, r15
    push %\register
    .endr
    mov %rbx, FRAME_RBX(%rsp)
    mov %rbp, FRAME_RBP(%rsp)
    mov %rsp, %rdi
    call sampler_nmi
    add $KEPT, %rsp
.endm

    .text
    .globl nmi_entry
    .type nmi_entry, @function
nmi_entry:
    .cfi_startproc
    .cfi_undefined rip
    sub $FRAME_RIP - FRAME_RBX, %rsp
    mov %rax, 8(%rsp)
    .irp register, rcx, rdx, rsi, rdi, r8, r9, r10, r11
    push %\register
    .endr
    cld
    testb $3, FRAME_CS - KEPT(%rsp)
    jz 2f
    swapgs

    /* The usual case needs no whole frame. The place of %rbx takes the next deadline. */
    mov FRAME_RIP - KEPT(%rsp), %rdi
    mov FRAME_RSP - KEPT(%rsp), %rsi
    mov %rbp, %rdx
    lea FRAME_RBX - KEPT(%rsp), %r8
    call sonde_sample_user_due
    mov FRAME_RBX - KEPT(%rsp), %rdi
    test %rdi, %rdi
    jz 3f
    call sampler_arm
1:  swapgs
    leave_nmi

    /* In the kernel, only the base itself tells whose %gs this is. */
2:  mov $MSR_GS_BASE, %ecx
    rdmsr
    test %edx, %edx
    js 4f
    swapgs
3:  call_with_frame
    jmp 1b
4:  call_with_frame
    leave_nmi
    .cfi_endproc
    .size nmi_entry, . - nmi_entry
