/* --wakeups: each thread's delay from ready to running, who woke it, and what ran meanwhile. */
#include "sonde/report/latency.h"

#include "latency/wakeups.h"

enum {
    THREADS_IN_DETAIL = 5,
    PARTIES_IN_A_SENTENCE = 4
};

static void add_occupants(struct sheet *sheet, const char *key, const char *amount_key,
                          const struct sonde_occupants *occupants)
{
    sheet_begin(sheet, key, '[');
    for (size_t i = 0; i < occupants->count; i++) {
        sheet_begin(sheet, NULL, '{');
        add_party_fields(sheet, &occupants->items[i].party);
        cell_count(sheet, amount_key, NULL, occupants->items[i].ns);
        sheet_end(sheet, '}');
    }
    sheet_end(sheet, ']');
}

static void add_worst(const struct report *report, const struct sonde_wakeup *worst)
{
    struct sheet *sheet = report->sheet;
    sheet_begin(sheet, "worst", '{');
    cell_count(sheet, "cpu", NULL, worst->run_cpu);
    cell_flag(sheet, "unfinished", worst->is_unfinished);
    add_party_with_stack(report, "waker", &worst->waker, worst->waker_stack);
    add_occupants(sheet, "meanwhile", "total_ns", &worst->meanwhile);
    sheet_end(sheet, '}');
}

static void add_thread(const struct report *report, const struct sonde_wakeup_total *total,
                       bool shows_priority)
{
    struct sheet *sheet = report->sheet;
    const struct sonde_distribution *delays = &total->delays;
    cell_signed(sheet, "pid", NULL, total->worst.thread->process->pid);
    cell_signed(sheet, "tid", "TID", total->worst.thread->tid);
    cell_text(sheet, "name", "Thread", total->worst.thread->name);
    if (total->worst.has_priority)
        cell_signed(sheet, "priority", "Priority", total->worst.priority);
    else
        cell_absent(sheet, "priority", shows_priority ? "Priority" : NULL);
    cell_is_optional(sheet);
    cell_count(sheet, "count", "Wake-ups", total->count);
    cell_count(sheet, "unmeasured", NULL, total->count - delays->count);
    cell_time_if(sheet, delays->count, "total_ns", NULL, delays->sum);
    cell_time_if(sheet, delays->count, "median_ns", "Median", sonde_percentile(delays, 50));
    cell_time_if(sheet, delays->count, "worst_ns", "Worst", delays->most);
    cell_text(sheet, NULL, "Mostly woken by",
              sonde_party_label(&total->wakers.items[0].party).text);
    add_occupants(sheet, "wakers", "count", &total->wakers);
    add_occupants(sheet, "meanwhile", "total_ns", &total->meanwhile);
    if (delays->count) {
        cell_moment(report, "worst_at_ns", NULL, total->worst.ready_ns);
        add_worst(report, &total->worst);
    }
}

static void tell_of_worst(const struct report *report, const struct sonde_wakeup *worst)
{
    struct sonde_party woken = {SONDE_PARTY_THREAD, .thread = worst->thread};
    struct sonde_output text;
    sonde_output_to_memory(&text);
    for (size_t i = 0; i < worst->meanwhile.count && i < PARTIES_IN_A_SENTENCE; i++)
        sonde_put_format(&text, "%s %s for %s", i ? "," : " Meanwhile its CPU ran",
                         sonde_party_label(&worst->meanwhile.items[i].party).text,
                         sonde_time_figure(worst->meanwhile.items[i].ns).text);
    if (worst->meanwhile.count)
        sonde_put(&text, worst->meanwhile.count > PARTIES_IN_A_SENTENCE ? ", and others." : ".");
    sheet_sentence(report->sheet, STYLE_PLAIN, "%s was woken at %s by %s, and %s %s later.%s",
                   sonde_party_label(&woken).text, moment_figure(report, worst->ready_ns).text,
                   sonde_party_label(&worst->waker).text,
                   worst->has_run ? "ran" : "had not run when the recording ended",
                   sonde_time_figure(worst->run_ns - worst->ready_ns).text,
                   sonde_buffer_text(&text.buffer));
    sonde_output_discard(&text);
}

void show_wakeups(const struct report *report)
{
    struct sheet *sheet = report->sheet;
    struct sonde_wakeup_totals totals = sonde_total_wakeups(report->profile);
    open_report(report, SONDE_BIT_OF(WAKEUP));
    if (totals.count > 0)
        warn_unless_whole(report, SONDE_TYPE_CONTEXT_SWITCH, "a delay is unknown");
    uint64_t unmeasured = 0;
    table_begin(sheet, "wakeups");
    for (size_t i = 0; i < totals.count; i++) {
        unmeasured += totals.items[i].count - totals.items[i].delays.count;
        if (table_row(sheet))
            add_thread(report, &totals.items[i],
                       sonde_profile_facts(report->profile)->events[SONDE_TYPE_PRIORITY]);
    }
    table_end(sheet);
    if (unmeasured)
        sheet_sentence(sheet, STYLE_QUIET,
                       "Wake-ups with no known delay, as of a thread that was not waiting: %s.",
                       sonde_count_figure(unmeasured).text);
    for (size_t i = 0; i < totals.count && i < THREADS_IN_DETAIL && totals.items[i].delays.count;
         i++) {
        if (i == 0)
            sheet_title(sheet, "The worst delays; `--why TIME --tid TID` tells more");
        tell_of_worst(report, &totals.items[i].worst);
    }
    sonde_wakeup_totals_free(&totals);
}
