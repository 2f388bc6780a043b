/* What probes need to know of x86-64. */
#ifndef ARCH_BREAKPOINT_H
#define ARCH_BREAKPOINT_H

#include "profiling/inline_port.h"
#include "profiling/probes/instruction.h"

/*
 * An invalid opcode. Unlike int3 it leaves the pc at the instruction, so that a sample taken
 * during the trap is unwound from the right place.
 */
typedef uint8_t breakpoint_word;
#define BREAKPOINT_WORD 0x06

/* What a slot adds to the displaced instruction: a jump back. */
#define SLOT_INSTRUCTIONS 1

#define CALL_ARGUMENTS(frame) \
    (frame)->rdi, (frame)->rsi, (frame)->rdx, (frame)->rcx, (frame)->r8, (frame)->r9
#define CALL_RESULT(frame) ((frame)->rax)
#define CALL_PUSHES sizeof(uintptr_t)
#define FRAME_NEXT_PC(frame) ((frame)->rip)

static inline uintptr_t stack_word(const struct trap_frame *frame, uintptr_t address)
{
    size_t size;
    const uintptr_t *word = sonde_port_peek(address, frame_is_user(frame), &size);
    return word && size >= sizeof *word ? *word : 0;
}

/* At a function's first instruction. 0 if it cannot be read. */
static inline uintptr_t frame_return_address(const struct trap_frame *frame)
{
    return stack_word(frame, frame->rsp);
}

/* False if the pc was surely not reached by a return. A kernel trap overwrites the evidence. */
static inline bool frame_may_have_returned(const struct trap_frame *frame)
{
    return !frame_is_user(frame) || stack_word(frame, frame->rsp - CALL_PUSHES) == frame->rip;
}

/* Goes on with the displaced instruction, whose slot is at `home`. */
static inline void frame_run_slot(struct trap_frame *frame, const struct slot *slot, uintptr_t home)
{
    (void)slot;
    frame->rip = home;
}

static inline void instructions_changed(void)
{
}

#endif
