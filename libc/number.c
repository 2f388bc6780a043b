/* Reads integers from text. */
#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>

struct number {
    unsigned long magnitude;
    bool negative;
    bool overflowed;
};

static int digit_value(char character)
{
    if (isdigit(character))
        return character - '0';
    return isalpha(character) ? tolower(character) - 'a' + 10 : INT_MAX;
}

static struct number scan(const char *text, char **end, int base)
{
    struct number number = {0};
    const char *next = text;
    while (isspace(*next))
        next++;
    if (*next == '-' || *next == '+')
        number.negative = *next++ == '-';
    if ((base == 0 || base == 16) && next[0] == '0' && tolower(next[1]) == 'x' &&
        digit_value(next[2]) < 16) {
        next += 2;
        base = 16;
    } else if (base == 0) {
        base = *next == '0' ? 8 : 10;
    }

    const char *digits = next;
    for (; digit_value(*next) < base; next++) {
        number.overflowed |= __builtin_mul_overflow(number.magnitude, base, &number.magnitude);
        number.overflowed |=
            __builtin_add_overflow(number.magnitude, digit_value(*next), &number.magnitude);
    }
    if (end)
        *end = (char *)(next == digits ? text : next);
    return number;
}

unsigned long strtoul(const char *text, char **end, int base)
{
    struct number number = scan(text, end, base);
    if (number.overflowed) {
        errno = ERANGE;
        return ULONG_MAX;
    }
    return number.negative ? -number.magnitude : number.magnitude;
}

long strtol(const char *text, char **end, int base)
{
    struct number number = scan(text, end, base);
    if (number.overflowed || number.magnitude > (unsigned long)LONG_MAX + number.negative) {
        errno = ERANGE;
        return number.negative ? LONG_MIN : LONG_MAX;
    }
    return (long)(number.negative ? -number.magnitude : number.magnitude);
}

unsigned long long strtoull(const char *text, char **end, int base)
{
    return strtoul(text, end, base);
}

long atol(const char *text)
{
    return strtol(text, NULL, 10);
}

int atoi(const char *text)
{
    return (int)atol(text);
}
