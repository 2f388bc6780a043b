/* The profiling syscalls: states, options, errors, reading and status. */
#include "../check.h"
#include "capture.h"
#include "fake_kernel.h"

TEST(the_states_of_a_recording)
{
    fake_boot(2);
    CHECK_EQUAL(fake_disable(1), -SONDE_EINVAL);
    CHECK_EQUAL(fake_free_buffer(1), 0);
    CHECK_EQUAL(fake_enable(1, FAULTS), 0);
    fake_fault(1);
    CHECK_EQUAL(fake_free_buffer(1), -SONDE_EINVAL);
    CHECK_EQUAL(fake_enable(1, SONDE_MASK(SONDE_KMALLOC)), 0);
    fake_fault(2);
    sonde_kmalloc(&fake, 5);
    sonde_kfree(&fake, 5);
    CHECK_EQUAL(fake_disable(1), 0);
    CHECK_EQUAL(sonde_active, 0);
    CHECK_EQUAL(fake_disable(1), -SONDE_EINVAL);
    fake_fault(3);
    CHECK_EQUAL(fake_enable(1, FAULTS), 0);
    fake_fault(4);
    CHECK_EQUAL(count_of(1, SONDE_PAGE_FAULT), 2);
    CHECK_EQUAL(count_of(1, SONDE_KMALLOC), 1);
    CHECK_EQUAL(count_of(1, SONDE_KFREE), 0);
    CHECK_EQUAL(fake_disable(1), 0);
    CHECK_EQUAL(fake_free_buffer(1), 0);
    CHECK_EQUAL(fake.blocks_in_use, 0);
    CHECK_EQUAL(fake_call(SONDE_CALL_ENABLE + 31, 0, 0, 0), -SONDE_ENOSYS);
}

TEST(options_are_checked_before_anything_changes)
{
    const struct sonde_options bad[] = {{.flags = 1 << 20},
                                        {.mode = 3},
                                        {.rate_hz = SONDE_MAX_RATE_HZ + 1},
                                        {.depth = 1025},
                                        {.buffer_size = 99},
                                        {.buffer_size = (uint64_t)1 << 40},
                                        {.stack_copy_size = 1 << 20}};
    struct {
        struct sonde_options options;
        uint64_t newer;
    } longer = {{.size = sizeof longer}, 1};

    fake_boot(1);
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        CHECK_EQUAL(fake_start(1, bad[i]), -SONDE_EINVAL);
    CHECK_EQUAL(fake_call(SONDE_CALL_START, 1, FAKE_BAD_ADDRESS, 0), -SONDE_EFAULT);
    CHECK_EQUAL(fake_call(SONDE_CALL_START, 1, (uintptr_t)&longer, 0), -SONDE_E2BIG);
    longer.options.size = 5000;
    CHECK_EQUAL(fake_call(SONDE_CALL_START, 1, (uintptr_t)&longer, 0), -SONDE_E2BIG);
    longer.options.size = 4;
    CHECK_EQUAL(fake_call(SONDE_CALL_START, 1, (uintptr_t)&longer, 0), -SONDE_EINVAL);
    CHECK_EQUAL(fake.blocks_in_use, 0);

    longer.options.size = sizeof longer;
    longer.newer = 0;
    CHECK_EQUAL(fake_call(SONDE_CALL_START, 1, (uintptr_t)&longer, 0), 0);
    longer.options.size = offsetof(struct sonde_options, buffer_size);
    longer.options.mode = 99; /* beyond the size given */
    CHECK_EQUAL(fake_call(SONDE_CALL_START, -1, (uintptr_t)&longer, 0), 0);
}

TEST(without_a_timer_sampling_fails_and_leaves_profiling_off)
{
    fake_boot(1);
    fake.machine.sampling = SONDE_SAMPLING_NONE;
    CHECK_EQUAL(fake_enable(1, 1), -SONDE_ENOTSUP);
    CHECK_EQUAL(fake_enable(1, FAULTS), 0);
    CHECK_EQUAL(fake_enable(1, 1), -SONDE_ENOTSUP);
    CHECK_EQUAL(sonde_active, 0);
}

TEST(running_out_of_memory_at_each_allocation_leaves_nothing)
{
    int result = -SONDE_ENOMEM;
    long nth = 0;
    fake_boot(SONDE_MAX_CPUS);
    while (result == -SONDE_ENOMEM) {
        CHECK_EQUAL(fake.blocks_in_use, 0);
        CHECK_EQUAL(sonde_active, 0);
        fake.allocations_until_failure = ++nth;
        result = fake_start(1, (struct sonde_options){.buffer_size = 64 << 10});
    }
    CHECK_EQUAL(result, 0);
    CHECK_EQUAL(fake.blocks_in_use, nth - 1);
}

