/*
 * What a breakpoint's trap costs outside its own readings of the clock. To measure that, the first
 * breakpoint that is hit is left to trap a few more times, with no instruction between.
 */
#ifndef PROBES_TRAP_COST_H
#define PROBES_TRAP_COST_H

#include "breakpoint.h"
#include "time/time.h"

/* An interrupt may spoil one. */
#define TRAP_REHEARSALS 4

/* In ticks. On a wall clock, all stay 0. */
struct trap_cost {
    uint64_t unseen; /* from one trap's last reading of the clock to the next one's first */
    uint64_t gap;    /* the same, from its `left` on */
    unsigned traps;
    struct sonde_own_work last;
};

/* If true, the trap is to do nothing, and come again. The thread's last trap ended at `left`. */
static inline bool trap_rehearses(struct trap_cost *cost, struct sonde_own_work work, uint64_t left)
{
    if (cost->traps > TRAP_REHEARSALS || !clock_counts_instructions)
        return false;
    if (cost->traps == 1 || (cost->traps && work.start - left < cost->gap)) {
        cost->gap = work.start - left;
        cost->unseen = (work.start - cost->last.start) - (work.own_ticks - cost->last.own_ticks);
    }
    cost->last = work;
    return ++cost->traps <= TRAP_REHEARSALS;
}

static inline void trap_end(const struct trap_cost *cost, struct sonde_own_work work,
                            uint64_t *left)
{
    uint32_t unseen =
        cost->traps > TRAP_REHEARSALS ? (uint32_t)cost->unseen + SLOT_INSTRUCTIONS : 0;
    *left = clock_ticks();
    sonde_end_own_work(work, unseen);
}

#endif
