/* The AUX area: who is traced, what is kept or lost in each mode, and both ways of reading it. */
#include "../check.h"
#include "capture.h"
#include "fake_kernel.h"

#define AREA_SIZE 16384
#define RANGE_SIZE 3000
#define RANGES_THAT_FIT 5

static struct sonde_options tracing(enum sonde_mode mode)
{
    return (struct sonde_options){.event_mask = SONDE_MASK(SONDE_AUX),
                                  .buffer_size = 1 << 18,
                                  .mode = mode,
                                  .aux_size = AREA_SIZE - 1,
                                  .trace_kind = SONDE_TRACE_PT};
}

static void boot(void)
{
    fake_boot(1);
    fake.machine.trace_kinds = 1 << SONDE_TRACE_PT;
}

static uint32_t boot_and_trace(enum sonde_mode mode)
{
    uint32_t id = 0;
    boot();
    CHECK_EQUAL(fake_start(1, tracing(mode)), 0);
    const struct sonde_options *options = sonde_aux_wanted(&id);
    CHECK(options && options->aux_size == AREA_SIZE);
    return id;
}

/* Each range is filled with its number. */
static void write_ranges(uint32_t id, int first, int end)
{
    uint8_t range[RANGE_SIZE];
    for (int number = first; number < end; number++)
        sonde_write_aux(id, memset(range, number, sizeof range), sizeof range);
}

static void check_range(struct sonde_source *source, int number, size_t kept)
{
    const struct sonde_record *record = next_of(source, SONDE_AUX);
    CHECK(record);
    CHECK_EQUAL(record->fields[SONDE_AT_AUX_KIND], SONDE_TRACE_PT);
    CHECK_EQUAL(record->data.size, kept);
    CHECK_EQUAL(record->fields[SONDE_AT_AUX_LOST], RANGE_SIZE - kept);
    for (size_t i = 0; i < kept; i++)
        CHECK_EQUAL(record->data.bytes[i], number);
}

static bool refuse_trace(void *context, const struct sonde_chunk_header *header,
                         const void *payload)
{
    return header->kind != SONDE_CHUNK_AUX && capture_chunk(context, header, payload);
}

TEST(a_full_area_loses_whole_ranges_and_counts_them)
{
    write_ranges(boot_and_trace(SONDE_FILL), 0, 8);
    struct sonde_source *source = snapshot_of(fake_recording(1));
    for (int number = 0; number < 8; number++)
        check_range(source, number, number < RANGES_THAT_FIT ? RANGE_SIZE : 0);
    CHECK(!next_of(source, SONDE_AUX));
}

TEST(a_ring_keeps_the_newest_bytes)
{
    const size_t in_chunk = SONDE_AUX_BLOCK_SIZE - sizeof(struct sonde_chunk_header) - 8;

    write_ranges(boot_and_trace(SONDE_RING), 0, 6);
    struct sonde_source *source = snapshot_of(fake_recording(1));
    check_range(source, 0, 0);
    check_range(source, 1, RANGE_SIZE - (in_chunk - RANGE_SIZE));
    for (int number = 2; number < 6; number++)
        check_range(source, number, RANGE_SIZE);
}

TEST(a_drained_stream_loses_nothing_even_if_the_sink_refuses)
{
    static struct capture capture;
    uint32_t id = boot_and_trace(SONDE_STREAM);

    for (int first = 0; first < 20; first += 4) {
        write_ranges(id, first, first + 4);
        CHECK_EQUAL(sonde_drain(fake_recording(1), true, refuse_trace, &capture),
                    SONDE_SINK_REFUSED);
        CHECK_EQUAL(sonde_drain(fake_recording(1), true, capture_chunk, &capture), SONDE_CAUGHT_UP);
    }
    struct sonde_source *source = capture_read(&capture);
    for (int number = 0; number < 20; number++)
        check_range(source, number, RANGE_SIZE);
    capture_free(&capture);
    write_ranges(id, 0, 1);
    CHECK(!sonde_snapshot(fake_recording(1), refuse_trace, &capture));
    capture_free(&capture);
}

