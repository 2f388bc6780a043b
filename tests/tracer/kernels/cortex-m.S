/* Tasks run on the process stack. The other handlers leave the switch to PendSV, which follows them
 * with no instruction of a task between. */
#include "function.inc"

    .syntax unified
    .section .text.start, "ax"
    .globl vectors
vectors:
    .word stack_top, _start, 0, 0, 0, 0, 0, 0, 0, 0, 0, call_entry, 0, 0, switch_entry, timer_entry

    .text
function _start
    ldr r0, =stack_top - 4096
    msr psp, r0
    bl kernel_main

function timer_entry
    push {r4, lr}
    bl on_tick
    pop {r4, lr}
function call_entry
    ldr r0, =0xe000ed04
    mov r1, #1 << 28
    str r1, [r0]
    bx lr

function switch_entry
    mrs r0, psp
    stmdb r0!, {r4-r11}
    bl schedule
    ldmia r0!, {r4-r11}
    msr psp, r0
    mvn lr, #2
    bx lr

function mask_interrupts
    cpsid i
    ldr r0, =0xe000e010
    movs r1, #0
    str r1, [r0]
    bx lr

#include "arm_shared.inc"
