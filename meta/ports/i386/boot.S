/* The multiboot entry, and the way into the NMI's handler. */
#define MULTIBOOT_MAGIC 0x1badb002

    .section .text.start, "ax"
    .long MULTIBOOT_MAGIC, 0, -MULTIBOOT_MAGIC
    .globl _start, nmi_entry
_start:
    mov $stack_top, %esp
    xor %ebp, %ebp /* where every stack walk ends */
    call kernel_main
    ud2

nmi_entry:
    pusha
    push %esp
    call on_nmi
    pop %eax
    popa
    iret
