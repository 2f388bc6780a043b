/* Writes numbers and escaped strings to an output. */
#include "base/output.h"
#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    LONGEST_NUMBER = 20,
    USUAL_FORMATTED_SIZE = 256
};

void sonde_put_padded(struct sonde_output *output, uint64_t number, unsigned base, size_t width,
                      char fill)
{
    char digits[LONGEST_NUMBER], *end = digits + sizeof digits, *start = end;
    do {
        /* Constant divisors compile to multiplications. */
        uint64_t rest = base == 16 ? number / 16 : number / 10;
        *--start = "0123456789abcdef"[number - rest * base];
        number = rest;
    } while (number != 0);
    size_t length = (size_t)(end - start), padding = width > length ? width - length : 0;
    char *at = sonde_put_space(output, padding + length);
    while (padding-- > 0)
        *at++ = fill;
    memcpy(at, start, length);
}

void sonde_put_unsigned(struct sonde_output *output, uint64_t number)
{
    sonde_put_padded(output, number, 10, 0, ' ');
}

void sonde_put_signed(struct sonde_output *output, int64_t number)
{
    if (number < 0)
        sonde_put_char(output, '-');
    sonde_put_unsigned(output, number < 0 ? -(uint64_t)number : (uint64_t)number);
}

void sonde_put_binary(struct sonde_output *output, uint64_t value, size_t size)
{
    for (char *at = sonde_put_space(output, size); size > 0; size--, value >>= 8)
        *at++ = (char)value;
}

void sonde_put_format(struct sonde_output *output, const char *format, ...)
{
    for (size_t room = USUAL_FORMATTED_SIZE;;) {
        va_list arguments;
        va_start(arguments, format);
        int length = vsnprintf(sonde_put_space(output, room), room, format, arguments);
        va_end(arguments);
        output->buffer.count -= room;
        if (length < 0)
            return;
        if ((size_t)length < room) {
            output->buffer.count += (size_t)length;
            return;
        }
        room = (size_t)length + 1;
    }
}

static void put_escape(struct sonde_output *output, const char *prefix, uint32_t code, size_t width)
{
    sonde_put(output, prefix);
    sonde_put_padded(output, code, 16, width, '0');
}

/* How many bytes at the start need no escape in any notation. */
static size_t plain_length(const char *text, size_t size)
{
    size_t length = 0;
    while (length < size && text[length] >= ' ' && text[length] <= '~' && text[length] != '"' &&
           text[length] != '\\')
        length++;
    return length;
}

void sonde_put_json(struct sonde_output *output, const char *text)
{
    if (!text) {
        sonde_put(output, "null");
        return;
    }
    sonde_put_char(output, '"');
    for (size_t at = 0, size = strlen(text), length; at < size; at += length) {
        uint32_t character;
        if ((length = plain_length(text + at, size - at)) > 0) {
            sonde_put_bytes(output, text + at, length);
        } else if ((length = sonde_utf8_decode(text + at, size - at, &character)) == 0) {
            put_escape(output, "\\\\x", (uint8_t)text[at], 2);
            length = 1;
        } else if (sonde_is_control(character)) {
            put_escape(output, "\\u", character, 4);
        } else {
            if (character == '"' || character == '\\')
                sonde_put_char(output, '\\');
            sonde_put_bytes(output, text + at, length);
        }
    }
    sonde_put_char(output, '"');
}

void sonde_put_json_after(struct sonde_output *output, const char *key, const char *text)
{
    sonde_put(output, key);
    sonde_put_json(output, text);
}

void sonde_put_printable(struct sonde_output *output, const char *text)
{
    for (size_t size = strlen(text), length; size > 0; text += length, size -= length) {
        uint32_t character = ' ';
        if ((length = plain_length(text, size)) == 0)
            length = sonde_utf8_decode(text, size, &character);
        if (length > 0 && !sonde_is_control(character)) {
            sonde_put_bytes(output, text, length);
        } else {
            put_escape(output, "\\x", (uint8_t)*text, 2);
            length = 1;
        }
    }
}

char *sonde_printable_copy(const char *text)
{
    struct sonde_output copy;
    sonde_output_to_memory(&copy);
    sonde_put_printable(&copy, text);
    return sonde_buffer_text(&copy.buffer);
}
