/* Samples from the generic timer, left in RAM for `sonde record` or `sonde extract` to find. */
#include "machine.h"
#include "sonde.h"

static struct sonde_recording *recording;

uint64_t sonde_port_clock(void)
{
    return READ_REGISTER(cntvct_el0);
}

uintptr_t sonde_port_mask_interrupts(void)
{
    uintptr_t state = READ_REGISTER(daif);
    WRITE_REGISTER(daif, state | IRQS_MASKED);
    return state;
}

void sonde_port_restore_interrupts(uintptr_t state)
{
    WRITE_REGISTER(daif, state);
}

const void *sonde_port_peek(uintptr_t address, bool is_user, size_t *size)
{
    *size = (uintptr_t)stack_top - address;
    bool is_ram = address >= (uintptr_t)data_start && address < (uintptr_t)stack_top;
    return is_ram && !is_user ? (const void *)address : NULL;
}

void on_timer(const struct trap_frame *frame)
{
    static uint32_t seed;
    sonde_sample(&(struct sonde_registers){
        .pc = frame->pc, .sp = (uintptr_t)(frame + 1), .fp = frame->x[29], .link = frame->link});
    WRITE_REGISTER(cntv_tval_el0, sonde_jitter(TIMER_HZ / SAMPLE_RATE_HZ, &seed));
}

bool profile_start(void)
{
    static uint64_t memory[8192];
    static const struct sonde_options options = {.event_mask = SONDE_MASK(SONDE_SAMPLE)};
    static const struct sonde_machine machine = {.ticks_per_second = TIMER_HZ,
                                                 .sampling = SONDE_SAMPLING_INTERRUPT,
                                                 .rate_hz = SAMPLE_RATE_HZ};
    sonde_init(&machine);
    if (sonde_open_in(&recording, &options, memory, sizeof memory))
        return false;
    sonde_start(recording);
    WRITE_REGISTER(cntv_ctl_el0, 1);
    enable_interrupt(TIMER_INTERRUPT);
    return sonde_self_check(console_put);
}

void profile_stop(void)
{
    sonde_stop(recording);
}
