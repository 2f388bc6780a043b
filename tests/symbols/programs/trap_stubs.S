/*
 * For each CPU, a start that enters `task` with a stale return address, and the usual kind of stub
 * around `handle`. NEVER_RETURNS leaves out the way back, and OTHER_STACK gives the handler its own.
 * DROPS_LINK makes it forget where it came from.
 */
    .section .text.start, "ax"
    .globl _start

#if defined __i386__
    .long 0x1badb002, 0, -0x1badb002
_start:
    mov $stack_top, %esp
    lgdt gdt_pointer
    ljmp $8, $1f
1:  mov $entry, %eax
    mov %ax, idt + 48 * 8
    shr $16, %eax
    mov %ax, idt + 48 * 8 + 6
    lidt idt_pointer
    push $0x12345678
    mov $task, %eax
    jmp *%eax

entry:
    push $0
    push $48
    jmp common
unused_entry:
    push $49
    jmp common
common:
    pusha
    push %ds
    push %esp
    call handle
#if NEVER_RETURNS
1:  hlt
    jmp 1b
#endif
    add $4, %esp
    pop %ds
    popa
    add $8, %esp
    iret

    .data
gdt: .quad 0, 0x00cf9a000000ffff, 0x00cf92000000ffff
gdt_pointer: .word 23
    .long gdt
idt: .fill 48, 8, 0
    .word 0, 8, 0x8e00, 0
idt_pointer: .word 49 * 8 - 1
    .long idt

#elif defined __x86_64__
#define main set_up
#define stack_top boot_stack_top
#include "bare_start.S"
#undef stack_top
    .text
set_up:
    mov $stack_top, %esp
    mov $entry, %eax
    mov %ax, idt + 48 * 16
    shr $16, %eax
    mov %ax, idt + 48 * 16 + 6
    mov $tss, %eax
    mov %ax, gdt + 16 + 2
    shr $16, %eax
    mov %al, gdt + 16 + 4
    lgdt gdt_pointer
    lidt idt_pointer
    mov $16, %eax
    ltr %ax
    xor %eax, %eax
    mov %eax, %ss
    push $0x12345678
    mov $task, %eax
    jmp *%rax

entry:
    push $0
    push $48
    jmp common
unused_entry:
    push $49
    jmp common
common:
    .irp name, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
    push %\name
    .endr
    call handle
#if NEVER_RETURNS
1:  hlt
    jmp 1b
#endif
    .irp name, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax
    pop %\name
    .endr
    add $16, %rsp
    iretq

    .data
gdt: .quad 0, 0x00af9a000000ffff, 0x0000890000000067, 0
gdt_pointer: .word 31
    .quad gdt
tss: .fill 9, 4, 0
    .quad other_stack_top /* the first of the interrupt stack table */
idt: .fill 48 * 2, 8, 0
    .word 0, 8, 0x8e00 + OTHER_STACK, 0, 0, 0, 0, 0
idt_pointer: .word 49 * 16 - 1
    .quad idt

#elif defined __riscv
#if __riscv_xlen == 32
#define SAVE sw
#define LOAD lw
#else
#define SAVE sd
#define LOAD ld
#endif
    .macro each_scratch_register instruction
    .irp n, 1, 5, 6, 7, 10, 11, 12, 13, 14, 15, 16, 17, 28, 29, 30, 31
    \instruction x\n, 8 * \n(sp)
    .endr
    .endm
_start:
    lla sp, stack_top
    call set_up
    lla t0, task
    jr t0
set_up:
    lla t0, entry
    csrw mtvec, t0
    lla t0, other_stack_top
    csrw mscratch, t0
    ret

    .balign 4
entry:
#if OTHER_STACK
    csrrw sp, mscratch, sp
#endif
    addi sp, sp, -256
    each_scratch_register SAVE
    csrr t0, mepc
    SAVE t0, 0(sp)
    call handle
#if NEVER_RETURNS
1:  j 1b
#endif
    LOAD t0, 0(sp)
    addi t0, t0, 4
    csrw mepc, t0
    each_scratch_register LOAD
    addi sp, sp, 256
#if OTHER_STACK
    csrrw sp, mscratch, sp
#endif
    mret

#elif defined __aarch64__
_start:
    ldr x0, =stack_top
    mov sp, x0
    bl set_up
    adr x0, task
    br x0
set_up:
    adr x0, vectors
    msr vbar_el1, x0
    ret

    .balign 2048
vectors:
    .skip 0x200
entry:
    stp x29, x30, [sp, -160]!
    b common
    .balign 128
    .globl common
common:
    .irp n, 0, 1, 2, 3, 8, 9, 10, 11
    str x\n, [sp, 16 + 8 * \n]
    .endr
    bl handle
#if NEVER_RETURNS
1:  b 1b
#endif
    .irp n, 0, 1, 2, 3, 8, 9, 10, 11
    ldr x\n, [sp, 16 + 8 * \n]
    .endr
    ldp x29, x30, [sp], 160
    eret

#elif __ARM_ARCH_PROFILE == 'M'
    .syntax unified
    .word other_stack_top, _start
    .fill 9, 4, 0
#if DROPS_LINK
    .word entry
    .thumb_func
entry:
    bl handle
    mvn lr, 2
    bx lr
#elif KEEPS_LINK_IN_REGISTER
    .word entry
    .thumb_func
entry:
    mov r11, lr
    bl handle
    mov lr, r11
    bx lr
#else
    .word handle
#endif
    .thumb_func
_start:
#ifdef __ARM_FP
    ldr r0, =0xe000ed88
    mov r1, 0xf << 20
    str r1, [r0]
#endif
#if OTHER_STACK
    ldr r0, =stack_top
    msr psp, r0
    movs r0, 2
    msr control, r0
    isb
#endif
    ldr lr, =task_exit
    ldr r0, =task
    bx r0
    .thumb_func
task_exit:
    b task_exit

#else
_start:
    ldr sp, =other_stack_top
    adr r0, vectors
    mcr p15, 0, r0, c12, c0, 0
    cps 0x1f
    ldr sp, =stack_top
    ldr r0, =task
    bx r0

    .balign 32
vectors:
    .skip 8
    b entry
    .globl entry
entry:
    push {r0 - r3, r12, lr}
    bl handle
    ldm sp!, {r0 - r3, r12, pc}^
#endif

    .bss
    .balign 16
    .skip 1024
stack_top:
    .skip 40000
other_stack_top:
    .skip 16
