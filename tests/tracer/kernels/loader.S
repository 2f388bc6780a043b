/* Copies programs to the same place, one after the other, and runs each in user mode until it makes
 * a syscall. */
#include "function.inc"

#define PROGRAM 0x80200000
#define UART 0x10000000

    .section .text.start, "ax"
function _start
    li t0, -1
    csrw pmpaddr0, t0
    li t0, 0xf
    csrw pmpcfg0, t0
    la t0, on_call
    csrw mtvec, t0
    la s0, programs
    j run_next

    .balign 4
function on_call
    li t0, 50
1:  addi t0, t0, -1
    bnez t0, 1b
function run_next
    la t0, programs_end
    beq s0, t0, finish
    li t0, PROGRAM
    csrw mepc, t0
    li t1, 256
1:  lbu t2, 0(s0)
    sb t2, 0(t0)
    addi s0, s0, 1
    addi t0, t0, 1
    addi t1, t1, -1
    bnez t1, 1b
    fence.i
    li t0, 0x1800
    csrc mstatus, t0
    li sp, PROGRAM
    mret

function finish
    li t0, UART
    .irp letter, 'd', 'o', 'n', 'e', ' '
    li t1, \letter
    sb t1, 0(t0)
    .endr
1:  wfi
    j 1b

    .data
    .balign 256
programs:
    .irp name, first, second, first
    .incbin "\name\().bin"
    .balign 256
    .endr
programs_end:
