/* Starts a 64-bit Arm kernel. */
    .section .text.start, "ax"
    .globl _start
_start:
    ldr x0, =stack_top
    mov sp, x0
    mov x29, #0
    bl kernel_main
    udf #0
