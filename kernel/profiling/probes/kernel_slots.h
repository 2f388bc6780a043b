/* Where the kernel runs its displaced instructions. */
#ifndef PROBES_KERNEL_SLOTS_H
#define PROBES_KERNEL_SLOTS_H

#include "profiling/probes/instruction.h"

#define KERNEL_SITES 4093

extern struct slot kernel_slots[KERNEL_SITES];

/* The pc as it would be with no probes, which is the one that a stack shows. */
static inline uintptr_t unprobed_pc(uintptr_t pc)
{
    size_t index = (pc - (uintptr_t)kernel_slots) / sizeof *kernel_slots;
    return index < KERNEL_SITES ? slot_origin(&kernel_slots[index], pc) : pc;
}

#endif
