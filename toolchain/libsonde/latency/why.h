/* The chain of causes behind one wait of one thread. */
#ifndef SONDE_LATENCY_WHY_H
#define SONDE_LATENCY_WHY_H

#include "latency/replay.h"

/* What one party was doing. If it waited for a lock with a holder, the next link is the holder. */
struct sonde_link {
    struct sonde_party party;
    enum sonde_activity activity;
    uint32_t stack; /* where it began to wait, or 0 */
    bool has_priority;
    int64_t priority;
    bool awaits_lock;
    struct sonde_lock_name lock;
    uint32_t holder_stack;
    /* What had the CPU that it was ready for, or the handler that interrupted it. */
    struct sonde_party occupant;
};

enum sonde_turn_of_events {
    SONDE_UNTIL_NOTHING_SEEN,
    SONDE_UNTIL_WOKEN, /* `subject` was, by `agent` */
    SONDE_UNTIL_RELEASED,
    SONDE_UNTIL_BLOCKED,
    SONDE_UNTIL_PREEMPTED, /* by `agent` */
    SONDE_UNTIL_EXITED
};

struct sonde_until {
    enum sonde_turn_of_events what;
    struct sonde_party subject, agent;
    struct sonde_party agents_waker; /* for a preemption, if the agent had just been woken */
};

/* All the stretches of the wait that had the same chain. */
struct sonde_phase_of_wait {
    uint64_t start_ns, total_ns, stretches;
    bool is_cycle; /* the last link's holder is an earlier link */
    SONDE_ARRAY(struct sonde_link) chain;
    struct sonde_until until; /* what ended the last stretch */
};

struct sonde_explanation {
    const struct sonde_profile_thread *thread; /* NULL if there is no such wait */
    uint64_t start_ns, end_ns;
    bool is_unfinished;
    SONDE_ARRAY(struct sonde_phase_of_wait) phases; /* in order of first appearance */
};

/* Rewinds, and explains the first wait of a thread with this tid that ends after `time_ns`. A wait
 * is time off the CPU or spent on a lock, without a break. */
struct sonde_explanation sonde_explain_wait(struct sonde_profile *profile, int64_t tid,
                                            uint64_t time_ns);
void sonde_explanation_free(struct sonde_explanation *explanation);

#endif
