/* Starts a 64-bit x86 kernel by PVH, with the first 2 MiB mapped to themselves. */
#define PVH_ENTRY_NOTE 18
#define PAGE_WRITABLE 0x03
#define PAGE_LARGE 0x80
#define CR0_PAGING 0x80000001
#define CR4_PAE 0x20
#define EFER 0xc0000080
#define EFER_LONG_MODE 0x100
#define CODE_SELECTOR 8

    .section .note.pvh, "a", @note
    .balign 4
    .long 4, 8, PVH_ENTRY_NOTE
    .asciz "Xen"
    .quad enter_long_mode

    .section .text.start, "ax"
    .code32
enter_long_mode:
    mov $top_table, %eax
    mov %eax, %cr3
    mov $CR4_PAE, %eax
    mov %eax, %cr4
    mov $EFER, %ecx
    rdmsr
    or $EFER_LONG_MODE, %eax
    wrmsr
    mov $CR0_PAGING, %eax
    mov %eax, %cr0
    lgdt descriptors_pointer
    ljmp $CODE_SELECTOR, $_start

    .code64
    .globl _start
_start:
    mov $stack_top, %esp
    xor %ebp, %ebp
    call kernel_main
    ud2

    .data
    .balign 4096
top_table:
    .quad middle_table + PAGE_WRITABLE
    .balign 4096
middle_table:
    .quad bottom_table + PAGE_WRITABLE
    .balign 4096
bottom_table:
    .quad PAGE_LARGE + PAGE_WRITABLE
    .balign 4096
descriptors:
    .quad 0, 0x00209a0000000000
descriptors_pointer:
    .word 15
    .long descriptors
