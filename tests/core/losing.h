/* Two ways to make a hook lose its event: a buffer that fills, and a CPU with no level free. */
#ifndef TESTS_LOSING_H
#define TESTS_LOSING_H

#include "../check.h"
#include "fake_kernel.h"

#define DEEP 60

/* A new and deep stack each time, so that many a record has to move to the next chunk. */
static void change_stack(void)
{
    static uint64_t seed;
    uintptr_t frames[DEEP];

    for (size_t i = 0; i < DEEP; i++)
        frames[i] = 1 + (check_random(&seed) >> 8);
    FAKE_CPU->user = fake_stack(true, frames, DEEP, 0);
}

static void (*innermost)(void);
static unsigned nesting;

static void nest(void)
{
    if (++nesting < SONDE_LEVELS) {
        sonde_sample(&FAKE_CPU->user);
    } else if (nesting == SONDE_LEVELS) {
        FAKE_CPU->on_peek = NULL;
        innermost();
    }
}

/* Calls it from within as many nested samples as a CPU has levels. */
static void with_no_free_level(void (*function)(void))
{
    innermost = function;
    nesting = 0;
    change_stack();
    FAKE_CPU->on_peek = nest;
    sonde_sample(&FAKE_CPU->user);
}

#endif
