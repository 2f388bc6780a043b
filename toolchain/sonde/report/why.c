/* --why: the chain behind one wait, in words. */
#include "sonde/report/latency.h"

#include "latency/why.h"

#include <inttypes.h>

/* People are not told of each phase that is a smaller share of the wait than this. */
static const double SMALLEST_SHARE = 0.005;

static const char *const activities[] = {"unknown",   "running", "ready",
                                         "preempted", "blocked", "exited"};
static const char *const turns[] = {"", "woken", "released", "blocked", "preempted", "exited"};

static void put_link(const struct report *report, struct sonde_output *text,
                     const struct sonde_link *link)
{
    char *place = place_of_stack(report, link->stack);
    struct sonde_label occupant = sonde_party_label(&link->occupant);
    bool is_occupied = link->occupant.kind != SONDE_PARTY_UNKNOWN;
    if (link->awaits_lock)
        sonde_put_format(text, "was %s%s, on %s",
                         link->activity == SONDE_IS_BLOCKED   ? "blocked"
                         : link->activity == SONDE_IS_RUNNING ? "spinning"
                                                              : "waiting",
                         place, sonde_lock_label(&link->lock).text);
    else if (link->activity == SONDE_IS_BLOCKED)
        sonde_put_format(text, "was blocked%s", place);
    else if (link->activity == SONDE_IS_PREEMPTED)
        sonde_put_format(text, "was preempted%s%s", is_occupied ? " by " : "",
                         is_occupied ? occupant.text : "");
    else if (link->activity == SONDE_IS_WOKEN)
        sonde_put_format(text, "was ready%s%s", is_occupied ? ", but its CPU ran " : "",
                         is_occupied ? occupant.text : "");
    else if (link->activity == SONDE_IS_RUNNING)
        sonde_put_format(text, "was %s%s", is_occupied ? "held up by " : "running",
                         is_occupied ? occupant.text : "");
    else
        sonde_put(text,
                  link->activity == SONDE_HAS_EXITED ? "had exited" : "was in an unknown state");
    free(place);
}

static void put_until(struct sonde_output *text, const struct sonde_until *until)
{
    struct sonde_label subject = sonde_party_label(&until->subject),
                       agent = sonde_party_label(&until->agent);
    if (until->what == SONDE_UNTIL_WOKEN)
        sonde_put_format(text, ", until %s woke %s", agent.text, subject.text);
    else if (until->what == SONDE_UNTIL_RELEASED)
        sonde_put_format(text, ", until %s released it", subject.text);
    else if (until->what == SONDE_UNTIL_PREEMPTED && until->agent.kind != SONDE_PARTY_UNKNOWN)
        sonde_put_format(text, ", until %s gave way to %s, which %s had woken", subject.text,
                         agent.text, sonde_party_label(&until->agents_waker).text);
    else if (until->what == SONDE_UNTIL_PREEMPTED)
        sonde_put_format(text, ", until %s gave way", subject.text);
    else if (until->what != SONDE_UNTIL_NOTHING_SEEN)
        sonde_put_format(text, ", until %s %s", subject.text, turns[until->what]);
}

static void put_phase(const struct report *report, struct sonde_output *text,
                      const struct sonde_phase_of_wait *phase)
{
    sonde_put_format(text, "For %s", sonde_time_figure(phase->total_ns).text);
    if (phase->stretches > 1)
        sonde_put_format(text, ", in %s stretches,", sonde_count_figure(phase->stretches).text);
    sonde_put(text, " it ");
    for (size_t i = 0; i < phase->chain.count; i++) {
        if (i > 0)
            sonde_put_format(text, ", held by %s, which ",
                             sonde_party_label(&phase->chain.items[i].party).text);
        put_link(report, text, &phase->chain.items[i]);
    }
    if (phase->is_cycle)
        sonde_put(text, ", whose holder is waiting in this same chain: a deadlock");
    put_until(text, &phase->until);
    sonde_put_char(text, '.');
}

static void add_link(const struct report *report, const struct sonde_link *link)
{
    struct sheet *sheet = report->sheet;
    sheet_begin(sheet, NULL, '{');
    add_party_with_stack(report, "party", &link->party, link->stack);
    cell_text(sheet, "state", NULL, activities[link->activity]);
    if (link->has_priority)
        cell_signed(sheet, "priority", NULL, link->priority);
    if (link->awaits_lock) {
        sheet_begin(sheet, "lock", '{');
        add_lock_fields(sheet, &link->lock);
        sheet_end(sheet, '}');
    }
    if (link->occupant.kind != SONDE_PARTY_UNKNOWN)
        add_party(report, "behind", &link->occupant);
    sheet_end(sheet, '}');
}

