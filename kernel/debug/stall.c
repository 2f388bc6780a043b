/* /sys/kernel/stall: root writes a number to it, and the kernel spends about that many instructions
 * with interrupts off. It is a slowdown of a known size, to try the tools on. */
#include "arch/arch.h"
#include "boot/boot.h"
#include "files/file.h"
#include "memory/space.h"

#ifdef __x86_64__
#define TWO_INSTRUCTION_LOOP "1: dec %0; jnz 1b"
#else
#define TWO_INSTRUCTION_LOOP "1: addi %0, %0, -1; bnez %0, 1b"
#endif

__attribute__((noinline)) static void stall_with_interrupts_off(unsigned long instructions)
{
    unsigned long turns = instructions / 2 + 1;
    unsigned long interrupts = interrupts_save();
    __asm__ volatile(TWO_INSTRUCTION_LOOP : "+r"(turns) : : "cc");
    interrupts_restore(interrupts);
}

static long write_stall(struct file *file, uintptr_t buffer, size_t size)
{
    (void)file;
    uint64_t number;
    int error = copy_number_from_user(&number, buffer, size);
    if (error)
        return error;
    stall_with_interrupts_off(number);
    return size;
}

static void stall_init(void)
{
    static const struct file_operations operations = {.write = write_stall};
    device_register("/sys/kernel/stall", 0200, &operations);
}
INITCALL(stall_init);
