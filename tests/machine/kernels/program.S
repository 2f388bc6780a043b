/* The program for two_modes.S: it works as long as the kernel does, and calls that. */
    .section .text.start, "ax"
    .globl _start
_start:
    li t0, 15000
1:  addi t0, t0, -1
    bnez t0, 1b
    ecall
    j _start
