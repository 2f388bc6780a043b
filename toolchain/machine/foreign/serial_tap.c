/* Separates a recording's lines from a kernel's other output, without delaying a prompt. */
#include "machine/foreign/serial_tap.h"

#include "format.h"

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

static void take_frame_byte(struct serial_tap *tap, uint8_t byte, struct sonde_buffer *frames)
{
    SONDE_APPEND(*frames, byte);
    if (byte != '@' && byte != '\n')
        return;
    tap->matched = 0;
    tap->is_at_end = byte == '@';
    if (tap->is_at_end)
        SONDE_APPEND(*frames, '\n');
}

static void take_text_byte(struct serial_tap *tap, uint8_t byte, struct sonde_buffer *frames,
                           struct sonde_buffer *text)
{
    if (byte != (uint8_t)SONDE_LOG_PREFIX[tap->matched]) {
        sonde_buffer_append(text, SONDE_LOG_PREFIX, tap->matched);
        tap->matched = 0;
    }
    if (byte != (uint8_t)SONDE_LOG_PREFIX[tap->matched])
        SONDE_APPEND(*text, byte);
    else if (++tap->matched == PREFIX_SIZE)
        sonde_buffer_append(frames, SONDE_LOG_PREFIX, PREFIX_SIZE);
}

void serial_tap_split(struct serial_tap *tap, struct sonde_bytes input, struct sonde_buffer *frames,
                      struct sonde_buffer *text)
{
    for (const uint8_t *at = input.at; at < input.end; at++) {
        bool ends_frame_line = tap->is_at_end && (*at == '\r' || *at == '\n');
        tap->is_at_end &= *at == '\r';
        if (tap->matched == PREFIX_SIZE)
            take_frame_byte(tap, *at, frames);
        else if (!ends_frame_line)
            take_text_byte(tap, *at, frames, text);
    }
    while (console_next_line(&tap->line, &input))
        tap->has_seen_panic |= announces_panic(tap->line.text);
}
