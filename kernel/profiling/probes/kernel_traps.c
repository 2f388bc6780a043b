/*
 * A breakpoint in the kernel. It may come anywhere, with or without the kernel lock. Nothing in
 * this file can be probed; a breakpoint in anything that it calls is passed over.
 */
#include "profiling/probes/hooks.h"
#include "profiling/probes/probes.h"

static unsigned is_locked;
static bool is_inside[MAX_CPUS];
static struct trap_cost trap_cost;

static inline void lock(void)
{
    while (__atomic_exchange_n(&is_locked, true, __ATOMIC_ACQUIRE))
        continue;
}

static inline void unlock(void)
{
    __atomic_store_n(&is_locked, false, __ATOMIC_RELEASE);
}

static inline void set_inside(bool value)
{
    __atomic_store_n(&is_inside[this_cpu()->number], value, __ATOMIC_RELAXED);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

unsigned long probes_lock(void)
{
    unsigned long interrupts = interrupts_save();
    set_inside(true);
    lock();
    return interrupts;
}

void probes_unlock(unsigned long interrupts)
{
    unlock();
    set_inside(false);
    interrupts_restore(interrupts);
}

static inline void record(struct open_calls *open, const struct trap_frame *frame, uint64_t now)
{
    open_calls_settle(open, frame, now, &trap_cost);
    FOR_EACH_PROBE_AT(probe, NULL, frame_pc(frame)) {
        if (!probe_watches(probe, current_process()))
            continue;
        uintptr_t caller = probe_keeps_open_calls(probe) ? frame_return_address(frame) : 0;
        open_calls_enter(open, probe, frame, caller && kernel_code_plant(caller) ? caller : 0);
    }
}

void profiling_kernel_breakpoint(struct trap_frame *frame)
{
    uintptr_t pc = frame_pc(frame), original = unprobed_pc(pc);
    const struct kernel_site *site = kernel_site_for(pc);
    bool ends_slot = original != pc && pc % sizeof(struct slot);
    bool is_outermost = !is_inside[this_cpu()->number], is_rehearsal = false;
    struct open_calls *open = &current_thread()->profiling.kernel_calls;
    struct sonde_own_work work = {0};

    if (!site->address && !ends_slot)
        panic_in_trap(frame, "invalid instruction or breakpoint", original);
    if (is_outermost) {
        set_inside(true);
        work = sonde_begin_own_work();
        lock();
        is_rehearsal = trap_rehearses(&trap_cost, work, open->left);
        if (!ends_slot && !is_rehearsal)
            record(open, frame, work.start);
    }
    const struct slot *slot = &kernel_slots[site - kernel_sites];
    if (ends_slot && !is_rehearsal)
        FRAME_NEXT_PC(frame) = original;
    else if (!is_rehearsal)
        frame_run_slot(frame, slot, (uintptr_t)slot);
    if (is_outermost) {
        unlock();
        trap_end(&trap_cost, work, &open->left);
        set_inside(false);
    }
}
