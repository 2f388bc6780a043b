/* A program for loader.S, which loops TURNS times in a function called NAME. */
#include "function.inc"

    .section .text.start, "ax"
function _start
    li a0, TURNS
    call NAME
    ecall

function NAME
1:  addi a0, a0, -1
    bnez a0, 1b
    ret
