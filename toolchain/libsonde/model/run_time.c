/* Sums each thread's readings of its run time. A recording that was never stopped lacks the last
 * ones, and the clock, the context switches and the samples make up for them. */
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
    if (record->type == SONDE_RECORD_RUN_TIME) {
        add_reading(thread, record);
        return;
    }
    /* These others may be about a thread that is not running. */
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
    return sonde_run_times_fill_the_clock(facts) && facts->events[SONDE_TYPE_CONTEXT_SWITCH] &&
           !facts->lost[SONDE_TYPE_CONTEXT_SWITCH];
}

static uint64_t time_period(const struct sonde_facts *facts)
{
    bool is_timed = facts->events[SONDE_TYPE_SAMPLE] && facts->sampler != SONDE_SAMPLER_COUNTER;
    return is_timed ? facts->sample_period : 0;
}

static double unread_ns(const struct sonde_facts *facts, const struct model_thread *thread)
{
    if (has_all_switches(facts) || !time_period(facts))
        return sonde_run_times_fill_the_clock(facts) ? (double)thread->unread.clocked_ns : 0;
    return (double)thread->unread.samples * (double)time_period(facts);
}

static double unread_error_ns(const struct sonde_facts *facts, const struct model_thread *thread)
{
    double longest = (double)(facts->end_ns - SONDE_MIN(thread->unread.since_ns, facts->end_ns));
    if (has_all_switches(facts))
        return 0;
    if (!time_period(facts))
        return longest;
    /* A ring writes readings again more often than it wraps, so it loses only older samples. */
    uint64_t lost = strcmp(facts->mode, "ring") == 0 ? 0 : facts->lost[SONDE_TYPE_SAMPLE];
    double samples = (double)(thread->unread.samples + !sonde_run_times_fill_the_clock(facts));
    return fmin(longest,
                (ERROR_DEVIATIONS * sqrt(samples) + (double)lost) * (double)time_period(facts));
}

static void add_unread_time(struct sonde_profile *profile)
{
    struct sonde_facts *facts = &profile->facts;
    double read = 0, estimated = 0, working = 0;
    for (size_t i = 0; i < profile->threads.count; i++) {
        const struct model_thread *thread = profile->threads.items[i];
        read += (double)thread->counters[SONDE_RUN_TIME_TICKS].value;
        estimated += is_open(thread) ? unread_ns(facts, thread) : 0;
        working += is_open(thread) && !thread->shown.is_idle;
    }
    uint64_t start_ns = sonde_field(&profile->source->summary, SONDE_DESCRIBE_START_TIME);
    double missing = sonde_run_times_fill_the_clock(facts)
                         ? fmax(0, (double)facts->end_ns - (double)start_ns - read)
                         : estimated;
    for (size_t i = 0; i < profile->threads.count; i++) {
        struct model_thread *thread = profile->threads.items[i];
        if (!is_open(thread))
            continue;
        double share = estimated > 0 ? unread_ns(facts, thread) / estimated
                                     : (thread->shown.is_idle ? 0 : 1 / working);
        uint64_t added = (uint64_t)fmin(round(share * missing), 0x1p62);
        thread->counters[SONDE_RUN_TIME_TICKS].value += added;
        thread->counted |= 1U << SONDE_RUN_TIME_TICKS;
        thread->shown.run_error_ns = (uint64_t)fmin(unread_error_ns(facts, thread), 0x1p62);
        facts->unread_ns += added;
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
