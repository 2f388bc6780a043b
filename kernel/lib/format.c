/* Formatting text, with the few conversions that the kernel uses. */
#include "lib/base.h"

struct output {
    char *next, *last;
};

static void put(struct output *output, char character)
{
    if (output->next < output->last)
        *output->next++ = character;
}

static void put_text(struct output *output, const char *text, size_t limit)
{
    while (limit-- && *text)
        put(output, *text++);
}

static void put_unsigned(struct output *output, uint64_t number, unsigned base)
{
    if (number >= base)
        put_unsigned(output, number / base, base);
    put(output, "0123456789abcdef"[number % base]);
}

static void put_signed(struct output *output, int64_t number)
{
    if (number < 0)
        put(output, '-');
    put_unsigned(output, number < 0 ? -(uint64_t)number : (uint64_t)number, 10);
}

size_t format_list(char *buffer, size_t size, const char *pattern, va_list arguments)
{
    struct output output = {buffer, buffer + size - 1};
    for (; *pattern; pattern++) {
        if (*pattern != '%' || *++pattern == '%') {
            put(&output, *pattern);
            continue;
        }
        size_t limit = SIZE_MAX;
        if (*pattern == '.') {
            limit = va_arg(arguments, int);
            pattern += 2;
        }
        bool is_long = false;
        for (; *pattern == 'l' || *pattern == 'z'; pattern++)
            is_long = true;

        if (*pattern == 's')
            put_text(&output, va_arg(arguments, const char *), limit);
        else if (*pattern == 'c')
            put(&output, (char)va_arg(arguments, int));
        else if (*pattern == 'd')
            put_signed(&output, is_long ? va_arg(arguments, long) : va_arg(arguments, int));
        else
            put_unsigned(&output,
                         is_long ? va_arg(arguments, unsigned long) : va_arg(arguments, unsigned),
                         *pattern == 'x' ? 16 : 10);
    }
    *output.next = '\0';
    return output.next - buffer;
}

size_t format(char *buffer, size_t size, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    size_t length = format_list(buffer, size, pattern, arguments);
    va_end(arguments);
    return length;
}
