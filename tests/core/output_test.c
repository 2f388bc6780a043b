/* The ways out of a recording: snapshots, draining, logs and a search of RAM. */
#include "../check.h"
#include "capture.h"
#include "fake_kernel.h"
#include "format/encode.h"

#include <stdlib.h>

static bool check_watermark(void *context, const struct sonde_chunk_header *header,
                            const void *payload)
{
    uint64_t *promised = context;
    (void)payload;
    if (header->kind == SONDE_CHUNK_WATERMARK)
        *promised = header->base_time;
    CHECK(header->kind != SONDE_CHUNK_RECORDS || header->base_time >= *promised);
    return true;
}

TEST(nothing_earlier_follows_a_watermark)
{
    uint64_t promised = 0, seed = 3;
    fake_boot(4);
    CHECK_EQUAL(fake_start(-1, (struct sonde_options){.event_mask = FAULTS,
                                                      .mode = SONDE_STREAM,
                                                      .buffer_size = 64 << 10}),
                0);
    for (int i = 0; i < 50000; i++) {
        fake_cpu_number = check_random(&seed) % 64 ? 0 : check_random(&seed) % 4;
        fake_fault(i);
        if (i % 700 == 0)
            sonde_drain(fake_recording(-1), i % 2100 == 0, check_watermark, &promised);
    }
    CHECK(promised > 0);
}

static bool refuse_after(void *left, const struct sonde_chunk_header *header, const void *payload)
{
    (void)header, (void)payload;
    return (*(int *)left)-- > 0;
}

TEST(a_snapshot_stops_where_its_sink_refuses)
{
    fake_boot(1);
    CHECK_EQUAL(fake_start(1, (struct sonde_options){.event_mask = FAULTS}), 0);
    fake_fault(0);
    /* The description, and a ledger and a chunk each for events and state. */
    for (int chunks = 0; chunks <= 5; chunks++) {
        int left = chunks;
        CHECK_EQUAL(sonde_snapshot(fake_recording(1), refuse_after, &left), chunks == 5);
    }
}

TEST(a_freed_or_drained_chunk_is_not_found_in_ram)
{
    static _Alignas(64) uint8_t ram[1 << 17];
    static struct capture drained, found;
    fake_boot(1);
    fake.ram = ram;
    CHECK_EQUAL(
        fake_start(1, (struct sonde_options){.event_mask = FAULTS, .buffer_size = 64 << 10}), 0);
    fake_fault(1);
    sonde_drain(fake_recording(1), true, capture_chunk, &drained);
    fake_fault(2);
    capture_ram(&found, ram, sizeof ram);
    CHECK_EQUAL(capture_read(&found)->events[SONDE_PAGE_FAULT], 1);
    capture_free(&found);
    sonde_close(fake_recording(1));
    capture_ram(&found, ram, sizeof ram);
    CHECK_EQUAL(found.size, 0);
}

static char log_text[1 << 16];
static size_t log_size;

static void put_char(char character)
{
    log_text[log_size++] = character;
}

/* Reads the lines as the format's text describes them. */
static size_t decode_log(uint8_t *bytes)
{
    const char *digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    size_t size = 0;
    for (char *line = strtok(log_text, "\n"); line; line = strtok(NULL, "\n")) {
        char *rest;
        CHECK(!strncmp(line, SONDE_LOG_PREFIX, strlen(SONDE_LOG_PREFIX)));
        uint32_t id = strtoul(line + strlen(SONDE_LOG_PREFIX), &rest, 16);
        uint32_t offset = strtoul(rest + 1, &rest, 16), bits = 0, held = 0;
        size_t first = size;
        for (rest++; *rest != ':'; rest++) {
            if (*rest == '=')
                continue;
            bits = bits << 6 | (strchr(digits, *rest) - digits);
            if ((held += 6) >= 8)
                bytes[size++] = bits >> (held -= 8);
        }
        CHECK_EQUAL(strtoul(rest + 1, &rest, 16),
                    sonde_log_line_checksum(id, offset, bytes + first, size - first));
        CHECK_TEXT(rest, "@");
    }
    return size;
}

TEST(a_log_holds_the_chunks_as_checked_lines)
{
    static uint8_t bytes[sizeof log_text];
    fake_boot(1);
    CHECK_EQUAL(fake_start(1, (struct sonde_options){.event_mask = FAULTS}), 0);
    for (int i = 0; i < 1000; i++) {
        fake_fault(i);
        if (i % 300 == 0)
            sonde_drain_to_log(fake_recording(1), put_char);
    }
    sonde_write_log(fake_recording(1), put_char);

    struct capture capture = {.bytes = bytes, .size = decode_log(bytes)};
    struct sonde_source *source = capture_read(&capture);
    CHECK_EQUAL(source->events[SONDE_PAGE_FAULT], 1000);
    CHECK_EQUAL(sonde_field(&source->summary, SONDE_SUMMARY_DAMAGED_CHUNKS), 0);
    sonde_reader_free(capture.reader);
}

static void fill_the_ring(void)
{
    for (int i = 0; i < 20000; i++)
        fake_fault(1);
}

static bool capture_while_writing(void *capture, const struct sonde_chunk_header *header,
                                  const void *payload)
{
    fill_the_ring();
    return capture_chunk(capture, header, payload);
}

TEST(a_ring_overwrites_nothing_while_its_snapshot_is_taken)
{
    static struct capture capture;
    fake_boot(1);
    CHECK_EQUAL(fake_start(1, (struct sonde_options){.event_mask = FAULTS,
                                                     .mode = SONDE_RING,
                                                     .buffer_size = 32 << 10}),
                0);
    fill_the_ring();
    sonde_snapshot(fake_recording(1), capture_while_writing, &capture);
    struct sonde_source *source = capture_read(&capture);
    CHECK_EQUAL(sonde_field(&source->summary, SONDE_SUMMARY_DAMAGED_CHUNKS), 0);
    CHECK(source->events[SONDE_PAGE_FAULT] > 2000);
}
