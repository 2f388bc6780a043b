/* Keeping each task's run time, in the hook that ends its turn on a CPU. */
#ifndef SONDE_RUN_TIME_H
#define SONDE_RUN_TIME_H

#include "internal.h"

#if SONDE_TASKS

/* The CPU that a hook belongs to, without asking the port again. */
SONDE_INLINE struct sonde_per_cpu_hooks *sonde_cpu_of(const struct sonde_hook *hook)
{
    return SONDE_MAX_CPUS > 1 ? hook->cpu : sonde_core.cpus;
}

/* Several CPUs may add to one total at once, since they may share an idle task. */
SONDE_INLINE void sonde_add_ticks(uint64_t *total, uint64_t ticks)
{
#if SONDE_MAX_CPUS == 1
    *total += ticks;
#elif UINTPTR_MAX > UINT32_MAX
    sonde_add((uintptr_t *)total, ticks);
#else
    uintptr_t *halves = (uintptr_t *)total, low = (uintptr_t)ticks;
    uintptr_t high = (uintptr_t)(ticks >> 32) + (sonde_add(&halves[0], low) > ~low);
    if (high)
        sonde_add(&halves[1], high);
#endif
}

/*
 * Charges the hook's task with all that has passed on this CPU since the last time. The run time
 * changes last, which is how sonde_write_run_time() knows that it has raced with this.
 */
SONDE_INLINE void sonde_settle_run_time(const struct sonde_hook *hook)
{
    struct sonde_per_cpu_hooks *cpu = sonde_cpu_of(hook);
    uint64_t own_ticks = cpu->levels[0].own_ticks, own = own_ticks - cpu->own_at_switch;

    sonde_store_time(&cpu->own_at_switch, own_ticks);
    sonde_add_ticks(&hook->task->own_ticks, own);
    uint64_t ticks = hook->now - cpu->switched_at;
    sonde_store_time(&cpu->switched_at, hook->now);
    sonde_add_ticks(&hook->task->run_ticks, ticks);
}

#endif
#endif
