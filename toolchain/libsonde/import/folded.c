/* Reads folded stacks: "outermost;...;innermost COUNT". Every name is a frame, the first too. A
 * count may have a fraction, and a pair for `diff` has two counts on every line. */
#include "import/importers.h"

#include <inttypes.h>

enum {
    MOST_TITLE_LINES = 20,
    LONGEST_TITLE = 200,
    BILLION = 1000000000
};

enum line_kind {
    BLANK,
    COMMENT,
    STACK,
    UNCLEAR_COUNT,
    OTHER
};

struct count {
    uint64_t whole, billionths;
};

struct line {
    enum line_kind kind;
    struct sonde_text stack, count_text;
    struct count count;
};

struct reader {
    struct sonde_profile *profile;
    struct sonde_lines lines;
    struct sonde_buffer name;
    const struct sonde_profile_thread *thread; /* the only one */
    bool is_pair, wants_baseline;
    unsigned decimals;
    uint64_t stacks, first_rounded_line;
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
    if (sonde_text_decimal(line.count_text, &line.count.whole, &line.count.billionths))
        line.kind = STACK;
    else if (sonde_text_contains(text, ";") && looks_like_number(line.count_text))
        line.kind = UNCLEAR_COUNT;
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

/* Takes a pair's first count off the stack. */
static bool take_baseline(struct line *line, struct count *count)
{
    struct sonde_text stack = line->stack;
    if (!sonde_text_decimal(sonde_text_take_last_word(&stack), &count->whole, &count->billionths) ||
        stack.size == 0)
        return false;
    line->stack = stack;
    return true;
}

static uint64_t step_of(unsigned decimals)
{
    return decimals ? step_of(decimals - 1) / 10 : BILLION;
}

static void fit_count(unsigned *decimals, struct count count, double *sum)
{
    while (count.billionths % step_of(*decimals) != 0)
        ++*decimals;
    *sum += (double)count.whole + 1;
}

/* Finds whether it is a pair, and keeps as many decimals as its counts have and their sum can hold.
 */
static void survey(struct reader *reader)
{
    uint64_t stacks = 0, pairs = 0;
    double sum = 0, baseline_sum = 0;
    unsigned baseline_decimals = 0;
    for (struct sonde_lines lines = reader->lines;
         sonde_next_imported_line(reader->profile, &lines);) {
        struct line line = parse_line(&lines);
        struct count baseline;
        if (line.kind != STACK)
            continue;
        fit_count(&reader->decimals, line.count, &sum);
        bool has_two = take_baseline(&line, &baseline);
        if (has_two)
            fit_count(&baseline_decimals, baseline, &baseline_sum);
        /* A title may end in one number too. */
        stacks += stacks || has_two || sonde_text_contains(line.stack, ";");
        pairs += has_two;
    }
    reader->is_pair = stacks > 0 && pairs == stacks;
    if (reader->is_pair) {
        reader->decimals = SONDE_MAX(reader->decimals, baseline_decimals);
        sum = SONDE_MAX(sum, baseline_sum);
    }
    while (reader->decimals > 0 &&
           sum * BILLION / (double)step_of(reader->decimals) > (double)SONDE_MOST_IMPORTED_COUNTS)
        reader->decimals--;
}

static uint64_t amount_of(struct reader *reader, struct count count)
{
    uint64_t step = step_of(reader->decimals);
    if (count.billionths % step != 0 && !reader->first_rounded_line)
        reader->first_rounded_line = reader->lines.number;
    return SONDE_MIN(count.whole, SONDE_MOST_IMPORTED_COUNTS + 1) * (BILLION / step) +
           (count.billionths + step / 2) / step;
}

static void read_stack(struct reader *reader, struct line *line)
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
    struct count baseline;
    if (reader->is_pair && take_baseline(line, &baseline) && reader->wants_baseline)
        line->count = baseline;
    uint64_t amount = amount_of(reader, line->count);
    reader->stacks++;
    sonde_import_event(reader->profile,
                       &(struct sonde_event){.type = SONDE_TYPE_SAMPLE,
                                             .thread = reader->thread,
                                             .stack = import_stack(reader, line->stack),
                                             .count = reader->decimals ? amount > 0 : amount,
                                             .amounts = &amount,
                                             .amount_count = reader->decimals > 0});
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

static bool read_folded(struct sonde_profile *profile, const struct sonde_open_options *options,
                        const char *text, size_t size, struct sonde_error *error)
{
    struct reader reader = {.profile = profile,
                            .lines = {.rest = text, .rest_size = size},
                            .wants_baseline = options->wants_baseline};
    struct sonde_text no_name = {0};
    reader.thread = sonde_import_thread(profile, -1, -1, no_name, no_name);
    survey(&reader);
    sonde_import_facts(profile)->is_pair = reader.is_pair;
    if (reader.decimals > 0)
        sonde_import_weight(profile, sonde_text_of("weight"), SONDE_UNIT_COUNT, reader.decimals,
                            false);
    while (sonde_next_imported_line(profile, &reader.lines))
        read_line(&reader);
    sonde_buffer_free(&reader.name);
    if (reader.first_rounded_line)
        sonde_profile_warn(profile,
                           "the counts are so large that they were rounded to %u decimals, the "
                           "first on line %" PRIu64,
                           reader.decimals, reader.first_rounded_line);
    return sonde_end_of_lines(profile, &reader.lines, error);
}

const struct sonde_importer sonde_folded_importer = {"folded", recognizes, read_folded};
