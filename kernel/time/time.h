/* The clock, and timers. arch/arch.h has the raw counter, clock_ticks(). */
#ifndef TIME_TIME_H
#define TIME_TIME_H

#include "arch/arch.h"
#include "lib/list.h"

#define NS_PER_SECOND 1000000000UL
#define TICK_NS 4000000UL          /* the scheduler's tick */
#define CLOCK_TICKS_PER_SECOND 100 /* the unit of times() and /proc */
/* The time of day at boot is fixed, so that runs repeat: 2024-01-01 00:00:00 UTC. */
#define BOOT_TIME_NS (1704067200 * NS_PER_SECOND)

extern uint64_t clock_ticks_per_second;
extern bool clock_counts_instructions;

void clock_init(void);
uint64_t ticks_to_ns(uint64_t ticks);

/* Since the machine started. */
static inline uint64_t clock_ns(void)
{
    return ticks_to_ns(clock_ticks());
}

static inline uint64_t time_of_day_ns(void)
{
    return BOOT_TIME_NS + clock_ns();
}

static inline uint64_t time_of_day_to_clock(uint64_t ns)
{
    return ns > BOOT_TIME_NS ? ns - BOOT_TIME_NS : 0;
}

/* `expire` runs with the kernel lock held, and must not sleep. */
struct timer {
    struct list link;
    uint64_t deadline;
    void (*expire)(struct timer *timer);
};

void timer_init(struct timer *timer, void (*expire)(struct timer *timer));
void timer_start(struct timer *timer, uint64_t deadline);

static inline void timer_cancel(struct timer *timer)
{
    list_remove(&timer->link);
}

static inline bool timer_is_running(const struct timer *timer)
{
    return !list_is_empty(&timer->link);
}

void timer_interrupt(void);
void timers_run(void);

/* A user's struct timespec, as nanoseconds. */
int timespec_from_user(uintptr_t address, uint64_t *ns);
/* The deadline for a user's relative timeout, which may be null. */
int deadline_from_user(uintptr_t timeout, uint64_t *deadline);
/* The same for milliseconds, where less than 0 means none. */
static inline uint64_t deadline_in_milliseconds(int milliseconds)
{
    return milliseconds < 0 ? UINT64_MAX : clock_ns() + milliseconds * (NS_PER_SECOND / 1000);
}

struct timeval;
int timeval_to_ns(const struct timeval *time, uint64_t *ns);
/* Writes a struct rusage for that much run time. */
int usage_to_user(uintptr_t address, uint64_t ticks);

#endif
