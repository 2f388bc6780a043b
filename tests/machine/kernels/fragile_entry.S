/* The fragile kernel's way into on_fault and back, as kernels write it: with no frame information. */
    .text
    .globl fault_entry
#if defined(__x86_64__)
fault_entry:
    .irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11, r11
    push %\register
    .endr
    call on_fault
    .irp register, r11, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax
    pop %\register
    .endr
    add $8, %rsp /* the error code */
    iretq
#elif defined(__i386__)
fault_entry:
    pusha
    call on_fault
    popa
    add $4, %esp /* the error code */
    iret
#elif defined(__riscv)
    .macro each operation
    .set offset, 0
    .irp register, ra, t0, t1, t2, t3, t4, t5, t6, a0, a1, a2, a3, a4, a5, a6, a7
    \operation \register, offset(sp)
    .set offset, offset + 8
    .endr
    .endm

    .balign 4
fault_entry:
    addi sp, sp, -128
    each sd
    call on_fault
    each ld
    addi sp, sp, 128
    mret
#elif defined(__aarch64__)
    .macro each operation
    \operation x0, x1, [sp]
    \operation x8, x9, [sp, #16]
    \operation x10, x11, [sp, #32]
    \operation x29, x30, [sp, #48]
    .endm

    .balign 2048
fault_entry:
    .skip 0x200
    sub sp, sp, #64
    each stp
    bl on_fault
    each ldp
    add sp, sp, #64
    eret
#else
    .syntax unified
    .thumb_func
fault_entry:
    b on_fault
#endif
