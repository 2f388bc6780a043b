/* From OpenSBI to C. Every hart starts here, with its number in a0; the first has a1 too. */
#include "layout.h"
#include "scheduler/offsets.h"

#define GIGAPAGE(gigabyte) ((gigabyte) << 28 | 0xef) /* all rights, global, accessed and dirty */
#define RAM_GIGABYTE 2

    .section .text.boot, "ax"
    .globl boot_entry
    .type boot_entry, @function
boot_entry:
    .cfi_startproc
    .cfi_undefined ra
    /* Once paging is on, the next fetch faults, and the trap lands at the linked address. */
    lla t0, 1f
    li t1, KERNEL_OFFSET
    add t0, t0, t1
    csrw stvec, t0
    lla t0, kernel_page_table
    srli t0, t0, 12
    li t1, SATP_SV39
    or t0, t0, t1
    csrw satp, t0
    sfence.vma

    .balign 4
1:  li s0, 0
    lla t0, harts_arrived
    li t1, 1
    amoadd.w.aqrl t1, t1, (t0)
    bnez t1, 2f
    lla sp, boot_stack + KERNEL_STACK_SIZE - FRAME_SIZE
    call boot_first_cpu
2:  lla t0, boot_stack_pointers
    slli t1, a0, 3
    add t0, t0, t1
    ld sp, (t0)
    call boot_other_cpu
    .cfi_endproc
    .size boot_entry, . - boot_entry

    .data
    .balign 4096
    .globl kernel_page_table
kernel_page_table:
    .fill 256, 8, 0
    .set gigabyte, 0
    .rept 254
    .quad GIGAPAGE(gigabyte)
    .set gigabyte, gigabyte + 1
    .endr
    .quad GIGAPAGE(RAM_GIGABYTE), 0
harts_arrived:
    .word 0

    .bss
    .balign 4096
    .globl boot_stack
boot_stack:
    .skip KERNEL_STACK_SIZE
