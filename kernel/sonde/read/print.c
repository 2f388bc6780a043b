/* Prints JSON's numbers and strings. */
#include "print.h"

#define SONDE_LONGEST_NUMBER 20
#define SONDE_EIGHT_DIGITS 100000000u

static const char sonde_hex_digits[] = "0123456789abcdef";

void sonde_print(struct sonde_printer *out, const char *word)
{
    char *at = sonde_print_room(out, SONDE_LONGEST_WORD);
    size_t length = 0;
    for (; at && word[length] && length < SONDE_LONGEST_WORD; length++)
        at[length] = word[length];
    out->text.count += length;
}

void sonde_print_comma(struct sonde_printer *out)
{
    char last = out->text.count > 0 ? ((char *)out->text.items)[out->text.count - 1] : ' ';
    if (last != '{' && last != '[')
        sonde_print_char(out, ',');
}

void sonde_print_quoted(struct sonde_printer *out, const char *word)
{
    sonde_print_char(out, '"');
    sonde_print(out, word);
    sonde_print_char(out, '"');
}

void sonde_print_key(struct sonde_printer *out, const char *word)
{
    sonde_print_comma(out);
    sonde_print_quoted(out, word);
    sonde_print_char(out, ':');
}

static void sonde_write_digits(char *start, uint32_t number, unsigned count)
{
    static const char pairs[] = "00010203040506070809101112131415161718192021222324"
                                "25262728293031323334353637383940414243444546474849"
                                "50515253545556575859606162636465666768697071727374"
                                "75767778798081828384858687888990919293949596979899";
    for (; count >= 2; count -= 2, number /= 100)
        ((struct sonde_loose16 *)(start + count - 2))->value =
            ((const struct sonde_loose16 *)pairs)[number % 100].value;
    if (count > 0)
        *start = (char)('0' + number);
}

/* Eight digits at a time, in 32-bit arithmetic. It recurses twice at most. */
static char *sonde_write_number(char *at, uint64_t number)
{
    unsigned count = 8;
    if (number >= SONDE_EIGHT_DIGITS) {
        uint64_t high = sonde_quotient(number, SONDE_EIGHT_DIGITS);
        at = sonde_write_number(at, high);
        number -= high * SONDE_EIGHT_DIGITS;
    } else {
        count = 1;
        for (uint32_t limit = 10; (uint32_t)number >= limit; limit *= 10)
            count++;
    }
    sonde_write_digits(at, (uint32_t)number, count);
    return at + count;
}

void sonde_print_unsigned(struct sonde_printer *out, uint64_t number)
{
    char *at = sonde_print_room(out, SONDE_LONGEST_NUMBER);
    if (at)
        out->text.count += (size_t)(sonde_write_number(at, number) - at);
}

void sonde_print_signed(struct sonde_printer *out, uint64_t number)
{
    if (number >> 63)
        sonde_print_char(out, '-');
    sonde_print_unsigned(out, number >> 63 ? 0 - number : number);
}

static void sonde_print_hex_byte(struct sonde_printer *out, const char *prefix, uint8_t byte)
{
    sonde_print(out, prefix);
    sonde_print_char(out, sonde_hex_digits[byte >> 4]);
    sonde_print_char(out, sonde_hex_digits[byte & 0xf]);
}

size_t sonde_utf8_decode(const char *text, size_t size, uint32_t *character)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)text;
    if (size == 0)
        return 0;
    *character = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8 || length > size)
        return 0;
    uint32_t value = bytes[0] & (0x7f >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (bytes[i] & 0x3f);
    }
    if (value < least[length] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
        return 0;
    *character = value;
    return length;
}

void sonde_print_string(struct sonde_printer *out, struct sonde_slice text)
{
    sonde_print_char(out, '"');
    while (text.size > 0) {
        uint32_t character = 0;
        size_t length = sonde_utf8_decode((const char *)text.bytes, text.size, &character);
        if (length == 0) {
            sonde_print_hex_byte(out, "\\\\x", text.bytes[0]);
        } else if (character < ' ' || (character >= 0x7f && character < 0xa0)) {
            sonde_print_hex_byte(out, "\\u00", (uint8_t)character);
        } else {
            if (character == '"' || character == '\\')
                sonde_print_char(out, '\\');
            for (size_t i = 0; i < length; i++)
                sonde_print_char(out, (char)text.bytes[i]);
        }
        sonde_slice_take(&text, length ? length : 1);
    }
    sonde_print_char(out, '"');
}

void sonde_print_hex(struct sonde_printer *out, struct sonde_slice data)
{
    sonde_print_char(out, '"');
    for (size_t i = 0; i < data.size; i++)
        sonde_print_hex_byte(out, "", data.bytes[i]);
    sonde_print_char(out, '"');
}

void sonde_print_base64(struct sonde_printer *out, struct sonde_slice data)
{
    sonde_print_char(out, '"');
    while (data.size > 0) {
        struct sonde_slice group = sonde_slice_take(&data, 3);
        for (size_t i = 0; i < 4; i++)
            sonde_print_char(out, sonde_base64_character(group.bytes, group.size, i));
    }
    sonde_print_char(out, '"');
}
