/* The delay from a thread's being made ready to its running. */
#ifndef SONDE_LATENCY_WAKEUPS_H
#define SONDE_LATENCY_WAKEUPS_H

#include "analysis/distribution.h"
#include "latency/party.h"

struct sonde_wakeup {
    const struct sonde_profile_thread *thread;
    struct sonde_party waker;
    uint32_t waker_stack;
    uint64_t ready_ns;
    uint32_t ready_cpu; /* the waker's */
    bool has_priority;
    int64_t priority;

    /* With none of these three, what became of it is unknown. */
    bool is_needless; /* the thread was running or ready already */
    bool has_run;
    bool is_unfinished; /* it was still waiting at `run_ns`, the recording's end */
    uint64_t run_ns;
    uint32_t run_cpu;
    struct sonde_occupants meanwhile; /* on that CPU; it lasts for the visit */
};

typedef void sonde_wakeup_visitor(void *context, const struct sonde_wakeup *wakeup);

/* Rewinds, and visits each wake-up as its delay ends. The filter picks by the woken thread and the
 * time. */
void sonde_walk_wakeups(struct sonde_profile *profile, sonde_wakeup_visitor *visit, void *context);

struct sonde_wakeup_total {
    uint64_t count, unknown;
    struct sonde_distribution delays;
    struct sonde_wakeup worst;        /* or else the first */
    struct sonde_occupants wakers;    /* with counts in place of times */
    struct sonde_occupants meanwhile; /* over all the delays */
};

/* A SONDE_ARRAY with an item for each thread that was woken, the worst delay first. */
struct sonde_wakeup_totals {
    struct sonde_wakeup_total *items;
    size_t count, capacity;
};

struct sonde_wakeup_totals sonde_total_wakeups(struct sonde_profile *profile);
void sonde_wakeup_totals_free(struct sonde_wakeup_totals *totals);

#endif
