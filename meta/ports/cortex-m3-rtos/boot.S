/* The vectors. Tasks run on the process stack, and handlers on the main stack. */
#define USE_PROCESS_STACK 2
#define HANDLER_STACK_SIZE 2048

    .macro function name
    .globl \name
    .thumb_func
\name:
    .endm

    .syntax unified
    .cfi_sections .debug_frame
    .section .text.start, "ax"
    .word stack_top, _start
    .org 14 * 4
    .word pendsv_entry, on_tick, on_sensor

function _start
    .cfi_startproc
    .cfi_undefined lr
    sub r0, sp, HANDLER_STACK_SIZE
    msr psp, r0
    movs r0, USE_PROCESS_STACK
    msr control, r0
    isb
    bl kernel_main
    udf 0
    .cfi_endproc

/* A new task starts here, with its function in r0. */
function task_entry
    .cfi_startproc
    .cfi_undefined lr
    blx r0
    udf 0
    .cfi_endproc

function pendsv_entry
    cpsid i
    mrs r0, psp
    stmdb r0!, {r4-r11}
    mov r4, lr
    bl on_pendsv
    mov lr, r4
    ldmia r0!, {r4-r11}
    msr psp, r0
    cpsie i
    bx lr
