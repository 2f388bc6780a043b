/* Reads the text of `perf script`. One of its events becomes the samples, which weigh their
 * periods. */
#include "import/demangling.h"
#include "import/importers.h"
#include "import/perf_samples.h"
#include "unwind/unwind.h"

#include <inttypes.h>

enum {
    LONGEST_THREAD_NAME = 1024,
    MOST_LISTED_EVENTS = 8,
    LONGEST_LISTED_NAME = 60,
    NO_EVENT = -1
};

struct event_total {
    uint64_t samples, first_line, period;
    bool has_periods, periods_differ;
};

struct reader {
    struct sonde_profile *profile;
    struct sonde_buffer name;

    /* From a first pass. */
    struct sonde_interner event_names;
    SONDE_ARRAY(struct event_total) events;
    struct sonde_map last_commands; /* by tid: an index into `commands` */
    struct sonde_interner commands;
    struct sonde_demangling names;

    int64_t chosen;
    bool weighs_periods;
};

static bool recognizes(const char *text, size_t size)
{
    return sonde_find_perf_layout(text, size) != SONDE_NOT_PERF;
}

static bool counts_nanoseconds(struct sonde_text event)
{
    return sonde_text_drop_prefix(&event, "cpu-clock") ||
           sonde_text_drop_prefix(&event, "task-clock");
}

/* Whether the event is the one named, with or without its modifiers: cycles:u is cycles. */
static bool is_named(struct sonde_text event, const char *name)
{
    return sonde_text_drop_prefix(&event, name) &&
           (event.size == 0 || event.start[0] == ':' || event.start[0] == '/');
}

static enum sonde_unit unit_of(struct sonde_text event)
{
    return counts_nanoseconds(event)                                    ? SONDE_UNIT_TIME
           : is_named(event, "cycles") || is_named(event, "cpu-cycles") ? SONDE_UNIT_CYCLES
           : is_named(event, "instructions")                            ? SONDE_UNIT_INSTRUCTIONS
                                                                        : SONDE_UNIT_COUNT;
}

static bool measures_cpu_time(struct sonde_text event)
{
    return unit_of(event) == SONDE_UNIT_TIME || unit_of(event) == SONDE_UNIT_CYCLES ||
           sonde_text_is(event, "sample");
}

/* One of the events of `sonde script` that are no samples. */
static bool is_never_a_sample(struct sonde_text event)
{
    for (int type = SONDE_TYPE_SAMPLE + 1; type < SONDE_TYPE_COUNT; type++)
        if (*sonde_type_names[type] && sonde_text_is(event, sonde_type_names[type]))
            return true;
    return false;
}

static struct sonde_text event_name(const struct reader *reader, int64_t index)
{
    return sonde_text_of(reader->event_names.items[index].text);
}

/* NO_EVENT for perf's own records. */
static int64_t event_of(struct reader *reader, const struct sonde_perf_heading *heading)
{
    if (sonde_text_contains(heading->event, "PERF_RECORD_"))
        return NO_EVENT;
    struct sonde_text name = sonde_perf_event_name(heading->event, &reader->name);
    return sonde_intern(&reader->event_names, name.start, name.size);
}

/* A thread is known by its last name, as after an exec. */
static void survey_sample(struct reader *reader, const struct sonde_perf_samples *sample)
{
    const struct sonde_perf_heading *heading = &sample->heading;
    int64_t index = event_of(reader, heading);
    if (index == NO_EVENT)
        return;
    struct event_total *total = SONDE_AT(reader->events, index);
    if (total->samples++ == 0)
        *total = (struct event_total){1, sample->line_number, heading->period, true, false};
    total->has_periods &= heading->has_period;
    total->periods_differ |= heading->period != total->period;

    struct sonde_text name = sonde_text_unescaped(heading->command, &reader->name);
    /* Every sample of the thread will look this name up. */
    if (heading->tid >= 0 && name.size <= LONGEST_THREAD_NAME)
        *sonde_map_at(&reader->last_commands, (uint64_t)heading->tid) =
            sonde_intern(&reader->commands, name.start, name.size);
    for (size_t i = 0; i < sample->frames.count; i++)
        sonde_note_name(&reader->names, sample->frames.items[i].function);
}

