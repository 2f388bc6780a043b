/* /sys/kernel/crash: root writes panic, hang or reset to it, to try the tools on a dead kernel. */
#include "arch/arch.h"
#include "boot/boot.h"
#include "files/file.h"
#include "memory/space.h"
#include "time/time.h"

#define LAST_WORK_NS 20000000UL
#define LONGEST_STEP_NS 1000000UL
#define LONGEST_WORD 16
#define ROUNDS_BETWEEN_LOOKS 100000

/* Inline, so that the samples fall in the function that causes the end. On the wall clock, a long
 * step is time that the host gave to others, and does not count. */
static inline __attribute__((always_inline)) void work_for(uint64_t nanoseconds)
{
    for (uint64_t worked = 0; worked < nanoseconds;) {
        uint64_t start = clock_ns();
        for (volatile unsigned round = 0; round < ROUNDS_BETWEEN_LOOKS; round++)
            continue;
        uint64_t step = clock_ns() - start;
        worked += step < LONGEST_STEP_NS ? step : LONGEST_STEP_NS;
    }
}

__attribute__((noinline)) static void crash_by_panic(void)
{
    work_for(LAST_WORK_NS);
    panic("asked for through /sys/kernel/crash");
}

__attribute__((noinline)) static void crash_by_hang(void)
{
    interrupts_off();
    work_for(UINT64_MAX);
}

__attribute__((noinline)) static void crash_by_reset(void)
{
    work_for(LAST_WORK_NS);
#ifdef __x86_64__
    /* With an empty interrupt table, one fault becomes three. */
    static const uint16_t no_table[5];
    __asm__ volatile("lidt %0; ud2" ::"m"(no_table));
#endif
    arch_power_off();
}

static long write_crash(struct file *file, uintptr_t buffer, size_t size)
{
    (void)file;
    char word[LONGEST_WORD] = {0};
    if (copy_from_user(word, buffer, MIN(size, sizeof word - 1)) < 0)
        return -EFAULT;
    word[length_until(word, '\n')] = '\0';
    if (strcmp(word, "panic") == 0)
        crash_by_panic();
    if (strcmp(word, "hang") == 0)
        crash_by_hang();
    if (strcmp(word, "reset") == 0)
        crash_by_reset();
    return -EINVAL;
}

static void crash_init(void)
{
    static const struct file_operations operations = {.write = write_crash};
    device_register("/sys/kernel/crash", 0200, &operations);
}
INITCALL(crash_init);
