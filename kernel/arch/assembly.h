/* For assembly files: a function with a type, a size and call-frame information. */
/* clang-format off */
.macro function name
    .globl \name
    .type \name, @function
\name:
    .cfi_startproc
.endm

.macro end name
    .cfi_endproc
    .size \name, . - \name
.endm
