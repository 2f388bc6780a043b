/* Reads the text of `perf script`: for each event a heading, then its frames, innermost first. */
#include "import/importers.h"
#include "import/perf_line.h"

#include "base/map.h"

#include <inttypes.h>

enum {
    LONGEST_THREAD_NAME = 1024
};

struct reader {
    struct sonde_profile *profile;
    struct sonde_buffer name;

    /* From a first pass. */
    struct sonde_text sampled_event;
    bool has_events;
    struct sonde_map last_commands; /* by tid: an index into `commands` */
    struct sonde_interner commands;

    bool is_in_event, follows_blank_line;
    struct sonde_perf_heading heading;
    SONDE_ARRAY(struct sonde_named_frame) frames;

    uint64_t samples, sampled_ns, other_events, first_other_line;
};

static struct sonde_text trimmed_line(const struct sonde_lines *lines)
{
    return sonde_text_trimmed((struct sonde_text){lines->line, lines->size});
}

static bool is_indented(const struct sonde_lines *lines)
{
    return lines->size && (lines->line[0] == '\t' || lines->line[0] == ' ');
}

static bool is_complete(const struct sonde_perf_heading *heading)
{
    return heading->has_time && heading->tid >= 0 && heading->event.size;
}

/* Headings may be indented too, but only by spaces. A command may begin with #, as a comment does,
 * so such a line must show more. */
static bool is_heading(const struct sonde_lines *lines, struct sonde_perf_heading *heading)
{
    struct sonde_named_frame frame;
    struct sonde_text line = trimmed_line(lines);
    if (line.size == 0 || sonde_text_drop_prefix(&line, "# ") ||
        (lines->line[0] == '\t' && sonde_parse_perf_frame(line, &frame)))
        return false;
    return sonde_parse_perf_heading(line, heading) &&
           (line.start[0] != '#' || is_complete(heading));
}

static bool recognizes(const char *text, size_t size)
{
    struct sonde_lines lines = {.rest = text, .rest_size = size};
    struct sonde_perf_heading heading;
    struct sonde_named_frame frame;
    bool follows_heading = false;
    for (unsigned seen = 0; seen < SONDE_LINES_TO_RECOGNIZE && sonde_next_line(&lines);) {
        struct sonde_text line = trimmed_line(&lines);
        if (line.size == 0)
            continue;
        seen += line.start[0] != '#';
        if (follows_heading && is_indented(&lines) && sonde_parse_perf_frame(line, &frame))
            return true;
        follows_heading = is_heading(&lines, &heading);
        if (follows_heading && is_complete(&heading))
            return true;
    }
    return false;
}

static bool counts_nanoseconds(struct sonde_text event)
{
    return sonde_text_drop_prefix(&event, "cpu-clock") ||
           sonde_text_drop_prefix(&event, "task-clock");
}

static bool measures_cpu_time(struct sonde_text event)
{
    return counts_nanoseconds(event) || sonde_text_is(event, "sample") ||
           sonde_text_contains(event, "cycles");
}

/* One of perf's own records, or one of `sonde script`'s events that are no samples. */
static bool is_never_a_sample(struct sonde_text event)
{
    for (int type = SONDE_TYPE_SAMPLE + 1; type < SONDE_TYPE_COUNT; type++)
        if (*sonde_type_names[type] && sonde_text_is(event, sonde_type_names[type]))
            return true;
    return sonde_text_contains(event, "PERF_RECORD_");
}

/* Counts of different events cannot be added, so one becomes the samples: CPU time if it is there.
 * A thread is known by its last name, as after an exec. */
static void survey(struct reader *reader, struct sonde_lines lines)
{
    struct sonde_perf_heading heading;
    while (sonde_next_imported_line(reader->profile, &lines)) {
        if (!is_heading(&lines, &heading) || is_never_a_sample(heading.event))
            continue;
        if (!reader->has_events ||
            (!measures_cpu_time(reader->sampled_event) && measures_cpu_time(heading.event)))
            reader->sampled_event = heading.event;
        reader->has_events = true;
        struct sonde_text name = sonde_text_unescaped(heading.command, &reader->name);
        /* Every sample of the thread will look this name up. */
        if (heading.tid >= 0 && name.size <= LONGEST_THREAD_NAME)
            *sonde_map_at(&reader->last_commands, (uint64_t)heading.tid) =
                sonde_intern(&reader->commands, name.start, name.size);
    }
}

static struct sonde_text last_command(const struct reader *reader, int64_t tid,
                                      const char *otherwise)
{
    const uint64_t *index = sonde_map_find(&reader->last_commands, (uint64_t)tid);
    return sonde_text_of(index ? reader->commands.items[*index].text : otherwise);
}

static bool is_sample(const struct reader *reader)
{
    struct sonde_text event = reader->heading.event;
    return reader->has_events && event.size == reader->sampled_event.size &&
           memcmp(event.start, reader->sampled_event.start, event.size) == 0;
}

