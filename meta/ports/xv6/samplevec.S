/* The machine-mode timer interrupts the kernel even where it has its own interrupts off. */
    .macro each_register instruction
    .irp n, 1, 4, 5, 6, 7, 8, 10, 11, 12, 13, 14, 15, 16, 17, 28, 29, 30, 31
    \instruction x\n, 8 * \n(sp)
    .endr
    .endm
    .comm sample_stacks, 8 * 4096, 16

    .globl profile_start_cpu
profile_start_cpu: /* (hart) */
    la t0, sample_stacks + 4096 - 256
    slli a0, a0, 12
    add t0, t0, a0
    csrw mscratch, t0
    la t0, samplevec
    csrw mtvec, t0
    li t0, 1 << 7
    csrs mie, t0
    ret

    .balign 4
samplevec:
    csrrw sp, mscratch, sp
    each_register sd
    csrr tp, mhartid
    mv a0, sp
    call profile_sample
    each_register ld
    csrrw sp, mscratch, sp
    mret
