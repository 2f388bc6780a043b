/* Starts a Cortex-M kernel from its vector table. */
    .syntax unified
    .section .text.start, "ax"
    .word stack_top, _start

    .globl _start
    .thumb_func
_start:
    bl kernel_main
    udf #0
