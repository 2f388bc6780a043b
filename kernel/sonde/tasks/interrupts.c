/* The hooks for interrupt handlers, and for sections with interrupts off. */
#include "latency.h"

#if SONDE_LATENCY

/* Forgets the handler with this number and those inside it. False if it is not running. */
SONDE_INLINE bool sonde_pop_handler(struct sonde_interrupt_state *state, uint32_t number)
{
    for (unsigned depth = state->depth; depth-- > 0;) {
        if (state->handlers[depth].number == number) {
            state->depth = (uint8_t)depth;
            return true;
        }
    }
    return false;
}

SONDE_FLAT void sonde_record_interrupt_enter(uint32_t number, const char *name)
{
    struct sonde_hook *hook = SONDE_ENTER(SONDE_INTERRUPT);
    if (!hook)
        return;
    struct sonde_per_cpu_hooks *cpu = sonde_cpu_of(hook);
    struct sonde_interrupt_state *state = &cpu->interrupts;
    /* A handler does not interrupt itself, so its last run must have left by a switch. */
    sonde_pop_handler(state, number);
    unsigned depth = state->depth - (state->depth == SONDE_NESTED_HANDLERS);
    if (depth == 0) {
        state->entered_at = hook->now;
        state->own_at_entry = (uintptr_t)cpu->levels[0].own_ticks;
    }
    SONDE_STORE(state->depth, (uint8_t)(depth + 1), RELAXED);
    __asm__ volatile("" ::: "memory");
    state->handlers[depth].number = number;
    state->handlers[depth].name = name;
    SONDE_EACH_WRITER(writer, hook, SONDE_MASK(SONDE_INTERRUPT))
        SONDE_RECORD(out, writer, hook, SONDE_INTERRUPT | SONDE_TAG_BYTES, 1, SONDE_NAME_ROOM,
                     SONDE_NO_REGISTERS)
            out = sonde_put_name(sonde_put_word(out, number), name);
    sonde_leave(hook);
}

/*
 * Takes the outermost handler's time out of the task's run time, by moving the start of its turn.
 * The profiler's own time stays in, as it is taken out later. So is all of a handler that has
 * interrupted a hook.
 */
SONDE_INLINE void sonde_excuse_task(struct sonde_per_cpu_hooks *cpu, const struct sonde_hook *hook)
{
    const struct sonde_interrupt_state *state = &cpu->interrupts;
    if (hook != cpu->levels || cpu->switched_at > state->entered_at)
        return;
    uintptr_t ticks = (uintptr_t)(hook->now - state->entered_at);
    uintptr_t own_ticks = (uintptr_t)hook->own_ticks - state->own_at_entry;
    if (ticks > own_ticks)
        sonde_store_time(&cpu->switched_at, cpu->switched_at + (ticks - own_ticks));
}

SONDE_FLAT void sonde_record_interrupt_exit(uint32_t number)
{
    struct sonde_hook *hook = SONDE_ENTER(SONDE_RECORD_INTERRUPT_EXIT);
    if (!hook)
        return;
    struct sonde_per_cpu_hooks *cpu = sonde_cpu_of(hook);
    if (sonde_pop_handler(&cpu->interrupts, number) && cpu->interrupts.depth == 0 &&
        sonde_wants(SONDE_MASK(SONDE_INTERRUPT)))
        sonde_excuse_task(cpu, hook);
    SONDE_EACH_WRITER(writer, hook, SONDE_MASK(SONDE_INTERRUPT))
        SONDE_RECORD(out, writer, hook, SONDE_RECORD_INTERRUPT_EXIT, 1, 0, SONDE_NO_REGISTERS)
            out = sonde_put_word(out, number);
    sonde_leave(hook);
}

/* Interrupts are off, so the CPU stays the same and nothing else touches its count. */
void sonde_record_interrupts_off(void)
{
    unsigned cpu = sonde_this_cpu();
    if (cpu < sonde_cpu_count() && sonde_core.cpus[cpu].interrupts.off_depth++ == 0)
        sonde_core.cpus[cpu].interrupts.off_since = sonde_read_clock();
}

/* A section that began before the recording did has no length, and is left out. */
SONDE_FLAT void sonde_record_interrupts_on(void)
{
    unsigned cpu = sonde_this_cpu();
    if (cpu < sonde_cpu_count() && (sonde_core.cpus[cpu].interrupts.off_depth == 0 ||
                                    --sonde_core.cpus[cpu].interrupts.off_depth > 0))
        return;
    struct sonde_hook *hook = SONDE_ENTER(SONDE_INTERRUPTS_OFF);
    if (!hook)
        return;
    SONDE_EACH_WRITER(writer, hook, SONDE_MASK(SONDE_INTERRUPT))
        SONDE_RECORD(out, writer, hook, SONDE_INTERRUPTS_OFF, 1, SONDE_WIDE_ROOM,
                     SONDE_CALLER(hook))
            out = sonde_put_wide(out, hook->now - sonde_cpu_of(hook)->interrupts.off_since);
    sonde_leave(hook);
}

#endif
