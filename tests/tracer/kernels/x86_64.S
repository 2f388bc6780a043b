#include "../../machine/kernels/x86_64.S"
#include "function.inc"

#define KEPT rbx, rbp, r12, r13, r14, r15
#define KEPT_BACKWARDS r15, r14, r13, r12, rbp, rbx

    .macro save
    .irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11, KEPT
    push %\register
    .endr
    .endm

    .text
function timer_entry
    save
    call on_tick
    jmp leave_trap
function call_entry
    save
function leave_trap
    mov %rsp, %rdi
    call schedule
    mov %rax, %rsp
    .irp register, KEPT_BACKWARDS, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax
    pop %\register
    .endr
    iretq

function spin
1:  dec %edi
    jnz 1b
    ret

function switch_stack
    .irp register, KEPT
    push %\register
    .endr
    mov %rsp, (%rdi)
    mov %rsi, %rsp
    .irp register, KEPT_BACKWARDS
    pop %\register
    .endr
    ret

function save_point
    pop %rdx
    .irp register, rdx, rsp, KEPT
    mov %\register, (%rdi)
    add $8, %rdi
    .endr
    push %rdx
    xor %eax, %eax
    ret

function jump_to_point
    .irp register, rdx, rsp, KEPT
    mov (%rdi), %\register
    add $8, %rdi
    .endr
    mov $1, %eax
    jmp *%rdx

function system_call
    int $33
    ret

function mask_interrupts
    cli
    ret

function halt
    hlt
    ret
