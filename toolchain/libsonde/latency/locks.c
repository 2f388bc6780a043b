/* Sums waits and holds by lock, and finds priority inversions and deadlocks. */
#include "latency/locks.h"

#include "latency/replay.h"

/* What has kept the holder off the CPU during an actor's present wait. */
struct suspicion {
    const struct sonde_replayed_lock *lock;
    SONDE_ARRAY(struct sonde_inversion) inversions; /* one for each runner */
};

struct summing {
    struct sonde_lock_totals totals;
    SONDE_ARRAY(struct suspicion) suspicions; /* by actor */
    struct sonde_interner contention_keys;
    SONDE_ARRAY(size_t) contention_places;
};

static struct sonde_lock_wait describe_wait(const struct sonde_replay *replay,
                                            const struct sonde_actor *actor,
                                            const struct sonde_open_wait *wait,
                                            enum sonde_wait_ending ending)
{
    return (struct sonde_lock_wait){wait->lock->name,
                                    wait->start_ns,
                                    replay->now_ns - wait->start_ns,
                                    wait->cpu,
                                    ending != SONDE_ENDED_AS_SEEN,
                                    actor->party,
                                    wait->holder,
                                    wait->stack,
                                    wait->holder_stack};
}

struct wait_walk {
    sonde_lock_wait_visitor *visit;
    void *context;
};

static void visit_wait(struct sonde_replay *replay, struct sonde_actor *actor,
                       const struct sonde_open_wait *open, enum sonde_wait_ending ending)
{
    const struct wait_walk *walk = replay->context;
    struct sonde_lock_wait wait = describe_wait(replay, actor, open, ending);
    if (open->is_selected && ending != SONDE_ENDED_UNKNOWN)
        walk->visit(walk->context, &wait);
}

void sonde_walk_lock_waits(struct sonde_profile *profile, sonde_lock_wait_visitor *visit,
                           void *context)
{
    static const struct sonde_replay_visitor visitor = {.ends_wait = visit_wait};
    sonde_replay(profile, &visitor, &(struct wait_walk){visit, context});
}

static struct sonde_lock_total *total_of(struct sonde_replay *replay,
                                         const struct sonde_replayed_lock *lock)
{
    struct summing *summing = replay->context;
    struct sonde_lock_total *total = SONDE_AT(summing->totals.locks, lock->index);
    total->lock = lock->name;
    return total;
}

static void sees(struct sonde_replay *replay, const struct sonde_event *event)
{
    if (event->type != SONDE_TYPE_LOCK || !event->is_selected)
        return;
    struct sonde_lock_total *total = total_of(replay, sonde_replayed_lock(replay, event));
    total->taken += event->lock.step == SONDE_STEP_TAKEN;
    total->unknown_waits +=
        event->lock.step == SONDE_STEP_WAIT && replay->now_ns < replay->locks_known_from_ns;
}

static void ends_hold(struct sonde_replay *replay, const struct sonde_replayed_lock *lock,
                      enum sonde_wait_ending ending)
{
    if (!lock->is_selected || ending == SONDE_ENDED_UNKNOWN)
        return;
    struct sonde_lock_total *total = total_of(replay, lock);
    uint64_t held_ns = replay->now_ns - lock->taken_ns;
    if (total->holds.count == 0 || held_ns > total->holds.most) {
        total->longest_holder = lock->holder->party;
        total->longest_holder_stack = lock->holder_stack;
        total->longest_hold_start_ns = lock->taken_ns;
    }
    sonde_distribution_add(&total->holds, held_ns);
}

/* The holder that waits for no lock; or in a cycle, the actor itself or another that waits. */
static const struct sonde_actor *end_of_chain(const struct sonde_replay *replay,
                                              const struct sonde_actor *actor)
{
    const struct sonde_actor *link = actor;
    for (size_t steps = 0; steps < replay->waiting.count && link && link->waits.count; steps++)
        if ((link = sonde_awaited_lock(link)->holder) == actor)
            break;
    return link;
}

static void began_wait(struct sonde_replay *replay, struct sonde_actor *actor)
{
    if (end_of_chain(replay, actor) != actor)
        return;
    struct sonde_deadlock deadlock = {.start_ns = replay->now_ns};
    bool is_selected = false;
    const struct sonde_actor *link = actor;
    do {
        const struct sonde_open_wait *open = &link->waits.items[link->waits.count - 1];
        struct sonde_lock_wait wait = describe_wait(replay, link, open, SONDE_ENDED_UNFINISHED);
        link = open->lock->holder;
        wait.holder = link->party;
        wait.holder_stack = open->lock->holder_stack;
        is_selected |= open->is_selected;
        SONDE_APPEND(deadlock.cycle, wait);
    } while (link != actor);
    struct summing *summing = replay->context;
    if (is_selected)
        SONDE_APPEND(summing->totals.deadlocks, deadlock);
    else
        free(deadlock.cycle.items);
}

