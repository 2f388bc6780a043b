/* Follows which thread or handler each CPU runs, and what the other threads wait for. */
#include "latency/replay.h"

#include "analysis/weight.h"

#define SCHEDULE_TYPES \
    (SONDE_BIT_OF(CONTEXT_SWITCH) | SONDE_BIT_OF(WAKEUP) | SONDE_BIT_OF(INTERRUPT))
#define REPLAYED_TYPES                                                                          \
    (SCHEDULE_TYPES | SONDE_BIT_OF(LOCK) | SONDE_BIT_OF(PRIORITY) | SONDE_BIT_OF(THREAD_EXIT) | \
     SONDE_BIT_OF(LOST))

void sonde_remove_actor(struct sonde_actors *list, const struct sonde_actor *actor)
{
    for (size_t i = list->count; i-- > 0;) {
        if (list->items[i] == actor) {
            list->items[i] = list->items[--list->count];
            return;
        }
    }
}

static struct sonde_actor *actor_for(struct sonde_replay *replay, struct sonde_party party,
                                     uint32_t cpu)
{
    bool is_per_cpu = party.kind != SONDE_PARTY_THREAD || party.thread->is_idle;
    const uint64_t key[] = {sonde_key_pair(party.kind, is_per_cpu ? cpu : 0),
                            party.thread ? party.thread->index : party.number};
    uint32_t index = sonde_intern(&replay->actor_keys, key, sizeof key);
    if (index == replay->actors.count) {
        struct sonde_actor *actor = sonde_allocate(1, sizeof *actor);
        *actor = (struct sonde_actor){.index = index, .party = party, .cpu = cpu};
        SONDE_APPEND(replay->actors, actor);
    }
    return replay->actors.items[index];
}

/* A thread that only ever woke one of the recording's has no run time in it. */
static struct sonde_party party_for(const struct sonde_replay *replay,
                                    const struct sonde_profile_thread *thread)
{
    const struct sonde_facts *facts = sonde_profile_facts(replay->profile);
    if (!thread || (!facts->is_whole_system && facts->has_run_time && !thread->has_run_time))
        return (struct sonde_party){.kind = SONDE_PARTY_OUTSIDE};
    return (struct sonde_party){.kind = SONDE_PARTY_THREAD, .thread = thread};
}

static void list_threads(struct sonde_replay *replay)
{
    size_t count = 0;
    while (sonde_profile_thread(replay->profile, count))
        count++;
    while (count-- > 0) {
        const struct sonde_profile_thread *thread = sonde_profile_thread(replay->profile, count);
        uint64_t *first =
            sonde_map_at(&replay->first_threads,
                         sonde_key_pair((uint32_t)thread->process->pid, (uint32_t)thread->tid));
        *SONDE_AT(replay->next_threads, count) = (uint32_t)*first;
        *first = count + 1;
    }
}

/* The life of this pid and tid that began last, or else the first to come. */
static struct sonde_actor *actor_with_ids(struct sonde_replay *replay, int64_t pid, int64_t tid,
                                          uint32_t cpu)
{
    uint64_t *first =
        sonde_map_find(&replay->first_threads, sonde_key_pair((uint32_t)pid, (uint32_t)tid));
    const struct sonde_profile_thread *thread = NULL;
    if (first) {
        for (uint32_t next;
             (next = replay->next_threads.items[*first - 1]) != 0 &&
             sonde_profile_thread(replay->profile, next - 1)->start_ns <= replay->now_ns;)
            *first = next;
        thread = sonde_profile_thread(replay->profile, *first - 1);
    }
    return actor_for(replay, party_for(replay, thread), cpu);
}

struct sonde_actor *sonde_replay_occupant(const struct sonde_replay *replay, uint32_t cpu)
{
    if (cpu >= replay->cpus.count)
        return NULL;
    const struct sonde_replayed_cpu *state = &replay->cpus.items[cpu];
    return state->handlers.count ? state->handlers.items[state->handlers.count - 1].actor
                                 : state->thread;
}

static bool knows_schedule(const struct sonde_replay *replay)
{
    return replay->now_ns >= replay->schedule_known_from_ns &&
           sonde_profile_facts(replay->profile)->enabled_types & SONDE_BIT_OF(CONTEXT_SWITCH);
}

