/* This file is in Arm state, whichever the C code is in. Tasks and handlers run in system mode. */
#include "function.inc"

#define SYSTEM 0x1f

    .syntax unified
    .arm
    .section .text.start, "ax"
function _start
    cps #SYSTEM
    ldr sp, =stack_top
    blx kernel_main

    .macro save
    srsdb sp!, #SYSTEM
    cps #SYSTEM
    push {r0-r12, lr}
    .endm

    .text
    .balign 32
function vectors
    .space 8
    b call_entry
    .space 12
    b timer_entry

function timer_entry
    sub lr, #4
    save
    bl on_tick
    b leave_trap
function call_entry
    save
function leave_trap
    mov r0, sp
    bl schedule
    mov sp, r0
    pop {r0-r12, lr}
    rfeia sp!

function mask_interrupts
    cpsid i
    mov r0, #0
    mcr p15, 0, r0, c14, c3, 1
    bx lr

#include "arm_shared.inc"
