/* Starts a RISC-V kernel that hands the CPU to the program at 0x80200000, in user mode. Each ecall
 * runs one round of the kernel's work. It runs at any address. */
#define PROGRAM 0x80200000
#define PREVIOUS_MODE 0x1800
#define ALL_ACCESS 0x1f

    .section .text.start, "ax"
    .globl _start
_start:
    lla t0, on_ecall
    csrw mtvec, t0
    li t0, -1
    csrw pmpaddr0, t0
    li t0, ALL_ACCESS
    csrw pmpcfg0, t0
    li t0, PREVIOUS_MODE
    csrc mstatus, t0
    li t0, PROGRAM
    csrw mepc, t0
    mret

    .balign 4
on_ecall:
    li t0, 15000
1:  addi t0, t0, -1
    bnez t0, 1b
    csrr t0, mepc
    addi t0, t0, 4
    csrw mepc, t0
    mret
