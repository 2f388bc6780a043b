/* What a user who is not root may ask for, and may see. */
#include "../check.h"
#include "capture.h"
#include "fake_kernel.h"

TEST(only_a_process_of_ones_own_may_be_named)
{
    fake_boot(1);
    fake_become(3, USER + 1);
    fake_become(2, USER);
    for (uintptr_t call = SONDE_CALL_ENABLE; call <= SONDE_CALL_FREE_BUFFER; call++) {
        CHECK_EQUAL(fake_call(call, 99, 1, 0), -SONDE_ESRCH);
        CHECK_EQUAL(fake_call(call, 0, 1, 0), -SONDE_ESRCH);
        CHECK_EQUAL(fake_call(call, -2, 1, 0), -SONDE_ESRCH);
        CHECK_EQUAL(fake_call(call, -1, 1, 0), -SONDE_EPERM);
        CHECK_EQUAL(fake_call(call, 1, 1, 0), -SONDE_EPERM);
        CHECK_EQUAL(fake_call(call, 3, 1, 0), -SONDE_EPERM);
    }
    fake_run(1);
    CHECK_EQUAL(fake_enable(2, 1), 0);
    fake_run(2);
    struct sonde_recording *recording;
    CHECK_EQUAL(sonde_find(2, &recording), -SONDE_EPERM);
    CHECK_EQUAL(fake_disable(2), -SONDE_EPERM);
}

TEST(a_user_has_a_cap_and_root_runs_out_of_recordings_last)
{
    const struct sonde_options small = {.buffer_size = SONDE_MIN_BUFFER_SIZE};
    uint32_t pid = 2;

    fake_boot(1);
    fake_become(pid, USER);
    CHECK_EQUAL(fake_start(2, (struct sonde_options){.buffer_size = SONDE_USER_BUFFER_CAP + 1}),
                -SONDE_ENOMEM);
    while (fake_start((int32_t)pid, small) == 0)
        fake_become(++pid, USER);
    CHECK_EQUAL(pid - 2, SONDE_USER_RECORDING_CAP);
    fake_run(1);
    while (fake_start((int32_t)pid, small) == 0)
        fake_fork(1, ++pid);
    CHECK_EQUAL(pid - 2, 63);
}

