/* Whoever runs, wakes a thread or holds a lock: a thread, or an interrupt handler. */
#ifndef SONDE_LATENCY_PARTY_H
#define SONDE_LATENCY_PARTY_H

#include "base/memory.h"

enum sonde_party_kind {
    SONDE_PARTY_UNKNOWN, /* the events that would tell were lost, or not recorded */
    SONDE_PARTY_THREAD,
    SONDE_PARTY_HANDLER,
    SONDE_PARTY_OUTSIDE /* a thread that the recording does not follow, which may be an idle one */
};

/* It is unknown when zeroed, and lasts as long as the profile. */
struct sonde_party {
    enum sonde_party_kind kind;
    const struct sonde_profile_thread *thread; /* NULL but for a thread */
    uint64_t number;                           /* of a handler */
    const char *name;                          /* of a handler; "" if it has none */
};

struct sonde_label {
    char text[96];
};

/* "logger", "timer", or for a handler without a name "interrupt 5". */
struct sonde_label sonde_party_name(const struct sonde_party *party);
/* The same for a sentence: "logger (tid 2)", "interrupt timer". */
struct sonde_label sonde_party_label(const struct sonde_party *party);
bool sonde_same_party(const struct sonde_party *one, const struct sonde_party *other);

/* How long each party had a CPU. A SONDE_ARRAY. */
struct sonde_occupants {
    struct sonde_occupant {
        struct sonde_party party;
        uint64_t ns;
    } * items;
    size_t count, capacity;
};

void sonde_add_occupant(struct sonde_occupants *occupants, const struct sonde_party *party,
                        uint64_t ns);
/* The longest first. */
void sonde_rank_occupants(struct sonde_occupants *occupants);

/* A lock, as long as the profile lasts. */
struct sonde_lock_name {
    uint64_t address;
    const struct sonde_profile_process *process; /* for a futex, whose memory it is in; else NULL */
    const char *kind, *name;
};

/* Its name, or else as "mutex 0x2000". */
struct sonde_label sonde_lock_label(const struct sonde_lock_name *lock);
/* Many may take from a queue or a semaphore at once, and none of them need give back. */
bool sonde_can_be_held(const struct sonde_lock_name *lock);

#endif
