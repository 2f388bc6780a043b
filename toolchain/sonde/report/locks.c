/* --locks: deadlocks, priority inversions, and the time that each lock was waited for and held. */
#include "sonde/report/latency.h"

#include "latency/locks.h"

#include <inttypes.h>

enum {
    LOCKS_IN_DETAIL = 5,
    CONTENTIONS_IN_DETAIL = 3
};

static void add_lock(struct sheet *sheet, const struct sonde_lock_name *lock)
{
    sheet_begin(sheet, "lock", '{');
    add_lock_fields(sheet, lock);
    sheet_end(sheet, '}');
}

static void add_both_parties(const struct report *report, const struct sonde_lock_wait *wait)
{
    add_party_with_stack(report, "waiter", &wait->waiter, wait->waiter_stack);
    add_party_with_stack(report, "holder", &wait->holder, wait->holder_stack);
}

static void tell_of_link(const struct report *report, const struct sonde_lock_wait *wait)
{
    char *waits_at = place_of_stack(report, wait->waiter_stack);
    char *taken_at = place_of_stack(report, wait->holder_stack);
    sheet_sentence(report->sheet, STYLE_PLAIN, "%s waits%s for %s, which %s took%s.",
                   sonde_party_label(&wait->waiter).text, waits_at,
                   sonde_lock_label(&wait->lock).text, sonde_party_label(&wait->holder).text,
                   taken_at);
    free(waits_at);
    free(taken_at);
}

static void add_deadlock(const struct report *report, const struct sonde_deadlock *deadlock)
{
    struct sheet *sheet = report->sheet;
    struct sonde_output cycle;
    sonde_output_to_memory(&cycle);
    for (size_t i = 0; i < deadlock->cycle.count; i++)
        sonde_put_format(&cycle, "%s -> %s -> ",
                         sonde_party_label(&deadlock->cycle.items[i].waiter).text,
                         sonde_lock_label(&deadlock->cycle.items[i].lock).text);
    sheet_title(sheet, "Deadlock at %s: %s%s", moment_figure(report, deadlock->start_ns).text,
                sonde_buffer_text(&cycle.buffer),
                sonde_party_label(&deadlock->cycle.items[0].waiter).text);
    sonde_output_discard(&cycle);
    sheet_begin(sheet, NULL, '{');
    cell_moment(report, "at_ns", NULL, deadlock->start_ns);
    sheet_begin(sheet, "cycle", '[');
    for (size_t i = 0; i < deadlock->cycle.count; i++) {
        const struct sonde_lock_wait *wait = &deadlock->cycle.items[i];
        tell_of_link(report, wait);
        sheet_begin(sheet, NULL, '{');
        add_lock(sheet, &wait->lock);
        cell_time(sheet, "waited_ns", NULL, wait->duration_ns);
        add_both_parties(report, wait);
        sheet_end(sheet, '}');
    }
    sheet_end(sheet, ']');
    sheet_end(sheet, '}');
}

static void add_ranked_party(struct sheet *sheet, const char *key,
                             const struct sonde_ranked_party *ranked)
{
    sheet_begin(sheet, key, '{');
    add_party_fields(sheet, &ranked->party);
    cell_signed(sheet, "priority", NULL, ranked->priority);
    sheet_end(sheet, '}');
}

static void add_inversion(const struct report *report, const struct sonde_inversion *inversion)
{
    struct sheet *sheet = report->sheet;
    struct sonde_label waiter = sonde_party_label(&inversion->waiter.party);
    struct sonde_label holder = sonde_party_label(&inversion->holder.party);
    struct sonde_label runner = sonde_party_label(&inversion->runner.party);
    sheet_title(sheet, "Priority inversion of %s: %s waited for %s while %s ran",
                sonde_time_figure(inversion->longest_ns).text, waiter.text, holder.text,
                runner.text);
    sheet_sentence(sheet, STYLE_PLAIN,
                   "From %s, %s, at priority %" PRId64
                   ", waited %s for %s. It needed %s, at priority %" PRId64
                   ", to run, but %s, at priority %" PRId64 ", had the CPU.",
                   moment_figure(report, inversion->wait.start_ns).text, waiter.text,
                   inversion->waiter.priority, sonde_time_figure(inversion->wait.duration_ns).text,
                   sonde_lock_label(&inversion->lock).text, holder.text, inversion->holder.priority,
                   runner.text, inversion->runner.priority);
    if (inversion->count > 1)
        sheet_sentence(sheet, STYLE_PLAIN, "This happened %s times, for %s in all.",
                       sonde_count_figure(inversion->count).text,
                       sonde_time_figure(inversion->total_ns).text);
    sheet_begin(sheet, NULL, '{');
    add_lock(sheet, &inversion->lock);
    add_ranked_party(sheet, "waiter", &inversion->waiter);
    add_ranked_party(sheet, "holder", &inversion->holder);
    add_ranked_party(sheet, "runner", &inversion->runner);
    cell_count(sheet, "count", NULL, inversion->count);
    cell_time(sheet, "total_ns", NULL, inversion->total_ns);
    cell_time(sheet, "worst_ns", NULL, inversion->longest_ns);
    cell_moment(report, "worst_at_ns", NULL, inversion->wait.start_ns);
    cell_time(sheet, "waited_ns", NULL, inversion->wait.duration_ns);
    sheet_end(sheet, '}');
}

