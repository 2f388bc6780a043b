/*
 * Replays switches, interrupts, wake-ups and locks, so that an analysis can ask at any moment what
 * each CPU runs, what each thread waits for, and who holds each lock. After a loss of events, all
 * that they might have changed is unknown until later events tell it again.
 */
#ifndef SONDE_LATENCY_REPLAY_H
#define SONDE_LATENCY_REPLAY_H

#include "base/map.h"
#include "latency/party.h"

enum sonde_activity {
    SONDE_IS_UNKNOWN,
    SONDE_IS_RUNNING,
    SONDE_IS_WOKEN, /* and has not run since */
    SONDE_IS_PREEMPTED,
    SONDE_IS_BLOCKED,
    SONDE_HAS_EXITED
};

struct sonde_replayed_lock {
    uint32_t index;
    struct sonde_lock_name name;
    bool was_sought;            /* among the variables */
    struct sonde_actor *holder; /* NULL if it is free, or that is not known */
    uint32_t holder_stack, holder_cpu, depth;
    uint64_t taken_ns;
    bool is_selected;
    /* Two CPUs' events may have the same time, and then a release can follow the next `taken`. */
    bool awaits_late_release;
};

struct sonde_open_wait {
    struct sonde_replayed_lock *lock;
    uint64_t start_ns;
    uint32_t stack, cpu, depth;
    bool is_selected;
    /* Who has held the lock for the largest part of the wait. */
    struct sonde_party holder;
    uint32_t holder_stack;
    uint64_t held_ns;
};

/* A party and its state. A handler or an idle thread is one actor on each CPU. */
struct sonde_actor {
    uint32_t index;
    struct sonde_party party;
    enum sonde_activity activity;
    uint32_t cpu;   /* that it runs on, or will run on next if that is known */
    uint32_t stack; /* where it left the CPU */
    bool has_priority, will_resume;
    int64_t priority;
    uint64_t resume_ns;
    SONDE_ARRAY(struct sonde_open_wait) waits; /* for locks, the innermost last */
};

struct sonde_actors {
    struct sonde_actor **items;
    size_t count, capacity;
};

struct sonde_replayed_cpu {
    struct sonde_actor *thread; /* NULL if unknown */
    SONDE_ARRAY(struct sonde_running_handler {
        struct sonde_actor *actor;
        uint64_t end_ns;
    })
    handlers;
};

enum sonde_wait_ending {
    SONDE_ENDED_AS_SEEN,
    SONDE_ENDED_BY_EXIT,
    SONDE_ENDED_UNFINISHED, /* it lasted until the recording's end */
    SONDE_ENDED_UNKNOWN
};

struct sonde_replay;

/* Any of these may be NULL. Each is called before the change that it tells of. */
struct sonde_replay_visitor {
    /* Nothing changed for this long, from the replay's `now_ns`. */
    void (*passes)(struct sonde_replay *replay, uint64_t ns);
    void (*sees)(struct sonde_replay *replay, const struct sonde_event *event);
    void (*wakes)(struct sonde_replay *replay, const struct sonde_event *event,
                  struct sonde_actor *woken, const struct sonde_party *waker);
    /* An actor that was woken runs, or never is seen to. */
    void (*ends_delay)(struct sonde_replay *replay, struct sonde_actor *actor, uint32_t cpu,
                       enum sonde_wait_ending ending);
    /* This one follows the change. */
    void (*began_wait)(struct sonde_replay *replay, struct sonde_actor *actor);
    void (*ends_wait)(struct sonde_replay *replay, struct sonde_actor *actor,
                      const struct sonde_open_wait *wait, enum sonde_wait_ending ending);
    void (*ends_hold)(struct sonde_replay *replay, const struct sonde_replayed_lock *lock,
                      enum sonde_wait_ending ending);
};

struct sonde_replay {
    struct sonde_profile *profile;
    const struct sonde_replay_visitor *visitor;
    void *context;

    uint64_t now_ns;
    SONDE_ARRAY(struct sonde_replayed_cpu) cpus;
    SONDE_ARRAY(struct sonde_replayed_lock *) locks;
    struct sonde_actors actors, woken, waiting /* for locks */, resuming;

    struct sonde_interner actor_keys, lock_keys;
    struct sonde_map first_threads;     /* by pid and tid: 1 + its index */
    SONDE_ARRAY(uint32_t) next_threads; /* likewise, the next with the same pid and tid */
    uint64_t due_ns;                    /* no handler ends and no thread resumes before this */
    /* Events were lost up to just before these times. */
    uint64_t schedule_known_from_ns, locks_known_from_ns, priorities_known_from_ns;
};

/* Rewinds, and walks the events, whether or not the filter selects them. */
void sonde_replay(struct sonde_profile *profile, const struct sonde_replay_visitor *visitor,
                  void *context);

/* The handler that the CPU runs, or else its thread. NULL if that is not known. */
struct sonde_actor *sonde_replay_occupant(const struct sonde_replay *replay, uint32_t cpu);

static inline struct sonde_party sonde_party_of(const struct sonde_actor *actor)
{
    return actor ? actor->party : (struct sonde_party){0};
}

static inline struct sonde_replayed_lock *sonde_awaited_lock(const struct sonde_actor *actor)
{
    return actor->waits.count ? actor->waits.items[actor->waits.count - 1].lock : NULL;
}

/* Between replay.c and replay_locks.c. */
void sonde_remove_actor(struct sonde_actors *list, const struct sonde_actor *actor);
struct sonde_replayed_lock *sonde_replayed_lock(struct sonde_replay *replay,
                                                const struct sonde_event *event);
void sonde_replay_lock_event(struct sonde_replay *replay, struct sonde_actor *actor,
                             const struct sonde_event *event);
void sonde_replay_end_waits(struct sonde_replay *replay, struct sonde_actor *actor,
                            enum sonde_wait_ending ending);
void sonde_replay_end_locks(struct sonde_replay *replay, enum sonde_wait_ending ending);

#endif