static void set_activity(struct sonde_replay *replay, struct sonde_actor *actor,
                         enum sonde_activity activity, enum sonde_wait_ending ending)
{
    if (actor->activity == SONDE_IS_WOKEN) {
        if (replay->visitor->ends_delay)
            replay->visitor->ends_delay(replay, actor, actor->cpu, ending);
        sonde_remove_actor(&replay->woken, actor);
    }
    if (actor->will_resume && activity != SONDE_IS_WOKEN) {
        sonde_remove_actor(&replay->resuming, actor);
        actor->will_resume = false;
    }
    actor->activity = activity;
    if (activity == SONDE_IS_WOKEN)
        SONDE_APPEND(replay->woken, actor);
}

/* Without `is_exact`, it has been running since some time that was not seen. */
static void start_running(struct sonde_replay *replay, struct sonde_actor *actor, uint32_t cpu,
                          bool is_exact)
{
    struct sonde_replayed_cpu *state = SONDE_AT(replay->cpus, cpu);
    if (state->thread == actor || !knows_schedule(replay))
        return;
    if (state->thread && state->thread->activity == SONDE_IS_RUNNING && state->thread->cpu == cpu)
        state->thread->activity = SONDE_IS_UNKNOWN;
    is_exact |= actor->will_resume && actor->resume_ns == replay->now_ns;
    actor->cpu = cpu;
    set_activity(replay, actor, SONDE_IS_RUNNING,
                 is_exact ? SONDE_ENDED_AS_SEEN : SONDE_ENDED_UNKNOWN);
    state->thread = actor;
}

static void pass_until(struct sonde_replay *replay, uint64_t time_ns)
{
    if (time_ns <= replay->now_ns)
        return;
    if (replay->visitor->passes)
        replay->visitor->passes(replay, time_ns - replay->now_ns);
    replay->now_ns = time_ns;
}

/* Ends the handlers and resumes the threads whose time has come, and finds the next such time. */
static void do_what_is_due(struct sonde_replay *replay)
{
    replay->due_ns = UINT64_MAX;
    for (size_t i = replay->resuming.count; i-- > 0;) {
        struct sonde_actor *actor = replay->resuming.items[i];
        if (actor->resume_ns > replay->now_ns)
            replay->due_ns = SONDE_MIN(replay->due_ns, actor->resume_ns);
        else
            start_running(replay, actor, actor->cpu, true);
    }
    for (size_t i = 0; i < replay->cpus.count; i++) {
        struct sonde_replayed_cpu *cpu = &replay->cpus.items[i];
        while (cpu->handlers.count &&
               cpu->handlers.items[cpu->handlers.count - 1].end_ns <= replay->now_ns)
            cpu->handlers.count--;
        if (cpu->handlers.count)
            replay->due_ns =
                SONDE_MIN(replay->due_ns, cpu->handlers.items[cpu->handlers.count - 1].end_ns);
    }
}

/* What is due at the very time of an event waits for it, as the event may be a handler's last. */
static void advance(struct sonde_replay *replay, uint64_t time_ns)
{
    while (replay->due_ns < time_ns) {
        pass_until(replay, replay->due_ns);
        do_what_is_due(replay);
    }
    pass_until(replay, time_ns);
}

static void enter_handler(struct sonde_replay *replay, const struct sonde_event *event)
{
    if (!event->has_duration)
        return;
    if (replay->due_ns <= replay->now_ns)
        do_what_is_due(replay);
    struct sonde_party party = {SONDE_PARTY_HANDLER, NULL, event->interrupt.number,
                                event->interrupt.name};
    struct sonde_running_handler handler = {
        actor_for(replay, party, event->cpu),
        event->time_ns + SONDE_MIN(event->duration_ns, UINT64_MAX - event->time_ns)};
    struct sonde_replayed_cpu *cpu = SONDE_AT(replay->cpus, event->cpu);
    handler.actor->activity = SONDE_IS_RUNNING;
    SONDE_APPEND(cpu->handlers, handler);
    replay->due_ns = SONDE_MIN(replay->due_ns, handler.end_ns);
}

