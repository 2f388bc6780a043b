/* Parses single lines of `perf script` text. Commands, functions and paths may hold spaces. */
#include "import/perf_line.h"

#include "base/units.h"

#define FIRST_KERNEL_ADDRESS 0xffff800000000000u

enum {
    MOST_CPUS = 65536
};

static bool parse_id(struct sonde_text word, int64_t *id)
{
    uint64_t number = UINT64_MAX;
    if (!sonde_text_is(word, "-1") && (!sonde_text_number(word, 10, &number) || number > INT64_MAX))
        return false;
    *id = (int64_t)number;
    return true;
}

static bool parse_ids(struct sonde_text word, struct sonde_perf_heading *heading)
{
    int64_t pid, tid;
    struct sonde_text first = sonde_text_take_until(&word, '/');
    if (!parse_id(first, &pid) || !parse_id(word.size ? word : first, &tid))
        return false;
    heading->pid = pid;
    heading->tid = tid;
    return true;
}

static bool parse_cpu(struct sonde_text word, struct sonde_perf_heading *heading)
{
    int64_t cpu;
    if (!sonde_text_drop_prefix(&word, "[") || !sonde_text_drop_suffix(&word, "]") ||
        !parse_id(word, &cpu) || cpu >= MOST_CPUS)
        return false;
    heading->cpu = cpu < 0 ? 0 : (uint32_t)cpu;
    return true;
}

static bool parse_time(struct sonde_text word, struct sonde_perf_heading *heading)
{
    uint64_t seconds, fraction;
    if (!sonde_text_drop_suffix(&word, ":") || !sonde_text_contains(word, ".") ||
        !sonde_text_decimal(word, &seconds, &fraction) || seconds >= INT64_MAX / NS_PER_SECOND)
        return false;
    heading->has_time = true;
    heading->time_ns = seconds * NS_PER_SECOND + fraction;
    return true;
}

/* Takes the last word off the text if `parse` accepts it. */
static bool take_last(struct sonde_text *text, struct sonde_perf_heading *heading,
                      bool (*parse)(struct sonde_text, struct sonde_perf_heading *))
{
    struct sonde_text rest = *text;
    if (!parse(sonde_text_take_last_word(&rest), heading))
        return false;
    *text = rest;
    return true;
}

/* COMMAND PID/TID [CPU], from the right, since the command can be anything. */
static void parse_origin(struct sonde_text text, struct sonde_perf_heading *heading)
{
    take_last(&text, heading, parse_cpu);
    take_last(&text, heading, parse_ids);
    heading->command = text;
}

/* PERIOD EVENT: REST */
static void parse_event(struct sonde_text text, struct sonde_perf_heading *heading)
{
    heading->rest = text;
    struct sonde_text word = sonde_text_take_word(&text);
    uint64_t period = 0;
    bool has_period = sonde_text_number(word, 10, &period);
    if (has_period && text.size)
        word = sonde_text_take_word(&text);
    bool is_event = sonde_text_drop_suffix(&word, ":") || sonde_text_contains(word, "PERF_RECORD_");
    if (is_event)
        heading->event = word;
    if (is_event || (has_period && heading->rest.size == word.size)) {
        heading->period = period;
        heading->rest = text;
    }
}

/* COMMAND PID/TID [CPU] PERIOD EVENT: */
static bool parse_timeless_heading(struct sonde_text line, struct sonde_perf_heading *heading)
{
    heading->event = sonde_text_take_last_word(&line);
    heading->rest = sonde_text_of("");
    if (!sonde_text_drop_suffix(&heading->event, ":"))
        return false;
    struct sonde_text shorter = line;
    uint64_t period;
    if (sonde_text_number(sonde_text_take_last_word(&shorter), 10, &period))
        parse_origin(shorter, heading);
    if (heading->tid >= 0)
        heading->period = period;
    else
        parse_origin(line, heading);
    return heading->tid >= 0;
}

bool sonde_parse_perf_heading(struct sonde_text line, struct sonde_perf_heading *heading)
{
    *heading = (struct sonde_perf_heading){.pid = -1, .tid = -1, .event = sonde_text_of("")};
    for (struct sonde_text rest = line; rest.size;) {
        struct sonde_text word = sonde_text_take_word(&rest);
        if (parse_time(word, heading)) {
            parse_origin(sonde_text_trimmed(sonde_text_between(line.start, word.start)), heading);
            parse_event(rest, heading);
            return true;
        }
    }
    return parse_timeless_heading(line, heading);
}

/* The last bracket, if a space comes before it: "f(int)" has none, "f (/lib (deleted))" has. */
static struct sonde_text take_object(struct sonde_text *line)
{
    const char *end = line->start + line->size, *at = end;
    size_t depth = 0;
    while (at > line->start && (depth || (at == end && at[-1] == ')'))) {
        at--;
        depth += (size_t)((*at == ')') - (*at == '('));
    }
    if (at == end || depth || (at > line->start && at[-1] != ' '))
        return sonde_text_of("");
    *line = sonde_text_trimmed(sonde_text_between(line->start, at));
    return sonde_text_between(at + 1, end - 1);
}

/* What follows the last `separator`; all of it if there is none. */
static struct sonde_text last_part(struct sonde_text text, char separator)
{
    const char *end = text.start + text.size, *start = end;
    while (start > text.start && start[-1] != separator)
        start--;
    return sonde_text_between(start, end);
}

static struct sonde_text without_offset(struct sonde_text function)
{
    struct sonde_text tail = last_part(function, '+'), digits = tail;
    uint64_t offset;
    if (tail.size < function.size && sonde_text_drop_prefix(&digits, "0x") &&
        sonde_text_number(digits, 16, &offset))
        function.size -= tail.size + 1;
    return function;
}

static bool is_kernel_object(struct sonde_text object)
{
    return sonde_text_drop_prefix(&object, "[kernel") || sonde_text_contains(object, ".ko.") ||
           sonde_text_drop_prefix(&object, "vmlinux") || sonde_text_drop_suffix(&object, ".ko");
}

bool sonde_parse_perf_frame(struct sonde_text line, struct sonde_named_frame *frame)
{
    *frame = (struct sonde_named_frame){0};
    struct sonde_text address = sonde_text_take_word(&line);
    sonde_text_drop_prefix(&address, "0x");
    if (!sonde_text_number(address, 16, &frame->address))
        return false;
    struct sonde_text object = last_part(take_object(&line), '/');
    sonde_text_drop_suffix(&object, " (deleted)");
    frame->is_kernel = is_kernel_object(object) || frame->address >= FIRST_KERNEL_ADDRESS;
    if (sonde_text_is(object, "[kernel.kallsyms]"))
        frame->object = sonde_text_of("[kernel]");
    else if (!sonde_text_is(object, "[unknown]") && !sonde_text_is(object, "inlined"))
        frame->object = object;
    if (!sonde_text_is(line, "[unknown]"))
        frame->function = without_offset(line);
    return true;
}

bool sonde_parse_perf_source(struct sonde_text line, struct sonde_named_frame *frame)
{
    /* With no debug information it is OBJECT[ADDRESS]. */
    if (sonde_text_drop_suffix(&line, "]"))
        return sonde_text_contains(line, "[");
    sonde_text_drop_suffix(&line, " (inlined)");
    struct sonde_text digits = last_part(line, ':');
    uint64_t number;
    if (digits.size == line.size || !sonde_text_number(digits, 10, &number) || number > UINT32_MAX)
        return false;
    line.size -= digits.size + 1;
    if (!sonde_text_is(line, "??")) {
        frame->file = line;
        frame->line = (uint32_t)number;
    }
    return true;
}
