/* What probes need to know of riscv64. */
#ifndef ARCH_BREAKPOINT_H
#define ARCH_BREAKPOINT_H

#include "profiling/inline_port.h"
#include "profiling/probes/instruction.h"

typedef uint16_t breakpoint_word;
#define BREAKPOINT_WORD 0x9002 /* c.ebreak */

/* A slot adds only another trap to the displaced instruction. */
#define SLOT_INSTRUCTIONS 0

#define CALL_ARGUMENTS SYSCALL_ARGUMENTS
#define CALL_RESULT(frame) ((frame)->a0)
#define CALL_PUSHES 0
#define FRAME_NEXT_PC(frame) ((frame)->pc)

/* At a function's first instruction. */
static inline uintptr_t frame_return_address(const struct trap_frame *frame)
{
    return frame->ra;
}

/* False if the pc was surely not reached by a return. */
static inline bool frame_may_have_returned(const struct trap_frame *frame)
{
    return frame->ra == frame->pc;
}

/* Goes on with the displaced instruction, whose slot is at `home`. */
void frame_run_slot(struct trap_frame *frame, const struct slot *slot, uintptr_t home);

static inline void instructions_changed(void)
{
    __asm__ volatile("fence.i" ::: "memory");
}

#endif