TEST(a_program_can_emit_only_its_heap_and_signposts)
{
    fake_boot(1);
    CHECK_EQUAL(fake_call(SONDE_CALL_EVENT, FAULTS, 1, 2), 0);
    CHECK_EQUAL(fake_register_string("early"), 0);
    CHECK_EQUAL(fake_enable(1, SONDE_MASK_ALL), 0);
    for (unsigned type = 0; type < 32; type++) {
        bool may = type == SONDE_MALLOC || type == SONDE_FREE || type == SONDE_SIGNPOST;
        CHECK_EQUAL(fake_call(SONDE_CALL_EVENT, SONDE_MASK(type), 48, 0x5000),
                    may ? 0 : -SONDE_EINVAL);
    }
    CHECK_EQUAL(fake_call(SONDE_CALL_EVENT, SONDE_PERF_SPAN_BEGIN, 0, 0), 0);
    CHECK_EQUAL(fake_call(SONDE_CALL_EVENT, SONDE_PERF_SPAN_END, 0, 0), 0);

    struct sonde_source *source = snapshot_of(fake_recording(1));
    const struct sonde_record *record = next_of(source, SONDE_MALLOC);
    CHECK(record->fields[SONDE_AT_POINTER] == 0x5000 && record->fields[SONDE_AT_SIZE] == 48);
    CHECK_EQUAL(next_of(source, SONDE_FREE)->fields[SONDE_AT_POINTER], 48);
    for (unsigned kind = SONDE_INSTANT; kind <= SONDE_SPAN_END; kind++)
        CHECK_EQUAL(sonde_field(next_of(source, SONDE_SIGNPOST), SONDE_AT_SIGN_KIND), kind);
}

TEST(an_index_keeps_its_text_while_a_process_may_still_use_it)
{
    fake_boot(1);
    fake_become(2, 0);
    CHECK_EQUAL(fake_enable(2, 0), 0);
    intptr_t index = fake_register_string("phase");
    CHECK(!fake_disable(2) && !fake_free_buffer(2) && !fake_enable(2, 0));
    struct sonde_source *source = snapshot_of(fake_recording(2));
    CHECK_EQUAL(source->string(source, index).size, strlen("phase"));
    CHECK(!fake_disable(2) && !fake_free_buffer(2));
    fake_exit(2);
    CHECK_EQUAL(fake.blocks_in_use, 0);
}

TEST(reading_gives_whole_chunks_and_loses_none_to_a_bad_buffer)
{
    static uint8_t buffer[SONDE_MAX_CHUNK_SIZE];
    static struct capture capture;
    const uintptr_t waiting[] = {1, (uintptr_t)buffer, sizeof buffer, 0};
    const uintptr_t odd_flags[] = {1, (uintptr_t)buffer, sizeof buffer, 64};

    fake_boot(1);
    CHECK_EQUAL(fake_enable(1, FAULTS), 0);
    for (int i = 0; i < 30000; i++)
        fake_fault(i);
    CHECK_EQUAL(sonde_call(SONDE_CALL_READ, waiting), -SONDE_EAGAIN);
    CHECK_EQUAL(sonde_call(SONDE_CALL_READ, odd_flags), -SONDE_EINVAL);

    /* Growing sizes refuse every kind of chunk at some point. */
    for (intptr_t result = 1, size = 1; result;) {
        CHECK(fake_call(SONDE_CALL_READ, 1, FAKE_BAD_ADDRESS, sizeof buffer) <= 0);
        result = fake_call(SONDE_CALL_READ, 1, (uintptr_t)buffer, size);
        size = result == -SONDE_EINVAL ? size + 50 : 1;
        if (result == -SONDE_EAGAIN)
            CHECK_EQUAL(fake_disable(1), 0);
        for (intptr_t at = 0; at < result;) {
            struct sonde_chunk_header header;
            CHECK_EQUAL(sonde_check_chunk(buffer + at, result - at, &header), SONDE_CHUNK_IS_GOOD);
            capture_chunk(&capture, &header, buffer + at + sizeof header);
            at += (intptr_t)(sizeof header + header.length);
        }
    }
    struct sonde_source *source = capture_read(&capture);
    CHECK_EQUAL(source->events[SONDE_PAGE_FAULT], 30000);
    CHECK(sonde_field(&source->summary, SONDE_DESCRIBE_STOP_TIME) > 0);
}

