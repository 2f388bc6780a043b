/* Follows one thread through a replay, and notes the chain behind each moment of its wait. */
#include "latency/why.h"

enum {
    LONGEST_CHAIN = 16,
    MOST_PHASES = 1024 /* the time of any more is told as unknown */
};

struct inquiry {
    int64_t tid;
    uint64_t time_ns;
    struct sonde_explanation found;
    bool is_done;
    struct sonde_actor *subject;
    size_t actors_seen;
    size_t last_phase;
    struct sonde_until until;               /* the latest turn of events in that phase's chain */
    SONDE_ARRAY(struct sonde_party) wakers; /* by actor */
};

static struct sonde_link link_of(const struct sonde_replay *replay, const struct sonde_actor *actor)
{
    struct sonde_link link = {actor->party, actor->activity, .has_priority = actor->has_priority,
                              .priority = actor->priority};
    const struct sonde_actor *occupant = sonde_replay_occupant(replay, actor->cpu);
    bool is_ready = actor->activity == SONDE_IS_WOKEN || actor->activity == SONDE_IS_PREEMPTED;
    if (is_ready || (actor->activity == SONDE_IS_RUNNING && occupant != actor))
        link.occupant = sonde_party_of(occupant);
    if (is_ready || actor->activity == SONDE_IS_BLOCKED)
        link.stack = actor->stack;
    /* One that is ready lacks only a CPU, and one that runs after the lock's release is on its way.
     */
    const struct sonde_replayed_lock *lock = sonde_awaited_lock(actor);
    if (lock && !is_ready && (lock->holder || actor->activity != SONDE_IS_RUNNING)) {
        link.awaits_lock = true;
        link.lock = lock->name;
        link.stack = actor->waits.items[actor->waits.count - 1].stack;
        link.holder_stack = lock->holder ? lock->holder_stack : 0;
    }
    return link;
}

static void find_chain(const struct sonde_replay *replay, const struct sonde_actor *actor,
                       struct sonde_phase_of_wait *phase)
{
    while (actor && phase->chain.count < LONGEST_CHAIN) {
        for (size_t i = 0; i < phase->chain.count; i++)
            phase->is_cycle |= sonde_same_party(&phase->chain.items[i].party, &actor->party);
        if (phase->is_cycle)
            return;
        struct sonde_link link = link_of(replay, actor);
        SONDE_APPEND(phase->chain, link);
        actor = link.awaits_lock ? sonde_awaited_lock(actor)->holder : NULL;
    }
}

static bool has_same_chain(const struct sonde_phase_of_wait *one,
                           const struct sonde_phase_of_wait *other)
{
    if (one->chain.count != other->chain.count || one->is_cycle != other->is_cycle)
        return false;
    for (size_t i = 0; i < one->chain.count; i++) {
        const struct sonde_link *a = &one->chain.items[i], *b = &other->chain.items[i];
        if (!sonde_same_party(&a->party, &b->party) || a->activity != b->activity ||
            a->awaits_lock != b->awaits_lock || a->lock.address != b->lock.address ||
            !sonde_same_party(&a->occupant, &b->occupant))
            return false;
    }
    return true;
}

static void end_stretch(struct inquiry *inquiry)
{
    if (inquiry->found.phases.count && inquiry->until.what != SONDE_UNTIL_NOTHING_SEEN)
        inquiry->found.phases.items[inquiry->last_phase].until = inquiry->until;
}

static void add_stretch(struct sonde_replay *replay, uint64_t ns)
{
    struct inquiry *inquiry = replay->context;
    struct sonde_explanation *found = &inquiry->found;
    struct sonde_phase_of_wait phase = {.start_ns = replay->now_ns};
    if (found->phases.count < MOST_PHASES)
        find_chain(replay, inquiry->subject, &phase);
    else
        SONDE_APPEND(phase.chain, (struct sonde_link){.party = inquiry->subject->party});
    size_t i = 0;
    while (i < found->phases.count && !has_same_chain(&found->phases.items[i], &phase))
        i++;
    if (i != inquiry->last_phase)
        end_stretch(inquiry);
    bool is_new = i == found->phases.count;
    if (is_new)
        SONDE_APPEND(found->phases, phase);
    else
        free(phase.chain.items);
    found->phases.items[i].stretches += is_new || i != inquiry->last_phase;
    found->phases.items[i].total_ns += ns;
    inquiry->last_phase = i;
    inquiry->until = (struct sonde_until){0};
}

/* A tid may have several lives, of which the latest is meant. */
static void find_subject(const struct sonde_replay *replay, struct inquiry *inquiry)
{
    for (; inquiry->actors_seen < replay->actors.count && !inquiry->found.thread;
         inquiry->actors_seen++) {
        struct sonde_actor *actor = replay->actors.items[inquiry->actors_seen];
        if (actor->party.thread && actor->party.thread->tid == inquiry->tid)
            inquiry->subject = actor;
    }
}

