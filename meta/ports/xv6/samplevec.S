/* The machine-mode timer interrupts the kernel even where it has its own interrupts off. */
    .globl samplevec
    .balign 4
samplevec:
    csrrw sp, mscratch, sp
    .irp n, 1, 4, 5, 6, 7, 8, 10, 11, 12, 13, 14, 15, 16, 17, 28, 29, 30, 31
    sd x\n, 8 * \n(sp)
    .endr
    csrr tp, mhartid
    mv a0, sp
    csrr a1, mepc
    csrr a2, mscratch
    call profile_sample
    .irp n, 1, 4, 5, 6, 7, 8, 10, 11, 12, 13, 14, 15, 16, 17, 28, 29, 30, 31
    ld x\n, 8 * \n(sp)
    .endr
    csrrw sp, mscratch, sp
    mret
