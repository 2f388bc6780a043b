/* Separates a recording's lines from a kernel's other output, without delaying a prompt. */
#include "machine/foreign/serial_tap.h"

#include "format/framing.h"

#include <ctype.h>

#define PREFIX_SIZE (sizeof SONDE_LOG_PREFIX - 1)

static bool announces_panic(char *line)
{
    static const char *const signs[] = {"panic:", "panic!", "[panic]", "kernel panic", "panicked"};
    for (char *at = line; *at; at++)
        *at = tolower((unsigned char)*at);
    for (size_t i = 0; i < SONDE_COUNT(signs); i++)
        if (strstr(line, signs[i]))
            return true;
    return false;
}

static void take_line_byte(struct serial_tap *tap, uint8_t byte)
{
    if (byte != '@' && byte != '\n')
        return;
    tap->matched = 0;
    tap->is_at_end = byte == '@';
}

static void take_text_byte(struct serial_tap *tap, uint8_t byte, struct sonde_buffer *text)
{
    if (byte != (uint8_t)SONDE_LOG_PREFIX[tap->matched]) {
        sonde_buffer_append(text, SONDE_LOG_PREFIX, tap->matched);
        tap->matched = 0;
    }
    if (byte != (uint8_t)SONDE_LOG_PREFIX[tap->matched])
        SONDE_APPEND(*text, byte);
    else
        tap->matched++;
}

static bool is_binary(struct serial_tap *tap, uint8_t byte)
{
    if (byte != SONDE_FRAME_BEGIN && byte != SONDE_FRAME_END)
        return tap->is_in_binary_frame && byte & SONDE_FRAME_MARK;
    tap->is_in_binary_frame = byte == SONDE_FRAME_BEGIN;
    return true;
}

void serial_tap_split(struct serial_tap *tap, struct sonde_bytes input, struct sonde_buffer *log,
                      struct sonde_buffer *text)
{
    if (log)
        sonde_buffer_append(log, input.at, sonde_bytes_left(&input));
    for (const uint8_t *at = input.at; at < input.end; at++) {
        if (is_binary(tap, *at))
            continue;
        bool ends_frame_line = tap->is_at_end && (*at == '\r' || *at == '\n');
        tap->is_at_end &= *at == '\r';
        if (tap->matched == PREFIX_SIZE)
            take_line_byte(tap, *at);
        else if (!ends_frame_line)
            take_text_byte(tap, *at, text);
        for (struct sonde_bytes one = sonde_bytes_of(at, 1); console_next_line(&tap->line, &one);)
            tap->has_seen_panic |= announces_panic(tap->line.text);
    }
}
