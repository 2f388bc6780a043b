/* Starts a RISC-V kernel in machine mode, with a stack for each hart. */
#define HART_STACK_SHIFT 12

    .section .text.start, "ax"
    .globl _start
_start:
    csrr t0, mhartid
    slli t0, t0, HART_STACK_SHIFT
    la sp, stack_top
    sub sp, sp, t0
    li fp, 0
    call kernel_main
    unimp
