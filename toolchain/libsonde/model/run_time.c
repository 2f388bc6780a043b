/* Sums each thread's readings of its run time. A recording that was never stopped lacks the last
 * ones, and the clock, the context switches and the samples make up for them. */
#include "analysis/figures.h"
#include "model/profile.h"

#include <math.h>

static const double ERROR_DEVIATIONS = 3;

static void add_reading(struct model_thread *thread, const struct sonde_record *reading)
{
    bool counts = !sonde_field(reading, SONDE_RUN_TIME_IS_BASELINE);
    for (unsigned i = SONDE_RUN_TIME_TICKS; i < SONDE_RUN_TIME_FIELDS; i++) {
        uint64_t value = sonde_field(reading, i), *last = &thread->last_reading[i];
        if (counts && (reading->present & thread->last_reading_has) >> i & 1 && value >= *last) {
            thread->counters[i].value += value - *last;
            thread->counted |= (uint32_t)1 << i;
        }
        *last = value;
    }
    thread->last_reading_has = reading->present;
    thread->unread = (struct model_unread){.since_ns = reading->time_ns, .is_open = !counts};
}

void sonde_survey_run_time(struct sonde_profile *profile, struct model_thread *thread,
                           const struct sonde_record *record)
{
    profile->facts.last_busy_cpu = SONDE_MAX(profile->facts.last_busy_cpu, record->cpu);
    if (record->type == SONDE_RECORD_RUN_TIME) {
        add_reading(thread, record);
        return;
    }
    /* Marks, state and changes of priority may be about a thread that is not running. */
    if (!sonde_is_event_type(record->type) ||
        SONDE_SET_OF(record->type) & (SONDE_MASK_STATE | SONDE_SET_OF(SONDE_PRIORITY)))
        return;
    uint64_t since_ns = SONDE_MAX(profile->survey.last_event_ns, thread->unread.since_ns);
    thread->unread.clocked_ns += record->time_ns - SONDE_MIN(since_ns, record->time_ns);
    thread->unread.samples += record->type == SONDE_SAMPLE;
    thread->unread.is_open = true;
    profile->survey.last_event_ns = record->time_ns;
}

static bool is_open(const struct model_thread *thread)
{
    return thread->last_reading_has && thread->unread.is_open && !thread->now.has_exited;
}

/* With every switch of the one CPU recorded, each event says whose the time before it was. */
static bool has_all_switches(const struct sonde_facts *facts)
{
    return sonde_watches_one_cpu(facts) && facts->events[SONDE_TYPE_CONTEXT_SWITCH] &&
           !facts->lost[SONDE_TYPE_CONTEXT_SWITCH];
}

/* What a sample stands for; 0 if samples say nothing of time. */
static double period_ns(const struct sonde_facts *facts)
{
    bool is_timed = facts->events[SONDE_TYPE_SAMPLE] && facts->sampler != SONDE_SAMPLER_COUNTER;
    return is_timed ? (double)facts->sample_period : 0;
}

/* A ring writes readings again more often than it wraps, so it loses only older samples. */
static double sampling_error_ns(const struct sonde_facts *facts, double samples)
{
    uint64_t lost = strcmp(facts->mode, "ring") == 0 ? 0 : facts->lost[SONDE_TYPE_SAMPLE];
    return period_ns(facts) ? (ERROR_DEVIATIONS * sqrt(samples) + (double)lost) * period_ns(facts)
                            : INFINITY;
}

static double estimate_ns(const struct sonde_facts *facts, const struct model_thread *thread)
{
    if (period_ns(facts) && !has_all_switches(facts))
        return (double)thread->unread.samples * period_ns(facts);
    return sonde_watches_one_cpu(facts) ? (double)thread->unread.clocked_ns : 0;
}

/* The time that no reading covers, over all the open threads. */
struct unread {
    double by_clock, by_events, samples, workers;
    double unsampled; /* of the whole recording, which is known better than any part of it */
    struct model_thread *idle;
};

