/* The vectors. Tasks run on the process stack, and handlers on the main stack. */
#define USE_PROCESS_STACK 2
#define CAME_FROM_PROCESS_STACK 4
#define FRAME_SIZE 32
#define STATUS_OFFSET 28
#define FRAME_WAS_PADDED (1 << 9)
#define HANDLER_STACK_SIZE 2048

    .macro function name
    .globl \name
    .thumb_func
\name:
    .endm

    .syntax unified
    .section .text.start, "ax"
    .word stack_top, _start
    .org 14 * 4
    .word pendsv_entry, systick_entry

function _start
    sub r0, sp, HANDLER_STACK_SIZE
    msr psp, r0
    movs r0, USE_PROCESS_STACK
    msr control, r0
    isb
    bl kernel_main
    udf 0

function systick_entry
    tst lr, CAME_FROM_PROCESS_STACK
    ite ne
    mrsne r0, psp
    moveq r0, sp
    add r1, r0, FRAME_SIZE
    ldr r2, [r0, STATUS_OFFSET]
    tst r2, FRAME_WAS_PADDED
    it ne
    addne r1, 4
    mov r2, r7
    b on_systick

function pendsv_entry
    .cfi_sections .debug_frame
    .cfi_startproc
    .cfi_undefined lr
    mrs r0, psp
    stmdb r0!, {r4-r11}
    mov r4, lr
    bl on_pendsv
    mov lr, r4
    ldmia r0!, {r4-r11}
    msr psp, r0
    bx lr
    .cfi_endproc
