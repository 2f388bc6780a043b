/* What the core knows of the machine, and its clock. */
#include "hook.h"

#ifndef SONDE_ONE_FILE
struct sonde_core sonde_core;
#endif

void sonde_init(const struct sonde_machine *machine)
{
    unsigned count = machine->cpu_count;

    sonde_core.machine = machine;
    if (SONDE_MAX_CPUS > 1)
        sonde_core.cpu_count = count == 0 ? 1 : count < SONDE_MAX_CPUS ? count : SONDE_MAX_CPUS;
    /* A level that is never free makes a hook count its event as lost. */
    for (unsigned cpu = 0; SONDE_MAX_CPUS > 1 && cpu < SONDE_MAX_CPUS; cpu++)
        for (unsigned level = 0; level < SONDE_LEVELS; level++)
            sonde_core.cpus[cpu].levels[level].is_busy = cpu >= sonde_cpu_count();
#if SONDE_WALK
    sonde_core.code_start = machine->kernel_text;
    sonde_core.code_size = machine->kernel_text_size;
#endif
#if SONDE_TASKS
    for (unsigned cpu = 0; cpu < sonde_cpu_count(); cpu++) {
        for (unsigned level = 0; level < (SONDE_SYSCALLS ? SONDE_LEVELS : 1); level++)
            sonde_core.cpus[cpu].levels[level].unseen_ticks = machine->hook_ticks;
        for (unsigned level = 0; SONDE_MAX_CPUS > 1 && level < SONDE_LEVELS; level++)
            sonde_core.cpus[cpu].levels[level].cpu = &sonde_core.cpus[cpu];
    }
    sonde_core.more_sample_ticks[0] = (uint64_t)machine->sample_ticks - machine->hook_ticks;
#if SONDE_PROCESSES
    uint64_t ticks = machine->user_sample_ticks;
    sonde_core.more_sample_ticks[1] = (ticks ? ticks : machine->sample_ticks) - machine->hook_ticks;
#endif
    sonde_core.kernel.recordings = SONDE_EVERYONE;
    sonde_core.kernel.executable = "kernel";
#endif
}

SONDE_NOT_INLINED uint64_t sonde_now(void)
{
#if SONDE_CLOCK_BITS < 64
    /*
     * One word counts the half wraps, so nothing can find it partly updated. A reading counts only
     * if that word was the same before and after, since its reader may have been held up.
     */
    for (;;) {
        uintptr_t half_wraps = SONDE_LOAD(sonde_core.half_wraps, SEQ_CST);
        uint64_t ticks = sonde_port_clock();
        if (!sonde_clock_agrees(ticks, half_wraps)) {
            uintptr_t interrupts = sonde_port_mask_interrupts();
            bool is_first = sonde_swap_if(&sonde_core.half_wraps, half_wraps, half_wraps + 1);
            sonde_port_restore_interrupts(interrupts);
            if (is_first)
                return sonde_extend_clock(ticks, half_wraps + 1);
        } else if (half_wraps == SONDE_LOAD(sonde_core.half_wraps, SEQ_CST)) {
            return sonde_extend_clock(ticks, half_wraps);
        }
    }
#else
    return sonde_port_clock();
#endif
}

#if SONDE_SYSCALLS
uint64_t sonde_nested_ticks(void)
{
    unsigned cpu = sonde_this_cpu();
    return SONDE_LEVELS > 1 && cpu < SONDE_MAX_CPUS
               ? sonde_core.cpus[cpu].levels[SONDE_LEVELS > 1].own_ticks
               : 0;
}
#endif
