/* A 1 KiB buffer that streams to the console. The host unwinds copies of the stack's top. */
#include "machine.h"

#define CLOCK_HZ 25000000
#define TIMER_CONTROL DEVICE(0x40000000) /* of the board's first timer */
#define COUNTDOWN DEVICE(0x40000004)
#define TIMER_RELOAD DEVICE(0x40000008)
#define SYSTICK_CONTROL DEVICE(0xe000e010)
#define SYSTICK_RELOAD DEVICE(0xe000e014)
#define SYSTICK_ON 7

struct sonde_recording *recording;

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

void on_systick(const struct exception_frame *frame, uintptr_t sp, uintptr_t r7)
{
    static uint32_t seed, count;
    sonde_sample(&(struct sonde_registers){frame->pc, sp, r7, frame->link, NULL, false});
    SYSTICK_RELOAD = sonde_jitter(CLOCK_HZ / SAMPLE_RATE_HZ, &seed) - 1;
    if (++count % 4 == 0)
        REQUEST_PENDSV(); /* which drains the buffer */
}

void profile_init(void)
{
    static const struct sonde_machine machine = {.ticks_per_second = CLOCK_HZ,
                                                 .sampling = SONDE_SAMPLING_INTERRUPT,
                                                 .rate_hz = SAMPLE_RATE_HZ};
    TIMER_RELOAD = UINT32_MAX;
    COUNTDOWN = CLOCK_HZ / 50; /* so that it wraps in the midst of the work, not after minutes */
    TIMER_CONTROL = 1;
    sonde_init(&machine);
}

bool profile_start(void)
{
    static uint64_t memory[(1024 + 1280) / 8]; /* the buffer, and the core's counts */
    static const struct sonde_options options = {
        .event_mask = SONDE_MASK(SONDE_SAMPLE), .buffer_size = 1024, .stack_copy_size = 32};
    if (sonde_open_in(&recording, &options, memory, sizeof memory))
        return false;
    sonde_start(recording);
    SYSTICK_RELOAD = CLOCK_HZ / SAMPLE_RATE_HZ;
    SYSTICK_CONTROL = SYSTICK_ON;
    return true;
}
