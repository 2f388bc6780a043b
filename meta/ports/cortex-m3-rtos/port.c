/* Records into RAM, and prints the recording at the end. The host unwinds copies of the stack. */
#include "rtos.h"

static struct sonde_recording *recording;
const struct sonde_machine profiled_machine = {.ticks_per_second = CLOCK_HZ};

uint64_t sonde_port_clock(void)
{
    return ~COUNTDOWN;
}

uintptr_t sonde_port_mask_interrupts(void)
{
    uintptr_t state;
    __asm__ volatile("mrs %0, primask; cpsid i" : "=r"(state) : : "memory");
    return state;
}

void sonde_port_restore_interrupts(uintptr_t state)
{
    __asm__ volatile("msr primask, %0" : : "r"(state) : "memory");
}

const void *sonde_port_peek(uintptr_t address, bool is_user, size_t *size)
{
    *size = (uintptr_t)stack_top - address;
    bool is_ram = address >= (uintptr_t)data_start && address < (uintptr_t)stack_top;
    return is_ram && !is_user ? (const void *)address : NULL;
}

struct sonde_task *sonde_port_task(unsigned cpu __attribute__((unused)))
{
    return &current_task->profiling;
}

bool profile_start(void)
{
    static uint64_t memory[64 * 1024 / 8];
    static const struct sonde_options options = {
        .event_mask = SONDE_MASK(SONDE_CONTEXT_SWITCH) | SONDE_MASK(SONDE_INTERRUPT) |
                      SONDE_MASK(SONDE_WAKEUP) | SONDE_MASK(SONDE_LOCK),
        .stack_copy_size = 160};
    if (sonde_open_in(&recording, &options, memory, sizeof memory))
        return false;
    sonde_start(recording);
    return true;
}

void profile_stop(void)
{
    sonde_stop(recording);
    sonde_write_log(recording, console_put);
}
