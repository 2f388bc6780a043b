/* Turning the CPU's tick counter into time. */
#include "boot/boot.h"
#include "time/time.h"

#define SCALE_SHIFT 32
#define CALIBRATION_NS 2000000
#define READING_ATTEMPTS 16
#define MOST_READINGS 1000000

uint64_t clock_ticks_per_second = NS_PER_SECOND;
bool clock_counts_instructions;
static uint64_t scaled_ns_per_tick = 1UL << SCALE_SHIFT;

struct reading {
    uint64_t ticks, ns;
};

/* Keeps the quickest attempt, because the host may pause QEMU between the two clocks. */
static struct reading read_both_clocks(void)
{
    struct reading best = {0};
    uint64_t shortest = UINT64_MAX;
    for (int i = 0; i < READING_ATTEMPTS; i++) {
        uint64_t before = clock_ticks(), ns = arch_reference_ns(), took = clock_ticks() - before;
        if (took < shortest) {
            shortest = took;
            best = (struct reading){before + took / 2, ns};
        }
    }
    return best;
}

void clock_init(void)
{
    const char *clock = kernel_argument("clock");
    clock_counts_instructions = clock && strcmp(clock, "instructions") == 0;
    if (clock_counts_instructions)
        return;

    struct reading first = read_both_clocks(), last = first;
    for (int readings = 0; last.ns - first.ns < CALIBRATION_NS; readings++) {
        if (readings == MOST_READINGS)
            panic("the machine's reference clock stands still");
        last = read_both_clocks();
    }

    uint64_t ticks_per_ms = (last.ticks - first.ticks) * 1000000 / (last.ns - first.ns);
    clock_ticks_per_second = ticks_per_ms * 1000;
    scaled_ns_per_tick = (NS_PER_SECOND << SCALE_SHIFT) / clock_ticks_per_second;
}

uint64_t ticks_to_ns(uint64_t ticks)
{
    return (unsigned __int128)ticks * scaled_ns_per_tick >> SCALE_SHIFT;
}
