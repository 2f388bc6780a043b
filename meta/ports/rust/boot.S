/* From QEMU's 32-bit entry to long mode, with the first 4 MiB mapped as it is; and the timer's entry. */
    .section .note.Xen, "a", @note
    .long 4, 4, 18
    .asciz "Xen"
    .long _start

    .section .text.start, "ax"
    .code32
    .globl _start
_start:
    movl $directories + 3, top_table
    movl $pages + 3, directories
    movl $0x83, pages
    movl $0x200083, pages + 8
    movl $top_table, %eax
    movl %eax, %cr3
    movl $0x220, %eax /* long addresses, and SSE */
    movl %eax, %cr4
    movl $0xc0000080, %ecx
    rdmsr
    orl $0x100, %eax
    wrmsr
    movl $0x80000003, %eax
    movl %eax, %cr0
    lgdt segments_pointer
    ljmp $8, $1f
    .code64
1:  xorl %ebp, %ebp
    movl %ebp, %ss
    movl $stack_top, %esp
    call kernel_main

    .text
    .globl timer_entry
timer_entry:
    .irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
    pushq %\register
    .endr
    leaq 72(%rsp), %rdi
    movq %rbp, %rsi
    subq $512, %rsp
    fxsave (%rsp)
    call on_timer
    fxrstor (%rsp)
    addq $512, %rsp
    .irp register, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax
    popq %\register
    .endr
    iretq

    .data
segments:
    .quad 0, 0x00af9a000000ffff
segments_pointer:
    .word 15
    .long segments

    .bss
    .balign 4096
top_table:
    .skip 4096
directories:
    .skip 4096
pages:
    .skip 4096
    .text
