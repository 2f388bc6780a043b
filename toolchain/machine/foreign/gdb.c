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
    SMALL_MEMORY_STEP = 128,
    SMALLEST_MEMORY_STEP = 4,
    LARGEST_MEMORY_STEP = 4096,
    PACKET_OVERHEAD = 4,
    MOST_STRAY_PACKETS = 1000,
    MOST_TRIES = 50,
    SHORTEST_WAIT_MS = 30,
    FIRST_WAIT_MS = 500,
    PATIENT_WAIT_SECONDS = 10,
    IMPATIENT_LIMIT_SECONDS = 5, /* of silence; the patient wait three times */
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
    if (left == 0)
        return GDB_NEEDS_MORE;
    const uint8_t *end = memchr(input->at, '#', left), *next = memchr(input->at + 1, '$', left - 1);
    bool is_whole = end && input->end - end > CHECKSUM_DIGITS;
    if (*input->at != '$' || (next && (!end || next <= end + CHECKSUM_DIGITS)) ||
        (!is_whole && left > GDB_LONGEST_PACKET)) {
        input->at = next ? next : input->end;
        return GDB_IS_GARBLED;
    }
    if (!is_whole)
        return GDB_NEEDS_MORE;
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

static bool is_stop(const char *reply)
{
    return reply[0] == 'T' || reply[0] == 'S';
}

static bool is_end(const char *reply)
{
    return reply[0] == 'W' || reply[0] == 'X';
}

static bool is_console_output(const char *reply)
{
    return reply[0] == 'O' && strcmp(reply, "OK") != 0;
}

/* Each tells a command's reply from what a stub says unasked, or said to an earlier command. */
typedef bool reply_test(const char *reply);

static bool is_answer(const char *reply)
{
    return !is_stop(reply);
}

static bool is_memory(const char *reply)
{
    return *reply && !is_stop(reply);
}

static bool is_state(const char *reply)
{
    return is_stop(reply) || is_end(reply);
}

static bool is_empty(const char *reply)
{
    return !*reply;
}

/* One command, on its way to a reply. */
struct exchange {
    const char *command; /* NULL: the reply is to an interrupt */
    reply_test *accepts; /* NULL: an acknowledgement is enough */
    bool is_acknowledged, has_printed, has_met_stale;
    unsigned strays;
};

enum progress {
    ANSWERED,
    UNANSWERED, /* so far */
    REFUSED,    /* the command arrived damaged */
    GARBLED,    /* and so did the reply */
};

/* The acknowledgement of the last reply goes along, which saves a round trip. */
static void transmit(struct gdb *gdb, const char *text)
{
    char *bytes = sonde_format("%s%s", gdb->owes_acknowledgement ? "+" : "", text);
    gdb->is_lost = gdb->is_lost || !sonde_write_all(gdb->socket, bytes, strlen(bytes));
    gdb->owes_acknowledgement = false;
    free(bytes);
}

static void send_command(struct gdb *gdb, const char *command)
{
    char *packet = sonde_format("$%s#%02x", command, checksum_of(command, strlen(command)));
    transmit(gdb, packet);
    free(packet);
}

static enum progress take_packet(struct gdb *gdb, struct exchange *exchange)
{
    const char *reply = sonde_buffer_text(&gdb->packet);
    if (gdb->owes_acknowledgement)
        transmit(gdb, "");
    gdb->has_answered = true;
    gdb->is_lost |= ++exchange->strays > MOST_STRAY_PACKETS;
    /* What comes before the acknowledgement was sent before the command arrived. Most stubs take
     * the command in place of a plus sign, and one too many would stop a running QEMU. */
    if (exchange->command && !exchange->is_acknowledged &&
        (gdb->acknowledges || (is_stop(reply) && exchange->accepts != is_state))) {
        exchange->has_met_stale = true;
        return UNANSWERED;
    }
    gdb->owes_acknowledgement = true;
    exchange->has_printed |= is_console_output(reply);
    return !is_console_output(reply) && exchange->accepts && exchange->accepts(reply) ? ANSWERED
                                                                                      : UNANSWERED;
}

static enum progress take_received(struct gdb *gdb, struct exchange *exchange)
{
    struct sonde_buffer *received = &gdb->received;
    struct sonde_bytes input = sonde_bytes_of(received->items, received->count);
    enum progress progress = UNANSWERED;
    while (progress == UNANSWERED && input.at < input.end) {
        if (*input.at != '$') {
            uint8_t byte = *input.at++;
            gdb->is_qmp |= byte == '{' && !gdb->has_answered &&
                           sonde_find_bytes(input.at, sonde_bytes_left(&input), "QMP", 3);
            gdb->is_lost |= gdb->is_qmp;
            exchange->is_acknowledged |= byte == '+';
            gdb->acknowledges |= byte == '+';
            if (byte == '+' && !exchange->accepts)
                progress = ANSWERED;
            else if (byte == '-' && gdb->has_answered && !exchange->is_acknowledged)
                progress = REFUSED;
            continue;
        }
        enum gdb_verdict verdict = gdb_parse_packet(&input, &gdb->packet);
        if (verdict == GDB_NEEDS_MORE)
            break;
        progress = verdict == GDB_HAS_PACKET ? take_packet(gdb, exchange) : GARBLED;
    }
    received->count = sonde_bytes_left(&input);
    if (received->count > 0)
        memmove(received->items, input.at, received->count);
    return progress;
}

