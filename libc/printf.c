/* Formatted output: %c %d %i %o %p %s %u %x, with the flags -, 0 and #, width and precision. */
#include "stream.h"
#include <ctype.h>
#include <stdint.h>
#include <string.h>

/* Output goes to the stream if there is one, else to the text. */
struct sink {
    FILE *stream;
    char *text;
    size_t size;
    size_t length;
};

struct conversion {
    bool left_aligned, zero_padded, prefixed, is_long;
    int width;
    int precision; /* negative when there is none */
};

static void emit(struct sink *sink, const char *bytes, size_t size)
{
    if (sink->stream) {
        __stream_append(sink->stream, bytes, size);
    } else if (sink->length < sink->size) {
        size_t room = sink->size - sink->length;
        memcpy(sink->text + sink->length, bytes, size < room ? size : room);
    }
    sink->length += size;
}

static void repeat(struct sink *sink, char character, int count)
{
    while (count-- > 0)
        emit(sink, &character, 1);
}

static void emit_field(struct sink *sink, const struct conversion *conversion, const char *prefix,
                       int zeros, const char *body, int length)
{
    int padding = conversion->width - (int)strlen(prefix) - zeros - length;
    if (!conversion->left_aligned && !conversion->zero_padded)
        repeat(sink, ' ', padding);
    emit(sink, prefix, strlen(prefix));
    if (!conversion->left_aligned && conversion->zero_padded)
        repeat(sink, '0', padding);
    repeat(sink, '0', zeros);
    emit(sink, body, length);
    if (conversion->left_aligned)
        repeat(sink, ' ', padding);
}

static void emit_number(struct sink *sink, const struct conversion *conversion, const char *prefix,
                        uint64_t value, unsigned base)
{
    char digits[sizeof "1777777777777777777777"], *end = digits + sizeof digits, *first = end;
    do {
        *--first = "0123456789abcdef"[value % base];
        value /= base;
    } while (value);
    int length = (int)(end - first);
    int zeros = conversion->precision > length ? conversion->precision - length : 0;
    emit_field(sink, conversion, prefix, zeros, first, length);
}

static int read_count(const char **format, va_list *arguments)
{
    if (**format == '*') {
        ++*format;
        return va_arg(*arguments, int);
    }
    int count = 0;
    while (isdigit(**format))
        count = count * 10 + *(*format)++ - '0';
    return count;
}

static struct conversion read_conversion(const char **format, va_list *arguments)
{
    struct conversion conversion = {.precision = -1};
    for (; **format && strchr("-0#", **format); ++*format) {
        conversion.left_aligned |= **format == '-';
        conversion.zero_padded |= **format == '0';
        conversion.prefixed |= **format == '#';
    }
    conversion.width = read_count(format, arguments);
    if (**format == '.') {
        ++*format;
        conversion.precision = read_count(format, arguments);
    }
    for (; **format == 'l' || **format == 'z'; ++*format)
        conversion.is_long = true;
    return conversion;
}

static void convert(struct sink *sink, const struct conversion *conversion, char kind,
                    va_list *arguments)
{
    if (kind == 'd' || kind == 'i') {
        long value = conversion->is_long ? va_arg(*arguments, long) : (long)va_arg(*arguments, int);
        emit_number(sink, conversion, value < 0 ? "-" : "",
                    value < 0 ? -(uint64_t)value : (uint64_t)value, 10);
    } else if (kind == 'u' || kind == 'x' || kind == 'o') {
        uint64_t value = conversion->is_long ? va_arg(*arguments, uint64_t)
                                             : (uint64_t)va_arg(*arguments, unsigned);
        const char *prefix = conversion->prefixed && value ? (kind == 'x' ? "0x" : "0") : "";
        emit_number(sink, conversion, prefix, value, kind == 'u' ? 10 : kind == 'x' ? 16 : 8);
    } else if (kind == 'p') {
        emit_number(sink, conversion, "0x", (uintptr_t)va_arg(*arguments, void *), 16);
    } else if (kind == 's') {
        const char *text = va_arg(*arguments, const char *);
        size_t limit = conversion->precision < 0 ? SIZE_MAX : (size_t)conversion->precision;
        emit_field(sink, conversion, "", 0, text, (int)strnlen(text, limit));
    } else {
        char character = kind == 'c' ? (char)va_arg(*arguments, int) : kind;
        emit_field(sink, conversion, "", 0, &character, 1);
    }
}

static void print(struct sink *sink, const char *format, va_list original)
{
    va_list arguments;
    va_copy(arguments, original);
    while (*format) {
        if (*format != '%') {
            size_t length = strcspn(format, "%");
            emit(sink, format, length);
            format += length;
            continue;
        }
        format++;
        struct conversion conversion = read_conversion(&format, &arguments);
        if (*format)
            convert(sink, &conversion, *format++, &arguments);
    }
    va_end(arguments);
}

int vfprintf(FILE *stream, const char *format, va_list arguments)
{
    struct sink sink = {.stream = stream};
    print(&sink, format, arguments);
    return __stream_finish(stream) == 0 ? (int)sink.length : -1;
}

int vsnprintf(char *text, size_t size, const char *format, va_list arguments)
{
    struct sink sink = {.text = text, .size = size};
    print(&sink, format, arguments);
    if (size)
        text[sink.length < size ? sink.length : size - 1] = '\0';
    return (int)sink.length;
}

int printf(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vfprintf(stdout, format, arguments);
    va_end(arguments);
    return length;
}

int fprintf(FILE *stream, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vfprintf(stream, format, arguments);
    va_end(arguments);
    return length;
}

int snprintf(char *text, size_t size, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return length;
}
