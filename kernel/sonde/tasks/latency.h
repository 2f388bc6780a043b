/* What the hooks for interrupts, wake-ups and locks share. */
#ifndef SONDE_TASKS_LATENCY_H
#define SONDE_TASKS_LATENCY_H

#include "run_time.h"

#if SONDE_LATENCY

#define SONDE_NAME_ROOM (1 + SONDE_MAX_EVENT_NAME)

/* A record's bytes. It copies as it measures, so that the name is read only once. */
SONDE_INLINE uint8_t *sonde_put_name(uint8_t *out, const char *name)
{
    uint8_t *end = out + 1, byte;
    if (name) {
        const uint8_t *limit = end + SONDE_MAX_EVENT_NAME;
        do {
            if (!(byte = (uint8_t)*name++))
                break;
            *end++ = byte;
        } while (end != limit);
    }
    *out = (uint8_t)(end - out - 1);
    return end;
}

#if SONDE_SYSCALLS
/* locks.c */
SONDE_INTERNAL void sonde_emit_user_lock(unsigned phase, uintptr_t lock,
                                         const struct sonde_registers *user);
#endif

/* wakeups.c. Control, within a restatement. */
SONDE_INTERNAL void sonde_restate_priority(const struct sonde_task *task);

#else
#define sonde_restate_priority(task) ((void)0)
#endif

#endif
