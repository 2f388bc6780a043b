/* Pairs each wake-up with the thread's next run, and notes what had the CPU in between. */
#include "latency/wakeups.h"

#include "latency/replay.h"
#include "model/model.h"

struct walk {
    sonde_wakeup_visitor *visit;
    void *context;
    SONDE_ARRAY(struct sonde_wakeup) pending; /* by actor; without a thread if there is none */
};

static void finish(const struct sonde_replay *replay, struct sonde_wakeup *wakeup)
{
    const struct walk *walk = replay->context;
    const struct sonde_filter *filter = sonde_profile_filter(replay->profile);
    uint64_t since_start = wakeup->ready_ns - sonde_profile_facts(replay->profile)->start_ns;
    sonde_rank_occupants(&wakeup->meanwhile);
    if (!filter ||
        (sonde_selects_thread(replay->profile, wakeup->thread) && since_start >= filter->from_ns &&
         (!filter->to_ns || since_start < filter->to_ns)))
        walk->visit(walk->context, wakeup);
    free(wakeup->meanwhile.items);
    *wakeup = (struct sonde_wakeup){0};
}

static void wakes(struct sonde_replay *replay, const struct sonde_event *event,
                  struct sonde_actor *woken, const struct sonde_party *waker)
{
    struct walk *walk = replay->context;
    struct sonde_wakeup *pending = SONDE_AT(walk->pending, woken->index);
    struct sonde_wakeup wakeup = {woken->party.thread,
                                  *waker,
                                  event->stack,
                                  event->time_ns,
                                  event->cpu,
                                  woken->has_priority,
                                  .priority = woken->priority};
    wakeup.is_needless = woken->activity != SONDE_IS_BLOCKED && woken->activity != SONDE_IS_UNKNOWN;
    if (wakeup.is_needless) {
        finish(replay, &wakeup);
        return;
    }
    if (pending->thread)
        finish(replay, pending);
    *pending = wakeup;
}

static void passes(struct sonde_replay *replay, uint64_t ns)
{
    struct walk *walk = replay->context;
    for (size_t i = 0; i < replay->woken.count; i++) {
        const struct sonde_actor *actor = replay->woken.items[i];
        struct sonde_party occupant = sonde_party_of(sonde_replay_occupant(replay, actor->cpu));
        sonde_add_occupant(&walk->pending.items[actor->index].meanwhile, &occupant, ns);
    }
}

static void ends_delay(struct sonde_replay *replay, struct sonde_actor *actor, uint32_t cpu,
                       enum sonde_wait_ending ending)
{
    struct walk *walk = replay->context;
    struct sonde_wakeup *wakeup = &walk->pending.items[actor->index];
    wakeup->has_run = ending == SONDE_ENDED_AS_SEEN;
    wakeup->is_unfinished = ending == SONDE_ENDED_UNFINISHED;
    wakeup->run_ns = replay->now_ns;
    wakeup->run_cpu = cpu;
    finish(replay, wakeup);
}

void sonde_walk_wakeups(struct sonde_profile *profile, sonde_wakeup_visitor *visit, void *context)
{
    static const struct sonde_replay_visitor visitor = {
        .passes = passes, .wakes = wakes, .ends_delay = ends_delay};
    struct walk walk = {.visit = visit, .context = context};
    sonde_replay(profile, &visitor, &walk);
    const struct sonde_replay over = {.profile = profile, .context = &walk};
    for (size_t i = 0; i < walk.pending.count; i++)
        if (walk.pending.items[i].thread)
            finish(&over, &walk.pending.items[i]);
    free(walk.pending.items);
}

static void add_occupants(struct sonde_occupants *sum, const struct sonde_occupants *more)
{
    for (size_t i = 0; i < more->count; i++)
        sonde_add_occupant(sum, &more->items[i].party, more->items[i].ns);
}

static void add_wakeup(void *context, const struct sonde_wakeup *wakeup)
{
    struct sonde_wakeup_totals *totals = context;
    struct sonde_wakeup_total *total = SONDE_AT(*totals, wakeup->thread->index);
    bool has_delay = wakeup->has_run || wakeup->is_unfinished;
    uint64_t delay_ns = wakeup->run_ns - wakeup->ready_ns;
    total->unknown += !has_delay && !wakeup->is_needless;
    sonde_add_occupant(&total->wakers, &wakeup->waker, 1);
    if (total->count++ == 0 ||
        (has_delay && (total->delays.count == 0 || delay_ns > total->delays.most))) {
        free(total->worst.meanwhile.items);
        total->worst = *wakeup;
        total->worst.meanwhile = (struct sonde_occupants){0};
        add_occupants(&total->worst.meanwhile, &wakeup->meanwhile);
    }
    if (has_delay) {
        sonde_distribution_add(&total->delays, delay_ns);
        add_occupants(&total->meanwhile, &wakeup->meanwhile);
    }
}

static int compare_totals(const void *first, const void *second)
{
    const struct sonde_wakeup_total *a = first, *b = second;
    return a->delays.most != b->delays.most
               ? SONDE_COMPARE(b->delays.most, a->delays.most)
               : SONDE_COMPARE(a->worst.thread->index, b->worst.thread->index);
}

struct sonde_wakeup_totals sonde_total_wakeups(struct sonde_profile *profile)
{
    struct sonde_wakeup_totals totals = {0};
    sonde_walk_wakeups(profile, add_wakeup, &totals);
    size_t kept = 0;
    for (size_t i = 0; i < totals.count; i++) {
        sonde_rank_occupants(&totals.items[i].wakers);
        sonde_rank_occupants(&totals.items[i].meanwhile);
        if (totals.items[i].count > 0)
            totals.items[kept++] = totals.items[i];
    }
    totals.count = kept;
    SONDE_SORT(totals, compare_totals);
    return totals;
}

void sonde_wakeup_totals_free(struct sonde_wakeup_totals *totals)
{
    for (size_t i = 0; i < totals->count; i++) {
        sonde_distribution_free(&totals->items[i].delays);
        free(totals->items[i].worst.meanwhile.items);
        free(totals->items[i].wakers.items);
        free(totals->items[i].meanwhile.items);
    }
    free(totals->items);
}
