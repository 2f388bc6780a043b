/* Slowdowns of a known size, to try the tools on. Root writes a number to a file, and the kernel
 * spends about that many instructions: for /sys/kernel/stall with interrupts off, and for
 * /sys/kernel/stall_timer in the work of the next timer interrupt. */
#include "arch/arch.h"
#include "boot/boot.h"
#include "files/file.h"
#include "memory/space.h"
#include "scheduler/cpu.h"
#include "time/time.h"

#ifdef __x86_64__
#define TWO_INSTRUCTION_LOOP "1: dec %0; jnz 1b"
#else
#define TWO_INSTRUCTION_LOOP "1: addi %0, %0, -1; bnez %0, 1b"
#endif

static struct timer slow_timer;
static uint64_t slow_timer_instructions;

static inline __attribute__((always_inline)) void spend(unsigned long instructions)
{
    unsigned long turns = instructions / 2 + 1;
    __asm__ volatile(TWO_INSTRUCTION_LOOP : "+r"(turns) : : "cc");
}

__attribute__((noinline)) static void stall_with_interrupts_off(unsigned long instructions)
{
    unsigned long interrupts = interrupts_save();
    sonde_interrupts_off();
    spend(instructions);
    sonde_interrupts_on();
    interrupts_restore(interrupts);
}

static void stall_in_timer(struct timer *timer)
{
    (void)timer;
    spend(slow_timer_instructions);
}

static long write_stall_timer(struct file *file, uintptr_t buffer, size_t size)
{
    (void)file;
    int error = copy_number_from_user(&slow_timer_instructions, buffer, size);
    if (error)
        return error;
    timer_start(&slow_timer, clock_ns());
    return size;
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
    static const struct file_operations timer_operations = {.write = write_stall_timer};
    device_register("/sys/kernel/stall", 0200, &operations);
    device_register("/sys/kernel/stall_timer", 0200, &timer_operations);
    timer_init(&slow_timer, stall_in_timer);
}
INITCALL(stall_init);