static void switch_threads(struct sonde_replay *replay, struct sonde_actor *leaving,
                           const struct sonde_event *event)
{
    if (!knows_schedule(replay))
        return;
    set_activity(replay, leaving,
                 event->context_switch.has_exited   ? SONDE_HAS_EXITED
                 : event->context_switch.is_blocked ? SONDE_IS_BLOCKED
                                                    : SONDE_IS_PREEMPTED,
                 SONDE_ENDED_UNKNOWN);
    leaving->stack = event->stack;
    leaving->cpu = event->has_duration ? event->context_switch.resumed_cpu : event->cpu;
    /* If it follows a thread outside the recording, no event will say that it is back. */
    if (event->has_duration && !sonde_profile_facts(replay->profile)->is_whole_system) {
        leaving->will_resume = true;
        leaving->resume_ns = event->time_ns + event->duration_ns;
        SONDE_APPEND(replay->resuming, leaving);
        replay->due_ns = SONDE_MIN(replay->due_ns, leaving->resume_ns);
    }
    SONDE_AT(replay->cpus, event->cpu)->thread = NULL;
    start_running(replay,
                  actor_with_ids(replay, event->context_switch.next_pid,
                                 event->context_switch.next_tid, event->cpu),
                  event->cpu, true);
}

static void wake(struct sonde_replay *replay, const struct sonde_actor *current,
                 const struct sonde_event *event)
{
    struct sonde_actor *woken =
        actor_with_ids(replay, event->wakeup.pid, event->wakeup.tid, event->cpu);
    struct sonde_party waker = current->party;
    if (event->wakeup.is_by_interrupt)
        waker = (struct sonde_party){SONDE_PARTY_HANDLER, NULL, event->wakeup.interrupt,
                                     event->wakeup.interrupt_name};
    if (woken->party.kind != SONDE_PARTY_THREAD)
        return;
    if (replay->visitor->wakes)
        replay->visitor->wakes(replay, event, woken, &waker);
    if (knows_schedule(replay) &&
        (woken->activity == SONDE_IS_BLOCKED || woken->activity == SONDE_IS_UNKNOWN))
        set_activity(replay, woken, SONDE_IS_WOKEN, SONDE_ENDED_UNKNOWN);
}

static void forget_schedule(struct sonde_replay *replay, enum sonde_wait_ending ending)
{
    for (size_t i = 0; i < replay->actors.count; i++)
        set_activity(replay, replay->actors.items[i], SONDE_IS_UNKNOWN, ending);
    for (size_t i = 0; i < replay->cpus.count; i++)
        replay->cpus.items[i].thread = NULL;
}

static void note_loss(struct sonde_replay *replay, const struct sonde_event *loss)
{
    uint64_t end_ns = loss->time_ns + loss->duration_ns + 1;
    if (SONDE_TYPE_BIT(loss->lost.type) & SCHEDULE_TYPES) {
        replay->schedule_known_from_ns = SONDE_MAX(replay->schedule_known_from_ns, end_ns);
        forget_schedule(replay, SONDE_ENDED_UNKNOWN);
    } else if (loss->lost.type == SONDE_TYPE_LOCK) {
        replay->locks_known_from_ns = SONDE_MAX(replay->locks_known_from_ns, end_ns);
        sonde_replay_end_locks(replay, SONDE_ENDED_UNKNOWN);
    } else if (loss->lost.type == SONDE_TYPE_PRIORITY) {
        replay->priorities_known_from_ns = SONDE_MAX(replay->priorities_known_from_ns, end_ns);
        for (size_t i = 0; i < replay->actors.count; i++)
            replay->actors.items[i]->has_priority = false;
    }
}

/* A lock that a handler takes is the handler's, not the interrupted thread's. */
static struct sonde_actor *lock_user(const struct sonde_replay *replay, struct sonde_actor *thread,
                                     uint32_t cpu)
{
    struct sonde_actor *occupant = sonde_replay_occupant(replay, cpu);
    return occupant && occupant->party.kind == SONDE_PARTY_HANDLER ? occupant : thread;
}

