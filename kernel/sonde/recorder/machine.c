/* What the core knows of the machine, and its clock. */
#include "internal.h"

#ifndef SONDE_ONE_FILE
struct sonde_core sonde_core;
#endif

void sonde_init(const struct sonde_machine *machine)
{
    unsigned count = machine->cpu_count;

    sonde_core.machine = machine;
    if (SONDE_MAX_CPUS > 1)
        sonde_core.cpu_count = count == 0 ? 1 : count < SONDE_MAX_CPUS ? count : SONDE_MAX_CPUS;
#if SONDE_WALK
    sonde_core.code_start = machine->kernel_text;
    sonde_core.code_size = machine->kernel_text_size;
#endif
#if SONDE_TASKS
    sonde_core.hook_ticks = machine->hook_ticks;
    sonde_core.sample_ticks = (uint64_t)machine->sample_ticks - machine->hook_ticks;
    sonde_core.kernel.recordings = SONDE_EVERYONE;
    sonde_core.kernel.executable = "kernel";
#endif
}

uint64_t sonde_now(void)
{
#if SONDE_CLOCK_BITS < 64
    /* One word counts the half wraps, so an interrupt cannot find it partly updated. */
    const uint64_t wrap = (uint64_t)1 << SONDE_CLOCK_BITS;
    uintptr_t halves = SONDE_LOAD(sonde_core.half_wraps, ACQUIRE);
    uint64_t ticks = sonde_port_clock() & (wrap - 1);
    if ((ticks >= wrap / 2) != (halves & 1))
        SONDE_STORE(sonde_core.half_wraps, ++halves, RELEASE);
    return halves / 2 * wrap + ticks;
#else
    return sonde_port_clock();
#endif
}
