/* The JSON parser: structure and strings. */
#include "read/json.h"

#include "base/text.h"
#include "read/lines.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum {
    MOST_TITLE_LINES = 64,
    LONGEST_TITLE = 4096
};

void sonde_json_open(struct sonde_json *json, const char *text, size_t size)
{
    text = text ? text : "";
    *json = (struct sonde_json){.start = text, .at = text, .end = text + size, .text = ""};
}

void sonde_json_close(struct sonde_json *json)
{
    sonde_buffer_free(&json->unescaped);
}

bool sonde_json_fail(struct sonde_json *json, const char *format, ...)
{
    if (json->failed)
        return false;
    char cause[sizeof json->error.message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);

    uint64_t line = 1;
    const char *line_start = json->start, *newline;
    for (; (newline = memchr(line_start, '\n', (size_t)(json->at - line_start))); line++)
        line_start = newline + 1;
    sonde_fail(&json->error, "line %" PRIu64 ", column %td: %s", line, json->at - line_start + 1,
               cause);
    json->failed = true;
    json->at = json->end;
    json->text = "";
    json->size = 0;
    return false;
}

bool sonde_json_expected(struct sonde_json *json, const char *what)
{
    if (json->failed || json->at != json->end)
        return sonde_json_fail(json, "expected %s", what);
    json->is_cut_short = true;
    return sonde_json_fail(json, "the text ends where %s should be", what);
}

static const char *after_comment(const char *at, const char *end)
{
    bool has_slash = *at == '/' && end - at >= 2;
    const char *closer = *at == '#' || (has_slash && at[1] == '/') ? "\n"
                         : has_slash && at[1] == '*'               ? "*/"
                                                                   : NULL;
    if (!closer)
        return at;
    at += 1 + has_slash;
    const uint8_t *found = sonde_find_bytes(at, (size_t)(end - at), closer, strlen(closer));
    return found ? (const char *)found + strlen(closer) : end;
}

static int skip_space(struct sonde_json *json)
{
    const char *at = json->at, *next;
    while (at != json->end) {
        if (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t')
            at++;
        else if ((next = after_comment(at, json->end)) != at)
            at = next;
        else
            break;
    }
    json->at = at;
    return at == json->end ? EOF : (uint8_t)*at;
}

/* The next character that is neither space nor comment, or EOF. */
static inline int look(struct sonde_json *json)
{
    if (json->at != json->end && *json->at > ' ' && *json->at != '/' && *json->at != '#')
        return *json->at;
    return skip_space(json);
}

bool sonde_json_find_object(struct sonde_json *json)
{
    for (int line = 0; line < MOST_TITLE_LINES && look(json) != EOF; line++) {
        const char *start = json->at;
        if (*json->at++ == '{' && (look(json) == '"' || look(json) == '}' || look(json) == EOF)) {
            json->at = start;
            return true;
        }
        /* A title is short, and holds no binary data. */
        struct sonde_lines lines = {
            .rest = start, .rest_size = SONDE_MIN((size_t)(json->end - start), LONGEST_TITLE)};
        sonde_next_line(&lines);
        if (lines.size == LONGEST_TITLE || memchr(lines.line, '\0', lines.size))
            return false;
        json->at = lines.rest;
    }
    return false;
}

/* The index of the last key or string among NULL-terminated words, or -1. */
static int find_word(const struct sonde_json *json, const char *const *words)
{
    for (int i = 0; words[i] && json->size > 0; i++)
        if (words[i][0] == json->text[0] && sonde_json_is(json, words[i]))
            return i;
    return -1;
}

int sonde_json_first_key(const char *text, size_t size, const char *const *keys)
{
    struct sonde_json json;
    sonde_json_open(&json, text, size);
    int first = -1;
    if (sonde_json_find_object(&json) && sonde_json_enter(&json, '{'))
        while (sonde_json_member(&json) && (first = find_word(&json, keys)) < 0)
            sonde_json_skip(&json);
    sonde_json_close(&json);
    return first;
}

bool sonde_json_has_more(struct sonde_json *json, const char *what)
{
    if (look(json) == '{')
        sonde_json_fail(json, "a second %s begins; give each in a file of its own", what);
    return json->at != json->end;
}

enum sonde_json_kind sonde_json_peek(struct sonde_json *json)
{
    int first = look(json);
    if ((first >= '0' && first <= '9') || first == '-')
        return SONDE_JSON_NUMBER;
    switch (first) {
    case '"':
        return SONDE_JSON_STRING;
    case '{':
        return SONDE_JSON_OBJECT;
    case '[':
        return SONDE_JSON_ARRAY;
    case 't':
    case 'f':
        return SONDE_JSON_BOOLEAN;
    case 'n':
        return SONDE_JSON_NULL;
    default:
        return SONDE_JSON_NOTHING;
    }
}

bool sonde_json_enter(struct sonde_json *json, char bracket)
{
    if (look(json) != bracket)
        return sonde_json_expected(json, bracket == '{' ? "an object" : "an array");
    if (json->depth == SONDE_JSON_DEEPEST)
        return sonde_json_fail(json, "nested deeper than the limit of %d", SONDE_JSON_DEEPEST);
    json->at++;
    json->depth++;
    json->is_first = true;
    return true;
}

static inline bool has_another(struct sonde_json *json, char closer)
{
    int next = look(json);
    if (next == ',' && !json->is_first) {
        json->at++;
        next = look(json);
    } else if (next != closer && (!json->is_first || next == EOF)) {
        return sonde_json_expected(json, closer == '}' ? "',' or '}'" : "',' or ']'");
    }
    json->is_first = false;
    if (next != closer)
        return true;
    json->at++;
    json->depth--;
    return false;
}

bool sonde_json_element(struct sonde_json *json)
{
    return has_another(json, ']');
}

bool sonde_json_kept_element(struct sonde_json *json, size_t count)
{
    return sonde_json_element(json) &&
           (count < SONDE_JSON_LONGEST_LIST ||
            sonde_json_fail(json, "a list is longer than the limit of %d",
                            SONDE_JSON_LONGEST_LIST));
}

bool sonde_json_member(struct sonde_json *json)
{
    if (!has_another(json, '}') || !sonde_json_string(json))
        return false;
    if (look(json) != ':')
        return sonde_json_expected(json, "':'");
    json->at++;
    return true;
}

/* The four digits of a \u escape that starts at `at`, or -1. */
static int32_t escaped_unit(const char *at, const char *end)
{
    if (end - at < 6 || at[0] != '\\' || at[1] != 'u')
        return -1;
    int32_t unit = 0;
    for (int i = 2; i < 6 && unit >= 0; i++)
        unit = sonde_hex_digit(at[i]) < 0 ? -1 : unit * 16 + sonde_hex_digit(at[i]);
    return unit;
}

static bool unescape(struct sonde_json *json, const char *at, const char *end)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    json->unescaped.count = 0;
    while (at != end) {
        const char *letter;
        int32_t unit;
        if (*at != '\\') {
            SONDE_APPEND(json->unescaped, (uint8_t)*at++);
        } else if ((letter = memchr(letters, at[1], strlen(letters)))) {
            SONDE_APPEND(json->unescaped, (uint8_t)meanings[letter - letters]);
            at += 2;
        } else if ((unit = escaped_unit(at, end)) >= 0) {
            uint32_t character = sonde_join_surrogates(unit, escaped_unit(at + 6, end));
            sonde_utf8_append(&json->unescaped, character);
            at += character > 0xffff ? 12 : 6;
        } else {
            json->at = at;
            return sonde_json_fail(json, "a backslash that starts no escape");
        }
    }
    json->text = (const char *)json->unescaped.items;
    json->size = json->unescaped.count;
    return true;
}

