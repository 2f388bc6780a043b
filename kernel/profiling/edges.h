/*
 * A hook's edges are its few instructions before it first reads the clock, and after it last does.
 * A sample that interrupts the rest of a hook is in that hook's time, but one at an edge is not.
 */
#ifndef PROFILING_EDGES_H
#define PROFILING_EDGES_H

#include "boot/boot.h"
#include "sonde.h"

#define HOOK_BEGINS 0
#define CLOCK_IS_READ 1
#define HOOK_ENDS 2

/* Lists this place in a table, and adds no instruction. */
#define MARK_EDGE(kind) LIST_PLACE(kind)
#define LIST_PLACE(kind)                                                                      \
    __asm__ volatile inline("1: .pushsection .edge_marks, \"a\"; .balign 8; .quad 1b, " #kind \
                            "; .popsection" ::                                                \
                                : "memory")

/* A bit for each byte of the kernel's code. */
extern uint8_t edge_bits[];

void find_edges(void);
uint64_t sample_at_edge(const struct sonde_registers *interrupted);

/* In place of sonde_sample_due(). */
static inline uint64_t sample_due(const struct sonde_registers *interrupted)
{
    uintptr_t place = interrupted->pc - (uintptr_t)kernel_text_start;
    if (place < (uintptr_t)(kernel_text_end - kernel_text_start) &&
        unlikely(edge_bits[place / 8] >> place % 8 & 1))
        return sample_at_edge(interrupted);
    return sonde_sample_due(interrupted);
}

#endif
