/* Converts text to UTF-8 and splits it into lines. */
#include "read/lines.h"

#include "base/text.h"

enum {
    SNIFFED_UNITS = 64,
    REPLACEMENT = 0xfffd
};

static uint32_t unit_at(const char *text, bool is_big_endian)
{
    const uint8_t *bytes = (const uint8_t *)text;
    return (uint32_t)bytes[!is_big_endian] << 8 | bytes[is_big_endian];
}

/* Without a mark, UTF-16 shows by mostly being ASCII with a zero byte beside each character. */
static bool looks_like_utf16(const char *text, size_t size, bool is_big_endian)
{
    size_t units = SONDE_MIN(size / 2, SNIFFED_UNITS), plain = 0;
    for (size_t i = 0; i < units; i++) {
        uint32_t unit = unit_at(text + 2 * i, is_big_endian);
        if (unit < '\t')
            return false;
        plain += unit < 0x7f;
    }
    return units > 1 && plain * 2 > units;
}

static void convert_utf16(const char *text, size_t size, bool is_big_endian,
                          struct sonde_buffer *storage)
{
    SONDE_RESERVE(*storage, size / 2 + 1);
    for (size_t at = 0; at + 2 <= size; at += 2) {
        uint32_t unit = unit_at(text + at, is_big_endian);
        uint32_t next = at + 4 <= size ? unit_at(text + at + 2, is_big_endian) : 0;
        uint32_t character = sonde_join_surrogates(unit, next);
        at += character > 0xffff ? 2 : 0;
        sonde_utf8_append(storage, character);
    }
}

uint32_t sonde_join_surrogates(uint32_t unit, uint32_t next)
{
    if (unit < 0xd800 || unit > 0xdfff)
        return unit;
    if (unit >= 0xdc00 || next < 0xdc00 || next > 0xdfff)
        return REPLACEMENT;
    return 0x10000 + ((unit - 0xd800) << 10) + (next - 0xdc00);
}

void sonde_normalize_text(const char **text, size_t *size, struct sonde_buffer *storage)
{
    for (int is_big_endian = 0; is_big_endian < 2 && *size >= 2; is_big_endian++) {
        if (unit_at(*text, is_big_endian) == 0xfeff ||
            looks_like_utf16(*text, *size, is_big_endian)) {
            convert_utf16(*text, *size, is_big_endian, storage);
            *text = (const char *)storage->items;
            *size = storage->count;
            break;
        }
    }
    static const char mark[] = "\xef\xbb\xbf";
    while (*size >= strlen(mark) && memcmp(*text, mark, strlen(mark)) == 0) {
        *text += strlen(mark);
        *size -= strlen(mark);
    }
}

bool sonde_next_line(struct sonde_lines *lines)
{
    if (lines->rest_size == 0)
        return false;
    const char *at = lines->rest, *end = at + lines->rest_size;
    while (at != end && ((uint8_t)*at > '\r' || (*at != '\n' && *at != '\r')))
        at++;
    lines->line = lines->rest;
    lines->size = (size_t)(at - lines->line);
    lines->number++;
    /* A terminal turns CRLF into CRCRLF, which is still one line end. */
    if (end - at >= 3 && memcmp(at, "\r\r\n", 3) == 0)
        at += 2;
    else if (end - at >= 2 && memcmp(at, "\r\n", 2) == 0)
        at++;
    lines->rest = at + (at != end);
    lines->rest_size = (size_t)(end - lines->rest);
    return true;
}
