/* Follows who holds each lock, and who waits for it. */
#include "latency/replay.h"

#include "model/variables.h"

/* Waits that never end would otherwise pile up. */
enum {
    DEEPEST_WAITS = 16
};

struct sonde_replayed_lock *sonde_replayed_lock(struct sonde_replay *replay,
                                                const struct sonde_event *event)
{
    bool is_in_process = strcmp(event->lock.kind, "futex") == 0;
    const uint64_t key[] = {event->lock.address, is_in_process ? event->process->index + 1 : 0};
    uint32_t index = sonde_intern(&replay->lock_keys, key, sizeof key);
    if (index == replay->locks.count) {
        struct sonde_replayed_lock *lock = sonde_allocate(1, sizeof *lock);
        lock->index = index;
        lock->name = (struct sonde_lock_name){
            event->lock.address, is_in_process ? event->process : NULL, event->lock.kind, ""};
        SONDE_APPEND(replay->locks, lock);
    }
    struct sonde_replayed_lock *lock = replay->locks.items[index];
    if (*event->lock.name) {
        lock->name.name = event->lock.name;
    } else if (!*lock->name.name && !lock->was_sought && event->stack) {
        lock->name.name =
            sonde_variable_at(replay->profile, event->stack, !is_in_process, event->lock.address);
        lock->was_sought = true;
    }
    return lock;
}

static struct sonde_open_wait *wait_for(const struct sonde_actor *actor,
                                        const struct sonde_replayed_lock *lock)
{
    for (size_t i = 0; i < actor->waits.count; i++)
        if (actor->waits.items[i].lock == lock)
            return &actor->waits.items[i];
    return NULL;
}

static void consider_holder(const struct sonde_replay *replay, struct sonde_open_wait *wait)
{
    const struct sonde_replayed_lock *lock = wait->lock;
    uint64_t held_ns = replay->now_ns - SONDE_MAX(lock->taken_ns, wait->start_ns);
    if (lock->holder && held_ns >= wait->held_ns) {
        wait->holder = lock->holder->party;
        wait->holder_stack = lock->holder_stack;
        wait->held_ns = held_ns;
    }
}

static void end_innermost_wait(struct sonde_replay *replay, struct sonde_actor *actor,
                               enum sonde_wait_ending ending)
{
    struct sonde_open_wait *wait = &actor->waits.items[actor->waits.count - 1];
    consider_holder(replay, wait);
    if (replay->visitor->ends_wait)
        replay->visitor->ends_wait(replay, actor, wait, ending);
    if (--actor->waits.count == 0)
        sonde_remove_actor(&replay->waiting, actor);
}

void sonde_replay_end_waits(struct sonde_replay *replay, struct sonde_actor *actor,
                            enum sonde_wait_ending ending)
{
    while (actor->waits.count)
        end_innermost_wait(replay, actor, ending);
}

static void end_wait(struct sonde_replay *replay, struct sonde_actor *actor,
                     const struct sonde_replayed_lock *lock)
{
    while (wait_for(actor, lock))
        end_innermost_wait(replay, actor,
                           sonde_awaited_lock(actor) == lock ? SONDE_ENDED_AS_SEEN
                                                             : SONDE_ENDED_UNKNOWN);
}

/* A library and the kernel may both tell of one wait for a futex, the one inside the other. */
static void begin_wait(struct sonde_replay *replay, struct sonde_actor *actor,
                       struct sonde_replayed_lock *lock, const struct sonde_event *event)
{
    struct sonde_open_wait *open = wait_for(actor, lock);
    if (open) {
        open->depth += lock->name.process != NULL;
        return;
    }
    if (actor->waits.count == DEEPEST_WAITS)
        sonde_replay_end_waits(replay, actor, SONDE_ENDED_UNKNOWN);
    if (actor->waits.count == 0)
        SONDE_APPEND(replay->waiting, actor);
    SONDE_APPEND(actor->waits, (struct sonde_open_wait){.lock = lock,
                                                        .start_ns = replay->now_ns,
                                                        .stack = event->stack,
                                                        .cpu = event->cpu,
                                                        .is_selected = event->is_selected});
    if (replay->visitor->began_wait)
        replay->visitor->began_wait(replay, actor);
}

static void end_hold(struct sonde_replay *replay, struct sonde_replayed_lock *lock,
                     enum sonde_wait_ending ending)
{
    if (!lock->holder)
        return;
    for (size_t i = 0; i < replay->waiting.count; i++) {
        struct sonde_open_wait *wait = wait_for(replay->waiting.items[i], lock);
        if (wait)
            consider_holder(replay, wait);
    }
    if (replay->visitor->ends_hold)
        replay->visitor->ends_hold(replay, lock, ending);
    lock->holder = NULL;
}

static bool is_spinlock(const struct sonde_replayed_lock *lock)
{
    return strcmp(lock->name.kind, "spinlock") == 0;
}

static void take(struct sonde_replay *replay, struct sonde_actor *actor,
                 struct sonde_replayed_lock *lock, const struct sonde_event *event)
{
    end_wait(replay, actor, lock);
    if (!sonde_can_be_held(&lock->name))
        return;
    if (lock->holder == actor && !is_spinlock(lock)) {
        lock->depth++;
        return;
    }
    lock->awaits_late_release = lock->holder != NULL;
    end_hold(replay, lock, SONDE_ENDED_AS_SEEN);
    lock->holder = actor;
    lock->holder_stack = event->stack;
    lock->holder_cpu = event->cpu;
    lock->taken_ns = replay->now_ns;
    lock->is_selected = event->is_selected;
    lock->depth = 0;
}

/* A spinlock may be held across a switch, so it is its CPU that releases it. */
static void release(struct sonde_replay *replay, const struct sonde_actor *actor,
                    struct sonde_replayed_lock *lock, uint32_t cpu)
{
    bool is_by_holder = is_spinlock(lock) ? lock->holder_cpu == cpu : lock->holder == actor;
    if (!is_by_holder && lock->awaits_late_release)
        lock->awaits_late_release = false;
    else if (lock->depth > 0)
        lock->depth--;
    else
        end_hold(replay, lock, SONDE_ENDED_AS_SEEN);
}

void sonde_replay_lock_event(struct sonde_replay *replay, struct sonde_actor *actor,
                             const struct sonde_event *event)
{
    struct sonde_replayed_lock *lock = sonde_replayed_lock(replay, event);
    struct sonde_open_wait *wait = wait_for(actor, lock);
    if (replay->now_ns < replay->locks_known_from_ns)
        return;
    if (event->lock.step == SONDE_STEP_WAIT)
        begin_wait(replay, actor, lock, event);
    else if (event->lock.step == SONDE_STEP_TAKEN)
        take(replay, actor, lock, event);
    else if (event->lock.step == SONDE_STEP_RELEASED)
        release(replay, actor, lock, event->cpu);
    else if (wait && wait->depth > 0)
        wait->depth--;
    else
        end_wait(replay, actor, lock);
}

void sonde_replay_end_locks(struct sonde_replay *replay, enum sonde_wait_ending ending)
{
    while (replay->waiting.count)
        sonde_replay_end_waits(replay, replay->waiting.items[0], ending);
    for (size_t i = 0; i < replay->locks.count; i++)
        end_hold(replay, replay->locks.items[i], ending);
}
