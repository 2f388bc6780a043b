/* The hooks for samples, from a periodic timer or from a one-shot one. */
#include "sample.h"

SONDE_NOT_INLINED uintptr_t sonde_jitter(uintptr_t period, uint32_t *seed)
{
    return sonde_next_interval(period, seed);
}

static void sonde_note_for_self_check(const struct sonde_registers *interrupted)
{
#if SONDE_SELF_CHECK
    volatile struct sonde_trial *trial = &sonde_core.trial;
    if (SONDE_RARELY(trial->cpu) && trial->cpu == sonde_this_cpu() + 1) {
        trial->pc = interrupted->pc;
        trial->sp = interrupted->sp;
        trial->is_user = interrupted->is_user;
        trial->has_struck = true;
        trial->cpu = 0;
    }
#else
    (void)interrupted;
#endif
}

SONDE_FLAT void sonde_sample(const struct sonde_registers *interrupted)
{
    sonde_note_for_self_check(interrupted);
    struct sonde_hook *hook = SONDE_ENTER(SONDE_SAMPLE);
    if (!hook)
        return;
    SONDE_EACH_WRITER(writer, hook, SONDE_MASK(SONDE_SAMPLE))
        sonde_write_sample(writer, hook, interrupted);
    sonde_leave(hook);
}

#if !SONDE_SAMPLES_ONLY
uint64_t sonde_retry_time(void)
{
    uintptr_t period = SONDE_LOAD(sonde_core.shortest_period, RELAXED);
    return period ? sonde_now() + period : SONDE_NEVER;
}

SONDE_FLAT uint64_t sonde_sample_due(const struct sonde_registers *interrupted)
{
    sonde_note_for_self_check(interrupted);
    struct sonde_hook *hook = SONDE_ENTER(SONDE_SAMPLE);
    return hook ? sonde_take_due_samples(hook, interrupted, false) : sonde_retry_time();
}
#endif
