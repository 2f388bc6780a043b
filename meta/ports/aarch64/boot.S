/* The entry, at EL1, and the one vector that this kernel needs. */
#define FRAME_SIZE 256
#define IRQ_VECTOR_OFFSET 0x280

    .macro each_scratch_register instruction
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 29, 30
    \instruction x\n, [sp, 8 * \n]
    .endr
    .endm

    .section .text.start, "ax"
    .globl _start
_start:
    ldr x0, =stack_top
    mov sp, x0
    adr x0, _start /* the vectors count from here */
    msr vbar_el1, x0
    mov x29, 0 /* where every stack walk ends */
    bl kernel_main
    udf 0

    .org IRQ_VECTOR_OFFSET
interrupt_entry:
    sub sp, sp, FRAME_SIZE
    each_scratch_register str
    mrs x0, elr_el1
    str x0, [sp, FRAME_SIZE - 8]
    mov x0, sp
    bl on_interrupt
    each_scratch_register ldr
    add sp, sp, FRAME_SIZE
    eret
