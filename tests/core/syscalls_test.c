/* The profiling syscalls: states, errors, whom a recording follows, and what a user may see. */
#include "../check.h"
#include "capture.h"
#include "fake_kernel.h"

#define FAULTS SONDE_MASK(SONDE_PAGE_FAULT)
#define USER 1000
#define enable(pid, mask) fake_call(SONDE_CALL_ENABLE, pid, mask, 0)
#define disable(pid) fake_call(SONDE_CALL_DISABLE, pid, 0, 0)
#define free_buffer(pid) fake_call(SONDE_CALL_FREE_BUFFER, pid, 0, 0)
#define register_string(text) \
    fake_call(SONDE_CALL_REGISTER_STRING, (intptr_t)(text), strlen(text), 0)

static void become(uint32_t pid, uint32_t uid)
{
    sonde_process_set_user(&fake_fork(1, pid)->core, uid, false);
    fake_run(pid);
}

static uint64_t count_of(int32_t pid, unsigned type)
{
    return snapshot_of(fake_recording(pid))->events[type];
}

static void fault_as(uint32_t pid)
{
    fake_run(pid);
    fake_fault(pid);
}

TEST(the_states_of_a_recording)
{
    fake_boot(2);
    CHECK_EQUAL(disable(1), -SONDE_EINVAL);
    CHECK_EQUAL(free_buffer(1), 0);
    CHECK_EQUAL(enable(1, FAULTS), 0);
    fake_fault(1);
    CHECK_EQUAL(free_buffer(1), -SONDE_EINVAL);
    CHECK_EQUAL(enable(1, SONDE_MASK(SONDE_KMALLOC)), 0);
    fake_fault(2);
    sonde_kmalloc(&fake, 5);
    sonde_kfree(&fake, 5);
    CHECK_EQUAL(disable(1), 0);
    CHECK_EQUAL(sonde_active, 0);
    CHECK_EQUAL(disable(1), -SONDE_EINVAL);
    fake_fault(3);
    CHECK_EQUAL(enable(1, FAULTS), 0);
    fake_fault(4);
    CHECK_EQUAL(count_of(1, SONDE_PAGE_FAULT), 2);
    CHECK_EQUAL(count_of(1, SONDE_KMALLOC), 1);
    CHECK_EQUAL(count_of(1, SONDE_KFREE), 0);
    CHECK_EQUAL(disable(1), 0);
    CHECK_EQUAL(free_buffer(1), 0);
    CHECK_EQUAL(fake.blocks_in_use, 0);
    CHECK_EQUAL(fake_call(SONDE_CALL_ENABLE + 31, 0, 0, 0), -SONDE_ENOSYS);
}

