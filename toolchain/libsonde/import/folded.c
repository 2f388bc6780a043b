/* Reads folded stacks: "outermost;...;innermost COUNT". Every name is a frame, the first too. */
#include "import/importers.h"

#include <inttypes.h>

enum {
    MOST_TITLE_LINES = 20,
    LONGEST_TITLE = 200,
    ONE_HALF = 500000000 /* in billionths */
};

enum line_kind {
    BLANK,
    COMMENT,
    STACK,
    UNCLEAR_COUNT,
    OTHER
};

struct line {
    enum line_kind kind;
    struct sonde_text stack, count_text;
    uint64_t count;
    bool is_rounded;
};

struct reader {
    struct sonde_profile *profile;
    struct sonde_lines lines;
    struct sonde_buffer name;
    const struct sonde_profile_thread *thread; /* the only one */
    uint64_t stacks, stacks_with_two_counts;
    uint64_t first_stack, first_rounded; /* line numbers */
};

/* Such as 1,234 or -5, or more than 64 bits. */
static bool looks_like_number(struct sonde_text text)
{
    for (size_t i = 0; i < text.size; i++)
        if (!strchr("0123456789.,'_+-eE", text.start[i]))
            return false;
    return text.size && text.start[text.size - 1] >= '0' && text.start[text.size - 1] <= '9';
}

static struct line parse_line(const struct sonde_lines *lines)
{
    struct sonde_text text = sonde_text_trimmed((struct sonde_text){lines->line, lines->size});
    if (text.size == 0)
        return (struct line){.kind = BLANK};
    if (sonde_text_drop_prefix(&text, "#") || sonde_text_drop_prefix(&text, "//"))
        return (struct line){.kind = COMMENT};
    struct line line = {.kind = OTHER, .count_text = sonde_text_take_last_word(&text)};
    line.stack = text;
    if (text.size == 0 || memchr(text.start, '\0', text.size))
        return line;
    uint64_t fraction;
    if (sonde_text_decimal(line.count_text, &line.count, &fraction)) {
        line.kind = STACK;
        line.is_rounded = fraction != 0;
        line.count += fraction >= ONE_HALF && line.count < UINT64_MAX;
    } else if (sonde_text_contains(text, ";") && looks_like_number(line.count_text)) {
        line.kind = UNCLEAR_COUNT;
    }
    return line;
}

static bool recognizes(const char *text, size_t size)
{
    struct sonde_lines lines = {.rest = text, .rest_size = size};
    unsigned titles = 0, stacks = 0, others = 0;
    bool has_callers = false;
    while (titles + stacks + others < SONDE_LINES_TO_RECOGNIZE && sonde_next_line(&lines)) {
        struct line line = parse_line(&lines);
        if (line.kind == STACK || line.kind == UNCLEAR_COUNT) {
            stacks++;
            has_callers = has_callers || sonde_text_contains(line.stack, ";");
        } else if (line.kind == OTHER) {
            ++*(stacks ? &others : &titles);
        }
    }
    /* Without a semicolon, any text with some numbers at its line ends would pass. */
    return has_callers ? titles <= MOST_TITLE_LINES && stacks * 4 > others
                       : stacks > 2 * (titles + others);
}

/* "Results of run 3" parses as a stack, but may be a title if it stands above the first real one
 * and no later line has that name. This searches the whole file, so only a few short lines may. */
static bool may_be_title(const struct reader *reader, const struct line *line)
{
    if (reader->stacks || sonde_import_facts(reader->profile)->skipped_lines >= MOST_TITLE_LINES ||
        line->stack.size > LONGEST_TITLE || sonde_text_contains(line->stack, ";") ||
        !sonde_text_contains(line->stack, " "))
        return false;
    const struct sonde_lines *lines = &reader->lines;
    return sonde_text_contains((struct sonde_text){lines->rest, lines->rest_size}, ";") &&
           !sonde_find_bytes(lines->rest, lines->rest_size, line->stack.start, line->stack.size);
}

static bool stands_apart(struct sonde_lines lines)
{
    return sonde_next_line(&lines) && parse_line(&lines).kind != STACK;
}

static uint32_t import_stack(struct reader *reader, struct sonde_text names)
{
    struct sonde_profile *profile = reader->profile;
    uint32_t stack = 0;
    while (names.size && !sonde_profile_failed(profile, NULL)) {
        struct sonde_text name = sonde_text_take_until(&names, ';');
        if (name.size == 0)
            continue;
        struct sonde_named_frame frame = {.is_kernel = sonde_text_drop_suffix(&name, "_[k]")};
        frame.function = sonde_text_unescaped(name, &reader->name);
        stack = sonde_import_callee(profile, stack, sonde_import_frame(profile, &frame));
    }
    return stack;
}

static void note_oddities(struct reader *reader, struct line line)
{
    uint64_t number;
    if (reader->stacks++ == 0)
        reader->first_stack = reader->lines.number;
    if (line.is_rounded && !reader->first_rounded)
        reader->first_rounded = reader->lines.number;
    if (sonde_text_number(sonde_text_take_last_word(&line.stack), 10, &number) && line.stack.size)
        reader->stacks_with_two_counts++;
}

static void read_stack(struct reader *reader, const struct line *line)
{
    if (may_be_title(reader, line)) {
        if (stands_apart(reader->lines)) {
            sonde_skip_line(reader->profile, reader->lines.number, "it looks like a title");
            return;
        }
        sonde_profile_warn(reader->profile,
                           "line %" PRIu64
                           " was read as a stack; if it is a title, put # before it",
                           reader->lines.number);
    }
    note_oddities(reader, *line);
    sonde_import_event(reader->profile,
                       &(struct sonde_event){.type = SONDE_TYPE_SAMPLE,
                                             .thread = reader->thread,
                                             .stack = import_stack(reader, line->stack),
                                             .count = line->count});
}

static void read_line(struct reader *reader)
{
    struct line line = parse_line(&reader->lines);
    if (line.kind == STACK)
        read_stack(reader, &line);
    else if (line.kind == OTHER)
        sonde_skip_line(reader->profile, reader->lines.number, "it is not 'frame;frame COUNT'");
    else if (line.kind == UNCLEAR_COUNT)
        sonde_profile_fail(reader->profile,
                           "the count '%.*s' is unclear; write it as plain digits, below 2^62",
                           (int)SONDE_MIN(line.count_text.size, 40), line.count_text.start);
}

static void warn_of_oddities(const struct reader *reader)
{
    if (reader->first_rounded)
        sonde_profile_warn(reader->profile,
                           "counts with a fraction were rounded, the first on line %" PRIu64,
                           reader->first_rounded);
    if (reader->stacks > 1 && reader->stacks_with_two_counts == reader->stacks)
        sonde_profile_warn(reader->profile,
                           "every stack from line %" PRIu64 " on ends in two numbers, as in a "
                           "differential file; the first was read as part of the name",
                           reader->first_stack);
}

static bool read_folded(struct sonde_profile *profile, const char *text, size_t size,
                        struct sonde_error *error)
{
    struct reader reader = {.profile = profile, .lines = {.rest = text, .rest_size = size}};
    struct sonde_text no_name = {0};
    reader.thread = sonde_import_thread(profile, -1, -1, no_name, no_name);
    while (sonde_next_imported_line(profile, &reader.lines))
        read_line(&reader);
    sonde_buffer_free(&reader.name);
    warn_of_oddities(&reader);
    return sonde_end_of_lines(profile, &reader.lines, error);
}

const struct sonde_importer sonde_folded_importer = {"folded", recognizes, read_folded};
