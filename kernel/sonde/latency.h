/*
 * Hooks that explain waiting: interrupts, wake-ups, priorities and locks. They need SONDE_LATENCY,
 * and meta/docs/latency.md says where each goes. A name may be NULL, and need not outlast the call.
 */
#ifndef SONDE_LATENCY_H
#define SONDE_LATENCY_H

#include "tasks.h"

#if SONDE_LATENCY
SONDE_BEGIN_C

/* An event keeps this many bytes of a name. sonde_name() takes longer ones. */
#define SONDE_MAX_EVENT_NAME 16

/* A wake-up says which handler made it, so those too need to know of interrupts. */
#define SONDE_MASK_HANDLERS (SONDE_MASK(SONDE_INTERRUPT) | SONDE_MASK(SONDE_WAKEUP))

void sonde_record_interrupt_enter(uint32_t number, const char *name);
void sonde_record_interrupt_exit(uint32_t number);
void sonde_record_interrupts_off(void);
void sonde_record_interrupts_on(void);
void sonde_record_wakeup(const struct sonde_task *woken);
void sonde_record_lock(enum sonde_lock_phase phase, enum sonde_lock_kind kind, uintptr_t lock,
                       const char *name);

/* First and last in a handler, on one CPU. Handlers may nest. `name` must last until the exit. */
SONDE_HOOK void sonde_interrupt_enter(uint32_t number, const char *name)
{
    if (sonde_wants(SONDE_MASK_HANDLERS))
        sonde_record_interrupt_enter(number, name);
}

SONDE_HOOK void sonde_interrupt_exit(uint32_t number)
{
    if (sonde_wants(SONDE_MASK_HANDLERS))
        sonde_record_interrupt_exit(number);
}

/* Just after interrupts are turned off, and just before they are turned on. These may nest. */
SONDE_HOOK void sonde_interrupts_off(void)
{
    if (sonde_wants(SONDE_MASK(SONDE_INTERRUPT)))
        sonde_record_interrupts_off();
}

SONDE_HOOK void sonde_interrupts_on(void)
{
    if (sonde_wants(SONDE_MASK(SONDE_INTERRUPT)))
        sonde_record_interrupts_on();
}

/* Just before a task that is new or blocked becomes ready. */
SONDE_HOOK void sonde_wakeup(const struct sonde_task *woken)
{
    if (sonde_wants(SONDE_MASK(SONDE_WAKEUP)))
        sonde_record_wakeup(woken);
}

/* After sonde_task_create() and at each change, inheritance included, whether or not anything
 * records. The higher is the more urgent. */
void sonde_task_priority(struct sonde_task *task, int32_t priority);

/* When the lock turns out not to be free. But for a futex, saying so twice does no harm. */
SONDE_HOOK void sonde_lock_wait(enum sonde_lock_kind kind, const void *lock, const char *name)
{
    if (sonde_wants(SONDE_MASK(SONDE_LOCK)))
        sonde_record_lock(SONDE_LOCK_WAIT, kind, (uintptr_t)lock, name);
}

/* Just after the current task has got it, with a wait or without. */
SONDE_HOOK void sonde_lock_taken(enum sonde_lock_kind kind, const void *lock, const char *name)
{
    if (sonde_wants(SONDE_MASK(SONDE_LOCK)))
        sonde_record_lock(SONDE_LOCK_TAKEN, kind, (uintptr_t)lock, name);
}

/* Just before it is free. */
SONDE_HOOK void sonde_lock_released(enum sonde_lock_kind kind, const void *lock)
{
    if (sonde_wants(SONDE_MASK(SONDE_LOCK)))
        sonde_record_lock(SONDE_LOCK_RELEASED, kind, (uintptr_t)lock, NULL);
}

/* The wait is over and the task holds nothing: it timed out, or it waited for a queue. */
SONDE_HOOK void sonde_lock_stopped_waiting(enum sonde_lock_kind kind, const void *lock)
{
    if (sonde_wants(SONDE_MASK(SONDE_LOCK)))
        sonde_record_lock(SONDE_LOCK_STOPPED_WAITING, kind, (uintptr_t)lock, NULL);
}

/* Control. Names a syscall or an interrupt by its number, or an object by its address, in the
 * recordings that are on. */
void sonde_name(enum sonde_name_kind kind, uintptr_t number, const char *name);
/* Control. The core calls `list` when a recording starts or must be told again, and it calls
 * sonde_name() for all that has a name. */
void sonde_list_names_with(void (*list)(void));

SONDE_END_C
#endif

#endif
