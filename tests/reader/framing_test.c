/* Binary frames on a line that also carries text, and that drops, adds and flips bytes. */
#include "check.h"
#include "format/encode.h"
#include "format/framing.h"
#include "machine/foreign/serial_tap.h"
#include "read/chunks.h"

enum {
    CHUNKS = 6
};

static struct sonde_buffer file, line, text;
static struct sonde_log got;
static uint64_t seed;

static void put_char(char character)
{
    SONDE_APPEND(line, (uint8_t)character);
}

/* One byte in `variety` is new, and the others repeat what came before. */
static void send_chunk(uint32_t length, unsigned variety)
{
    static uint8_t payload[SONDE_MAX_CHUNK_SIZE];
    size_t distance = 1 + check_random(&seed) % 90;
    for (size_t i = 0; i < length; i++)
        payload[i] = i < distance || check_random(&seed) % variety == 0
                         ? (uint8_t)check_random(&seed)
                         : payload[i - distance];
    struct sonde_chunk_header header = {.magic = {SONDE_MAGIC_LOW, SONDE_MAGIC_HIGH},
                                        .version = SONDE_FORMAT_VERSION,
                                        .word_size = 4,
                                        .seal = SONDE_SEALED,
                                        .length = length};
    header.checksum = sonde_chunk_checksum(&header, SONDE_SEALED, payload);
    sonde_buffer_append(&file, &header, sizeof header);
    sonde_buffer_append(&file, payload, length);
    sonde_frame_chunk(&header, payload, put_char);
}

static void send_chunks(void)
{
    file.count = line.count = 0;
    for (int i = 0; i < CHUNKS; i++)
        send_chunk(60, 4);
}

static void receive(const struct sonde_buffer *bytes, size_t step)
{
    sonde_log_free(&got);
    struct serial_tap tap = {0};
    text.count = 0;
    serial_tap_split(&tap, sonde_bytes_of(bytes->items, bytes->count), NULL, &text);
    for (size_t at = 0; at < bytes->count; at += step)
        sonde_log_unframe(&got, bytes->items + at, SONDE_MIN(step, bytes->count - at));
}

static bool has_all(void)
{
    return got.damaged_frames == 0 && got.chunks.count == file.count &&
           memcmp(got.chunks.items, file.items, file.count) == 0;
}

TEST(chunks_of_any_size_and_content_come_back)
{
    const uint32_t longest = SONDE_MAX_CHUNK_SIZE - sizeof(struct sonde_chunk_header);
    for (uint32_t length = 0; length < 300; length++)
        send_chunk(length, 1 + length % 9);
    send_chunk(longest, 1);
    send_chunk(longest, UINT32_MAX);
    receive(&line, 7);
    CHECK(has_all() && text.count == 0);
}

TEST(random_bytes_grow_by_less_than_a_third)
{
    line.count = 0;
    send_chunk(6000, 1);
    CHECK(line.count < 8000);
}

TEST(ascii_passes_through_a_frame_and_any_text_between_frames)
{
    struct sonde_buffer mixed = {0}, said = {0};
    send_chunks();
    for (size_t i = 0; i < line.count; i++) {
        const char *words = line.items[i] == SONDE_FRAME_END ? "größer €\n"
                            : i % 5                          ? ""
                                                             : "\033[1mtick\r\n";
        SONDE_APPEND(mixed, line.items[i]);
        sonde_buffer_append(&mixed, words, strlen(words));
        sonde_buffer_append(&said, words, strlen(words));
    }
    receive(&mixed, 1);
    CHECK(has_all());
    CHECK_TEXT(sonde_buffer_text(&text), sonde_buffer_text(&said));
    sonde_buffer_free(&mixed);
    sonde_buffer_free(&said);
}

TEST(a_byte_that_is_flipped_dropped_or_added_costs_its_chunk_at_most)
{
    struct sonde_buffer noisy = {0};
    send_chunks();
    size_t chunk_size = file.count / CHUNKS;
    for (size_t at = 0; at < line.count - 1; at++) {
        for (int fault = 0; fault < 10; fault++) {
            noisy.count = 0;
            sonde_buffer_append(&noisy, line.items, at);
            if (fault < 8)
                SONDE_APPEND(noisy, line.items[at] ^ 1 << fault);
            if (fault == 8)
                SONDE_APPEND(noisy, (uint8_t)check_random(&seed));
            size_t rest = at + (fault != 8);
            sonde_buffer_append(&noisy, line.items + rest, line.count - rest);
            receive(&noisy, noisy.count);
            CHECK(got.frames == CHUNKS || (got.frames == CHUNKS - 1 && got.damaged_frames > 0));
            CHECK_EQUAL(got.chunks.count, got.frames * chunk_size);
            for (size_t i = 0; i < got.chunks.count; i += chunk_size)
                CHECK(sonde_find_bytes(file.items, file.count, got.chunks.items + i, chunk_size));
        }
    }
    sonde_buffer_free(&noisy);
}