bool sonde_json_string(struct sonde_json *json)
{
    if (look(json) != '"')
        return sonde_json_expected(json, "a string");
    const char *start = json->at + 1, *at = start, *end = json->end;
    bool has_escapes = false;
    for (; at != end && *at != '"'; at++) {
        if (*at == '\\' && at + 1 != end) {
            has_escapes = true;
            at++;
        }
    }
    if (at - start > SONDE_JSON_LONGEST_STRING)
        return sonde_json_fail(json, "a string is longer than the limit of %d MiB",
                               SONDE_JSON_LONGEST_STRING >> 20);
    json->at = at;
    if (at == end)
        return sonde_json_expected(json, "a closing quote");
    json->at++;
    json->text = start;
    json->size = (size_t)(at - start);
    return !has_escapes || unescape(json, start, at);
}

static bool take_word(struct sonde_json *json, const char *word)
{
    size_t length = SONDE_MIN(strlen(word), (size_t)(json->end - json->at));
    if (memcmp(json->at, word, length) != 0)
        return sonde_json_expected(json, word);
    json->at += length;
    return length == strlen(word) || sonde_json_expected(json, word);
}

bool sonde_json_boolean(struct sonde_json *json)
{
    if (sonde_json_peek(json) != SONDE_JSON_BOOLEAN)
        return sonde_json_expected(json, "true or false");
    bool value = *json->at == 't';
    return take_word(json, value ? "true" : "false") && value;
}

void sonde_json_skip(struct sonde_json *json)
{
    switch (sonde_json_peek(json)) {
    case SONDE_JSON_OBJECT:
        for (sonde_json_enter(json, '{'); sonde_json_member(json);)
            sonde_json_skip(json);
        break;
    case SONDE_JSON_ARRAY:
        for (sonde_json_enter(json, '['); sonde_json_element(json);)
            sonde_json_skip(json);
        break;
    case SONDE_JSON_STRING:
        sonde_json_string(json);
        break;
    case SONDE_JSON_NUMBER:
        sonde_json_real(json);
        break;
    case SONDE_JSON_BOOLEAN:
        sonde_json_boolean(json);
        break;
    case SONDE_JSON_NULL:
        take_word(json, "null");
        break;
    case SONDE_JSON_NOTHING:
        sonde_json_expected(json, "a value");
    }
}

const char *sonde_json_postpone(struct sonde_json *json)
{
    const char *place = json->at;
    sonde_json_skip(json);
    return place;
}

void sonde_json_seek(struct sonde_json *json, const char *place)
{
    if (!json->failed)
        json->at = place;
}
