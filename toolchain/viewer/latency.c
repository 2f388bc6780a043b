/* Interrupts, wake-ups and locks: the timeline's intervals, and the figures of `report --locks`. */
#include "latency/locks.h"
#include "latency/wakeups.h"
#include "viewer/intervals.h"

/* A handler has no thread, and gets the index after the last. */
static uint64_t thread_of(struct page_data *data, const struct sonde_party *party)
{
    return party->thread ? party->thread->index : data->thread_count;
}

static uint64_t label_of(struct page_data *data, const struct sonde_party *party)
{
    return data_string(data, sonde_party_label(party).text);
}

static void add_interrupts(struct page_data *data)
{
    struct interval_list handlers = {.nests_by_cpu = true}, sections = {.nests_by_cpu = true};
    sonde_profile_rewind(data->profile, SONDE_BIT_OF(INTERRUPT) | SONDE_BIT_OF(INTERRUPTS_OFF));
    for (const struct sonde_event *event; (event = sonde_profile_next(data->profile));) {
        struct interval interval = interval_of(data, event);
        if (event->type == SONDE_TYPE_INTERRUPT) {
            SONDE_APPEND(handlers, interval);
        } else if (event->type == SONDE_TYPE_INTERRUPTS_OFF) {
            interval.start_ns -= SONDE_MIN(interval.duration_ns, interval.start_ns);
            SONDE_APPEND(sections, interval);
        }
    }
    add_intervals(data, "interrupts", &handlers);
    sort_intervals(&sections);
    add_intervals(data, "masked", &sections);
}

struct gathering {
    struct page_data *data;
    struct interval_list list;
};

/* It lasts from being made ready to running. Its CPU and stack are the waker's. */
static void keep_wakeup(void *context, const struct sonde_wakeup *wakeup)
{
    struct gathering *gathering = context;
    if (!wakeup->has_run && !wakeup->is_unfinished)
        return;
    struct interval delay = {
        .start_ns = wakeup->ready_ns,
        .duration_ns = wakeup->run_ns - wakeup->ready_ns,
        .thread = wakeup->thread->index,
        .cpu = wakeup->ready_cpu,
        .stack = wakeup->waker_stack,
        .outcome = wakeup->has_run ? OUTCOME_DONE : OUTCOME_UNFINISHED,
        .other = (uint32_t)label_of(gathering->data, &wakeup->waker),
        .other_thread = (uint32_t)thread_of(gathering->data, &wakeup->waker),
    };
    SONDE_APPEND(gathering->list, delay);
}

static void keep_lock_wait(void *context, const struct sonde_lock_wait *wait)
{
    struct gathering *gathering = context;
    struct page_data *data = gathering->data;
    struct interval interval = {
        .start_ns = wait->start_ns,
        .duration_ns = wait->duration_ns,
        .thread = (uint32_t)thread_of(data, &wait->waiter),
        .cpu = wait->cpu,
        .stack = wait->waiter_stack,
        .name = (uint32_t)data_string(data, sonde_lock_label(&wait->lock).text),
        .outcome = wait->is_unfinished ? OUTCOME_UNFINISHED : OUTCOME_DONE,
        .other = (uint32_t)label_of(data, &wait->holder),
        .other_thread = (uint32_t)thread_of(data, &wait->holder),
    };
    SONDE_APPEND(gathering->list, interval);
}

void add_latency_tracks(struct page_data *data)
{
    add_interrupts(data);
    struct gathering wakeups = {.data = data}, lock_waits = {.data = data};
    if (data->facts->events[SONDE_TYPE_WAKEUP])
        sonde_walk_wakeups(data->profile, keep_wakeup, &wakeups);
    if (data->facts->events[SONDE_TYPE_LOCK])
        sonde_walk_lock_waits(data->profile, keep_lock_wait, &lock_waits);
    sort_intervals(&wakeups.list);
    sort_intervals(&lock_waits.list);
    add_intervals(data, "wakeups", &wakeups.list);
    add_intervals(data, "lockWaits", &lock_waits.list);
}

/* One wait for a lock, in the tables of locks, inversions and deadlocks. */
#define WAIT_COLUMNS \
    "time", "duration", "thread", "name", "waiter", "holder", "stack", "holderStack"
#define WAIT_VALUES(data, wait)                                                                   \
    data_time(data, (wait)->start_ns), (wait)->duration_ns, thread_of(data, &(wait)->waiter),     \
        data_string(data, sonde_lock_label(&(wait)->lock).text), label_of(data, &(wait)->waiter), \
        label_of(data, &(wait)->holder), data_stack(data, (wait)->waiter_stack),                  \
        data_stack(data, (wait)->holder_stack)

static void add_lock(struct page_data *data, struct table *table, struct sonde_lock_total *lock)
{
    struct sonde_lock_wait longest = {.lock = lock->lock};
    for (size_t i = 0; i < lock->contentions.count; i++) {
        if (lock->contentions.items[i].longest.duration_ns >= longest.duration_ns)
            longest = lock->contentions.items[i].longest;
    }
    TABLE_ROW(table, WAIT_VALUES(data, &longest), data_string(data, lock->lock.kind), lock->taken,
              lock->waits.count, lock->unknown_waits, lock->waits.sum, lock->holds.count,
              lock->holds.sum, lock->holds.most, data_time(data, lock->longest_hold_start_ns),
              thread_of(data, &lock->longest_holder), label_of(data, &lock->longest_holder),
              data_stack(data, lock->longest_holder_stack));
}

void add_locks(struct page_data *data)
{
    if (!data->facts->events[SONDE_TYPE_LOCK])
        return;
    struct sonde_lock_totals totals = sonde_total_locks(data->profile);
    struct table *locks = data_table(data, "locks");
    TABLE_COLUMNS(locks, WAIT_COLUMNS, "kind", "taken", "waits", "unknownWaits", "waited", "holds",
                  "held", "longestHold", "holdTime", "holdThread", "holdParty", "holdStack");
    for (size_t i = 0; i < totals.locks.count; i++)
        add_lock(data, locks, &totals.locks.items[i]);

    struct table *inversions = data_table(data, "inversions");
    TABLE_COLUMNS(inversions, WAIT_COLUMNS, "keptOff", "runner", "longest", "count");
    for (size_t i = 0; i < totals.inversions.count; i++) {
        const struct sonde_inversion *each = &totals.inversions.items[i];
        TABLE_ROW(inversions, WAIT_VALUES(data, &each->wait), label_of(data, &each->holder.party),
                  label_of(data, &each->runner.party), each->longest_ns, each->count);
    }

    struct table *deadlocks = data_table(data, "deadlocks");
    TABLE_COLUMNS(deadlocks, WAIT_COLUMNS, "cycle");
    for (size_t i = 0; i < totals.deadlocks.count; i++) {
        for (size_t k = 0; k < totals.deadlocks.items[i].cycle.count; k++)
            TABLE_ROW(deadlocks, WAIT_VALUES(data, &totals.deadlocks.items[i].cycle.items[k]), i);
    }
    sonde_lock_totals_free(&totals);
}