TEST(only_a_process_of_ones_own_may_be_named)
{
    fake_boot(1);
    become(3, USER + 1);
    become(2, USER);
    for (uintptr_t call = SONDE_CALL_ENABLE; call <= SONDE_CALL_FREE_BUFFER; call++) {
        CHECK_EQUAL(fake_call(call, 99, 1, 0), -SONDE_ESRCH);
        CHECK_EQUAL(fake_call(call, 0, 1, 0), -SONDE_ESRCH);
        CHECK_EQUAL(fake_call(call, -2, 1, 0), -SONDE_ESRCH);
        CHECK_EQUAL(fake_call(call, -1, 1, 0), -SONDE_EPERM);
        CHECK_EQUAL(fake_call(call, 1, 1, 0), -SONDE_EPERM);
        CHECK_EQUAL(fake_call(call, 3, 1, 0), -SONDE_EPERM);
    }
    fake_run(1);
    CHECK_EQUAL(enable(2, 1), 0);
    fake_run(2);
    struct sonde_recording *recording;
    CHECK_EQUAL(sonde_find(2, &recording), -SONDE_EPERM);
    CHECK_EQUAL(disable(2), -SONDE_EPERM);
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
    CHECK_EQUAL(enable(1, 1), -SONDE_ENOTSUP);
    CHECK_EQUAL(enable(1, FAULTS), 0);
    CHECK_EQUAL(enable(1, 1), -SONDE_ENOTSUP);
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

TEST(a_user_has_a_cap_and_root_runs_out_of_recordings_last)
{
    const struct sonde_options small = {.buffer_size = SONDE_MIN_BUFFER_SIZE};
    uint32_t pid = 2;

    fake_boot(1);
    become(pid, USER);
    CHECK_EQUAL(fake_start(2, (struct sonde_options){.buffer_size = SONDE_USER_BUFFER_CAP + 1}),
                -SONDE_ENOMEM);
    while (fake_start((int32_t)pid, small) == 0)
        become(++pid, USER);
    CHECK_EQUAL(pid - 2, SONDE_USER_RECORDING_CAP);
    fake_run(1);
    while (fake_start((int32_t)pid, small) == 0)
        fake_fork(1, ++pid);
    CHECK_EQUAL(pid - 2, 63);
}

TEST(overlapping_recordings_keep_their_own_members_and_masks)
{
    fake_boot(1);
    fake_fork(1, 2);
    fake_fork(1, 3);
    CHECK_EQUAL(enable(2, FAULTS), 0);
    CHECK_EQUAL(
        fake_start(3, (struct sonde_options){.event_mask = FAULTS, .flags = SONDE_NO_CHILDREN}), 0);
    CHECK_EQUAL(enable(-1, FAULTS | SONDE_MASK(SONDE_SYSCALL)), 0);
    fake_fork(2, 4);
    fake_fork(3, 5);
    CHECK_EQUAL(enable(4, 0), 0);
    for (uint32_t pid = 0; pid <= 5; pid++) {
        fault_as(pid);
        sonde_syscall_enter(39);
    }
    CHECK_EQUAL(count_of(2, SONDE_PAGE_FAULT), 2);
    CHECK_EQUAL(count_of(2, SONDE_SYSCALL), 0);
    CHECK_EQUAL(count_of(3, SONDE_PAGE_FAULT), 1);
    CHECK_EQUAL(count_of(4, SONDE_PAGE_FAULT), 0);
    CHECK_EQUAL(count_of(-1, SONDE_PAGE_FAULT), 6);
    CHECK_EQUAL(count_of(-1, SONDE_SYSCALL), 6);
}

TEST(a_new_recording_does_not_inherit_the_members_of_a_freed_one)
{
    fake_boot(1);
    fake_fork(1, 2);
    CHECK_EQUAL(enable(2, FAULTS), 0);
    CHECK_EQUAL(disable(2), 0);
    CHECK_EQUAL(free_buffer(2), 0);
    CHECK_EQUAL(enable(1, FAULTS), 0);
    fault_as(2);
    CHECK_EQUAL(count_of(1, SONDE_PAGE_FAULT), 0);
}

TEST(the_dump_is_left_when_the_last_follower_exits)
{
    struct sonde_exit_dump dump;
    fake_boot(1);
    fake_fork(1, 102);
    CHECK_EQUAL(enable(102, FAULTS), 0);
    fake_exec(102, "/usr/bin/app", false);
    fake_fork(102, 3);
    fake_exit(102);
    CHECK(!sonde_next_exit_dump(&dump) && sonde_pid_is_taken(102));
    CHECK_EQUAL(enable(102, FAULTS), -SONDE_ESRCH);
    fault_as(3);
    fake_run(1);
    fake_fork(1, 102);
    CHECK(!sonde_pid_is_taken(102));
    fake_exit(3);

    CHECK(sonde_next_exit_dump(&dump));
    CHECK_TEXT(dump.path, "/home/app_102");
    struct sonde_source *source = snapshot_of(dump.recording);
    CHECK_EQUAL(source->events[SONDE_PAGE_FAULT], 1);
    CHECK_EQUAL(source->events[SONDE_PROCESS_EXIT], 2);
    CHECK_EQUAL(sonde_field(next_of(source, SONDE_PROCESS_EXIT), SONDE_AT_STATUS), 7);
    sonde_close(dump.recording);
    CHECK_EQUAL(fake.blocks_in_use, 0);
}

TEST(a_very_long_name_is_cut_to_fit_the_dumps_path)
{
    static char name[2 * SONDE_MAX_DUMP_PATH];
    struct sonde_exit_dump dump;
    memset(name, 'n', sizeof name - 1);
    fake_boot(1);
    fake_fork(1, 2);
    CHECK_EQUAL(enable(2, 0), 0);
    fake_exec(2, name, false);
    sonde_task_exit(&fake.processes[2].task);
    sonde_process_exit(&fake.processes[2].core, 0, NULL);
    fake.processes[2].is_alive = false;
    CHECK(sonde_next_exit_dump(&dump));
    CHECK(dump.path[0] == 'n' && strlen(dump.path) < SONDE_MAX_DUMP_PATH);
    CHECK_TEXT(dump.path + strlen(dump.path) - 3, "n_2");
}

TEST(a_held_recording_begins_at_the_exec_and_goes_with_its_holder)
{
    struct sonde_exit_dump dump;
    fake_boot(1);
    become(2, 0);
    fake_fork(2, 3);
    CHECK_EQUAL(fake_start(3, (struct sonde_options){.event_mask = FAULTS,
                                                     .flags = SONDE_HELD | SONDE_ON_EXEC}),
                0);
    fault_as(3);
    fake_exec(3, "/bin/app", false);
    fake_fault(1);
    fake_exit(3);
    fake_run(2);
    CHECK(!sonde_next_exit_dump(&dump));
    CHECK_EQUAL(count_of(3, SONDE_PAGE_FAULT), 1);
    CHECK_EQUAL(count_of(3, SONDE_PROCESS_CREATE), 1);
    CHECK_EQUAL(disable(3), -SONDE_EINVAL);
    fake_exit(2);
    CHECK_EQUAL(fake.blocks_in_use, 0);
}

TEST(a_user_gets_no_kernel_address_and_no_kernel_heap)
{
    static struct capture capture;
    const uintptr_t kernel[] = {FAKE_KERNEL_CODE + 1, FAKE_KERNEL_CODE + 2};

    fake_boot(1);
    fake.has_module = true;
    CHECK_EQUAL(enable(-1, 0), 0);
    become(2, USER);
    CHECK_EQUAL(enable(2, SONDE_MASK_ALL), 0);
    fake_run(1);
    CHECK_EQUAL(enable(2, SONDE_MASK_ALL), 0); /* privilege was fixed by the first */
    fake_run(2);
    struct sonde_registers top = fake_stack(false, kernel, 2, 3);
    sonde_sample(&top);
    sonde_kmalloc(&fake, 1);
    sonde_kfree(&fake, 1);
    fake_fault(FAKE_KERNEL_CODE);
    sonde_port_list_mappings(NULL);
    sonde_munmap(NULL, FAKE_KERNEL_CODE + FAKE_CODE_SIZE, FAKE_PAGE);
    sonde_munmap(&fake.processes[2].core, FAKE_USER_CODE, FAKE_PAGE);

    sonde_snapshot(fake_recording(2), capture_chunk, &capture);
    struct sonde_source *source = capture_read(&capture);
    CHECK_EQUAL(source->events[SONDE_KMALLOC] + source->events[SONDE_KFREE], 0);
    CHECK_EQUAL(source->events[SONDE_MMAP] + source->events[SONDE_MUNMAP], 2);
    CHECK_EQUAL(sonde_field(&source->summary, SONDE_DESCRIBE_KERNEL_TEXT), 0);
    const struct sonde_raw_part *part = next_of(source, SONDE_SAMPLE)->parts[SONDE_KERNEL_PART];
    CHECK(part->pc == SONDE_HIDDEN_ADDRESS && !part->caller_count && !part->hint_mask);
    CHECK_EQUAL(sonde_field(next_of(source, SONDE_PAGE_FAULT), 0), SONDE_HIDDEN_ADDRESS);
    CHECK_EQUAL(count_of(-1, SONDE_MUNMAP), 2);
}

TEST(a_set_id_program_leaves_a_users_recording)
{
    fake_boot(1);
    CHECK_EQUAL(enable(1, FAULTS), 0);
    become(2, USER);
    CHECK_EQUAL(enable(2, FAULTS), 0);
    fake_fork(2, 3);
    fake_exec(3, "/bin/su", true);
    fault_as(3);
    fault_as(2);
    CHECK_EQUAL(enable(3, FAULTS), -SONDE_EPERM);
    fake_exec(2, "/bin/su", true);
    fake_fault(0);
    CHECK_EQUAL(disable(2), -SONDE_EINVAL);
    CHECK_EQUAL(enable(2, FAULTS), -SONDE_EPERM);
    sonde_process_set_user(&fake.processes[2].core, 0, true);
    CHECK_EQUAL(enable(2, FAULTS), -SONDE_EPERM);
    become(4, USER);
    CHECK_EQUAL(enable(2, FAULTS), -SONDE_EPERM);
    CHECK_EQUAL(count_of(2, SONDE_PAGE_FAULT), 1);
    CHECK_EQUAL(count_of(2, SONDE_MMAP), 1);
    CHECK_EQUAL(count_of(1, SONDE_PAGE_FAULT), 3);
}

TEST(a_program_can_emit_only_its_heap_and_signposts)
{
    fake_boot(1);
    CHECK_EQUAL(fake_call(SONDE_CALL_EVENT, FAULTS, 1, 2), 0);
    CHECK_EQUAL(register_string("early"), 0);
    CHECK_EQUAL(enable(1, SONDE_MASK_ALL), 0);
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

TEST(equal_strings_share_an_index_up_to_a_limit_and_stay_private)
{
    static struct sonde_string own;
    static char text[SONDE_MAX_STRING_SIZE + 2];

    fake_boot(1);
    uint32_t kernels = sonde_add_string(&own, "the kernel's");
    CHECK_EQUAL(enable(1, 0), 0);
    intptr_t secret = register_string("secret");
    CHECK(secret > 0 && register_string("secret") == secret && register_string("secreT") != secret);
    CHECK_EQUAL(register_string(""), 0);
    CHECK_EQUAL(register_string(memset(text, 'x', sizeof text - 1)), -SONDE_E2BIG);
    CHECK_EQUAL(fake_call(SONDE_CALL_REGISTER_STRING, FAKE_BAD_ADDRESS, 4, 0), -SONDE_EFAULT);

    become(2, USER);
    CHECK_EQUAL(enable(2, 0), 0);
    for (int i = 0; i < SONDE_USER_STRING_CAP; i++) {
        sprintf(text, "%d", i);
        CHECK(register_string(text) > secret);
    }
    CHECK_EQUAL(register_string("one more"), -SONDE_ENOSPC);
    CHECK(register_string("17") > 0);
    fake.allocations_until_failure = 1;
    while (fake.allocations_until_failure) {
        fake_run(1);
        sprintf(text, "%0900ld", (long)fake.clock);
        CHECK_EQUAL(register_string(text) == -SONDE_ENOMEM, !fake.allocations_until_failure);
    }

    struct sonde_source *source = snapshot_of(fake_recording(2));
    CHECK_EQUAL(source->string(source, secret).size, 0);
    CHECK_EQUAL(source->string(source, kernels).size, strlen("the kernel's"));
    source = snapshot_of(fake_recording(1));
    CHECK_EQUAL(source->string(source, secret).size, strlen("secret"));
}

TEST(an_index_keeps_its_text_while_a_process_may_still_use_it)
{
    fake_boot(1);
    become(2, 0);
    CHECK_EQUAL(enable(2, 0), 0);
    intptr_t index = register_string("phase");
    CHECK(!disable(2) && !free_buffer(2) && !enable(2, 0));
    struct sonde_source *source = snapshot_of(fake_recording(2));
    CHECK_EQUAL(source->string(source, index).size, strlen("phase"));
    CHECK(!disable(2) && !free_buffer(2));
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
    CHECK_EQUAL(enable(1, FAULTS), 0);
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
            CHECK_EQUAL(disable(1), 0);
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
    CHECK_EQUAL(enable(3, 0), 0);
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
    CHECK(!enable(2, SONDE_MASK_ALL) && !enable(1, SONDE_MASK_ALL) && !disable(1));
    CHECK_EQUAL(register_string("unheard"), 0);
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
