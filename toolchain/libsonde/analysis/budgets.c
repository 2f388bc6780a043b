/* Reads and rewrites a budgets file, whose lines are `QUANTITY [NAME] <= LIMIT  # comment`. */
#include "analysis/budgets.h"

#include "base/text.h"
#include "read/lines.h"

#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

enum {
    MOST_QUANTITIES = 64,
    SHARE_STEP = SONDE_WHOLE_SHARE / 1000
};

static const char byte_order_mark[] = "\xef\xbb\xbf";
static const char no_break_space[] = "\xc2\xa0";
static const char digits[] = "0123456789";

static size_t space_at(const char *text)
{
    if (*text == ' ' || *text == '\t')
        return 1;
    return strncmp(text, no_break_space, 2) == 0 ? 2 : 0;
}

static char *trim(char *text)
{
    while (space_at(text))
        text += space_at(text);
    char *end = text;
    for (char *at = text; *at;) {
        size_t space = space_at(at);
        at += space ? space : 1;
        end = space ? end : at;
    }
    *end = '\0';
    return text;
}

/* Cuts the comment off, and returns the last `<=` outside quotes, or NULL. Within a name, a '#'
 * opens a comment only after a space. */
static char *find_sign(char *line)
{
    char *sign = NULL;
    const char *word = line;
    bool is_quoted = false;
    for (char *at = line; *at; at++) {
        is_quoted ^= *at == '"';
        if (is_quoted)
            continue;
        if (*at == '#' && (at == word || sign)) {
            *at = '\0';
            break;
        }
        if (space_at(at))
            word = at + space_at(at);
        if (strncmp(at, "<=", 2) == 0)
            sign = at;
    }
    return sign;
}

/* Only before groups of three digits, so that 1,5 is never read as 15. */
static bool drop_separators(char *number)
{
    char *kept = number;
    for (char *at = number; *at; at++) {
        if (*at != ',' && *at != '_')
            *kept++ = *at;
        else if (kept == number || strspn(at + 1, digits) != 3 ||
                 memchr(number, '.', kept - number))
            return false;
    }
    *kept = '\0';
    return true;
}

/* To some, 1.000 is a thousand. */
static bool is_bare_fraction(const char *number)
{
    return strchr(number, '.') && number[strspn(number, "0123456789.")] == '\0';
}

/* Digits, and perhaps k, M or G for powers of a thousand. */
static bool parse_count(char *text, uint64_t *count)
{
    /* The same powers as those of a duration in nanoseconds. */
    static const char *const suffixes[][2] = {{"", "ns"}, {"k", "us"}, {"M", "ms"}, {"G", "s"}};
    int length = (int)strspn(text, "0123456789.");
    const char *suffix = text + length + space_at(text + length);
    for (size_t i = 0; i < SONDE_COUNT(suffixes); i++) {
        if (strcasecmp(suffix, suffixes[i][0]) != 0)
            continue;
        char *duration = sonde_format("%.*s%s", length, text, suffixes[i][1]);
        bool is_valid = sonde_parse_duration(duration, count);
        free(duration);
        return is_valid;
    }
    return false;
}

static bool parse_share(const char *text, uint64_t *millionths)
{
    double share;
    if (!strchr(text, '%') || !sonde_parse_percent(text, &share) || share > 1)
        return false;
    *millionths = sonde_round(share * SONDE_WHOLE_SHARE);
    return true;
}