/* To be freed. */
static char *list_events(const struct reader *reader)
{
    struct sonde_output list;
    sonde_output_to_memory(&list);
    for (size_t i = 0; i < SONDE_MIN(reader->events.count, MOST_LISTED_EVENTS); i++)
        sonde_put_format(&list, "%s%.*s (%" PRIu64 ")", i ? ", " : "", LONGEST_LISTED_NAME,
                         event_name(reader, (int64_t)i).start, reader->events.items[i].samples);
    sonde_put(&list, reader->events.count > MOST_LISTED_EVENTS ? ", ..." : "");
    return sonde_buffer_text(&list.buffer);
}

static bool choose_named_event(struct reader *reader, const char *wanted, struct sonde_error *error)
{
    struct sonde_text plain = sonde_perf_event_name(sonde_text_of(wanted), &reader->name);
    unsigned matches = 0;
    for (int64_t i = 0; i < (int64_t)reader->events.count; i++) {
        if (!is_named(event_name(reader, i), plain.start))
            continue;
        reader->chosen = i;
        matches++;
        if (sonde_text_is(event_name(reader, i), plain.start))
            return true;
    }
    if (matches == 1)
        return true;
    char *list = list_events(reader);
    sonde_fail(error, "it has %s event '%s'; --event takes one of: %s",
               matches ? "more than one" : "no", wanted, list);
    free(list);
    return false;
}

/* Counts of different events cannot be added, so one becomes the samples: CPU time if it is there.
 */
static void choose_usual_event(struct reader *reader)
{
    for (int64_t i = (int64_t)reader->events.count; i-- > 0;)
        if (!is_never_a_sample(event_name(reader, i)) &&
            (reader->chosen == NO_EVENT || measures_cpu_time(event_name(reader, i)) ||
             !measures_cpu_time(event_name(reader, reader->chosen))))
            reader->chosen = i;
    uint64_t others = 0, first_line = 0;
    for (int64_t i = (int64_t)reader->events.count; i-- > 0;) {
        others += i != reader->chosen ? reader->events.items[i].samples : 0;
        first_line = i != reader->chosen ? reader->events.items[i].first_line : first_line;
    }
    if (others == 0)
        return;
    char *list = list_events(reader);
    sonde_profile_warn(reader->profile,
                       "only '%.*s' events were read; %" PRIu64 " others were left out, the first "
                       "on line %" PRIu64 ". --event chooses among: %s",
                       LONGEST_LISTED_NAME,
                       reader->chosen == NO_EVENT ? "sample"
                                                  : event_name(reader, reader->chosen).start,
                       others, first_line, list);
    free(list);
}

/* Where all periods are equal, the number of samples says the same and is easier to read, so it is
 * the default weight. */
static void describe_event(struct reader *reader)
{
    const struct event_total *total = &reader->events.items[reader->chosen];
    struct sonde_text name = event_name(reader, reader->chosen);
    struct sonde_facts *facts = sonde_import_facts(reader->profile);
    if (!total->has_periods) {
        if (total->periods_differ)
            sonde_profile_warn(reader->profile, "some samples have no period, so each counts as 1");
        return;
    }
    reader->weighs_periods = total->periods_differ || !sonde_text_is(name, "sample");
    if (reader->weighs_periods)
        sonde_import_weight(reader->profile, name.size ? name : sonde_text_of("period"),
                            unit_of(name), 0, true);
    if (total->periods_differ)
        return;
    sonde_import_counts_by_default(reader->profile);
    if (unit_of(name) == SONDE_UNIT_TIME) {
        facts->sample_period = total->period;
    } else if (name.size && !sonde_text_is(name, "sample")) {
        facts->sampler = SONDE_SAMPLER_COUNTER;
        facts->sample_counter = sonde_import_text(reader->profile, name);
        facts->sample_period = total->period;
    }
}

static struct sonde_text last_command(const struct reader *reader, int64_t tid,
                                      const char *otherwise)
{
    const uint64_t *index = sonde_map_find(&reader->last_commands, (uint64_t)tid);
    return sonde_text_of(index ? reader->commands.items[*index].text : otherwise);
}

/* A caller in no mapping is some word that perf took for a return address, having lost the chain of
 * frame pointers. That does no harm once the stack has reached start-up code. */
