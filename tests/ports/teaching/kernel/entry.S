/* The ways in and out. */
#define KERNEL_SP (32 * 8)
#define KERNEL_TRAP (33 * 8)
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
    .globl _start, swtch, trampoline, uservec, userret, kernelvec, timervec
_start:
    la sp, stack_top
    call start

swtch:
    context sd, a0
    context ld, a1
    ret

    .macro kernel_registers instruction
    \instruction ra, 0(sp)
    .irp n, 5, 6, 7, 10, 11, 12, 13, 14, 15, 16, 17, 28, 29, 30, 31
    \instruction x\n, 8 * \n(sp)
    .endr
    .endm

    .balign 4
kernelvec:
    addi sp, sp, -256
    kernel_registers sd
    call kerneltrap
    kernel_registers ld
    addi sp, sp, 256
    sret

/* The port must take its place. */
    .balign 4
timervec:
    j timervec

/* As in xv6, this page runs at TRAMPOLINE, and usertrap returns to it. */
    .text
    .balign 4096
trampoline:
uservec:
    csrrw a0, sscratch, a0
    user_registers sd
    csrr t0, sscratch
    sd t0, A0(a0)
    ld sp, KERNEL_SP(a0)
    li tp, 0
    ld t0, KERNEL_TRAP(a0)
    jalr t0

userret:
    csrw sscratch, a0
    ld t0, 0(a0)
    csrw sepc, t0
    user_registers ld
    ld a0, A0(a0)
    sret
