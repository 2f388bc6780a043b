/* The helpers that all of the host side stands on. */
#include "base/map.h"
#include "base/output.h"
#include "base/program.h"
#include "base/text.h"
#include "check.h"

TEST(a_map_agrees_with_a_plain_array)
{
    enum {
        KEYS = 200
    };
    static struct sonde_map map;
    uint64_t plain[KEYS] = {0}, seed = 1;
    for (int step = 1; step < 50000; step++) {
        uint64_t key = check_random(&seed) % KEYS, *found = sonde_map_find(&map, key << 40);
        CHECK_EQUAL(found ? *found : 0, plain[key]);
        plain[key] = check_random(&seed) % 2 * step;
        if (plain[key])
            *sonde_map_at(&map, key << 40) = plain[key];
        else
            sonde_map_remove(&map, key << 40);
    }
    size_t position = 0, count = 0;
    for (struct sonde_map_entry *entry; (entry = sonde_map_next(&map, &position)); count++)
        CHECK_EQUAL(entry->value, plain[entry->key >> 40]);
    CHECK_EQUAL(count, map.count);
}

TEST(a_cursor_stops_at_its_end)
{
    struct sonde_bytes bytes = sonde_bytes_of("\xe5\x8e\x26\x7f"
                                              "ab\0\x80",
                                              8);
    CHECK_EQUAL(sonde_bytes_uleb(&bytes), 624485);
    CHECK_EQUAL(sonde_bytes_sleb(&bytes), -1);
    CHECK(sonde_bytes_slice(&bytes, 2, UINT64_MAX).failed &&
          !sonde_bytes_slice(&bytes, 2, 2).failed);
    CHECK_TEXT(sonde_bytes_string(&bytes), "ab");
    CHECK(!bytes.failed && sonde_bytes_uleb(&bytes) == 0 && bytes.failed);
}

TEST(sizes_and_durations_are_exact)
{
    uint64_t value;
    CHECK(sonde_parse_duration("1.000000001", &value) && value == 1000000001);
    CHECK(sonde_parse_duration(".5ms", &value) && value == 500000);
    CHECK(sonde_parse_size("1.5MiB", &value) && value == 3 << 19);
    CHECK(sonde_parse_number("010", &value) && value == 10);
    CHECK(!sonde_parse_size("17179869184G", &value) && !sonde_parse_size("K", &value));
    CHECK(!sonde_parse_number("-1", &value) && !sonde_parse_duration("1,5s", &value));
}

TEST(a_hint_is_offered_only_for_a_near_word)
{
    static const char *const words[] = {"report", "record", "top", NULL};
    CHECK_TEXT(sonde_nearest_word("reprot", words), "report");
    CHECK_TEXT(sonde_nearest_word("rec", words), "record");
    CHECK(!sonde_nearest_word("x", words) && !sonde_nearest_word("banana", words));
}

TEST(names_cannot_escape_json_or_steer_a_terminal)
{
    static const char name[] = "a\"\\\033[2J\xc2\x9b\xff\xed\xa0\x80\xc3\xa9";
    static struct sonde_output output = {.descriptor = -1};
    sonde_put_json(&output, name);
    CHECK_TEXT(sonde_buffer_text(&output.buffer),
               "\"a\\\"\\\\\\u001b[2J\\u009b\\\\xff\\\\xed\\\\xa0\\\\x80\xc3\xa9\"");
    output.buffer.count = 0;
    sonde_put_printable(&output, name);
    CHECK_TEXT(sonde_buffer_text(&output.buffer),
               "a\"\\\\x1b[2J\\xc2\\x9b\\xff\\xed\\xa0\\x80\xc3\xa9");
}

TEST(a_program_gets_its_input_and_its_failure_is_told)
{
    static char input[1 << 20];
    static struct sonde_buffer output;
    struct sonde_error error;
    struct sonde_program cat = {(const char *[]){"cat", NULL}, input, sizeof input,
                                .output = &output};
    CHECK(sonde_run_program(&cat, &error) && output.count == sizeof input);
    cat.output_limit = sizeof input + 1;
    CHECK(!sonde_run_program(&cat, &error) && strstr(error.message, "wrote more than"));
    cat.arguments = (const char *[]){"cat", "$(no such file)", NULL};
    CHECK(!sonde_run_program(&cat, &error) && strstr(error.message, "$(no such file)"));
    cat.arguments = (const char *[]){"no-such-program", NULL};
    CHECK(!sonde_run_program(&cat, &error) && strstr(error.message, "not installed"));
}

static void allocate_too_much(void *context)
{
    *(void **)context = sonde_reallocate(NULL, SIZE_MAX, 2);
}

TEST(running_out_of_memory_can_be_survived)
{
    void *memory = NULL;
    CHECK(!sonde_try(allocate_too_much, &memory) && !memory);
}