TEST(a_user_gets_no_kernel_address_and_no_kernel_heap)
{
    static struct capture capture;
    const uintptr_t kernel[] = {FAKE_KERNEL_CODE + 1, FAKE_KERNEL_CODE + 2};

    fake_boot(1);
    fake.has_module = true;
    CHECK_EQUAL(fake_enable(-1, 0), 0);
    fake_become(2, USER);
    CHECK_EQUAL(fake_enable(2, SONDE_MASK_ALL), 0);
    fake_run(1);
    CHECK_EQUAL(fake_enable(2, SONDE_MASK_ALL), 0); /* privilege was fixed by the first */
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

TEST(equal_strings_share_an_index_up_to_a_limit_and_stay_private)
{
    static struct sonde_string own;
    static char text[SONDE_MAX_STRING_SIZE + 2];

    fake_boot(1);
    uint32_t kernels = sonde_add_string(&own, "the kernel's");
    CHECK_EQUAL(fake_enable(1, 0), 0);
    intptr_t secret = fake_register_string("secret");
    CHECK(secret > 0 && fake_register_string("secret") == secret &&
          fake_register_string("secreT") != secret);
    CHECK_EQUAL(fake_register_string(""), 0);
    CHECK_EQUAL(fake_register_string(memset(text, 'x', sizeof text - 1)), -SONDE_E2BIG);
    CHECK_EQUAL(fake_call(SONDE_CALL_REGISTER_STRING, FAKE_BAD_ADDRESS, 4, 0), -SONDE_EFAULT);

    fake_become(2, USER);
    CHECK_EQUAL(fake_enable(2, 0), 0);
    for (int i = 0; i < SONDE_USER_STRING_CAP; i++) {
        sprintf(text, "%d", i);
        CHECK(fake_register_string(text) > secret);
    }
    CHECK_EQUAL(fake_register_string("one more"), -SONDE_ENOSPC);
    CHECK(fake_register_string("17") > 0);
    fake.allocations_until_failure = 1;
    while (fake.allocations_until_failure) {
        fake_run(1);
        sprintf(text, "%0900ld", (long)fake.clock);
        CHECK_EQUAL(fake_register_string(text) == -SONDE_ENOMEM, !fake.allocations_until_failure);
    }

    struct sonde_source *source = snapshot_of(fake_recording(2));
    CHECK_EQUAL(source->string(source, secret).size, 0);
    CHECK_EQUAL(source->string(source, kernels).size, strlen("the kernel's"));
    source = snapshot_of(fake_recording(1));
    CHECK_EQUAL(source->string(source, secret).size, strlen("secret"));
}

TEST(a_lone_pc_in_the_kernel_is_hidden_from_a_user_too)
{
    const uint32_t samples = SONDE_MASK(SONDE_SAMPLE);

    fake_boot(1);
    fake_become(2, USER);
    CHECK_EQUAL(
        fake_start(2, (struct sonde_options){.event_mask = samples, .caller_only_mask = samples}),
        0);
    sonde_sample(&(struct sonde_registers){.pc = FAKE_KERNEL_CODE});
    sonde_sample(&FAKE_CPU->user);

    struct sonde_source *source = snapshot_of(fake_recording(2));
    CHECK_EQUAL(next_of(source, SONDE_SAMPLE)->parts[SONDE_KERNEL_PART]->pc, SONDE_HIDDEN_ADDRESS);
    CHECK_EQUAL(next_of(source, SONDE_SAMPLE)->parts[SONDE_USER_PART]->pc, FAKE_USER_CODE);
}

TEST(enabling_again_may_repeat_an_option_but_not_change_it)
{
    const struct sonde_options first = {.mode = SONDE_RING,
                                        .rate_hz = 50,
                                        .depth = 9,
                                        .stack_copy_size = 64,
                                        .sample_source = SONDE_ON_CYCLES,
                                        .sample_period = 6000};
    const struct sonde_options changes[] = {
        {.mode = SONDE_STREAM},
        {.flags = SONDE_MEANS_MODE},
        {.rate_hz = 51},
        {.depth = 10},
        {.caller_only_mask = 1},
        {.no_stack_mask = 1},
        {.flags = SONDE_NO_STACKS},
        {.stack_copy_size = 128},
        {.flags = SONDE_MEANS_UNWINDER},
        {.sample_source = SONDE_ON_INSTRUCTIONS, .sample_period = 6000},
        {.sample_source = SONDE_ON_CYCLES, .sample_period = 7000},
    };

    fake_boot(1);
    fake.machine.sample_sources = UINT32_MAX;
    CHECK_EQUAL(fake_start(1, first), 0);
    CHECK_EQUAL(fake_start(1, first), 0);
    for (size_t i = 0; i < sizeof changes / sizeof *changes; i++)
        CHECK_EQUAL(fake_start(1, changes[i]), -SONDE_EINVAL);
}

TEST(the_kernel_can_enable_a_process_that_has_no_recording)
{
    static char long_path[SONDE_MAX_DUMP_PATH + 1];
    struct sonde_options options = {.event_mask = FAULTS, .mode = 9};
    struct sonde_recording *recording = NULL;

    fake_boot(1);
    struct sonde_process *process = &fake.processes[1].core;
    memset(long_path, 'a', SONDE_MAX_DUMP_PATH);
    CHECK_EQUAL(sonde_enable_process(process, &options, "a", true, &recording), -SONDE_EINVAL);
    options.mode = SONDE_RING;
    CHECK_EQUAL(sonde_enable_process(process, &options, long_path, true, &recording),
                -SONDE_EINVAL);
    CHECK_EQUAL(sonde_enable_process(process, &options, "a", true, &recording), 0);
    CHECK(recording == fake_recording(1));
    CHECK_EQUAL(sonde_enable_process(process, &options, "a", true, &recording), -SONDE_EINVAL);
    fake_fault(1);
    CHECK_EQUAL(count_of(1, SONDE_PAGE_FAULT), 1);
}