TEST(a_reader_takes_chunks_from_a_shared_area)
{
    static struct capture capture;
    struct sonde_aux_window window = {.first = 1};
    void *const *blocks;
    uint32_t id = boot_and_trace(SONDE_STREAM);
    struct sonde_recording *recording = fake_recording(1);

    CHECK_EQUAL(sonde_share_aux(recording, &blocks), AREA_SIZE / SONDE_AUX_BLOCK_SIZE);
    CHECK_EQUAL(sonde_take_aux(recording, &window), -SONDE_EINVAL);
    window.first = 0;
    for (int first = 0; first < 20; first += 4) {
        write_ranges(id, first, first + 4);
        CHECK_EQUAL(sonde_drain(recording, true, refuse_trace, &capture), SONDE_CAUGHT_UP);
        CHECK_EQUAL(sonde_take_aux(recording, &window), 0);
        for (; window.first != window.end; window.first++) {
            const struct sonde_chunk_header *chunk = blocks[window.first % window.block_count];
            capture_chunk(&capture, chunk, chunk + 1);
        }
        CHECK_EQUAL(sonde_take_aux(recording, &window), 0);
    }
    struct sonde_source *source = capture_read(&capture);
    for (int number = 0; number < 20; number++)
        check_range(source, number, RANGE_SIZE);
    capture_free(&capture);
}

TEST(only_members_are_traced_and_only_while_it_is_on)
{
    struct sonde_options options = tracing(SONDE_FILL);
    uint32_t id = 0;

    boot();
    fake_fork(1, 2);
    CHECK(!sonde_aux_is_on());
    options.flags = SONDE_HELD;
    CHECK_EQUAL(fake_start(2, options), 0);
    CHECK(sonde_aux_is_on());
    CHECK(!sonde_aux_wanted(&id));
    fake_run(2);
    CHECK(sonde_aux_wanted(&id));
    write_ranges(id + 1, 1, 2);
    write_ranges(id, 2, 3);
    CHECK_EQUAL(fake_enable(2, 0), 0);
    CHECK(!sonde_aux_is_on());
    write_ranges(id, 3, 4);
    CHECK_EQUAL(fake_start(2, options), 0);
    CHECK_EQUAL(fake_disable(2), 0);
    CHECK(!sonde_aux_wanted(&id));

    struct sonde_source *source = snapshot_of(fake_recording(2));
    check_range(source, 2, RANGE_SIZE);
    CHECK(!next_of(source, SONDE_AUX));
}

TEST(a_trace_that_cannot_be_made_is_refused)
{
    struct sonde_options options = tracing(SONDE_FILL);
    struct sonde_aux_window window = {0};

    boot();
    options.trace_kind = SONDE_TRACE_BTS;
    CHECK_EQUAL(fake_start(1, options), -SONDE_ENOTSUP);
    options.trace_kind = SONDE_TRACE_PT + 1;
    CHECK_EQUAL(fake_start(1, options), -SONDE_ENOTSUP);
    options.aux_size = SONDE_MAX_AUX_SIZE + 1;
    CHECK_EQUAL(fake_start(1, options), -SONDE_EINVAL);

    CHECK_EQUAL(fake_enable(1, SONDE_MASK(SONDE_AUX)), 0);
    CHECK_EQUAL(fake_start(1, tracing(SONDE_FILL)), -SONDE_EINVAL);
    CHECK(!sonde_aux_is_on());
    CHECK_EQUAL(sonde_take_aux(fake_recording(1), &window), -SONDE_EINVAL);
}

TEST(running_out_of_memory_leaves_nothing_behind)
{
    int error = -SONDE_ENOMEM;
    boot();
    for (long failing = 1; error; failing++) {
        CHECK_EQUAL(error, -SONDE_ENOMEM);
        CHECK_EQUAL(fake.blocks_in_use, 0);
        fake.allocations_until_failure = failing;
        error = fake_start(1, tracing(SONDE_FILL));
    }
    CHECK(sonde_aux_is_on());
}

TEST(a_filling_area_makes_its_writer_wait_and_the_reader_is_not_traced)
{
    struct sonde_options options = tracing(SONDE_STREAM);
    uint32_t id = 0;

    boot();
    fake_fork(1, 2);
    options.flags = SONDE_HELD;
    CHECK_EQUAL(fake_start(-1, options), 0);
    CHECK(!sonde_aux_wanted(&id));
    fake_run(2);
    CHECK(sonde_aux_wanted(&id));
    CHECK_EQUAL(sonde_stream_pressure(), SONDE_CALM);
    write_ranges(id, 0, 3);
    CHECK_EQUAL(sonde_stream_pressure(), SONDE_WAIT);
}
