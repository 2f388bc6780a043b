/* From the firmware to 64-bit C: the first CPU comes by PVH, the others by a start-up interrupt. */
#include "layout.h"
#include "scheduler/offsets.h"

#define PHYSICAL(symbol) ((symbol) - KERNEL_OFFSET)
#define XEN_NOTE_ENTRY 18
#define TABLE 0x03     /* present, writable */
#define GIGAPAGE 0xe3  /* also large, accessed and dirty */
#define CR0_BITS 0x80010033 /* paging, write protection, a native FPU, protected mode */
#define CR4_BITS 0x620      /* 64-bit page tables, SSE and its exceptions */
#define EFER_BITS 0x901     /* no-execute, long mode, syscall */

    .section .note.boot, "a", @note
    .balign 4
    .long 4, 8, XEN_NOTE_ENTRY
    .asciz "Xen"
    .quad PHYSICAL(boot_entry)

.macro enter_long_mode
    mov $CR4_BITS, %eax
    mov %eax, %cr4
    mov $PHYSICAL(boot_page_table), %eax
    mov %eax, %cr3
    mov $MSR_EFER, %ecx
    mov $EFER_BITS, %eax
    xor %edx, %edx
    wrmsr
    mov $CR0_BITS, %eax
    mov %eax, %cr0
    ljmpl $KERNEL_CODE, $PHYSICAL(in_long_mode)
.endm

    .section .text.boot, "ax"
    .code32
    .globl boot_entry
    .type boot_entry, @function
boot_entry: /* %ebx is the address of PVH's start info */
    lgdt PHYSICAL(boot_segments_pointer)
    enter_long_mode

    /* This is copied to the start of a page below 1 MiB. */
    .code16
    .globl trampoline, trampoline_end
trampoline:
    xor %ebx, %ebx
    lgdtl %cs:(boot_segments_pointer - trampoline)
    enter_long_mode
boot_segments_pointer:
    .word boot_segments_end - boot_segments - 1
    .long PHYSICAL(boot_segments)
trampoline_end:
    .size boot_entry, . - boot_entry

    .code64
    .type in_long_mode, @function
in_long_mode:
    .cfi_startproc
    .cfi_undefined rip
    mov $KERNEL_DATA, %eax
    mov %eax, %ds
    mov %eax, %es
    mov %eax, %ss
    xor %ebp, %ebp
    mov $1f, %rax
    jmp *%rax
1:  mov %ebx, %edi
    test %edi, %edi
    jz 2f
    mov $boot_stack + KERNEL_STACK_SIZE - FRAME_SIZE, %rsp
    call boot_first_cpu
2:  mov $1, %eax
    cpuid
    shr $24, %ebx /* the APIC ID */
    cmp cpu_count(%rip), %ebx
    jae 3f
    mov %ebx, %edi
    mov boot_stack_pointers(, %rdi, 8), %rsp
    call boot_other_cpu
3:  hlt
    jmp 3b
    .cfi_endproc
    .size in_long_mode, . - in_long_mode

    .data
    .balign 4096
/* The kernel's table, and for booting, one that also maps physical addresses to themselves. */
.macro upper_entries
    .fill 255, 8, 0
    .quad PHYSICAL(direct_map_table) + TABLE
    .fill 254, 8, 0
    .quad PHYSICAL(image_table) + TABLE
.endm
    .globl kernel_page_table
kernel_page_table:
    .quad 0
    upper_entries
boot_page_table:
    .quad PHYSICAL(direct_map_table) + TABLE
    upper_entries
direct_map_table:
    .set gigabyte, 0
    .rept 512
    .quad (gigabyte << 30) + GIGAPAGE
    .set gigabyte, gigabyte + 1
    .endr
image_table:
    .fill 510, 8, 0
    .quad GIGAPAGE, 0

    .globl boot_segments
boot_segments:
    .quad 0
    .quad 0x00af9b000000ffff /* KERNEL_CODE */
    .quad 0x00cf93000000ffff /* KERNEL_DATA */
    .quad 0x00cff3000000ffff /* USER_DATA */
    .quad 0x00affb000000ffff /* USER_CODE */
boot_segments_end:

    .bss
    .balign 4096
    .globl boot_stack
boot_stack:
    .skip KERNEL_STACK_SIZE
