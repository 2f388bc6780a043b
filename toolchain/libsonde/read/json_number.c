/* The JSON parser: numbers, with whole ones exact over 64 bits, and no regard to the locale. */
#include "read/json.h"

#include "base/text.h"

#include <math.h>

enum {
    SAFE_DIGITS = 19, /* so many always fit in 64 bits */
    LARGEST_EXPONENT = 9999
};

/* digits * 10^exponent */
struct number {
    uint64_t digits;
    int64_t exponent;
    bool is_negative;
    bool is_rounded; /* it had more digits than fit */
};

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static bool accept(struct sonde_json *json, char character)
{
    bool is_next = json->at != json->end && *json->at == character;
    json->at += is_next;
    return is_next;
}

static void read_digits(struct sonde_json *json, struct number *number, bool is_fraction)
{
    if (json->at == json->end || !is_digit(*json->at))
        sonde_json_expected(json, "a number");
    for (; json->at != json->end && is_digit(*json->at); json->at++) {
        uint64_t longer, digit = (uint64_t)(*json->at - '0');
        if (number->is_rounded || __builtin_mul_overflow(number->digits, 10, &longer) ||
            __builtin_add_overflow(longer, digit, &longer)) {
            number->is_rounded |= digit != 0;
            number->exponent += !is_fraction;
        } else {
            number->digits = longer;
            number->exponent -= is_fraction;
        }
    }
}

static struct number read_number(struct sonde_json *json)
{
    sonde_json_peek(json);
    struct number number = {.is_negative = accept(json, '-')};
    read_digits(json, &number, false);
    if (accept(json, '.'))
        read_digits(json, &number, true);
    if (accept(json, 'e') || accept(json, 'E')) {
        struct number power = {.is_negative = !accept(json, '+') && accept(json, '-')};
        read_digits(json, &power, false);
        int64_t size = (int64_t)SONDE_MIN(power.digits, LARGEST_EXPONENT);
        number.exponent += power.is_negative ? -size : size;
    }
    return json->failed ? (struct number){0} : number;
}

/* Tools that would round a large number pass it on in quotes. */
static uint64_t read_quoted_integer(struct sonde_json *json)
{
    const char *start = json->at;
    if (!sonde_json_string(json))
        return 0;
    char *text = sonde_duplicate(json->text, json->size);
    uint64_t number;
    bool is_negative = *text == '-', is_number = sonde_parse_number(text + is_negative, &number);
    free(text);
    if (is_number)
        return is_negative ? -number : number;
    json->at = start;
    return sonde_json_expected(json, "a number");
}

static uint64_t read_any_integer(struct sonde_json *json)
{
    if (sonde_json_peek(json) == SONDE_JSON_STRING)
        return read_quoted_integer(json);
    const char *start = json->at;
    struct number number = read_number(json);
    bool fits = !number.is_rounded;
    for (; number.digits && number.exponent < 0 && number.digits % 10 == 0; number.exponent++)
        number.digits /= 10;
    for (; number.digits && number.exponent > 0 && fits; number.exponent--)
        fits = !__builtin_mul_overflow(number.digits, 10, &number.digits);
    if (number.is_negative && number.digits > (uint64_t)1 << 63)
        fits = false;
    if (fits && (number.exponent == 0 || number.digits == 0))
        return number.is_negative ? -number.digits : number.digits;
    if (json->at != json->end)
        json->at = start;
    return sonde_json_expected(json, "a whole number that fits in 64 bits");
}

/* Plain digits, well before the end of the text, take a short cut. */
uint64_t sonde_json_integer(struct sonde_json *json)
{
    const char *at = json->at;
    uint64_t value = 0;
    if (json->end - at <= SAFE_DIGITS + 1 || !is_digit(*at))
        return read_any_integer(json);
    for (const char *limit = at + SAFE_DIGITS; at != limit && is_digit(*at); at++)
        value = value * 10 + (uint64_t)(*at - '0');
    if (is_digit(*at) && value < UINT64_MAX / 10)
        value = value * 10 + (uint64_t)(*at++ - '0');
    if (is_digit(*at) || *at == '.' || *at == 'e' || *at == 'E')
        return read_any_integer(json);
    json->at = at;
    return value;
}

double sonde_json_real(struct sonde_json *json)
{
    bool is_quoted = sonde_json_peek(json) == SONDE_JSON_STRING && accept(json, '"');
    struct number number = read_number(json);
    if (is_quoted && !accept(json, '"'))
        sonde_json_expected(json, "a number");
    double value = (double)number.digits;
    if (number.exponent > 0 && number.digits != 0)
        value *= pow(10, (double)number.exponent);
    else if (number.exponent < 0)
        value /= pow(10, (double)-number.exponent);
    return number.is_negative ? -value : value;
}

size_t sonde_json_integers(struct sonde_json *json, uint64_t *numbers, size_t capacity)
{
    size_t count = 0;
    for (sonde_json_enter(json, '['); sonde_json_element(json);) {
        /* Most of a dump is stacks, so the plain case skips the general search for a comma. */
        do {
            uint64_t number = sonde_json_integer(json);
            if (count < capacity)
                numbers[count++] = number;
        } while (json->end - json->at > 1 && is_digit(json->at[1]) && accept(json, ','));
    }
    return count;
}
