#include "../../machine/kernels/i386.S"
#include "function.inc"

#define KEPT ebx, ebp, esi, edi

    .text
function timer_entry
    pusha
    call on_tick
    jmp leave_trap
function call_entry
    pusha
function leave_trap
    push %esp
    call schedule
    mov %eax, %esp
    popa
    iret

function spin
    mov 4(%esp), %eax
1:  dec %eax
    jnz 1b
    ret

function switch_stack
    mov 4(%esp), %eax
    mov 8(%esp), %edx
    .irp register, KEPT
    push %\register
    .endr
    mov %esp, (%eax)
    mov %edx, %esp
    .irp register, edi, esi, ebp, ebx
    pop %\register
    .endr
    ret

function save_point
    mov 4(%esp), %eax
    pop %edx
    .irp register, edx, esp, KEPT
    mov %\register, (%eax)
    add $4, %eax
    .endr
    push %edx
    xor %eax, %eax
    ret

function jump_to_point
    mov 4(%esp), %eax
    .irp register, edx, esp, KEPT
    mov (%eax), %\register
    add $4, %eax
    .endr
    jmp *%edx

function system_call
    int $33
    ret

function mask_interrupts
    cli
    ret

function halt
    hlt
    ret