static bool parse_limit(struct sonde_budget *budget, const char *text, struct sonde_error *error)
{
    static const char *const examples[] = {
        [SONDE_BUDGET_COUNT] = "a whole number, such as 25,000 or 1.5M",
        [SONDE_BUDGET_BYTES] = "a size, such as 4,096 or 64 KiB",
        [SONDE_BUDGET_TIME] = "a time, such as 250us or 1.5ms",
        [SONDE_BUDGET_SHARE] = "a share up to 100%, such as 12.5%",
    };
    enum sonde_budget_unit unit = budget->quantity->unit;
    char *number = sonde_format("%s", text);
    bool is_valid;
    if (unit == SONDE_BUDGET_SHARE)
        is_valid = parse_share(text, &budget->limit);
    else if (!drop_separators(number) || is_bare_fraction(number))
        is_valid = false;
    else if (unit == SONDE_BUDGET_BYTES)
        is_valid = sonde_parse_size(number, &budget->limit);
    else if (unit == SONDE_BUDGET_TIME && strchr(number, 's'))
        is_valid = sonde_parse_duration(number, &budget->limit);
    else
        is_valid = parse_count(number, &budget->limit);
    free(number);
    return is_valid || sonde_fail(error, "the limit '%.60s' is not %s", text, examples[unit]);
}

static bool fail_on_word(const char *word, struct sonde_error *error)
{
    const char *words[MOST_QUANTITIES] = {"headroom"};
    for (size_t i = 0; sonde_quantities[i].word; i++)
        words[i + 1] = sonde_quantities[i].word;
    const char *nearest = sonde_nearest_word(word, words);
    if (nearest)
        return sonde_fail(error, "unknown word '%.60s'; did you mean '%s'?", word, nearest);
    return sonde_fail(error, "unknown word '%.60s'; 'sonde check --help' lists the words", word);
}

static bool parse_name(struct sonde_budget *budget, char *name, struct sonde_error *error)
{
    const struct sonde_quantity *quantity = budget->quantity;
    size_t length = strlen(name);
    if (length >= 2 && (*name == '"' || *name == '\'') && name[length - 1] == *name) {
        name[length - 1] = '\0';
        name++;
    }
    if (*name && quantity->naming == SONDE_TAKES_NO_NAME)
        return sonde_fail(error, "'%s' takes no name, but has '%.60s'", quantity->word, name);
    if (!*name && quantity->naming == SONDE_NEEDS_NAME)
        return sonde_fail(error, "'%s' needs a %s's name", quantity->word, quantity->named);
    budget->name = *name ? sonde_format("%s", name) : NULL;
    return true;
}

struct parser {
    struct sonde_budgets *budgets;
    struct sonde_lines lines;
    double headroom;
};

/* Ends the first word, and returns what follows it. */
static char *split_word(char *text)
{
    while (*text && !space_at(text))
        text++;
    char *rest = text + space_at(text);
    *text = '\0';
    return trim(rest);
}

/* `line` is a copy, which this cuts up. */
static bool parse_line(struct parser *parser, char *line, struct sonde_error *error)
{
    char *sign = find_sign(line);
    if (sign)
        *sign = '\0';
    char *word = trim(line), *name = split_word(word);
    if (!*word && !sign)
        return true;
    if (strcasecmp(word, "headroom") == 0)
        return (!sign && sonde_parse_percent(name, &parser->headroom)) ||
               sonde_fail(error, "expected a line such as 'headroom 5%%'");

    const struct sonde_quantity *quantity = sonde_quantities;
    while (quantity->word && strcasecmp(quantity->word, word) != 0)
        quantity++;
    if (!quantity->word)
        return fail_on_word(word, error);
    if (!sign)
        return sonde_fail(error, "expected '%s%s <= LIMIT'", quantity->word,
                          quantity->naming == SONDE_NEEDS_NAME ? " NAME" : "");

    const char *limit = trim(sign + strlen("<="));
    size_t start = (size_t)(parser->lines.line - parser->budgets->text) + (size_t)(limit - line);
    struct sonde_budget *budget = SONDE_PUSH(*parser->budgets);
    *budget = (struct sonde_budget){.line = parser->lines.number,
                                    .quantity = quantity,
                                    .limit_start = start,
                                    .limit_end = start + strlen(limit),
                                    .headroom = parser->headroom};
    return parse_name(budget, name, error) && parse_limit(budget, limit, error);
}