static void add_contentions(const struct report *report, const struct sonde_lock_total *total)
{
    struct sheet *sheet = report->sheet;
    sheet_begin(sheet, "stacks", '[');
    for (size_t i = 0; i < total->contentions.count; i++) {
        const struct sonde_contention *contention = &total->contentions.items[i];
        sheet_begin(sheet, NULL, '{');
        cell_count(sheet, "waits", NULL, contention->count);
        cell_time(sheet, "waited_ns", NULL, contention->total_ns);
        cell_time(sheet, "worst_wait_ns", NULL, contention->longest.duration_ns);
        cell_moment(report, "worst_at_ns", NULL, contention->longest.start_ns);
        add_both_parties(report, &contention->longest);
        sheet_end(sheet, '}');
    }
    sheet_end(sheet, ']');
}

static void add_lock_row(const struct report *report, const struct sonde_lock_total *total)
{
    struct sheet *sheet = report->sheet;
    const struct sonde_distribution *waits = &total->waits, *holds = &total->holds;
    add_lock_fields(sheet, &total->lock);
    cell_text(sheet, NULL, "Lock", sonde_lock_label(&total->lock).text);
    cell_text(sheet, NULL, "Kind", total->lock.kind);
    cell_is_optional(sheet);
    cell_count(sheet, "waits", "Waits", waits->count + total->unknown_waits);
    cell_count(sheet, "unknown_waits", NULL, total->unknown_waits);
    cell_time_if(sheet, waits->count || !total->unknown_waits, "waited_ns", "Waited", waits->sum);
    cell_time_if(sheet, waits->count, "median_wait_ns", NULL, sonde_percentile(waits, 50));
    cell_time_if(sheet, waits->count, "worst_wait_ns", "Worst wait", waits->most);
    cell_count(sheet, "taken", "Taken", total->taken);
    cell_time_if(sheet, holds->count, "held_ns", "Held", holds->sum);
    cell_time_if(sheet, holds->count, "median_hold_ns", NULL, sonde_percentile(holds, 50));
    cell_time_if(sheet, holds->count, "worst_hold_ns", "Worst hold", holds->most);
    cell_is_optional(sheet);
    add_party_with_stack(report, "worst_holder", &total->longest_holder,
                         total->longest_holder_stack);
    add_contentions(report, total);
}

static void add_stack_row(const struct report *report, const char *role,
                          const struct sonde_party *party, uint32_t stack)
{
    char *who = sonde_format("%s %s", role, sonde_party_label(party).text);
    cell_text(report->sheet, NULL, "In the worst", who);
    cell_stack_of(report, stack);
    free(who);
}

/* For people, each pair of stacks takes two rows. */
static void tell_of_contentions(const struct report *report, const struct sonde_lock_total *total)
{
    struct sheet *sheet = report->sheet;
    const struct sonde_lock_wait *first = &total->contentions.items[0].longest;
    sheet_title(sheet, "Waits for %s, such as at %s", sonde_lock_label(&total->lock).text,
                moment_figure(report, first->start_ns).text);
    table_begin(sheet, NULL);
    for (size_t i = 0;
         i < total->contentions.count && i < CONTENTIONS_IN_DETAIL && table_row(sheet); i++) {
        const struct sonde_contention *contention = &total->contentions.items[i];
        cell_time(sheet, NULL, "Waited", contention->total_ns);
        cell_count(sheet, NULL, "Waits", contention->count);
        add_stack_row(report, "waiter", &contention->longest.waiter,
                      contention->longest.waiter_stack);
        if (!sonde_can_be_held(&total->lock))
            continue;
        table_row(sheet);
        cell_real(sheet, NULL, "Waited", 0, "");
        cell_real(sheet, NULL, "Waits", 0, "");
        add_stack_row(report, "holder", &contention->longest.holder,
                      contention->longest.holder_stack);
    }
    table_end(sheet);
}

void show_locks(const struct report *report)
{
    struct sheet *sheet = report->sheet;
    struct sonde_lock_totals totals = sonde_total_locks(report->profile);
    open_report(report, SONDE_BIT_OF(LOCK));
    if (totals.locks.count > 0) {
        warn_unless_whole(report, SONDE_TYPE_LOCK, "holders and lengths are unknown");
        warn_unless_whole(report, SONDE_TYPE_CONTEXT_SWITCH, "a priority inversion cannot be seen");
    }
    sheet_begin(sheet, "deadlocks", '[');
    for (size_t i = 0; i < totals.deadlocks.count; i++)
        add_deadlock(report, &totals.deadlocks.items[i]);
    sheet_end(sheet, ']');
    sheet_begin(sheet, "inversions", '[');
    for (size_t i = 0; i < totals.inversions.count && (!sheet->row_limit || i < sheet->row_limit);
         i++)
        add_inversion(report, &totals.inversions.items[i]);
    sheet_end(sheet, ']');
    sheet_gap(sheet);
    table_begin(sheet, "locks");
    for (size_t i = 0; i < totals.locks.count; i++)
        if (table_row(sheet))
            add_lock_row(report, &totals.locks.items[i]);
    table_end(sheet);
    sheet->row_limit = 0;
    for (size_t i = 0; i < totals.locks.count && i < LOCKS_IN_DETAIL; i++)
        if (sheet->format != SHEET_JSON && totals.locks.items[i].contentions.count > 0)
            tell_of_contentions(report, &totals.locks.items[i]);
    sonde_lock_totals_free(&totals);
}