static void add_phase(const struct report *report, const struct sonde_phase_of_wait *phase,
                      bool is_told)
{
    struct sheet *sheet = report->sheet;
    struct sonde_output text;
    sonde_output_to_memory(&text);
    put_phase(report, &text, phase);
    if (is_told)
        sheet_sentence(sheet, STYLE_PLAIN, "%s", sonde_buffer_text(&text.buffer));
    sheet_begin(sheet, NULL, '{');
    cell_text(sheet, "text", NULL, sonde_buffer_text(&text.buffer));
    sonde_output_discard(&text);
    cell_moment(report, "at_ns", NULL, phase->start_ns);
    cell_time(sheet, "total_ns", NULL, phase->total_ns);
    cell_count(sheet, "stretches", NULL, phase->stretches);
    cell_flag(sheet, "deadlock", phase->is_cycle);
    sheet_begin(sheet, "chain", '[');
    for (size_t i = 0; i < phase->chain.count; i++)
        add_link(report, &phase->chain.items[i]);
    sheet_end(sheet, ']');
    if (phase->until.what != SONDE_UNTIL_NOTHING_SEEN) {
        sheet_begin(sheet, "until", '{');
        cell_text(sheet, "what", NULL, turns[phase->until.what]);
        add_party(report, "party", &phase->until.subject);
        if (phase->until.agent.kind != SONDE_PARTY_UNKNOWN)
            add_party(report, "by", &phase->until.agent);
        sheet_end(sheet, '}');
    }
    sheet_end(sheet, '}');
}

static void add_wait(const struct report *report, const struct sonde_explanation *wait,
                     uint64_t asked_ns)
{
    struct sheet *sheet = report->sheet;
    struct sonde_party party = {SONDE_PARTY_THREAD, .thread = wait->thread};
    uint64_t length_ns = wait->end_ns - wait->start_ns, untold_ns = 0;
    if (wait->start_ns > asked_ns)
        sheet_sentence(sheet, STYLE_QUIET,
                       "It was not seen waiting at %s, so this is its next wait.",
                       moment_figure(report, asked_ns).text);
    sheet_title(sheet, "%s waited %s, from %s%s", sonde_party_label(&party).text,
                sonde_time_figure(length_ns).text, moment_figure(report, wait->start_ns).text,
                wait->is_unfinished ? " until the recording ended" : "");
    sheet_begin(sheet, "wait", '{');
    add_party(report, "thread", &party);
    cell_moment(report, "at_ns", NULL, wait->start_ns);
    cell_time(sheet, "total_ns", NULL, length_ns);
    cell_flag(sheet, "unfinished", wait->is_unfinished);
    sheet_begin(sheet, "phases", '[');
    for (size_t i = 0; i < wait->phases.count; i++) {
        const struct sonde_phase_of_wait *phase = &wait->phases.items[i];
        bool is_told = sonde_share(phase->total_ns, length_ns) >= SMALLEST_SHARE ||
                       (phase->until.what == SONDE_UNTIL_WOKEN &&
                        phase->until.agent.kind == SONDE_PARTY_HANDLER);
        untold_ns += is_told ? 0 : phase->total_ns;
        add_phase(report, phase, is_told);
    }
    sheet_end(sheet, ']');
    sheet_end(sheet, '}');
    if (untold_ns)
        sheet_sentence(sheet, STYLE_QUIET, "Shorter steps took %s; --json lists them.",
                       sonde_time_figure(untold_ns).text);
}

void show_why(const struct report *report)
{
    int64_t tid = (int64_t)sonde_profile_filter(report->profile)->tids[0];
    uint64_t time_ns = sonde_profile_facts(report->profile)->start_ns + report->moment_ns;
    struct sonde_explanation wait = sonde_explain_wait(report->profile, tid, time_ns);
    open_report(report, SONDE_BIT_OF(CONTEXT_SWITCH) | SONDE_BIT_OF(WAKEUP) | SONDE_BIT_OF(LOCK));
    warn_unless_whole(report, SONDE_TYPE_WAKEUP, "it is unknown who ended a wait");
    warn_unless_whole(report, SONDE_TYPE_LOCK, "a lock and its holder are unknown");
    if (wait.thread) {
        add_wait(report, &wait, time_ns);
    } else {
        sheet_sentence(report->sheet, STYLE_PLAIN,
                       "Thread %" PRId64 " was not seen waiting at %s, or later.", tid,
                       moment_figure(report, time_ns).text);
        cell_absent(report->sheet, "wait", NULL);
    }
    sonde_explanation_free(&wait);
}
