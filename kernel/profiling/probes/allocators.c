/*
 * Turns the calls of a C library's allocator into the events that a program would report itself.
 * Only a thread's outermost call counts, since realloc may call malloc, and glibc's free itself.
 */
#include "profiling/probes/probes.h"

/* C++'s new calls malloc within this many bytes of its start, and of its stack pointer. */
#define REACH_OF_NEW 256

/* An event has the stack of the call's entry, where call-frame information is sure to be right. */
static void report(struct trap_frame *frame, const struct trap_frame *entry, unsigned type,
                   uintptr_t first, uintptr_t second)
{
    const struct trap_frame present = *frame;
    *frame = *entry;
    sonde_call(SONDE_CALL_EVENT, (const uintptr_t[6]){SONDE_MASK(type), first, second});
    *frame = present;
}

static void report_result(const struct allocation *call, struct trap_frame *frame)
{
    const uintptr_t *arguments = call->arguments;
    uintptr_t block = CALL_RESULT(frame), size = arguments[0];
    switch (call->allocator) {
    case SONDE_ALLOCATOR_CALLOC:
        size = arguments[0] * arguments[1];
        break;
    case SONDE_ALLOCATOR_REALLOC:
        size = arguments[1];
        if (arguments[0] && (block || size == 0))
            report(frame, &call->entry, SONDE_FREE, arguments[0], 0);
        break;
    case SONDE_ALLOCATOR_MEMALIGN:
        size = arguments[1];
        break;
    case SONDE_ALLOCATOR_POSIX_MEMALIGN:
        size = arguments[2];
        if ((int)block || copy_from_user(&block, arguments[0], sizeof block))
            return;
        break;
    case SONDE_ALLOCATOR_FREE:
    case SONDE_ALLOCATOR_UNSEEN:
        return;
    }
    if (block)
        report(frame, &call->entry, SONDE_MALLOC, size, block);
}

void allocators_settle(struct trap_frame *frame)
{
    struct allocation *call = &current_thread()->profiling.allocation;
    if (!call->return_address || frame_sp(frame) < call->sp)
        return;
    if (frame_sp(frame) == call->sp && frame_pc(frame) == call->return_address)
        report_result(call, frame);
    else if (frame_sp(frame) == call->sp && frame_link(frame) == call->return_address)
        return; /* where a call pushes nothing, this is a tail call */
    call->return_address = 0;
}

void allocators_enter(enum sonde_allocator allocator, struct trap_frame *frame)
{
    struct allocation *call = &current_thread()->profiling.allocation;
    const uintptr_t arguments[] = {CALL_ARGUMENTS(frame)};
    if (call->return_address || current_process()->profiling.reports_allocations)
        return;
    /* Now, before another thread can be given the block. */
    if (allocator == SONDE_ALLOCATOR_FREE && arguments[0])
        report(frame, frame, SONDE_FREE, arguments[0], 0);
    uintptr_t caller = frame_return_address(frame);
    if (call->allocator != SONDE_ALLOCATOR_NEW || caller - frame_pc(&call->entry) >= REACH_OF_NEW ||
        frame_sp(&call->entry) - frame_sp(frame) >= REACH_OF_NEW)
        call->entry = *frame;
    call->allocator = allocator;
    if (allocator == SONDE_ALLOCATOR_NEW)
        return;
    if (!user_code_plant(current_process(), caller)) {
        kprintf("kernel: an allocation of %s (pid %d) is missed: cannot catch its return\n",
                current_process()->name, current_process()->pid);
        return;
    }
    call->return_address = caller;
    call->sp = frame_sp(frame) + CALL_PUSHES;
    memcpy(call->arguments, arguments, sizeof call->arguments);
}
