/* Gives an assembly function a size and call-frame information, so that a profile can name it. */
.macro function name
    .section .text.\name, "ax"
    .globl \name
    .type \name, @function
\name:
    .cfi_startproc
.endm

.macro end_function name
    .cfi_endproc
    .size \name, . - \name
.endm

.section .note.GNU-stack, "", @progbits