static struct unread sum_unread(const struct sonde_profile *profile)
{
    const struct sonde_facts *facts = &profile->facts;
    uint64_t start_ns = sonde_field(&profile->source->summary, SONDE_DESCRIBE_START_TIME);
    struct unread unread = {.by_clock = (double)facts->end_ns - (double)start_ns};
    uint64_t samples = facts->events[SONDE_TYPE_SAMPLE] + facts->lost[SONDE_TYPE_SAMPLE];
    unread.unsampled = unread.by_clock - (double)(samples + 1) * period_ns(facts);
    for (size_t i = 0; i < profile->threads.count; i++) {
        struct model_thread *thread = profile->threads.items[i];
        unread.by_clock -= (double)thread->counters[SONDE_RUN_TIME_TICKS].value;
        if (!is_open(thread))
            continue;
        unread.by_events += estimate_ns(facts, thread);
        unread.samples += (double)thread->unread.samples;
        unread.workers += !thread->shown.is_idle;
        unread.idle = thread->shown.is_idle ? thread : unread.idle;
    }
    unread.by_clock = sonde_watches_one_cpu(facts) ? fmax(unread.by_clock, 0) : 0;
    return unread;
}

static void add_unread(struct sonde_facts *facts, struct model_thread *thread, double ns,
                       double error_ns)
{
    double longest = (double)(facts->end_ns - SONDE_MIN(thread->unread.since_ns, facts->end_ns));
    uint64_t added = sonde_round(ns);
    thread->counters[SONDE_RUN_TIME_TICKS].value += added;
    thread->counted |= 1U << SONDE_RUN_TIME_TICKS;
    thread->shown.run_error_ns = sonde_round(fmin(error_ns, longest));
    facts->unread_ns += thread->shown.is_idle ? 0 : added;
}

/* The clock gives the exact sum, and the events split it. But a port need not sample an idle CPU,
 * so what the samples cannot account for may be idling, or code that a blind sampler missed. */
static void add_unread_time(struct sonde_profile *profile)
{
    struct sonde_facts *facts = &profile->facts;
    struct unread all = sum_unread(profile);
    double surplus = all.by_clock - all.by_events;
    double tolerance = sampling_error_ns(facts, all.samples + 1);
    facts->has_exact_unread = sonde_watches_one_cpu(facts) && !has_all_switches(facts) &&
                              surplus >= -tolerance && (surplus <= tolerance || !all.idle);
    double unseen = facts->sampler == SONDE_SAMPLER_NMI ? 0 : fmax(surplus, 0);
    for (size_t i = 0; i < profile->threads.count; i++) {
        struct model_thread *thread = profile->threads.items[i];
        double ns = estimate_ns(facts, thread), samples = (double)thread->unread.samples;
        if (!is_open(thread))
            continue;
        if (has_all_switches(facts)) {
            add_unread(facts, thread, ns, 0);
        } else if (facts->has_exact_unread) {
            double share = all.by_events > 0 ? ns / all.by_events
                                             : !thread->shown.is_idle / fmax(all.workers, 1);
            add_unread(facts, thread, share * all.by_clock,
                       thread == all.idle && samples == 0 && period_ns(facts)
                           ? fmax(0, fmin(surplus, all.unsampled)) + sampling_error_ns(facts, 0)
                           : sampling_error_ns(facts, samples));
        } else {
            add_unread(facts, thread, ns + (thread == all.idle ? fmax(surplus, 0) : 0),
                       sampling_error_ns(facts, samples + 1) + unseen);
        }
    }
}

static void total_run_time(struct sonde_facts *facts, struct model_thread *thread)
{
    struct sonde_profile_thread *shown = &thread->shown;
    uint64_t total_ns = thread->counters[SONDE_RUN_TIME_TICKS].value;
    shown->has_run_time = thread->counted >> SONDE_RUN_TIME_TICKS & 1;
    shown->overhead_ns = SONDE_MIN(thread->counters[SONDE_RUN_TIME_OWN_TICKS].value, total_ns);
    shown->run_ns = total_ns - shown->overhead_ns;
    facts->has_run_time |= shown->has_run_time;
    facts->run_ns += shown->is_idle ? 0 : shown->run_ns;
    facts->overhead_ns += shown->overhead_ns;

    for (const struct sonde_type_field *field = sonde_type_row(SONDE_RECORD_RUN_TIME)->fields;
         field->name; field++)
        if (field->index >= SONDE_RUN_TIME_SWITCHES && thread->counted >> field->index & 1)
            thread->counters[shown->counter_count++] =
                (struct sonde_counter_total){field->name, thread->counters[field->index].value};
}

void sonde_total_run_times(struct sonde_profile *profile)
{
    if (profile->source && profile->facts.is_unfinished && !profile->facts.lost_run_times)
        add_unread_time(profile);
    for (size_t i = 0; i < profile->threads.count; i++)
        total_run_time(&profile->facts, profile->threads.items[i]);
}