static enum progress await(struct gdb *gdb, struct exchange *exchange, uint64_t wait_ns)
{
    uint64_t deadline = host_time_ns() + wait_ns;
    for (;;) {
        enum progress progress = take_received(gdb, exchange);
        uint64_t now = host_time_ns();
        gdb->is_lost |= host_signal_repeated();
        if (progress != UNANSWERED || gdb->is_lost || now >= deadline)
            return progress;
        /* A stub may hold its reply back until its last packet is acknowledged. */
        if (gdb->owes_acknowledgement)
            transmit(gdb, "");
        int wait_ms = (int)SONDE_MIN((deadline - now) / NS_PER_MS + 1, POLL_INTERVAL_MS);
        if (host_is_readable(gdb->socket, wait_ms))
            gdb->is_lost |= !host_receive(gdb->socket, &gdb->received, NULL);
    }
}

static uint64_t usual_wait_ns(const struct gdb *gdb)
{
    return !gdb->is_impatient       ? PATIENT_WAIT_SECONDS * NS_PER_SECOND
           : !gdb->slowest_reply_ns ? FIRST_WAIT_MS * NS_PER_MS
                                    : SHORTEST_WAIT_MS * NS_PER_MS + 2 * gdb->slowest_reply_ns;
}

static bool converse(struct gdb *gdb, struct exchange *exchange, struct sonde_error *error)
{
    uint64_t wait_ns = usual_wait_ns(gdb), waited_ns = 0, start = host_time_ns();
    uint64_t limit_ns = gdb->is_impatient ? IMPATIENT_LIMIT_SECONDS * NS_PER_SECOND : 3 * wait_ns;
    enum progress progress = UNANSWERED;
    for (int tries = 0; tries < MOST_TRIES && waited_ns < limit_ns && !gdb->is_lost; tries++) {
        gdb->may_repeat_itself |= tries > 0;
        if (progress == GARBLED) {
            transmit(gdb, "-");
        } else if (exchange->command) {
            gdb->owes_acknowledgement |= exchange->has_met_stale;
            exchange->is_acknowledged = exchange->has_met_stale = false;
            send_command(gdb, exchange->command);
        }
        progress = await(gdb, exchange, wait_ns);
        if (progress == ANSWERED) {
            if (tries == 0 && exchange->command)
                gdb->slowest_reply_ns = SONDE_MAX(gdb->slowest_reply_ns, host_time_ns() - start);
            return true;
        }
        if (progress == UNANSWERED) {
            waited_ns += wait_ns;
            wait_ns += gdb->is_impatient ? wait_ns / 2 : 0;
        }
    }
    const char *cause = gdb->is_qmp         ? "it speaks QMP, and not the gdb protocol"
                        : gdb->is_lost      ? "the connection is lost"
                        : gdb->has_answered ? "it has stopped answering, or the line is too noisy"
                                            : "it does not answer; is another client connected?";
    gdb->is_lost = true;
    return sonde_fail(error, "%s", cause);
}

/* Replies name no command, so a late one would be taken for the next command's. They keep their
 * order, though: once the empty reply to an unknown command has come, so have all before it. */
static const char *exchange_packets(struct gdb *gdb, struct exchange *exchange,
                                    struct sonde_error *error)
{
    if (gdb->may_repeat_itself &&
        !converse(gdb, &(struct exchange){.command = "vMustReplyEmpty", .accepts = is_empty},
                  error))
        return NULL;
    gdb->may_repeat_itself = false;
    return converse(gdb, exchange, error) ? sonde_buffer_text(&gdb->packet) : NULL;
}

static const char *ask_for(struct gdb *gdb, const char *command, reply_test *accepts,
                           struct sonde_error *error)
{
    return exchange_packets(gdb, &(struct exchange){.command = command, .accepts = accepts}, error);
}

bool gdb_greet(struct gdb *gdb, struct sonde_error *error)
{
    gdb->is_impatient = true;
    transmit(gdb, "+" INTERRUPT);
    const char *features = ask_for(gdb, "qSupported", is_answer, error);
    if (!features)
        return false;
    const char *stated = strstr(features, "PacketSize=");
    uint64_t room = stated ? strtoull(stated + strlen("PacketSize="), NULL, 16) : 0;
    gdb->read_size = room ? LARGEST_MEMORY_STEP : SMALL_MEMORY_STEP;
    while (room && 2 * gdb->read_size + PACKET_OVERHEAD > room &&
           gdb->read_size > SMALLEST_MEMORY_STEP)
        gdb->read_size /= 2;
    return true;
}