static bool is_waiting(const struct inquiry *inquiry)
{
    const struct sonde_actor *subject = inquiry->subject;
    if (subject->waits.count)
        return true;
    if (subject->activity == SONDE_IS_UNKNOWN)
        return inquiry->found.thread;
    return subject->activity != SONDE_IS_RUNNING && subject->activity != SONDE_HAS_EXITED;
}

static void passes(struct sonde_replay *replay, uint64_t ns)
{
    struct inquiry *inquiry = replay->context;
    struct sonde_explanation *found = &inquiry->found;
    find_subject(replay, inquiry);
    if (inquiry->is_done || !inquiry->subject)
        return;
    if (is_waiting(inquiry)) {
        if (!found->thread)
            *found = (struct sonde_explanation){inquiry->subject->party.thread, replay->now_ns,
                                                .is_unfinished = true};
        add_stretch(replay, ns);
        found->end_ns = replay->now_ns + ns;
    } else if (found->thread && found->end_ns > inquiry->time_ns) {
        end_stretch(inquiry);
        found->is_unfinished = false;
        inquiry->is_done = true;
    } else {
        sonde_explanation_free(found);
    }
}

/* Whether the present phase ends with this party, or waits for it to leave the CPU. */
static bool is_in_the_way(const struct inquiry *inquiry, const struct sonde_party *party)
{
    if (inquiry->is_done || inquiry->found.phases.count == 0)
        return false;
    const struct sonde_phase_of_wait *phase = &inquiry->found.phases.items[inquiry->last_phase];
    const struct sonde_link *last = &phase->chain.items[phase->chain.count - 1];
    return sonde_same_party(&last->party, party) || sonde_same_party(&last->occupant, party);
}

static void wakes(struct sonde_replay *replay, const struct sonde_event *event,
                  struct sonde_actor *woken, const struct sonde_party *waker)
{
    (void)event;
    struct inquiry *inquiry = replay->context;
    *SONDE_AT(inquiry->wakers, woken->index) = *waker;
    if (is_in_the_way(inquiry, &woken->party))
        inquiry->until = (struct sonde_until){SONDE_UNTIL_WOKEN, woken->party, .agent = *waker};
}

static void ends_hold(struct sonde_replay *replay, const struct sonde_replayed_lock *lock,
                      enum sonde_wait_ending ending)
{
    struct inquiry *inquiry = replay->context;
    if (ending == SONDE_ENDED_AS_SEEN && is_in_the_way(inquiry, &lock->holder->party))
        inquiry->until = (struct sonde_until){SONDE_UNTIL_RELEASED, .subject = lock->holder->party};
}

/* The switch that lets a woken thread run comes just before this. */
static void ends_delay(struct sonde_replay *replay, struct sonde_actor *actor, uint32_t cpu,
                       enum sonde_wait_ending ending)
{
    (void)cpu;
    struct inquiry *inquiry = replay->context;
    if (ending == SONDE_ENDED_AS_SEEN && inquiry->until.what == SONDE_UNTIL_PREEMPTED &&
        actor != inquiry->subject) {
        inquiry->until.agent = actor->party;
        inquiry->until.agents_waker = *SONDE_AT(inquiry->wakers, actor->index);
    }
}

static void sees(struct sonde_replay *replay, const struct sonde_event *event)
{
    struct inquiry *inquiry = replay->context;
    struct sonde_party party = {.kind = SONDE_PARTY_THREAD, .thread = event->thread};
    if (event->type != SONDE_TYPE_CONTEXT_SWITCH || event->thread->is_idle ||
        !is_in_the_way(inquiry, &party))
        return;
    inquiry->until =
        (struct sonde_until){event->context_switch.has_exited   ? SONDE_UNTIL_EXITED
                             : event->context_switch.is_blocked ? SONDE_UNTIL_BLOCKED
                                                                : SONDE_UNTIL_PREEMPTED,
                             .subject = party};
}

struct sonde_explanation sonde_explain_wait(struct sonde_profile *profile, int64_t tid,
                                            uint64_t time_ns)
{
    static const struct sonde_replay_visitor visitor = {.passes = passes,
                                                        .sees = sees,
                                                        .wakes = wakes,
                                                        .ends_delay = ends_delay,
                                                        .ends_hold = ends_hold};
    struct inquiry inquiry = {.tid = tid, .time_ns = time_ns};
    sonde_replay(profile, &visitor, &inquiry);
    free(inquiry.wakers.items);
    return inquiry.found;
}

void sonde_explanation_free(struct sonde_explanation *explanation)
{
    for (size_t i = 0; i < explanation->phases.count; i++)
        free(explanation->phases.items[i].chain.items);
    free(explanation->phases.items);
    *explanation = (struct sonde_explanation){0};
}