static uint32_t import_stack(struct reader *reader)
{
    /* Without call chains, the one frame is on the heading. */
    struct sonde_named_frame frame;
    if (reader->frames.count == 0 && sonde_parse_perf_frame(reader->heading.rest, &frame))
        SONDE_APPEND(reader->frames, frame);
    uint32_t stack = 0;
    for (size_t i = reader->frames.count; i-- > 0;) {
        frame = reader->frames.items[i];
        if (frame.function.size)
            frame.function = sonde_text_unescaped(frame.function, &reader->name);
        stack = sonde_import_callee(reader->profile, stack,
                                    sonde_import_frame(reader->profile, &frame));
    }
    return stack;
}

static void import_sample(struct reader *reader)
{
    const struct sonde_perf_heading *heading = &reader->heading;
    struct sonde_event event = {
        .type = SONDE_TYPE_SAMPLE, .count = 1, .cpu = heading->cpu, .time_ns = heading->time_ns};
    event.command =
        sonde_import_text(reader->profile, sonde_text_unescaped(heading->command, &reader->name));
    event.thread = sonde_import_thread(reader->profile, heading->pid, heading->tid,
                                       last_command(reader, heading->pid, event.command),
                                       last_command(reader, heading->tid, event.command));
    event.stack = import_stack(reader);
    sonde_import_event(reader->profile, &event);
    sonde_import_facts(reader->profile)->has_time |= heading->has_time;
    reader->samples++;
    reader->sampled_ns += counts_nanoseconds(heading->event) ? heading->period : 0;
}

static void end_event(struct reader *reader)
{
    if (reader->is_in_event && is_sample(reader))
        import_sample(reader);
    reader->is_in_event = false;
    reader->frames.count = 0;
}

static void begin_event(struct reader *reader, const struct sonde_perf_heading *heading,
                        uint64_t line_number)
{
    reader->is_in_event = true;
    reader->heading = *heading;
    struct sonde_text rest = heading->rest;
    uint64_t lost;
    if (sonde_text_is(heading->event, "PERF_RECORD_LOST") &&
        sonde_text_number(sonde_text_take_last_word(&rest), 10, &lost))
        sonde_import_facts(reader->profile)->lost[SONDE_TYPE_SAMPLE] += SONDE_MIN(lost, UINT32_MAX);
    if (!is_sample(reader) && !sonde_text_contains(heading->event, "PERF_RECORD_") &&
        reader->other_events++ == 0)
        reader->first_other_line = line_number;
}

static bool read_detail(struct reader *reader, const struct sonde_lines *lines)
{
    struct sonde_text line = trimmed_line(lines);
    struct sonde_named_frame frame;
    if (!reader->is_in_event)
        return false;
    /* Text that has lost its indentation still shows a frame by its object. */
    if ((is_indented(lines) || line.start[line.size - 1] == ')') &&
        sonde_parse_perf_frame(line, &frame)) {
        SONDE_APPEND(reader->frames, frame);
        if (reader->frames.count > SONDE_DEEPEST_STACK)
            end_event(reader); /* which refuses it */
        return true;
    }
    size_t count = reader->frames.count;
    return is_indented(lines) &&
           sonde_parse_perf_source(line, count ? &reader->frames.items[count - 1] : &frame);
}

static void read_line(struct reader *reader, const struct sonde_lines *lines)
{
    struct sonde_perf_heading heading;
    struct sonde_text line = trimmed_line(lines);
    if (is_heading(lines, &heading)) {
        end_event(reader);
        begin_event(reader, &heading, lines->number);
    } else if (line.size && line.start[0] != '#' && !read_detail(reader, lines)) {
        sonde_skip_line(reader->profile, lines->number, "it is neither an event nor a frame");
        /* It stands where a heading would, so the frames below it are not this event's callers. */
        if (reader->follows_blank_line)
            end_event(reader);
    }
    reader->follows_blank_line = line.size == 0;
}

static bool read_perf_script(struct sonde_profile *profile, const char *text, size_t size,
                             struct sonde_error *error)
{
    struct reader reader = {.profile = profile, .sampled_event = sonde_text_of("sample")};
    struct sonde_lines lines = {.rest = text, .rest_size = size};
    survey(&reader, lines);
    while (sonde_next_imported_line(profile, &lines))
        read_line(&reader, &lines);
    /* Where a compressed stream broke off, the last stack may lack its outer frames. */
    if (!sonde_import_facts(profile)->is_cut_short || reader.follows_blank_line)
        end_event(&reader);
    if (reader.samples)
        sonde_import_facts(profile)->sample_period = reader.sampled_ns / reader.samples;
    if (reader.other_events)
        sonde_profile_warn(profile,
                           "only '%.*s' events were read; %" PRIu64
                           " others were left out, the first on line %" PRIu64,
                           (int)SONDE_MIN(reader.sampled_event.size, 80),
                           reader.sampled_event.start, reader.other_events,
                           reader.first_other_line);
    sonde_buffer_free(&reader.name);
    sonde_map_free(&reader.last_commands);
    sonde_interner_free(&reader.commands);
    free(reader.frames.items);
    return sonde_end_of_lines(profile, &lines, error);
}

const struct sonde_importer sonde_perf_script_importer = {"perf script", recognizes,
                                                          read_perf_script};