const char *gdb_ask(struct gdb *gdb, struct sonde_error *error, const char *format, ...)
{
    char command[LONGEST_COMMAND];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(command, sizeof command, format, arguments);
    va_end(arguments);
    return ask_for(gdb, command, is_answer, error);
}

bool gdb_monitor(struct gdb *gdb, const char *command)
{
    char packet[LONGEST_COMMAND] = "qRcmd,";
    for (size_t at = strlen(packet); *command && at < sizeof packet; at += 2)
        snprintf(packet + at, sizeof packet - at, "%02x", (uint8_t)*command++);
    struct exchange exchange = {.command = packet, .accepts = is_answer};
    const char *reply = exchange_packets(gdb, &exchange, NULL);
    return reply && strcmp(reply, "OK") == 0 && !exchange.has_printed;
}

/* A stub may give less than was asked for, or refuse so much at once. */
void gdb_read_memory(struct gdb *gdb, uint64_t address, size_t size, struct sonde_buffer *bytes)
{
    size_t most = gdb->read_size ? gdb->read_size : MEMORY_STEP;
    while (size > 0) {
        char command[LONGEST_COMMAND];
        size_t step = SONDE_MIN(size, most - address % most);
        snprintf(command, sizeof command, "m%" PRIx64 ",%zx", address, step);
        const char *reply = ask_for(gdb, command, is_memory, NULL);
        size_t given = reply ? strlen(reply) / 2 : 0;
        if (reply && given <= step && gdb_parse_hex(reply, bytes)) {
            gdb->has_read |= step == most;
            gdb->read_size = gdb->has_read ? most : gdb->read_size;
            address += given;
            size -= given;
        } else if (reply && gdb->is_impatient && !gdb->has_read && most > SMALLEST_MEMORY_STEP) {
            most /= 2;
        } else {
            return;
        }
    }
}

/* Without its acknowledgement the command is not sent again, since any byte stops a running QEMU.
 */
void gdb_resume(struct gdb *gdb)
{
    struct exchange exchange = {.command = "c"};
    enum progress progress = REFUSED;
    for (int tries = 0; tries < MOST_TRIES && progress == REFUSED; tries++) {
        send_command(gdb, exchange.command);
        progress = await(gdb, &exchange, usual_wait_ns(gdb));
    }
}

enum gdb_stop gdb_interrupt(struct gdb *gdb)
{
    transmit(gdb, INTERRUPT);
    if (await(gdb, &(struct exchange){.accepts = is_state}, usual_wait_ns(gdb)) != ANSWERED) {
        gdb->may_repeat_itself = true;
        transmit(gdb, INTERRUPT);
        converse(gdb, &(struct exchange){.command = "?", .accepts = is_state}, NULL);
    }
    const char *reply = sonde_buffer_text(&gdb->packet);
    gdb->is_lost |= !is_stop(reply);
    if (gdb->is_lost)
        return GDB_GONE;
    return sonde_starts_with(reply + 1, INTERRUPT_SIGNAL) ? GDB_INTERRUPTED : GDB_STOPPED_ITSELF;
}

enum gdb_stop gdb_run_for(struct gdb *gdb, uint64_t nanoseconds)
{
    /* Counted from the acknowledgement, or on a busy host the guest would often not run at all. */
    gdb_resume(gdb);
    if (!gdb->is_lost)
        host_sleep_ns(nanoseconds);
    return gdb_interrupt(gdb);
}

static bool is_state_or_refusal(const char *reply)
{
    return is_state(reply) || !*reply || *reply == 'E';
}

bool gdb_attach(struct gdb *gdb, unsigned process)
{
    char command[LONGEST_COMMAND];
    snprintf(command, sizeof command, "vAttach;%x", process);
    const char *reply = ask_for(gdb, command, is_state_or_refusal, NULL);
    return reply && is_stop(reply);
}

bool gdb_step(struct gdb *gdb, uint64_t nanoseconds)
{
    struct exchange exchange = {.command = "s", .accepts = is_state};
    send_command(gdb, exchange.command);
    return await(gdb, &exchange, nanoseconds) == ANSWERED || (gdb_interrupt(gdb), false);
}

/* Sent again too soon, it would stop the target that it has just let go. */
void gdb_detach(struct gdb *gdb)
{
    gdb->slowest_reply_ns = NS_PER_SECOND;
    /* Once any client has turned its multiprocess mode on, QEMU wants to be told which. */
    const char *reply = gdb_ask(gdb, NULL, "D");
    if (reply && *reply == 'E')
        gdb_ask(gdb, NULL, "D;1");
}

void gdb_close(struct gdb *gdb)
{
    if (gdb->owes_acknowledgement)
        transmit(gdb, "");
    host_close(&gdb->socket);
    sonde_buffer_free(&gdb->received);
    sonde_buffer_free(&gdb->packet);
}
