/* The parsers that face a guest or a QEMU: link frames, files, gdb packets, QMP and serial text. */
#include "check.h"
#include "machine/foreign/gdb.h"
#include "machine/foreign/qmp.h"
#include "machine/foreign/serial_tap.h"
#include "machine/guest/delivery.h"

static void add_frame(struct sonde_buffer *link, uint32_t channel, const void *bytes, uint32_t size)
{
    sonde_buffer_append(link, &(struct link_frame){channel, size}, sizeof(struct link_frame));
    sonde_buffer_append(link, bytes, size);
}

TEST(frames_read_the_same_in_any_portions)
{
    static union {
        struct link_request request;
        char frame[LINK_FRAME_LIMIT];
    } padded = {.request = {.reply_offset = 4096, .size = 7}};
    struct sonde_buffer link = {0};
    add_frame(&link, LINK_STDOUT, "one", 3);
    add_frame(&link, LINK_REQUEST, &padded, sizeof padded);
    add_frame(&link, LINK_STDOUT, "two", 3);
    for (size_t portion = 1; portion < link.count; portion = portion * 3 + 1) {
        struct link_reader reader = {0};
        struct sonde_buffer seen = {0};
        for (size_t at = 0; at < link.count; at += portion) {
            struct sonde_bytes input =
                sonde_bytes_of(link.items + at, SONDE_MIN(portion, link.count - at));
            for (struct link_piece piece; link_next(&reader, &input, &piece) == LINK_HAS_PIECE;) {
                if (piece.channel == LINK_STDOUT)
                    sonde_buffer_append(&seen, piece.bytes, piece.size);
                else
                    SONDE_APPEND(seen, '0' + ((const struct link_request *)piece.bytes)->size);
            }
        }
        CHECK_TEXT(sonde_buffer_text(&seen), "one7two");
        sonde_buffer_free(&seen);
    }
    sonde_buffer_free(&link);
}

TEST(impossible_frames_are_refused)
{
    static const struct link_frame frames[] = {
        {0, 1}, {99, 1}, {LINK_STDOUT, 0}, {LINK_STDOUT, LINK_FRAME_LIMIT + 1}, {LINK_REQUEST, 16}};
    for (size_t i = 0; i < SONDE_COUNT(frames); i++) {
        struct sonde_bytes input = sonde_bytes_of(&frames[i], sizeof frames[i]);
        CHECK_EQUAL(link_next(&(struct link_reader){0}, &input, &(struct link_piece){0}),
                    LINK_IS_GARBLED);
    }
}

static bool takes_name(const char *name, size_t size)
{
    struct delivery delivery;
    delivery_open(&delivery, NULL, NULL);
    bool taken = delivery_receive(&delivery, &(struct link_file){.path_size = size},
                                  sizeof(struct link_file), NULL) &&
                 delivery_receive(&delivery, name, size, NULL);
    delivery_close(&delivery);
    return taken && delivery.file_count == 1;
}

TEST(names_that_lead_out_of_the_folder_are_refused)
{
    static const char *const refused[] = {"..",   "../a", "a/../../b", "/a",
                                          "a//b", "a/",   ".",         "a/.."};
    static const char *const taken[] = {"a", "...", "..a/b..", ".hidden/a b\n"};
    for (size_t i = 0; i < SONDE_COUNT(refused); i++)
        CHECK(!takes_name(refused[i], strlen(refused[i])));
    for (size_t i = 0; i < SONDE_COUNT(taken); i++)
        CHECK(takes_name(taken[i], strlen(taken[i])));
    CHECK(!takes_name("a\0b", 3));
}

static enum gdb_verdict judge_packet(const char *text, const char *expected)
{
    struct sonde_buffer packet = {0};
    struct sonde_bytes input = sonde_bytes_of(text, strlen(text));
    enum gdb_verdict verdict = gdb_parse_packet(&input, &packet);
    if (expected)
        CHECK_TEXT(sonde_buffer_text(&packet), expected);
    sonde_buffer_free(&packet);
    return verdict;
}

TEST(gdb_packets)
{
    CHECK_EQUAL(judge_packet("++$OK#9a", "OK"), GDB_HAS_PACKET);
    CHECK_EQUAL(judge_packet("$0* #7a", "0000"), GDB_HAS_PACKET);
    CHECK_EQUAL(judge_packet("$#00", ""), GDB_HAS_PACKET);
    CHECK_EQUAL(judge_packet("+$OK#9", NULL), GDB_NEEDS_MORE);
    CHECK_EQUAL(judge_packet("$OK#9b", NULL), GDB_IS_GARBLED);
    CHECK_EQUAL(judge_packet("$* #4a", NULL), GDB_IS_GARBLED);
    CHECK_EQUAL(judge_packet("{\"QMP\": {}}", NULL), GDB_IS_GARBLED);
}

static struct qmp_message parse_message(const char *text)
{
    struct qmp_message message;
    return qmp_parse(text, strlen(text), &message, NULL) ? message : (struct qmp_message){0};
}

TEST(qmp_messages)
{
    struct qmp_message message =
        parse_message("{\"timestamp\": {\"seconds\": 1}, \"data\": {\"reason\": \"guest-reset\"}, "
                      "\"event\": \"SHUTDOWN\"}");
    CHECK_EQUAL(message.kind, QMP_EVENT);
    CHECK_TEXT(message.reason, "guest-reset");
    CHECK_EQUAL(parse_message("{\"return\": {\"icount\": 9007199254740993}}").instructions,
                9007199254740993);
    CHECK_EQUAL(parse_message("{\"error\": {\"desc\": \"no\"}}").kind, QMP_ERROR);
    CHECK_EQUAL(parse_message("QEMU 7.2 monitor").kind, 0);
}

TEST(frames_are_taken_out_of_serial_text_byte_by_byte)
{
    const char *serial = "a@@so\n> @sonde:1:2@\r\nme@sonde.org\n@sonde:cut\nPANIC: no\n";
    struct serial_tap tap = {0};
    struct sonde_buffer frames = {0}, text = {0};
    for (const char *at = serial; *at; at++) {
        CHECK(!*tap.panic_line || at > strstr(serial, ": no"));
        serial_tap_split(&tap, sonde_bytes_of(at, 1), &frames, &text);
    }
    CHECK_TEXT(tap.panic_line, "PANIC: no");
    CHECK_TEXT(sonde_buffer_text(&frames), serial);
    CHECK_TEXT(sonde_buffer_text(&text), "a@@so\n> me@sonde.org\nPANIC: no\n");
    sonde_buffer_free(&frames);
    sonde_buffer_free(&text);
}
