/* Brings each CPU from QEMU's -kernel to main, with a stack and a null frame pointer. */
    .section .text.start, "ax"
    .globl _start
#if defined(__x86_64__) || defined(__i386__)
    .code32
    .long 0x1badb002, 0, -0x1badb002 /* multiboot */
_start:
    mov $stack_top, %esp
    xor %ebp, %ebp
#if defined(__x86_64__)
    movl $tables + 0x1003, tables
    movl $tables + 0x2003, tables + 0x1000
    movl $0x83, tables + 0x2000 /* the first 2 MiB, as they are */
    mov $tables, %eax
    mov %eax, %cr3
    mov $0x220, %eax /* PAE and SSE */
    mov %eax, %cr4
    mov $0xc0000080, %ecx
    mov $0x100, %eax /* long mode */
    xor %edx, %edx
    wrmsr
    mov $0x80000011, %eax
    mov %eax, %cr0
    lgdt segments
    ljmp $8, $1f
segments:
    .word 15
    .long segments
    .word 0
    .quad 0x00af9a000000ffff
    .code64
1:
#endif
    call main
#elif defined(__riscv)
_start:
    lla sp, stack_top
    li s0, 0
    call main
#elif defined(__aarch64__)
_start:
    ldr x0, =stack_top
    mov sp, x0
    mov x29, 0
    bl main
#else
    .syntax unified
    .long stack_top, _start
    .thumb_func
_start:
    movs r7, #0
    bl main
#endif

    .bss
    .balign 4096
tables:
    .skip 4 * 4096
stack_top:
