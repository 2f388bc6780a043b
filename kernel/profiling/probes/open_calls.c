/*
 * A thread's probed calls that have not returned yet. One has returned when the thread is at its
 * return address with its stack pointer; one that the stack pointer has passed never will.
 */
#include "profiling/probes/probes.h"

#define MOST_OPEN_CALLS 32768

struct open_call {
    struct sonde_probe probe;
    uintptr_t place;
    uintptr_t return_address, sp; /* as they will be once it has returned */
    uint64_t recorded, start;
    bool records_return;
};

static inline bool is_on_signal_stack(uintptr_t sp)
{
    const stack_t *stack = &current_thread()->signal_stack;
    return sp - (uintptr_t)stack->ss_sp < stack->ss_size;
}

/* What is on the signal stack is within all else, wherever that stack lies. */
static inline bool is_outside(const struct open_call *call, uintptr_t sp)
{
    bool is_in_handler = is_on_signal_stack(sp);
    return is_in_handler == is_on_signal_stack(call->sp) ? call->sp > sp : is_in_handler;
}

void open_calls_settle(struct open_calls *open, const struct trap_frame *frame, uint64_t now,
                       const struct trap_cost *trap)
{
    uintptr_t sp = frame_sp(frame);

    /* The way out of one trap and the way into the next are no part of the function. */
    for (unsigned i = open->count - MIN(open->starting, open->count); i < open->count; i++)
        open->calls[i].start = open->left + trap->gap;
    open->starting = 0;
    for (; open->count; open->count--) {
        const struct open_call *call = &open->calls[open->count - 1];
        if (is_outside(call, sp))
            break;
        if (call->sp != sp)
            continue;
        bool has_returned =
            call->return_address == frame_pc(frame) && frame_may_have_returned(frame);
        if (has_returned && call->records_return)
            sonde_record_return(&call->probe, call->recorded, (intptr_t)CALL_RESULT(frame),
                                now - MIN(call->start, now));
        else if (!has_returned && call->return_address == frame_link(frame))
            break; /* where a call pushes nothing, the function is at its start or in a tail call */
    }
}

/* Calls in this very frame are open still only if they have led here by tail calls. */
static inline void forget_replaced(struct open_calls *open, const struct open_call *fresh)
{
    for (unsigned i = open->count; i-- && open->calls[i].sp == fresh->sp;) {
        const struct open_call *call = &open->calls[i];
        if (call->return_address != fresh->return_address ||
            (call->probe.name == fresh->probe.name &&
             call->probe.recording == fresh->probe.recording))
            open->count = i;
    }
}

/* Whether the same call is open still, and no other probed function has run in its frame since. */
static inline bool is_another_turn(const struct open_calls *open, const struct open_call *fresh)
{
    for (unsigned i = open->count;
         i-- && open->calls[i].sp == fresh->sp && open->calls[i].place == fresh->place;) {
        const struct open_call *call = &open->calls[i];
        if (call->return_address == fresh->return_address &&
            call->probe.name == fresh->probe.name &&
            call->probe.recording == fresh->probe.recording)
            return true;
    }
    return false;
}

void open_calls_enter(struct open_calls *open, const struct probe *probe,
                      const struct trap_frame *frame, uintptr_t return_address)
{
    const uintptr_t arguments[] = {CALL_ARGUMENTS(frame)};
    struct open_call call = {.probe = probe->core,
                             .place = frame_pc(frame),
                             .return_address = return_address,
                             .sp = frame_sp(frame) + CALL_PUSHES,
                             .records_return = probe->flags & SONDE_PROBE_RETURNS};
    struct sonde_registers registers;

    if (!probe->core.name || (probe->loops && is_another_turn(open, &call)))
        return;
    forget_replaced(open, &call);
    registers_from_frame(&registers, frame, frame_is_user(frame));
    call.recorded = sonde_record_call(&probe->core, &registers, arguments);
    if (return_address && open->count < open->capacity) {
        open->starting++;
        open->calls[open->count++] = call;
    }
}

bool open_calls_reserve(struct open_calls *open)
{
    if (open->count < open->capacity)
        return true;
    unsigned capacity = open->capacity ? 2 * open->capacity : PAGE_SIZE / sizeof *open->calls;
    capacity = MIN(capacity, MOST_OPEN_CALLS);
    struct open_call *calls =
        capacity > open->count ? sonde_port_allocate(capacity * sizeof *calls) : NULL;
    if (!calls)
        return false;
    const struct open_calls larger = {calls, open->count, capacity, open->starting, open->left};
    memcpy(calls, open->calls, open->count * sizeof *calls);
    open_calls_free(open);
    *open = larger;
    return true;
}

void open_calls_free(struct open_calls *open)
{
    if (open->calls)
        sonde_port_release(open->calls, open->capacity * sizeof *open->calls);
    *open = (struct open_calls){0};
}
