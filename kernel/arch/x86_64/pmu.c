/* QEMU's x86-64 has no performance counters. Programs read the kernel's own clock, with rdtsc. */
#include "profiling/counters.h"

const bool has_pmu = false;

void pmu_init(struct sonde_machine *machine)
{
    machine->sample_sources = 0;
}

void pmu_allow(bool is_allowed)
{
    (void)is_allowed;
}

void user_clock_describe(struct sonde_bulletin *bulletin)
{
    bulletin->ticks_per_second = clock_ticks_per_second;
    bulletin->offset_ns = 0;
}
