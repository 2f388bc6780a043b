/* The entry of a non-maskable interrupt. It can come anywhere, even beside a swapgs. */
#include "layout.h"

    .text
    .globl nmi_entry
    .type nmi_entry, @function
nmi_entry:
    .cfi_startproc
    .cfi_undefined rip
    sub $16, %rsp
    .irp register, rbp, rax, rbx, rcx, rdx, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
    push %\register
    .endr
    mov %rsp, %rdi
    cld
    testb $3, FRAME_CS(%rsp)
    jz 3f
1:  swapgs
    call sampler_nmi
    swapgs
2:  add $32, %rsp /* the call has kept %r12 to %r15 */
    .irp register, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rbx, rax
    pop %\register
    .endr
    add $24, %rsp /* and %rbp */
    iretq

    /* In the kernel, only the base itself tells whose %gs this is. */
3:  mov $MSR_GS_BASE, %ecx
    rdmsr
    test %edx, %edx
    jns 1b
    call sampler_nmi
    jmp 2b
    .cfi_endproc
    .size nmi_entry, . - nmi_entry
