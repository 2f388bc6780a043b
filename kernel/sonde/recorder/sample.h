/* What the hooks for samples share. */
#ifndef SONDE_SAMPLE_H
#define SONDE_SAMPLE_H

#include "hook.h"

SONDE_STEP uintptr_t sonde_next_interval(uintptr_t period, uint32_t *seed)
{
    *seed = *seed * 1664525u + 1013904223u;
    /* The high bits of this generator are its best. Rounding keeps the mean at `period`. */
    return (uintptr_t)((sonde_wide_product(period, (*seed >> 8) + (1u << 23)) + (1u << 23)) >> 24);
}

SONDE_STEP void sonde_write_sample(struct sonde_writer *writer, const struct sonde_hook *hook,
                                   const struct sonde_registers *interrupted)
{
    SONDE_RECORD(out, writer, hook, SONDE_SAMPLE, 0, 0, interrupted)
        continue;
}

#if !SONDE_SAMPLES_ONLY
/* sample.c. When to try again after a sample was refused. */
SONDE_INTERNAL uint64_t sonde_retry_time(void);

/* Takes the samples that are due, leaves the hook, and returns the time of the next one. */
SONDE_INLINE uint64_t sonde_take_due_samples(struct sonde_hook *hook,
                                             const struct sonde_registers *interrupted,
                                             bool is_short_way)
{
    uint64_t next = SONDE_NEVER;

    SONDE_EACH_WANTING(writer, hook, SONDE_MASK(SONDE_SAMPLE)) {
        struct sonde_timer *timer = writer->timer;
        if (timer->deadline <= hook->now) {
            /* Intervals add up, so a late timer does not lower the rate; a stall is not made up. */
            uintptr_t interval = sonde_next_interval(timer->period, &timer->seed);
            timer->deadline += interval;
            if (SONDE_RARELY(timer->deadline <= hook->now))
                timer->deadline = hook->now + interval;
            if (sonde_writer_has(writer, hook->task))
                sonde_write_sample(writer, hook, interrupted);
            /* A copy takes longer where the stack is larger. Leaving its time out of the interval
             * gives such code its true share of the samples. */
            if (SONDE_COPY && SONDE_RARELY(writer->recording->options.stack_copy_size))
                timer->deadline += sonde_now() - hook->now;
        }
        if (timer->deadline < next)
            next = timer->deadline;
    }
#if SONDE_TASKS
    sonde_store_time(&hook->own_ticks,
                     hook->own_ticks + sonde_core.more_sample_ticks[is_short_way]);
#endif
    (void)is_short_way;
    sonde_leave(hook);
    return next;
}
#endif

#endif
