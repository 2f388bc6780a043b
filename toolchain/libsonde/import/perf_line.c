/* Parses single lines of `perf script` text. Commands, functions and paths may hold spaces. */
#include "import/perf_line.h"

#include "base/units.h"

enum {
    MOST_CPUS = 65536,
    /* A field's columns, with the spaces before it. */
    WIDEST_ID = 8,
    PERIOD_WIDTH = 11,
    DATA_WIDTH = 16,
    ADDRESS_WIDTH = 17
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

static bool is_made_of(struct sonde_text word, const char *characters)
{
    for (size_t i = 0; i < word.size; i++)
        if (!word.start[i] || !strchr(characters, word.start[i]))
            return false;
    return word.size > 0;
}

static bool is_hex(struct sonde_text word)
{
    return word.size <= DATA_WIDTH && is_made_of(word, "0123456789abcdef");
}

static size_t width_of(struct sonde_text word, const char *line)
{
    const char *start = word.start;
    while (start > line && start[-1] == ' ')
        start--;
    return (size_t)(word.start - start) + word.size;
}

/* -F +tod writes "2024-01-31 12:00:00.123456". */
static void drop_date(struct sonde_text *text)
{
    struct sonde_text rest = *text, clock = sonde_text_take_last_word(&rest);
    struct sonde_text day = sonde_text_take_last_word(&rest);
    if (is_made_of(clock, "0123456789:.") && sonde_text_contains(clock, ":") &&
        is_made_of(day, "0123456789-") && sonde_text_contains(day, "-"))
        *text = rest;
}

/* -F +misc writes letters such as K or U, and pads them, which a command's last word is not. */
static void drop_mode(struct sonde_text *text, const char *line_end)
{
    struct sonde_perf_heading unused;
    struct sonde_text rest = *text, mode = sonde_text_take_last_word(&rest), before = rest;
    const char *end = mode.start + mode.size;
    if (mode.size <= 3 && is_made_of(mode, "KUHGgMESp") &&
        ((line_end - end >= 3 && memcmp(end, "   ", 3) == 0) ||
         take_last(&before, &unused, parse_cpu) || take_last(&before, &unused, parse_ids)))
        *text = rest;
}

/* COMMAND PID/TID [CPU] MODE DATE, from the right, since the command can be anything. */
static void parse_origin(struct sonde_text text, struct sonde_text line,
                         struct sonde_perf_heading *heading)
{
    text = sonde_text_trimmed(text);
    drop_date(&text);
    drop_mode(&text, line.start + line.size);
    take_last(&text, heading, parse_cpu);
    take_last(&text, heading, parse_ids);
    heading->command = text;
}

/* With no time between them, a period is told from a thread's number by its wider column; or, in
 * text that has lost its columns, by a number before it. */
static void parse_timeless_origin(struct sonde_text text, struct sonde_text line,
                                  struct sonde_perf_heading *heading)
{
    struct sonde_text rest = sonde_text_trimmed(text), last = sonde_text_take_last_word(&rest);
    size_t width = width_of(last, line.start);
    struct sonde_perf_heading shorter = *heading;
    parse_origin(rest, line, &shorter);
    shorter.has_period = sonde_text_number(last, 10, &shorter.period) &&
                         (width > WIDEST_ID || (shorter.tid >= 0 && width == last.size + 1));
    if (shorter.has_period)
        *heading = shorter;
    else
        parse_origin(text, line, heading);
}

static bool is_event(struct sonde_text word)
{
    return (word.size > 1 && word.start[word.size - 1] == ':') ||
           sonde_text_contains(word, "PERF_RECORD_");
}

static void take_event(struct sonde_text word, struct sonde_text rest,
                       struct sonde_perf_heading *heading)
{
    sonde_text_drop_suffix(&word, ":");
    heading->event = word;
    heading->rest = rest;
}

/* PERIOD EVENT: REST */
static void parse_event(struct sonde_text text, struct sonde_text line,
                        struct sonde_perf_heading *heading)
{
    heading->rest = text;
    struct sonde_text word = sonde_text_take_word(&text), rest = text;
    struct sonde_text next = sonde_text_take_word(&rest);
    size_t width = width_of(word, line.start);
    bool is_in_column = width < DATA_WIDTH && (width >= PERIOD_WIDTH || next.size == 0);
    heading->has_period =
        (is_event(next) || is_in_column) && sonde_text_number(word, 10, &heading->period);
    if (heading->has_period && is_event(next))
        take_event(next, rest, heading);
    else if (heading->has_period)
        heading->rest = text;
    else if (is_event(word))
        take_event(word, text, heading);
}

static bool is_page_size(struct sonde_text word)
{
    return sonde_text_is(word, "N/A") ||
           ((sonde_text_drop_suffix(&word, "K") || sonde_text_drop_suffix(&word, "M") ||
             sonde_text_drop_suffix(&word, "G")) &&
            is_made_of(word, "0123456789"));
}

/* A branch is FROM/TO/P/..., or has M or - for that letter. */
static bool begins_appendix(struct sonde_text word)
{
    return sonde_text_is(word, "insn:") || sonde_text_is(word, "ilen:") ||
           sonde_text_is(word, "IPC:") || sonde_text_is(word, "=>") || is_page_size(word) ||
           sonde_text_contains(word, "/-/") || sonde_text_contains(word, "/P/-") ||
           sonde_text_contains(word, "/M/-") || sonde_text_drop_prefix(&word, "ABI:");
}

bool sonde_is_perf_appendix(struct sonde_text line)
{
    struct sonde_text first = sonde_text_take_word(&line);
    return begins_appendix(first) || sonde_text_drop_prefix(&first, "|") ||
           (is_hex(first) && begins_appendix(sonde_text_take_word(&line)));
}

/* Other addresses and numbers may stand before the instruction's, which is the last in its wide
 * column. Straight after the event, a column of just that width is the address of some data. */
static void find_frame(struct sonde_text line, struct sonde_perf_heading *heading)
{
    const char *start = NULL, *end = NULL;
    bool has_columns = false, is_open = false;
    for (struct sonde_text rest = heading->rest; rest.size;) {
        struct sonde_text word = sonde_text_take_word(&rest);
        size_t width = is_hex(word) ? width_of(word, line.start) : 0;
        bool is_data = word.start == heading->rest.start && heading->event.size > 0;
        if (start && begins_appendix(word))
            break;
        if (width >= DATA_WIDTH) {
            has_columns = true;
            is_open =
                width >= ADDRESS_WIDTH + (size_t)is_data && (!rest.size || *rest.start != '|');
            start = is_open ? word.start : start;
        }
        end = is_open ? word.start + word.size : end;
    }
    struct sonde_text rest = heading->rest;
    if (start)
        heading->frame = sonde_text_between(start, end);
    else if (!has_columns && is_hex(sonde_text_take_word(&rest)) && sonde_text_contains(rest, "("))
        heading->frame = heading->rest;
}

static void parse_fields(struct sonde_text line, struct sonde_perf_heading *heading)
{
    struct sonde_text rest = sonde_text_trimmed(line), event = {0}, after_event = {0}, tail = {0};
    bool follows_number = false, is_settled = false;
    while (rest.size) {
        struct sonde_text from_here = rest, word = sonde_text_take_word(&rest);
        if (parse_time(word, heading)) {
            parse_origin(sonde_text_between(line.start, word.start), line, heading);
            parse_event(rest, line, heading);
            return;
        }
        if (!tail.size && is_hex(word) && width_of(word, line.start) >= ADDRESS_WIDTH)
            tail = from_here;
        /* A command may have a word that ends in a colon too. */
        if (!tail.size && !is_settled && is_event(word)) {
            event = word;
            after_event = rest;
            is_settled = follows_number;
        }
        follows_number = is_made_of(word, "0123456789/[]");
    }
    const char *end = event.size ? event.start : tail.size ? tail.start : line.start + line.size;
    if (event.size)
        take_event(event, after_event, heading);
    else if (tail.size)
        heading->rest = tail;
    parse_timeless_origin(sonde_text_between(line.start, end), line, heading);
}

struct sonde_perf_heading sonde_parse_perf_heading(struct sonde_text line)
{
    const struct sonde_text none = sonde_text_of("");
    struct sonde_perf_heading heading = {
        .pid = -1, .tid = -1, .event = none, .rest = none, .frame = none};
    parse_fields(line, &heading);
    find_frame(line, &heading);
    return heading;
}

struct sonde_text sonde_perf_event_name(struct sonde_text event, struct sonde_buffer *storage)
{
    struct sonde_text modifiers = event, unit = sonde_text_take_until(&modifiers, '/');
    bool has_two_slashes = sonde_text_contains(modifiers, "/");
    struct sonde_text name = sonde_text_take_until(&modifiers, '/');
    if (!has_two_slashes ||
        !(sonde_text_is(unit, "cpu") || sonde_text_drop_prefix(&unit, "cpu_") ||
          sonde_text_drop_prefix(&unit, "armv") || sonde_text_drop_prefix(&unit, "apple_")))
        return event;
    sonde_text_drop_prefix(&modifiers, ":");
    storage->count = 0;
    sonde_buffer_append(storage, name.start, name.size);
    sonde_buffer_append(storage, ":", modifiers.size > 0);
    sonde_buffer_append(storage, modifiers.start, modifiers.size);
    return (struct sonde_text){sonde_buffer_text(storage), storage->count};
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
    frame->is_kernel = is_kernel_object(object) || frame->address >= SONDE_UPPER_HALF;
    if (sonde_text_is(object, "[kernel.kallsyms]"))
        frame->object = sonde_text_of("[kernel]");
    else if (!sonde_text_is(object, "[unknown]") && !sonde_text_is(object, "inlined"))
        frame->object = object;
    if (!sonde_text_is(line, "[unknown]"))
        frame->function = without_offset(line);
    else
        frame->is_unresolved = sonde_text_is(object, "[unknown]");
    return true;
}

bool sonde_parse_perf_source(struct sonde_text line, struct sonde_named_frame *frame)
{
    for (struct sonde_text rest = line; rest.size;) {
        struct sonde_text word = sonde_text_take_word(&rest);
        if (begins_appendix(word) && word.start < line.start + line.size)
            line = sonde_text_trimmed(sonde_text_between(line.start, word.start));
    }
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