/* An event is the leaving thread's for a moment after its switch, so switches count for more. */
static bool shows_who_runs(const struct sonde_replay *replay, const struct sonde_actor *actor,
                           const struct sonde_event *event)
{
    if (event->type == SONDE_TYPE_PRIORITY || event->type == SONDE_TYPE_THREAD_EXIT)
        return false;
    const struct sonde_actor *known =
        event->cpu < replay->cpus.count ? replay->cpus.items[event->cpu].thread : NULL;
    return event->type == SONDE_TYPE_CONTEXT_SWITCH || !known ||
           (known->party.kind == SONDE_PARTY_OUTSIDE &&
            !(actor->will_resume && actor->resume_ns > replay->now_ns) &&
            (actor->will_resume || actor->activity != SONDE_IS_BLOCKED) &&
            actor->activity != SONDE_HAS_EXITED);
}

static void follow(struct sonde_replay *replay, const struct sonde_event *event)
{
    struct sonde_actor *actor = actor_for(replay, party_for(replay, event->thread), event->cpu);
    if (shows_who_runs(replay, actor, event))
        start_running(replay, actor, event->cpu, false);
    if (replay->visitor->sees)
        replay->visitor->sees(replay, event);
    switch (event->type) {
    case SONDE_TYPE_CONTEXT_SWITCH:
        switch_threads(replay, actor, event);
        break;
    case SONDE_TYPE_INTERRUPT:
        enter_handler(replay, event);
        break;
    case SONDE_TYPE_WAKEUP:
        wake(replay, actor, event);
        break;
    case SONDE_TYPE_LOCK:
        sonde_replay_lock_event(replay, lock_user(replay, actor, event->cpu), event);
        break;
    case SONDE_TYPE_PRIORITY:
        actor->has_priority = replay->now_ns >= replay->priorities_known_from_ns;
        actor->priority = event->priority;
        break;
    default:
        sonde_replay_end_waits(replay, actor, SONDE_ENDED_BY_EXIT);
        set_activity(replay, actor, SONDE_HAS_EXITED, SONDE_ENDED_UNKNOWN);
    }
}

static void free_replay(struct sonde_replay *replay)
{
    for (size_t i = 0; i < replay->actors.count; i++) {
        free(replay->actors.items[i]->waits.items);
        free(replay->actors.items[i]);
    }
    for (size_t i = 0; i < replay->locks.count; i++)
        free(replay->locks.items[i]);
    for (size_t i = 0; i < replay->cpus.count; i++)
        free(replay->cpus.items[i].handlers.items);
    void *const arrays[] = {replay->actors.items,      replay->woken.items, replay->waiting.items,
                            replay->resuming.items,    replay->locks.items, replay->cpus.items,
                            replay->next_threads.items};
    for (size_t i = 0; i < SONDE_COUNT(arrays); i++)
        free(arrays[i]);
    sonde_interner_free(&replay->actor_keys);
    sonde_interner_free(&replay->lock_keys);
    sonde_map_free(&replay->first_threads);
}

void sonde_replay(struct sonde_profile *profile, const struct sonde_replay_visitor *visitor,
                  void *context)
{
    const struct sonde_facts *facts = sonde_profile_facts(profile);
    struct sonde_replay replay = {.profile = profile,
                                  .visitor = visitor,
                                  .context = context,
                                  .now_ns = facts->start_ns,
                                  .due_ns = UINT64_MAX};
    list_threads(&replay);
    sonde_profile_rewind(profile, REPLAYED_TYPES);
    for (const struct sonde_event *event; (event = sonde_profile_next_unfiltered(profile));) {
        advance(&replay, event->time_ns);
        if (event->type == SONDE_TYPE_LOST)
            note_loss(&replay, event);
        else
            follow(&replay, event);
    }
    advance(&replay, facts->end_ns);
    /* An input that is cut short has some CPUs' events for longer than others'. */
    enum sonde_wait_ending ending =
        facts->lacks_its_end ? SONDE_ENDED_UNKNOWN : SONDE_ENDED_UNFINISHED;
    sonde_replay_end_locks(&replay, ending);
    forget_schedule(&replay, ending);
    free_replay(&replay);
}
