/* Binary frames, read back by a decoder that follows the format's text and shares no code. */
#include "../check.h"
#include "capture.h"
#include "fake_kernel.h"

static uint8_t line[1 << 20];
static size_t line_size;

static void put_char(char character)
{
    CHECK(line_size < sizeof line);
    line[line_size++] = (uint8_t)character;
}

struct bit_reader {
    const uint8_t *bytes;
    size_t at, count;
};

static uint32_t take_bits(struct bit_reader *reader, unsigned count)
{
    uint32_t value = 0;
    for (; count > 0; count--, reader->at++) {
        CHECK(reader->at < reader->count);
        value = value << 1 | (reader->bytes[reader->at / 7] >> (6 - reader->at % 7) & 1);
    }
    return value;
}

static uint32_t take_number(struct bit_reader *reader, unsigned order)
{
    unsigned width = order;
    while (!take_bits(reader, 1))
        width++;
    return (1u << width | take_bits(reader, width)) - (1u << order);
}

static void decode_frame(struct bit_reader reader, struct capture *capture, unsigned kinds[])
{
    static union {
        struct sonde_chunk_header header;
        uint8_t bytes[1 << 16];
    } chunk = {.header.magic = {SONDE_MAGIC_LOW, SONDE_MAGIC_HIGH}};
    size_t size = sizeof chunk.header.magic;

    while (reader.count - reader.at > 6) {
        if (!take_bits(&reader, 1)) {
            chunk.bytes[size++] = (uint8_t)take_bits(&reader, 8);
            continue;
        }
        uint32_t distance = take_number(&reader, 4) + 1;
        for (uint32_t left = take_number(&reader, 1) + 2; left > 0; left--, size++)
            chunk.bytes[size] = chunk.bytes[size - distance];
    }
    CHECK_EQUAL(size, sizeof chunk.header + chunk.header.length);
    kinds[chunk.header.kind]++;
    capture_chunk(capture, &chunk.header, chunk.bytes + sizeof chunk.header);
}

/* Reads all that was sent, and counts its chunks by their kind. It lasts until the next call. */
static struct sonde_source *receive(unsigned kinds[256])
{
    static struct capture capture;
    capture_free(&capture);
    for (size_t at = 0, end; at < line_size; at = end + 1) {
        CHECK_EQUAL(line[at], 0x1e);
        for (end = at + 1; line[end] & 0x80; end++)
            continue;
        CHECK_EQUAL(line[end], 0x1f);
        decode_frame((struct bit_reader){line + at + 1, 0, 7 * (end - at - 1)}, &capture, kinds);
    }
    struct sonde_source *source = capture_read(&capture);
    CHECK_EQUAL(sonde_field(&source->summary, SONDE_SUMMARY_DAMAGED_CHUNKS), 0);
    return source;
}

static struct sonde_recording *start(void)
{
    line_size = 0;
    fake_boot(1);
    CHECK_EQUAL(fake_start(1, (struct sonde_options){.event_mask = FAULTS,
                                                     .mode = SONDE_STREAM,
                                                     .buffer_size = 64 << 10}),
                0);
    return fake_recording(1);
}

TEST(frames_carry_every_event_and_repeat_the_description_for_a_late_host)
{
    enum {
        EVENTS = 40000
    };
    unsigned kinds[256] = {0};
    uint64_t seed = 5;
    struct sonde_recording *recording = start();

    for (unsigned i = 0; i < EVENTS; i++) {
        fake_fault(i / 100 % 2 ? check_random(&seed) >> 20 : 1);
        if (i % 500 == 0)
            sonde_drain_to_serial(recording, put_char);
    }
    CHECK_EQUAL(fake_disable(1), 0);
    sonde_drain_to_serial(recording, put_char);

    CHECK_EQUAL(receive(kinds)->events[SONDE_PAGE_FAULT], EVENTS);
    CHECK_EQUAL(kinds[SONDE_CHUNK_WATERMARK], 0);
    CHECK(kinds[SONDE_CHUNK_RECORDS] > 48);
    CHECK(kinds[SONDE_CHUNK_DESCRIPTION] >= kinds[SONDE_CHUNK_RECORDS] / 16);
}

TEST(a_chunk_that_is_not_full_waits_until_the_line_has_been_quiet)
{
    unsigned kinds[256] = {0};
    struct sonde_recording *recording = start();

    sonde_drain_to_serial(recording, put_char);
    size_t before = line_size;
    fake_fault(1);
    fake.clock += fake.machine.ticks_per_second / 5;
    sonde_drain_to_serial(recording, put_char);
    CHECK_EQUAL(line_size, before);
    fake.clock += fake.machine.ticks_per_second / 10;
    sonde_drain_to_serial(recording, put_char);
    CHECK_EQUAL(receive(kinds)->events[SONDE_PAGE_FAULT], 1);
}

TEST(a_snapshot_as_frames_leaves_the_recording_whole)
{
    unsigned kinds[256] = {0};
    struct sonde_recording *recording = start();

    for (unsigned i = 0; i < 1000; i++)
        fake_fault(i);
    sonde_write_serial(recording, put_char);
    CHECK_EQUAL(receive(kinds)->events[SONDE_PAGE_FAULT], 1000);
    CHECK_EQUAL(count_of(1, SONDE_PAGE_FAULT), 1000);
}
