/* The state lane: what gives addresses meaning is kept first, and written again if it is lost. */
#include "../check.h"
#include "capture.h"
#include "fake_kernel.h"

TEST(events_cannot_crowd_out_the_state)
{
    for (uint32_t mode = SONDE_FILL; mode <= SONDE_RING; mode++) {
        fake_boot(2);
        CHECK_EQUAL(fake_start(1, (struct sonde_options){.event_mask = FAULTS,
                                                         .mode = mode,
                                                         .buffer_size = 64 << 10}),
                    0);
        for (int i = 0; i < 100000; i++)
            fake_fault(i);
        fake_cpu_number = 1;
        for (int i = 0; i < 100; i++)
            fake_exec(1, "/bin/app", false);
        struct sonde_source *source = snapshot_of(fake_recording(1));
        CHECK_EQUAL(source->events[SONDE_MMAP], 101);
        CHECK(source->lost[SONDE_PAGE_FAULT] > 50000);
        uint64_t kept = sonde_field(next_of(source, SONDE_PAGE_FAULT), SONDE_AT_FAULT_ADDRESS);
        CHECK_EQUAL(kept, mode == SONDE_RING ? source->lost[SONDE_PAGE_FAULT] : 0);
    }
}

/* Whether each fault has a mapping of its process before it. Returns how many faults there are. */
static size_t check_faults_are_explained(struct sonde_source *source)
{
    bool is_mapped[3] = {false};
    size_t faults = 0;
    for (const struct sonde_record *record; (record = source->next(source));) {
        if (record->type == SONDE_MMAP || record->type == SONDE_PROCESS_EXEC)
            is_mapped[record->pid] = record->type == SONDE_MMAP;
        if (record->type == SONDE_PAGE_FAULT)
            CHECK(is_mapped[record->pid] && ++faults);
    }
    return faults;
}

static void boot_with_a_ring_of_faults(void)
{
    fake_boot(1);
    CHECK_EQUAL(fake_start(1, (struct sonde_options){.event_mask = FAULTS,
                                                     .mode = SONDE_RING,
                                                     .buffer_size = 64 << 10}),
                0);
}

TEST(a_ring_explains_all_that_it_keeps_after_many_execs)
{
    boot_with_a_ring_of_faults();
    for (int i = 0; i < 5000; i++) {
        fake_fork(1, 2);
        fake_exec(2, "/bin/app", false);
        fake_exit(2);
        fake_fault(i);
    }
    struct sonde_source *source = snapshot_of(fake_recording(1));
    size_t kept = check_faults_are_explained(source);
    CHECK(kept > 20);
    CHECK_EQUAL(kept + source->lost[SONDE_PAGE_FAULT], 5000);
    CHECK_EQUAL(source->events[SONDE_PROCESS_EXEC] + source->lost[SONDE_PROCESS_EXEC], 5000);
}

TEST(lost_state_is_written_again_once_there_is_room)
{
    static struct capture capture;
    fake_boot(1);
    CHECK_EQUAL(
        fake_start(1, (struct sonde_options){.mode = SONDE_STREAM, .buffer_size = 16 << 10}), 0);
    for (int i = 0; i < 2000; i++) {
        fake_exec(1, "/bin/app", false);
        sonde_housekeep();
    }
    for (int i = 0; i < 3; i++)
        sonde_drain(fake_recording(1), true, capture_chunk, &capture);
    struct sonde_source *source = capture_read(&capture);
    CHECK(source->lost[SONDE_PROCESS_EXEC] > 0);
    CHECK_EQUAL(source->events[SONDE_PROCESS_CREATE], 2);
}

TEST(a_ring_keeps_room_for_events_however_much_state_there_is)
{
    boot_with_a_ring_of_faults();
    for (int i = 0; i < 5000; i++) {
        fake_exec(1, "/bin/app", false);
        sonde_housekeep();
    }
    for (int i = 0; i < 20000; i++)
        fake_fault(1);
    CHECK(count_of(1, SONDE_PAGE_FAULT) > 3000);
}

TEST(threads_and_mappings_come_and_go_in_any_order)
{
    static struct sonde_task tasks[3];
    static const uint8_t too_long[SONDE_MAX_BUILD_ID + 1];
    struct sonde_process *process = &fake.processes[1].core;

    fake_boot(1);
    sonde_process_exec(process, "/bin/early", false);
    for (uint32_t i = 0; i < 3; i++)
        sonde_task_create(&tasks[i], process, 10 + i, "worker");
    sonde_task_exit(&tasks[1]);
    CHECK_EQUAL(fake_start(1, (struct sonde_options){.event_mask = 1}), 0);
    sonde_task_exit(&tasks[2]);
    sonde_task_exit(&tasks[0]);
    sonde_mmap(process,
               &(struct sonde_mapping){0x1000, 16, 0, "low", too_long, sizeof too_long, true});
    sonde_mmap(process, &(struct sonde_mapping){(uintptr_t)1 << 40, 16, 0, NULL, NULL, 0, false});
    sonde_mmap(NULL, &(struct sonde_mapping){FAKE_KERNEL_STACK, 16, 0, "data", NULL, 0, false});
    CHECK(process->code_start == 0x1000 &&
          process->code_size == FAKE_USER_CODE + FAKE_CODE_SIZE - 0x1000);

    struct sonde_source *source = snapshot_of(fake_recording(1));
    CHECK_EQUAL(source->events[SONDE_THREAD_CREATE], 3);
    CHECK_EQUAL(source->events[SONDE_THREAD_EXIT], 2);
    next_of(source, SONDE_MMAP);
    const struct sonde_record *record = next_of(source, SONDE_MMAP);
    CHECK(record->data.size == 0 && record->text.size == strlen("low"));
}
