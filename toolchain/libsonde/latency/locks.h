/* How long locks were waited for and held, and the priority inversions and deadlocks among them. */
#ifndef SONDE_LATENCY_LOCKS_H
#define SONDE_LATENCY_LOCKS_H

#include "analysis/distribution.h"
#include "latency/party.h"

struct sonde_lock_wait {
    struct sonde_lock_name lock;
    uint64_t start_ns, duration_ns;
    uint32_t cpu;
    bool is_unfinished; /* it lasted until the recording or the waiter ended */
    struct sonde_party waiter;
    struct sonde_party holder;           /* for the largest part of the wait */
    uint32_t waiter_stack, holder_stack; /* the holder's is where it took the lock */
};

typedef void sonde_lock_wait_visitor(void *context, const struct sonde_lock_wait *wait);

/* Rewinds, and visits each selected wait whose length is known, as it ends. */
void sonde_walk_lock_waits(struct sonde_profile *profile, sonde_lock_wait_visitor *visit,
                           void *context);

/* The waits for one lock that have the same two stacks. */
struct sonde_contention {
    uint64_t count, total_ns;
    struct sonde_lock_wait longest;
};

struct sonde_lock_total {
    struct sonde_lock_name lock;
    uint64_t taken;                         /* how often */
    struct sonde_distribution waits, holds; /* those whose length is known */
    uint64_t unknown_waits;
    struct sonde_party longest_holder;
    uint32_t longest_holder_stack;
    uint64_t longest_hold_start_ns;
    SONDE_ARRAY(struct sonde_contention) contentions; /* the largest total first */
};

struct sonde_ranked_party {
    struct sonde_party party;
    int64_t priority;
};

/* While `waiter` waited for a lock that `holder` had, `runner` kept the holder off the CPU, though
 * its priority lies between theirs. The holder may be at the end of a chain of locks. */
struct sonde_inversion {
    struct sonde_lock_name lock;
    struct sonde_ranked_party waiter, holder, runner;
    uint64_t count, total_ns;
    /* Of the longest: the runners' time, and the whole wait that it was a part of. */
    uint64_t longest_ns;
    struct sonde_lock_wait wait;
};

/* Each wait's holder is the next one's waiter, and the last one's is the first's. */
struct sonde_deadlock {
    uint64_t start_ns;
    SONDE_ARRAY(struct sonde_lock_wait) cycle;
};

struct sonde_lock_totals {
    SONDE_ARRAY(struct sonde_lock_total) locks;     /* those with holders first, by time waited */
    SONDE_ARRAY(struct sonde_inversion) inversions; /* the longest first */
    SONDE_ARRAY(struct sonde_deadlock) deadlocks;   /* in time order */
};

/* Rewinds, and sums the selected waits and holds. */
struct sonde_lock_totals sonde_total_locks(struct sonde_profile *profile);
void sonde_lock_totals_free(struct sonde_lock_totals *totals);

#endif