static bool breaks_off(struct reader *reader, const struct sonde_perf_samples *sample)
{
    size_t stray = 1;
    while (stray < sample->frames.count && !sample->frames.items[stray].is_unresolved)
        stray++;
    if (stray >= sample->frames.count)
        return false;
    for (size_t i = 0; i < sample->frames.count; i++) {
        struct sonde_text name = sample->frames.items[i].function;
        if (!name.size)
            continue;
        name = sonde_text_take_until(&name, '@');
        if (sonde_text_is(name, "main") ||
            sonde_is_start_up_code(sonde_import_text(reader->profile, name)))
            return false;
    }
    return true;
}

static uint32_t import_stack(struct reader *reader, const struct sonde_perf_samples *sample)
{
    unsigned flags = breaks_off(reader, sample) ? SONDE_STACK_IS_BROKEN : 0;
    uint32_t stack = 0;
    for (size_t i = sample->frames.count; i-- > 0;) {
        struct sonde_named_frame frame = sample->frames.items[i];
        if (frame.function.size)
            frame.function = sonde_text_unescaped(sonde_demangled(&reader->names, frame.function),
                                                  &reader->name);
        else if (frame.is_unresolved && i > 0)
            frame.function = sonde_text_of("[unknown]");
        const struct sonde_frame *kept = sonde_import_frame(reader->profile, &frame);
        stack = stack ? sonde_import_callee(reader->profile, stack, kept)
                      : sonde_import_root(reader->profile, kept, flags);
    }
    return stack;
}

static void import_sample(struct reader *reader, const struct sonde_perf_samples *sample)
{
    const struct sonde_perf_heading *heading = &sample->heading;
    struct sonde_facts *facts = sonde_import_facts(reader->profile);
    struct sonde_text rest = heading->rest;
    uint64_t lost;
    if (sonde_text_is(heading->event, "PERF_RECORD_LOST") &&
        sonde_text_number(sonde_text_take_last_word(&rest), 10, &lost))
        facts->lost[SONDE_TYPE_SAMPLE] += SONDE_MIN(lost, UINT32_MAX);
    if (reader->chosen == NO_EVENT || event_of(reader, heading) != reader->chosen)
        return;
    struct sonde_event event = {.type = SONDE_TYPE_SAMPLE,
                                .count = 1,
                                .cpu = heading->cpu,
                                .time_ns = heading->time_ns,
                                .amounts = &heading->period,
                                .amount_count = reader->weighs_periods};
    event.command =
        sonde_import_text(reader->profile, sonde_text_unescaped(heading->command, &reader->name));
    event.thread = sonde_import_thread(reader->profile, heading->pid, heading->tid,
                                       last_command(reader, heading->pid, event.command),
                                       last_command(reader, heading->tid, event.command));
    event.stack = import_stack(reader, sample);
    sonde_import_event(reader->profile, &event);
    facts->has_time |= heading->has_time;
}

/* Returns where it stopped. */
static struct sonde_lines pass_over(struct reader *reader, struct sonde_perf_samples samples,
                                    void (*visit)(struct reader *,
                                                  const struct sonde_perf_samples *))
{
    while (sonde_next_perf_sample(&samples))
        visit(reader, &samples);
    free(samples.frames.items);
    return samples.lines;
}

static bool read_perf_script(struct sonde_profile *profile,
                             const struct sonde_open_options *options, const char *text,
                             size_t size, struct sonde_error *error)
{
    struct reader reader = {.profile = profile, .chosen = NO_EVENT};
    struct sonde_perf_samples samples = {.profile = profile,
                                         .lines = {.rest = text, .rest_size = size},
                                         .layout = sonde_find_perf_layout(text, size)};
    struct sonde_lines last = pass_over(&reader, samples, survey_sample);
    bool is_read = sonde_end_of_lines(profile, &last, error) &&
                   (!options->event || choose_named_event(&reader, options->event, error));
    if (!options->event)
        choose_usual_event(&reader);
    if (is_read) {
        if (reader.chosen != NO_EVENT)
            describe_event(&reader);
        sonde_demangle_noted(&reader.names, profile);
        samples.counts_skipped_lines = true;
        last = pass_over(&reader, samples, import_sample);
        is_read = sonde_end_of_lines(profile, &last, error);
    }
    sonde_buffer_free(&reader.name);
    sonde_interner_free(&reader.event_names);
    free(reader.events.items);
    sonde_map_free(&reader.last_commands);
    sonde_interner_free(&reader.commands);
    sonde_demangling_free(&reader.names);
    return is_read;
}

const struct sonde_importer sonde_perf_script_importer = {"perf script", recognizes,
                                                          read_perf_script};
