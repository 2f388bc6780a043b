/* Events keep their fields, and what cannot be stored is counted. */
#include "../check.h"
#include "capture.h"
#include "fake_kernel.h"

TEST(file_calls_and_kernel_signposts_keep_their_fields)
{
    static struct sonde_string name;
    fake_boot(1);
    CHECK_EQUAL(fake_start(1, (struct sonde_options){.event_mask = SONDE_MASK_ALL}), 0);
    sonde_signpost(SONDE_INSTANT, sonde_add_string(&name, "here"), 42);
    sonde_record_filesystem(&(struct sonde_file_call){.operation = SONDE_FILE_PREAD,
                                                      .result = -2,
                                                      .fd = 5,
                                                      .offset = 1ULL << 40,
                                                      .path = "/a b"});

    struct sonde_source *source = snapshot_of(fake_recording(1));
    const struct sonde_record *record = next_of(source, SONDE_SIGNPOST);
    CHECK_EQUAL(source->string(source, record->fields[SONDE_AT_SIGN_NAME]).size, 4);
    CHECK_EQUAL(record->fields[SONDE_AT_SIGN_VALUE], 42);
    record = next_of(source, SONDE_FILESYSTEM);
    CHECK_EQUAL(record->fields[SONDE_AT_FILE_RESULT], -2);
    CHECK_EQUAL(record->fields[SONDE_AT_FILE_FD], 5);
    CHECK_EQUAL(record->fields[SONDE_AT_FILE_OFFSET], 1ULL << 40);
    CHECK(!memcmp(source->string(source, record->fields[SONDE_AT_FILE_NAME]).bytes, "/a b", 4));
}

TEST(a_record_larger_than_a_chunk_is_counted_and_costs_no_other)
{
    static char path[8000];
    memset(path, 'p', sizeof path - 1);
    fake_boot(1);
    CHECK_EQUAL(fake_start(1, (struct sonde_options){.event_mask = SONDE_MASK_ALL,
                                                     .buffer_size = 16 << 10}),
                0);
    for (int i = 0; i < 50; i++)
        sonde_record_filesystem(&(struct sonde_file_call){.path = path});
    fake_fault(0);
    struct sonde_source *source = snapshot_of(fake_recording(1));
    CHECK_EQUAL(source->lost[SONDE_FILESYSTEM], 50);
    CHECK_EQUAL(source->events[SONDE_PAGE_FAULT], 1);
}

static unsigned nesting;

static void interrupt_again(void)
{
    if (nesting == 2)
        return;
    nesting++;
    fake_fault(nesting);
    FAKE_CPU->on_peek = NULL;
}

TEST(a_hook_nested_too_deep_is_counted_as_lost)
{
    struct sonde_status status = {.size = sizeof status};
    fake_boot(1);
    CHECK_EQUAL(fake_start(1, (struct sonde_options){.event_mask = FAULTS}), 0);
    FAKE_CPU->user = fake_stack(true, (const uintptr_t[]){1, 2, 3}, 3, 0);
    FAKE_CPU->on_peek = interrupt_again;
    fake_fault(0);

    struct sonde_source *source = snapshot_of(fake_recording(1));
    CHECK_EQUAL(source->events[SONDE_PAGE_FAULT], 2);
    CHECK_EQUAL(source->lost[SONDE_PAGE_FAULT], 1);
    fake_call(SONDE_CALL_STATUS, 1, (uintptr_t)&status, 0);
    CHECK_EQUAL(status.dropped, 1);
}

TEST(a_field_keeps_its_value_on_both_sides_of_each_power_of_two)
{
    fake_boot(1);
    CHECK_EQUAL(fake_start(1, (struct sonde_options){.event_mask = SONDE_MASK_ALL}), 0);
    for (unsigned i = 0; i < 128; i++)
        sonde_signpost(SONDE_INSTANT, 0, ((uintptr_t)1 << i / 2) - i % 2);
    struct sonde_source *source = snapshot_of(fake_recording(1));
    for (unsigned i = 0; i < 128; i++)
        CHECK_EQUAL(sonde_field(next_of(source, SONDE_SIGNPOST), 1),
                    ((uintptr_t)1 << i / 2) - i % 2);
}

TEST(an_array_that_was_too_small_holds_no_chunk)
{
    static uint64_t array[4096];
    const struct sonde_options options = {.depth = 8, .buffer_size = 2 * sizeof array};
    struct sonde_recording *recording;

    fake_boot(0);
    CHECK_EQUAL(sonde_open_in(&recording, &options, array, sizeof array), -SONDE_ENOMEM);
    for (size_t i = 0; i < sizeof array / sizeof *array; i++)
        CHECK((uint32_t)array[i] != SONDE_MAGIC_LOW);
}

TEST(one_array_is_enough_for_a_recording)
{
    static uint64_t array[4096];
    struct sonde_recording *recording;
    struct sonde_options options = {.event_mask = 1, .depth = 8};

    fake_boot(0);
    fake.machine.rate_hz = 10;
    CHECK_EQUAL(sonde_open_in(&recording, &options, array, 64), -SONDE_ENOMEM);
    options.buffer_size = 2 * sizeof array;
    CHECK_EQUAL(sonde_open_in(&recording, &options, array, sizeof array), -SONDE_ENOMEM);
    options.mode = 9;
    CHECK_EQUAL(sonde_open_in(&recording, &options, array, sizeof array), -SONDE_EINVAL);
    options.mode = options.buffer_size = 0;
    CHECK_EQUAL(sonde_open_in(&recording, &options, array, sizeof array), 0);
    sonde_start(recording);
    sonde_start(recording);
    for (int i = 0; i < 20000; i++)
        sonde_sample(&FAKE_CPU->user);
    struct sonde_source *source = snapshot_of(recording);
    CHECK(source->events[SONDE_SAMPLE] > 3000);
    CHECK_EQUAL(source->events[SONDE_SAMPLE] + source->lost[SONDE_SAMPLE], 20000);
    CHECK_EQUAL(sonde_field(&source->summary, SONDE_DESCRIBE_RATE_HZ), 10);
}
