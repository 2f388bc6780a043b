/* Splits counted text into words and numbers. */
#include "import/words.h"

#include "base/text.h"

enum {
    FRACTION_DIGITS = 9,
    ESCAPE_SIZE = sizeof "\\xNN" - 1
};

static bool is_blank(char character)
{
    return character == ' ' || character == '\t';
}

struct sonde_text sonde_text_between(const char *start, const char *end)
{
    return (struct sonde_text){start, (size_t)(end - start)};
}

struct sonde_text sonde_text_trimmed(struct sonde_text text)
{
    while (text.size && is_blank(text.start[0]))
        text.start++, text.size--;
    while (text.size && is_blank(text.start[text.size - 1]))
        text.size--;
    return text;
}

bool sonde_text_is(struct sonde_text text, const char *string)
{
    return sonde_text_drop_prefix(&text, string) && text.size == 0;
}

bool sonde_text_contains(struct sonde_text text, const char *string)
{
    return text.size && sonde_find_bytes(text.start, text.size, string, strlen(string));
}

bool sonde_text_drop_prefix(struct sonde_text *text, const char *prefix)
{
    size_t size = strlen(prefix);
    if (text->size < size || memcmp(text->start, prefix, size) != 0)
        return false;
    text->start += size;
    text->size -= size;
    return true;
}

bool sonde_text_drop_suffix(struct sonde_text *text, const char *suffix)
{
    size_t size = strlen(suffix);
    if (text->size < size || memcmp(text->start + text->size - size, suffix, size) != 0)
        return false;
    text->size -= size;
    return true;
}

struct sonde_text sonde_text_take_word(struct sonde_text *text)
{
    struct sonde_text word = {text->start, 0};
    while (word.size < text->size && !is_blank(word.start[word.size]))
        word.size++;
    *text = sonde_text_trimmed((struct sonde_text){word.start + word.size, text->size - word.size});
    return word;
}

struct sonde_text sonde_text_take_last_word(struct sonde_text *text)
{
    const char *end = text->start + text->size, *start = end;
    while (start > text->start && !is_blank(start[-1]))
        start--;
    *text = sonde_text_trimmed(sonde_text_between(text->start, start));
    return sonde_text_between(start, end);
}

struct sonde_text sonde_text_take_until(struct sonde_text *text, char separator)
{
    const char *start = text->start, *end = start + text->size;
    const char *found = memchr(start, separator, text->size);
    *text = sonde_text_between(found ? found + 1 : end, end);
    return sonde_text_between(start, found ? found : end);
}

bool sonde_text_number(struct sonde_text text, unsigned base, uint64_t *number)
{
    uint64_t value = 0;
    for (size_t i = 0; i < text.size; i++) {
        int digit = sonde_hex_digit(text.start[i]);
        if (digit < 0 || (unsigned)digit >= base || __builtin_mul_overflow(value, base, &value) ||
            __builtin_add_overflow(value, digit, &value))
            return false;
    }
    *number = value;
    return text.size > 0;
}

bool sonde_text_decimal(struct sonde_text text, uint64_t *whole, uint64_t *fraction)
{
    if (!sonde_text_number(sonde_text_take_until(&text, '.'), 10, whole))
        return false;
    *fraction = 0;
    for (size_t i = 0; i < SONDE_MAX(text.size, FRACTION_DIGITS); i++) {
        int digit = i < text.size ? text.start[i] - '0' : 0;
        if (digit < 0 || digit > 9)
            return false;
        if (i < FRACTION_DIGITS)
            *fraction = *fraction * 10 + (unsigned)digit;
    }
    return true;
}

/* Other bytes are never escaped for a line's sake, so their \xNN is part of the name. */
static bool could_break_a_line(uint64_t byte)
{
    return (byte > 0 && byte <= ' ') || byte == 0x7f || byte == ';' || byte == '#' || byte == '/';
}

struct sonde_text sonde_text_unescaped(struct sonde_text text, struct sonde_buffer *storage)
{
    if (!memchr(text.start, '\\', text.size))
        return text;
    storage->count = 0;
    for (size_t i = 0; i < text.size; i++) {
        uint64_t byte = 0;
        bool is_escape = text.size - i >= ESCAPE_SIZE && memcmp(text.start + i, "\\x", 2) == 0 &&
                         sonde_text_number((struct sonde_text){text.start + i + 2, 2}, 16, &byte) &&
                         could_break_a_line(byte);
        SONDE_APPEND(*storage, is_escape ? (uint8_t)byte : (uint8_t)text.start[i]);
        i += is_escape ? ESCAPE_SIZE - 1 : 0;
    }
    return (struct sonde_text){(const char *)storage->items, storage->count};
}
