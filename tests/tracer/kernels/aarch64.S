#include "../../machine/kernels/aarch64.S"
#include "function.inc"

    .macro move_pairs operation, base, at, first, second, rest:vararg
    \operation x\first, x\second, [\base, #\at]
    .ifnb \rest
    move_pairs \operation, \base, \at + 16, \rest
    .endif
    .endm

#define KEPT 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30
#define ALL 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29

    .macro save
    sub sp, sp, #272
    move_pairs stp, sp, 0, ALL
    mrs x0, elr_el1
    mrs x1, spsr_el1
    stp x30, x0, [sp, #240]
    str x1, [sp, #256]
    .endm

    .text
    .balign 2048
function vectors
    .space 0x200
    b call_entry
    .balign 0x80
    b timer_entry

function timer_entry
    save
    bl on_tick
    b leave_trap
function call_entry
    save
function leave_trap
    mov x0, sp
    bl schedule
    mov sp, x0
    ldp x30, x0, [sp, #240]
    ldr x1, [sp, #256]
    msr elr_el1, x0
    msr spsr_el1, x1
    move_pairs ldp, sp, 0, ALL
    add sp, sp, #272
    eret

function spin
1:  subs w0, w0, #1
    b.ne 1b
    ret

function switch_stack
    sub sp, sp, #96
    move_pairs stp, sp, 0, KEPT
    mov x2, sp
    str x2, [x0]
    mov sp, x1
    move_pairs ldp, sp, 0, KEPT
    add sp, sp, #96
    ret

function save_point
    move_pairs stp, x0, 0, KEPT
    mov x1, sp
    str x1, [x0, #96]
    mov x0, #0
    ret

function jump_to_point
    move_pairs ldp, x0, 0, KEPT
    ldr x1, [x0, #96]
    mov sp, x1
    ret

function system_call
    svc #0
    ret

function mask_interrupts
    msr daifset, #2
    msr cntv_ctl_el0, xzr
    ret

function halt
    wfi
    ret
