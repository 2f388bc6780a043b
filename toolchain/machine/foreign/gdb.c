/* Packets of the gdb remote protocol: $TEXT#CHECKSUM, each acknowledged with a plus sign. */
#include "machine/foreign/gdb.h"

#include "base/file.h"
#include "base/text.h"
#include "machine/system.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#define INTERRUPT "\003"
#define INTERRUPT_SIGNAL "02"

enum {
    LONGEST_COMMAND = 256,
    CHECKSUM_DIGITS = 2,
    REPEAT_BIAS = 29,   /* "x* " stands for x and 3 more */
    MEMORY_STEP = 1024, /* what any stub can answer at once; it also divides a page */
    MOST_STRAY_PACKETS = 1000,
};

static int hex_byte(const uint8_t *digits)
{
    int high = sonde_hex_digit(digits[0]), low = high < 0 ? -1 : sonde_hex_digit(digits[1]);
    return low < 0 ? -1 : high << 4 | low;
}

static uint8_t checksum_of(const void *text, size_t size)
{
    uint8_t sum = 0;
    for (size_t i = 0; i < size; i++)
        sum += ((const uint8_t *)text)[i];
    return sum;
}

static bool expand_repeats(const uint8_t *text, size_t size, struct sonde_buffer *packet)
{
    packet->count = 0;
    for (size_t i = 0; i < size && packet->count <= GDB_LONGEST_PACKET; i++) {
        if (text[i] != '*') {
            SONDE_APPEND(*packet, text[i]);
            continue;
        }
        if (packet->count == 0 || ++i == size)
            return false;
        uint8_t repeated = packet->items[packet->count - 1];
        for (int count = text[i] - REPEAT_BIAS; count > 0; count--)
            SONDE_APPEND(*packet, repeated);
    }
    return packet->count <= GDB_LONGEST_PACKET;
}

enum gdb_verdict gdb_parse_packet(struct sonde_bytes *input, struct sonde_buffer *packet)
{
    while (input->at < input->end && *input->at == '+')
        input->at++;
    size_t left = sonde_bytes_left(input);
    if (left > 0 && *input->at != '$')
        return GDB_IS_GARBLED;
    const uint8_t *end = memchr(input->at, '#', left);
    if (!end || input->end - end <= CHECKSUM_DIGITS)
        return left > GDB_LONGEST_PACKET ? GDB_IS_GARBLED : GDB_NEEDS_MORE;
    const uint8_t *text = input->at + 1;
    input->at = end + 1 + CHECKSUM_DIGITS;
    bool is_sound = hex_byte(end + 1) == checksum_of(text, end - text) &&
                    expand_repeats(text, end - text, packet);
    return is_sound ? GDB_HAS_PACKET : GDB_IS_GARBLED;
}

bool gdb_parse_hex(const char *text, struct sonde_buffer *bytes)
{
    size_t start = bytes->count;
    for (; *text; text += 2) {
        int byte = strncmp(text, "xx", 2) == 0 ? 0 : hex_byte((const uint8_t *)text);
        if (byte < 0) {
            bytes->count = start;
            return false;
        }
        SONDE_APPEND(*bytes, byte);
    }
    return bytes->count > start;
}

static const char *receive(struct gdb *gdb, struct sonde_error *error)
{
    struct sonde_buffer *received = &gdb->received;
    for (;;) {
        struct sonde_bytes input = sonde_bytes_of(received->items, received->count);
        enum gdb_verdict verdict = gdb_parse_packet(&input, &gdb->packet);
        received->count = sonde_bytes_left(&input);
        if (received->count > 0)
            memmove(received->items, input.at, received->count);
        if (verdict == GDB_HAS_PACKET) {
            gdb->owes_acknowledgement = true;
            return sonde_buffer_text(&gdb->packet);
        }
        if (verdict == GDB_IS_GARBLED)
            sonde_fail(error, "it does not speak the gdb protocol");
        gdb->is_lost = verdict == GDB_IS_GARBLED || !host_receive(gdb->socket, received, error);
        if (gdb->is_lost)
            return NULL;
    }
}

