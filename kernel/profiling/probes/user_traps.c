/* A breakpoint in a program. */
#include "profiling/probes/hooks.h"
#include "profiling/probes/probes.h"

static struct trap_cost trap_cost;

/* Returns where the function will return to, if that can be caught, and else 0. */
static uintptr_t await_return(const struct probe *probe, const struct trap_frame *frame)
{
    if (!probe_awaits_returns(probe))
        return 0;
    uintptr_t caller = frame_return_address(frame);
    bool is_caught = user_code_plant(current_process(), caller) && probe_keeps_open_calls(probe) &&
                     open_calls_reserve(&current_thread()->profiling.user_calls);
    return is_caught ? caller : 0;
}

static void record(struct trap_frame *frame, uint64_t now)
{
    struct open_calls *open = &current_thread()->profiling.user_calls;
    const struct mapping *mapping = space_find(current_process()->space, frame_pc(frame));
    uint64_t offset = file_offset_of(mapping, frame_pc(frame));
    unsigned allocator = 0;

    allocators_settle(frame);
    open_calls_settle(open, frame, now, &trap_cost);
    FOR_EACH_PROBE_AT(probe, mapping->file->inode, offset) {
        if (!probe_watches(probe, current_process()))
            continue;
        if (probe_allocator(probe))
            allocator = probe_allocator(probe);
        else
            open_calls_enter(open, probe, frame, await_return(probe, frame));
    }
    if (allocator)
        allocators_enter(allocator, frame);
}

static bool leave_slot(struct trap_frame *frame)
{
    uintptr_t pc = frame_pc(frame);
    const struct slot *slot = space_peek(current_process()->space, ALIGN_DOWN(pc, sizeof *slot));

    if (!slot || pc % sizeof *slot == 0 || slot->next >= USER_END)
        return false;
    FRAME_NEXT_PC(frame) = slot->next;
    return true;
}

/* Another CPU may have taken the breakpoint out since it was hit. Then a second try succeeds. */
static bool deserves_another_try(void)
{
    unsigned *seen = &current_thread()->profiling.restorations_seen;
    bool is_news = *seen != user_code_restorations;
    *seen = user_code_restorations;
    return is_news;
}

static bool handle(struct trap_frame *frame, uint64_t now)
{
    struct process *process = current_process();
    uintptr_t pc = frame_pc(frame);
    const struct mapping *mapping = space_find(process->space, pc);
    uint8_t code[LONGEST_INSTRUCTION];
    struct slot slot;
    size_t size;

    if (mapping && mapping->path == probe_slots_name)
        return leave_slot(frame);
    if (!user_code_read(process->space, pc, code, &size))
        return deserves_another_try();
    uintptr_t home = user_slot_for(&slot, code, size, pc);
    if (!home) {
        kprintf("kernel: no room for a probe in %s (pid %d): its calls are not counted\n",
                process->name, process->pid);
        user_code_restore(process->space, pc);
        return deserves_another_try();
    }
    record(frame, now);
    frame_run_slot(frame, &slot, home);
    return true;
}

bool profiling_breakpoint(struct trap_frame *frame)
{
    struct sonde_own_work work = sonde_begin_own_work();
    uint64_t *left = &current_thread()->profiling.user_calls.left;

    enter_kernel();
    bool is_handled = trap_rehearses(&trap_cost, work, *left) || handle(frame, work.start);
    interrupts_off();
    kernel_unlock();
    trap_end(&trap_cost, work, left);
    return is_handled;
}