/* A cycle was no deadlock if one of its waits ends, as by a timeout. */
static void review_deadlocks(struct sonde_lock_totals *totals, const struct sonde_lock_wait *ended,
                             enum sonde_wait_ending ending)
{
    size_t kept = 0;
    for (size_t i = 0; i < totals->deadlocks.count; i++) {
        struct sonde_deadlock deadlock = totals->deadlocks.items[i];
        bool is_broken = false;
        for (size_t j = 0; j < deadlock.cycle.count; j++) {
            struct sonde_lock_wait *wait = &deadlock.cycle.items[j];
            if (wait->start_ns != ended->start_ns ||
                !sonde_same_party(&wait->waiter, &ended->waiter))
                continue;
            wait->duration_ns = ended->duration_ns;
            is_broken = ending == SONDE_ENDED_AS_SEEN;
        }
        if (is_broken)
            free(deadlock.cycle.items);
        else
            totals->deadlocks.items[kept++] = deadlock;
    }
    totals->deadlocks.count = kept;
}

static struct sonde_ranked_party ranked(const struct sonde_actor *actor)
{
    return (struct sonde_ranked_party){actor->party, actor->priority};
}

static bool is_less_urgent(const struct sonde_actor *one, const struct sonde_actor *other)
{
    return one && other && one->has_priority && other->has_priority &&
           one->priority < other->priority;
}

static bool has_same_parties(const struct sonde_inversion *one, const struct sonde_inversion *other)
{
    return one->lock.address == other->lock.address &&
           sonde_same_party(&one->waiter.party, &other->waiter.party) &&
           sonde_same_party(&one->holder.party, &other->holder.party) &&
           sonde_same_party(&one->runner.party, &other->runner.party);
}

static void suspect_inversion(struct sonde_replay *replay, const struct sonde_actor *waiter,
                              uint64_t ns)
{
    const struct sonde_actor *holder = end_of_chain(replay, waiter);
    if (!holder || (holder->activity != SONDE_IS_PREEMPTED && holder->activity != SONDE_IS_WOKEN))
        return;
    const struct sonde_actor *runner = sonde_replay_occupant(replay, holder->cpu);
    if (!is_less_urgent(holder, runner) || !is_less_urgent(runner, waiter))
        return;
    struct summing *summing = replay->context;
    struct suspicion *suspicion = SONDE_AT(summing->suspicions, waiter->index);
    suspicion->lock = sonde_awaited_lock(waiter);
    struct sonde_inversion seen = {suspicion->lock->name, ranked(waiter), ranked(holder),
                                   ranked(runner), .count = 1};
    size_t i = 0;
    while (i < suspicion->inversions.count &&
           !has_same_parties(&suspicion->inversions.items[i], &seen))
        i++;
    if (i == suspicion->inversions.count)
        SONDE_APPEND(suspicion->inversions, seen);
    suspicion->inversions.items[i].total_ns += ns;
}

static void passes(struct sonde_replay *replay, uint64_t ns)
{
    for (size_t i = 0; i < replay->waiting.count; i++)
        if (replay->waiting.items[i]->has_priority)
            suspect_inversion(replay, replay->waiting.items[i], ns);
}

/* One wait is one inversion, which is named after the runner that took the most of it. */
static void add_inversion(struct sonde_lock_totals *totals, const struct suspicion *suspicion,
                          const struct sonde_lock_wait *wait)
{
    struct sonde_inversion inversion = suspicion->inversions.items[0];
    uint64_t ns = 0;
    for (size_t i = 0; i < suspicion->inversions.count; i++) {
        ns += suspicion->inversions.items[i].total_ns;
        if (suspicion->inversions.items[i].total_ns > inversion.total_ns)
            inversion = suspicion->inversions.items[i];
    }
    inversion.total_ns = inversion.longest_ns = ns;
    inversion.wait = *wait;
    for (size_t i = 0; i < totals->inversions.count; i++) {
        struct sonde_inversion *known = &totals->inversions.items[i];
        if (!has_same_parties(known, &inversion))
            continue;
        uint64_t count = known->count + 1, total_ns = known->total_ns + ns;
        if (ns > known->longest_ns)
            *known = inversion;
        known->count = count;
        known->total_ns = total_ns;
        return;
    }
    SONDE_APPEND(totals->inversions, inversion);
}

