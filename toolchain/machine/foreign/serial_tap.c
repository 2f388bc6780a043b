/* Separates a recording's lines from a kernel's other output, without delaying a prompt. */
#include "machine/foreign/serial_tap.h"

#include "format/framing.h"

#include <strings.h>

#define PREFIX_SIZE (sizeof SONDE_LOG_PREFIX - 1)

static bool ends_in_sign_of_panic(const struct console_line *line)
{
    static const char *const signs[] = {"panic:",  "panic!",       "panic (", "panic at",
                                        "[panic]", "kernel panic", "panicked"};
    for (size_t i = 0; i < SONDE_COUNT(signs); i++) {
        size_t length = strlen(signs[i]);
        if (line->size >= length &&
            strncasecmp(line->text + line->size - length, signs[i], length) == 0)
            return true;
    }
    return false;
}

/* The line may never be finished. */
static void watch_for_panic(struct serial_tap *tap, uint8_t byte)
{
    bool is_whole =
        console_next_line(&tap->line, &(struct sonde_bytes){.at = &byte, .end = &byte + 1});
    tap->is_in_panic_line |= !*tap->panic_line && ends_in_sign_of_panic(&tap->line);
    if (tap->is_in_panic_line)
        memcpy(tap->panic_line, tap->line.text, sizeof tap->panic_line - 1);
    tap->is_in_panic_line &= !is_whole;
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
        watch_for_panic(tap, *at);
    }
}
