/* UTF-8, base64, numbers with units, and spelling hints. */
#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <strings.h>

enum {
    LONGEST_WORD = 64
};

struct unit {
    const char *name;
    uint64_t scale;
};

void sonde_utf8_append(struct sonde_buffer *buffer, uint32_t character)
{
    static const uint8_t lead[] = {0, 0xc0, 0xe0, 0xf0};
    int following = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    SONDE_APPEND(*buffer, (uint8_t)(lead[following] | character >> 6 * following));
    while (following-- > 0)
        SONDE_APPEND(*buffer, (uint8_t)(0x80 | (character >> 6 * following & 0x3f)));
}

bool sonde_is_control(uint32_t character)
{
    return character < 0x20 || (character >= 0x7f && character < 0xa0) ||
           (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

int sonde_hex_digit(int character)
{
    if (character >= '0' && character <= '9')
        return character - '0';
    character |= 'a' - 'A';
    return character >= 'a' && character <= 'f' ? character - 'a' + 10 : -1;
}

static int base64_digit(char character)
{
    if (character >= 'A' && character <= 'Z')
        return character - 'A';
    if (character >= 'a' && character <= 'z')
        return character - 'a' + 26;
    if (character >= '0' && character <= '9')
        return character - '0' + 52;
    return character == '+' ? 62 : character == '/' ? 63 : -1;
}

bool sonde_decode_base64(const char *text, size_t size, struct sonde_buffer *bytes)
{
    while (size > 0 && text[size - 1] == '=')
        size--;
    uint32_t bits = 0;
    for (size_t i = 0; i < size; i++) {
        int digit = base64_digit(text[i]);
        if (digit < 0)
            return false;
        bits = bits << 6 | (uint32_t)digit;
        if (i % 4 != 0)
            SONDE_APPEND(*bytes, (uint8_t)(bits >> (6 - i % 4 * 2)));
    }
    return true;
}

bool sonde_parse_number(const char *text, uint64_t *number)
{
    if (!isdigit((unsigned char)text[0]))
        return false;
    char *end;
    errno = 0;
    *number = strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
    return errno == 0 && *end == '\0';
}

/* Whole numbers throughout, so that 1.000000001s is exact. */
static bool parse_scaled(const char *text, const struct unit *units, uint64_t *result)
{
    static const char digits[] = "0123456789";
    size_t whole = strspn(text, digits);
    const char *fraction = text + whole + (text[whole] == '.');
    size_t places = strspn(fraction, digits);
    const char *suffix = fraction + places + (fraction[places] == ' ');
    while (units->name && strcasecmp(suffix, units->name) != 0)
        units++;
    if (!units->name || whole + places == 0)
        return false;
    uint64_t value = 0, part = 0;
    for (size_t i = 0; i < whole; i++)
        if (__builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, text[i] - '0', &value))
            return false;
    while (places-- > 0)
        part = (part + (uint64_t)(fraction[places] - '0') * units->scale) / 10;
    return !__builtin_mul_overflow(value, units->scale, &value) &&
           !__builtin_add_overflow(value, part, result);
}

bool sonde_parse_size(const char *text, uint64_t *bytes)
{
    static const struct unit units[] = {
        {"", 1},          {"B", 1},        {"K", 1 << 10},   {"KB", 1 << 10},
        {"KiB", 1 << 10}, {"M", 1 << 20},  {"MB", 1 << 20},  {"MiB", 1 << 20},
        {"G", 1 << 30},   {"GB", 1 << 30}, {"GiB", 1 << 30}, {NULL, 0},
    };
    return parse_scaled(text, units, bytes);
}

bool sonde_parse_duration(const char *text, uint64_t *nanoseconds)
{
    static const struct unit units[] = {
        {"", 1000000000}, {"s", 1000000000}, {"ms", 1000000}, {"us", 1000}, {"ns", 1}, {NULL, 0},
    };
    return parse_scaled(text, units, nanoseconds);
}

/* Insertions, deletions, changes and swaps of neighbours, ignoring case. */
static size_t edit_distance(const char *from, const char *to)
{
    size_t rows = strnlen(from, LONGEST_WORD), columns = strnlen(to, LONGEST_WORD);
    uint8_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1] = {0};
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = (uint8_t)(i + j);
                continue;
            }
            int best = cost[i - 1][j - 1] + (strncasecmp(&from[i - 1], &to[j - 1], 1) != 0);
            best = SONDE_MIN(best, SONDE_MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1])
                best = SONDE_MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (uint8_t)best;
        }
    }
    return cost[rows][columns];
}

const char *sonde_nearest_word(const char *typed, const char *const *words)
{
    size_t length = strlen(typed), least = length / 3 + 2;
    const char *nearest = NULL;
    for (; *words; words++) {
        bool begins_so = length >= 3 && strncasecmp(typed, *words, length) == 0;
        size_t distance = edit_distance(typed, *words);
        if (begins_so && distance > 2)
            distance = 2;
        if (distance < least && distance < length) {
            least = distance;
            nearest = *words;
        }
    }
    return nearest;
}