static void add_contention(struct summing *summing, struct sonde_lock_total *total, uint32_t lock,
                           const struct sonde_lock_wait *wait)
{
    const uint32_t key[] = {lock, wait->waiter_stack, wait->holder_stack, wait->holder.kind};
    uint32_t id = sonde_intern(&summing->contention_keys, key, sizeof key);
    if (id == summing->contention_places.count)
        SONDE_APPEND(summing->contention_places, total->contentions.count);
    struct sonde_contention *contention =
        SONDE_AT(total->contentions, summing->contention_places.items[id]);
    if (contention->count++ == 0 || wait->duration_ns > contention->longest.duration_ns)
        contention->longest = *wait;
    contention->total_ns += wait->duration_ns;
}

static void ends_wait(struct sonde_replay *replay, struct sonde_actor *actor,
                      const struct sonde_open_wait *open, enum sonde_wait_ending ending)
{
    struct summing *summing = replay->context;
    struct sonde_lock_wait wait = describe_wait(replay, actor, open, ending);
    struct suspicion *suspicion = SONDE_AT(summing->suspicions, actor->index);
    review_deadlocks(&summing->totals, &wait, ending);
    if (suspicion->lock == open->lock) {
        if (open->is_selected)
            add_inversion(&summing->totals, suspicion, &wait);
        free(suspicion->inversions.items);
        *suspicion = (struct suspicion){0};
    }
    if (!open->is_selected)
        return;
    struct sonde_lock_total *total = total_of(replay, open->lock);
    if (ending == SONDE_ENDED_UNKNOWN) {
        total->unknown_waits++;
        return;
    }
    sonde_distribution_add(&total->waits, wait.duration_ns);
    add_contention(summing, total, open->lock->index, &wait);
}

static int compare_contentions(const void *first, const void *second)
{
    const struct sonde_contention *a = first, *b = second;
    return a->total_ns != b->total_ns ? SONDE_COMPARE(b->total_ns, a->total_ns)
                                      : SONDE_COMPARE(a->longest.start_ns, b->longest.start_ns);
}

/* Waiting for what nobody holds, such as an empty queue, is seldom a fault. */
static bool is_contended(const struct sonde_lock_total *total)
{
    return total->waits.count > 0 && total->holds.count > 0;
}

static int compare_locks(const void *first, const void *second)
{
    const struct sonde_lock_total *a = first, *b = second;
    if (is_contended(a) != is_contended(b))
        return is_contended(a) ? -1 : 1;
    if (a->waits.sum != b->waits.sum)
        return SONDE_COMPARE(b->waits.sum, a->waits.sum);
    return a->holds.sum != b->holds.sum ? SONDE_COMPARE(b->holds.sum, a->holds.sum)
                                        : SONDE_COMPARE(a->lock.address, b->lock.address);
}

static int compare_inversions(const void *first, const void *second)
{
    const struct sonde_inversion *a = first, *b = second;
    return a->longest_ns != b->longest_ns ? SONDE_COMPARE(b->longest_ns, a->longest_ns)
                                          : SONDE_COMPARE(a->wait.start_ns, b->wait.start_ns);
}

struct sonde_lock_totals sonde_total_locks(struct sonde_profile *profile)
{
    static const struct sonde_replay_visitor visitor = {.passes = passes,
                                                        .sees = sees,
                                                        .began_wait = began_wait,
                                                        .ends_wait = ends_wait,
                                                        .ends_hold = ends_hold};
    struct summing summing = {0};
    sonde_replay(profile, &visitor, &summing);
    free(summing.suspicions.items);
    free(summing.contention_places.items);
    sonde_interner_free(&summing.contention_keys);

    struct sonde_lock_totals totals = summing.totals;
    size_t kept = 0;
    for (size_t i = 0; i < totals.locks.count; i++) {
        SONDE_SORT(totals.locks.items[i].contentions, compare_contentions);
        /* The filter left nothing of a lock that has no kind yet. */
        if (totals.locks.items[i].lock.kind)
            totals.locks.items[kept++] = totals.locks.items[i];
    }
    totals.locks.count = kept;
    SONDE_SORT(totals.locks, compare_locks);
    SONDE_SORT(totals.inversions, compare_inversions);
    return totals;
}

void sonde_lock_totals_free(struct sonde_lock_totals *totals)
{
    for (size_t i = 0; i < totals->locks.count; i++) {
        sonde_distribution_free(&totals->locks.items[i].waits);
        sonde_distribution_free(&totals->locks.items[i].holds);
        free(totals->locks.items[i].contentions.items);
    }
    for (size_t i = 0; i < totals->deadlocks.count; i++)
        free(totals->deadlocks.items[i].cycle.items);
    free(totals->locks.items);
    free(totals->inversions.items);
    free(totals->deadlocks.items);
}