static bool read_line(struct parser *parser, struct sonde_error *error)
{
    const struct sonde_lines *lines = &parser->lines;
    if (lines->size > SONDE_LONGEST_BUDGET_LINE)
        return sonde_fail(error, "it is longer than %d bytes", SONDE_LONGEST_BUDGET_LINE);
    if (memchr(lines->line, '\0', lines->size))
        return sonde_fail(error, "this is not text; the budgets come before the recording");
    char *line = sonde_duplicate(lines->line, lines->size);
    bool is_valid = parse_line(parser, line, error);
    free(line);
    return is_valid;
}

/* Returns where the lines start. */
static size_t keep_text(struct sonde_budgets *budgets, const char *text, size_t size)
{
    size_t mark = strlen(byte_order_mark);
    if (size < mark || memcmp(text, byte_order_mark, mark) != 0)
        mark = 0;
    struct sonde_buffer storage = {0};
    if (mark == 0)
        sonde_normalize_text(&text, &size, &storage);
    budgets->text = sonde_duplicate(text, size);
    budgets->size = size;
    sonde_buffer_free(&storage);
    return mark;
}

bool sonde_parse_budgets(struct sonde_budgets *budgets, const char *text, size_t size,
                         struct sonde_error *error)
{
    *budgets = (struct sonde_budgets){0};
    if (size > SONDE_LARGEST_BUDGETS)
        return sonde_fail(error, "a budgets file has at most %d bytes", SONDE_LARGEST_BUDGETS);
    if (size > 0) {
        size_t start = keep_text(budgets, text, size);
        struct parser parser = {
            budgets, {.rest = budgets->text + start, .rest_size = budgets->size - start}, 0};
        while (sonde_next_line(&parser.lines)) {
            if (!read_line(&parser, error))
                return sonde_fail_within(error, "line %" PRIu64, parser.lines.number);
        }
    }
    return budgets->count > 0 || sonde_fail(error, "it has no limits, so it checks nothing");
}

void sonde_budgets_free(struct sonde_budgets *budgets)
{
    for (size_t i = 0; i < budgets->count; i++) {
        free(budgets->items[i].name);
        free(budgets->items[i].problem);
    }
    free(budgets->items);
    free(budgets->text);
}

uint64_t sonde_updated_limit(const struct sonde_budget *budget)
{
    uint64_t room = sonde_round((double)budget->most * budget->headroom);
    uint64_t limit = budget->most + SONDE_MIN(room, UINT64_MAX - budget->most);
    if (budget->quantity->unit != SONDE_BUDGET_SHARE)
        return limit;
    limit = SONDE_MIN(limit, SONDE_WHOLE_SHARE) + budget->sampling_error;
    return SONDE_MIN((limit + SHARE_STEP - 1) / SHARE_STEP * SHARE_STEP, SONDE_WHOLE_SHARE);
}

void sonde_write_updated_budgets(const struct sonde_budgets *budgets, struct sonde_output *output)
{
    size_t written = 0;
    for (size_t i = 0; i < budgets->count; i++) {
        const struct sonde_budget *budget = &budgets->items[i];
        if (sonde_updated_limit(budget) == budget->limit)
            continue;
        sonde_put_bytes(output, budgets->text + written, budget->limit_start - written);
        sonde_put(output, sonde_budget_figure(budget, sonde_updated_limit(budget)).text);
        written = budget->limit_end;
    }
    sonde_put_bytes(output, budgets->text + written, budgets->size - written);
}

struct sonde_figure sonde_budget_figure(const struct sonde_budget *budget, uint64_t value)
{
    struct sonde_figure figure = sonde_count_figure(value);
    size_t length = strlen(figure.text);
    if (budget->quantity->unit == SONDE_BUDGET_TIME)
        snprintf(figure.text + length, sizeof figure.text - length, "ns");
    if (budget->quantity->unit != SONDE_BUDGET_SHARE)
        return figure;
    snprintf(figure.text, sizeof figure.text, "%.*f%%", value % SHARE_STEP ? 2 : 1,
             100 * sonde_share(value, SONDE_WHOLE_SHARE));
    return figure;
}