/* The acknowledgement of the last reply goes along, which saves a round trip. */
static bool send_command(struct gdb *gdb, const char *command, struct sonde_error *error)
{
    char *packet = sonde_format("%s$%s#%02x", gdb->owes_acknowledgement ? "+" : "", command,
                                checksum_of(command, strlen(command)));
    gdb->is_lost = gdb->is_lost || !sonde_write_all(gdb->socket, packet, strlen(packet));
    free(packet);
    gdb->owes_acknowledgement = false;
    return !gdb->is_lost || sonde_fail(error, "the connection is lost");
}

static bool is_stop(const char *reply)
{
    return reply[0] == 'T' || reply[0] == 'S';
}

static bool is_console_output(const char *reply)
{
    return reply[0] == 'O' && strcmp(reply, "OK") != 0;
}

/* Passes over what a stub says unasked, such as that connecting has stopped the target. */
static const char *receive_reply(struct gdb *gdb, bool wants_stop, bool *has_printed,
                                 struct sonde_error *error)
{
    for (int i = 0; i < MOST_STRAY_PACKETS; i++) {
        const char *reply = receive(gdb, error);
        if (!reply || !(is_console_output(reply) || (is_stop(reply) && !wants_stop)))
            return reply;
        if (has_printed)
            *has_printed |= is_console_output(reply);
    }
    sonde_fail(error, "it never answers the question");
    return NULL;
}

const char *gdb_ask(struct gdb *gdb, struct sonde_error *error, const char *format, ...)
{
    char command[LONGEST_COMMAND];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(command, sizeof command, format, arguments);
    va_end(arguments);
    return send_command(gdb, command, error) ? receive_reply(gdb, false, NULL, error) : NULL;
}

bool gdb_monitor(struct gdb *gdb, const char *command)
{
    char packet[LONGEST_COMMAND] = "qRcmd,";
    for (size_t at = strlen(packet); *command && at < sizeof packet; at += 2)
        snprintf(packet + at, sizeof packet - at, "%02x", (uint8_t)*command++);
    bool has_printed = false;
    const char *reply =
        send_command(gdb, packet, NULL) ? receive_reply(gdb, false, &has_printed, NULL) : NULL;
    return reply && strcmp(reply, "OK") == 0 && !has_printed;
}

void gdb_read_memory(struct gdb *gdb, uint64_t address, size_t size, struct sonde_buffer *bytes)
{
    while (size > 0) {
        size_t step = SONDE_MIN(size, MEMORY_STEP - address % MEMORY_STEP);
        const char *reply = gdb_ask(gdb, NULL, "m%" PRIx64 ",%zx", address, step);
        if (!reply || strlen(reply) != 2 * step || !gdb_parse_hex(reply, bytes))
            return;
        address += step;
        size -= step;
    }
}

enum gdb_stop gdb_run_for(struct gdb *gdb, uint64_t nanoseconds)
{
    /* Counted from the acknowledgement, or on a busy host the guest would often not run at all. */
    gdb->is_lost =
        !send_command(gdb, "c", NULL) || !host_receive(gdb->socket, &gdb->received, NULL);
    if (gdb->is_lost)
        return GDB_GONE;
    host_sleep_ns(nanoseconds);
    sonde_write_all(gdb->socket, INTERRUPT, strlen(INTERRUPT));
    const char *reply = receive_reply(gdb, true, NULL, NULL);
    gdb->is_lost = !reply || !is_stop(reply);
    if (gdb->is_lost)
        return GDB_GONE;
    return sonde_starts_with(reply + 1, INTERRUPT_SIGNAL) ? GDB_INTERRUPTED : GDB_STOPPED_ITSELF;
}

void gdb_close(struct gdb *gdb)
{
    host_close(&gdb->socket);
    sonde_buffer_free(&gdb->received);
    sonde_buffer_free(&gdb->packet);
}