TEST(status_counts_what_happened_and_what_was_dropped)
{
    struct sonde_status status = {.size = 999};
    fake_boot(1);
    CHECK_EQUAL(
        fake_start(1, (struct sonde_options){.event_mask = FAULTS, .buffer_size = 16 << 10}), 0);
    for (int i = 0; i < 10000; i++)
        fake_fault(i);
    CHECK_EQUAL(fake_call(SONDE_CALL_STATUS, 1, FAKE_BAD_ADDRESS, 0), -SONDE_EFAULT);
    CHECK_EQUAL(fake_call(SONDE_CALL_STATUS, 1, (uintptr_t)&status, 0), 0);
    CHECK(status.size == sizeof status && status.is_on && status.buffer_size == 16 << 10);
    CHECK_EQUAL(status.events, 10000 + 3); /* and the process, its thread and its mapping */
    CHECK_EQUAL(status.dropped, snapshot_of(fake_recording(1))->lost[SONDE_PAGE_FAULT]);

    status = (struct sonde_status){.size = 8};
    CHECK_EQUAL(fake_call(SONDE_CALL_STATUS, 1, (uintptr_t)&status, 0), 0);
    CHECK(status.is_on && !status.events);
}

TEST(pressure_rises_as_a_stream_fills)
{
    static struct capture capture;
    fake_boot(1);
    fake_fork(1, 2);
    fake_fork(1, 3);
    CHECK_EQUAL(fake_enable(3, 0), 0);
    CHECK_EQUAL(fake_start(2, (struct sonde_options){.event_mask = FAULTS,
                                                     .mode = SONDE_STREAM,
                                                     .flags = SONDE_HELD,
                                                     .buffer_size = 64 << 10}),
                0);
    fake_run(2);
    while (sonde_stream_pressure() == SONDE_CALM)
        fake_fault(0);
    CHECK_EQUAL(sonde_stream_pressure(), SONDE_WAKE_READERS);
    while (sonde_stream_pressure() == SONDE_WAKE_READERS)
        fake_fault(0);
    CHECK_EQUAL(sonde_stream_pressure(), SONDE_WAIT);
    for (uint32_t pid = 1; pid <= 3; pid += 2) {
        fake_run(pid);
        CHECK_EQUAL(sonde_stream_pressure(), SONDE_SLOW_DOWN);
    }
    sonde_drain(fake_recording(2), true, capture_chunk, &capture);
    CHECK_EQUAL(sonde_stream_pressure(), SONDE_CALM);
    CHECK_EQUAL(capture_read(&capture)->lost[SONDE_PAGE_FAULT], 0);
}

TEST(calls_from_a_process_that_is_not_recorded_do_nothing)
{
    fake_boot(1);
    fake_fork(1, 2);
    fake_fork(1, 3);
    CHECK(!fake_enable(2, SONDE_MASK_ALL) && !fake_enable(1, SONDE_MASK_ALL) && !fake_disable(1));
    CHECK_EQUAL(fake_register_string("unheard"), 0);
    CHECK_EQUAL(fake_call(SONDE_CALL_EVENT, FAULTS, 0, 0), 0);
    CHECK_EQUAL(count_of(2, SONDE_SIGNPOST), 0);
}

TEST(a_read_frees_the_open_chunks_that_fill_a_small_stream)
{
    static uint8_t buffer[SONDE_MAX_CHUNK_SIZE];
    const uintptr_t waiting[] = {-1, (uintptr_t)buffer, sizeof buffer, 0};

    fake_boot(SONDE_MAX_CPUS);
    CHECK_EQUAL(fake_start(-1, (struct sonde_options){.event_mask = FAULTS,
                                                      .mode = SONDE_STREAM,
                                                      .buffer_size = 32 << 10}),
                0);
    for (fake_cpu_number = SONDE_MAX_CPUS; fake_cpu_number-- > 1;)
        fake_fault(0);
    CHECK_EQUAL(sonde_stream_pressure(), SONDE_WAKE_READERS);
    CHECK(sonde_call(SONDE_CALL_READ, waiting) > 0);
    CHECK_EQUAL(sonde_stream_pressure(), SONDE_CALM);
    CHECK_EQUAL(sonde_call(SONDE_CALL_READ, waiting), -SONDE_EAGAIN);
}
