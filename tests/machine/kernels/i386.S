/* Starts a 32-bit x86 kernel by multiboot. */
#define MULTIBOOT_MAGIC 0x1badb002

    .section .text.start, "ax"
    .long MULTIBOOT_MAGIC, 0, -MULTIBOOT_MAGIC
    .globl _start
_start:
    mov $stack_top, %esp
    xor %ebp, %ebp
    push %ebx /* the boot information, for a kernel that wants it */
    call kernel_main
    ud2
