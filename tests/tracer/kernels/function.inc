/* Begins a function in assembly. */
    .macro function name
    .globl \name
    .type \name, %function
\name:
    .endm
