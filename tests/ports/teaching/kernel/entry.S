/* The ways in and out, and the programs' images. */
#define KERNEL_SP (32 * 8)
#define A0 (10 * 8)

    .macro user_registers instruction /* but a0 */
    .irp n, 1, 2, 3, 4, 5, 6, 7, 8, 9, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
    \instruction x\n, 8 * \n(a0)
    .endr
    .endm

    .macro context instruction, base
    \instruction ra, 0(\base)
    \instruction sp, 8(\base)
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11
    \instruction s\n, 16 + 8 * \n(\base)
    .endr
    .endm

    .section .text.start, "ax"
    .globl _start, swtch, user_entry, user_return, programs
_start:
    la sp, stack_top
    call start

swtch:
    context sd, a0
    context ld, a1
    ret

    .balign 4
user_entry:
    csrrw a0, sscratch, a0
    user_registers sd
    csrr t0, sscratch
    sd t0, A0(a0)
    ld sp, KERNEL_SP(a0)
    li tp, 0
    li s0, 0; li ra, 0
    j usertrap

user_return:
    csrw sscratch, a0
    ld t0, 0(a0)
    csrw sepc, t0
    user_registers ld
    ld a0, A0(a0)
    sret

    .section .rodata
    .irp name, PROGRAMS
name_of_\name: .asciz "\name"
start_of_\name: .incbin "\name\().bin"
end_of_\name:
    .endr
    .balign 8
programs:
    .irp name, PROGRAMS
    .quad name_of_\name, start_of_\name, end_of_\name
    .endr
    .quad 0
