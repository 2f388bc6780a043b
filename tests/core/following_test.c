/* Whom a recording follows, through forks, execs and exits. */
#include "../check.h"
#include "capture.h"
#include "fake_kernel.h"

static void fault_as(uint32_t pid)
{
    fake_run(pid);
    fake_fault(pid);
}

TEST(overlapping_recordings_keep_their_own_members_and_masks)
{
    fake_boot(1);
    fake_fork(1, 2);
    fake_fork(1, 3);
    CHECK_EQUAL(fake_enable(2, FAULTS), 0);
    CHECK_EQUAL(
        fake_start(3, (struct sonde_options){.event_mask = FAULTS, .flags = SONDE_NO_CHILDREN}), 0);
    CHECK_EQUAL(fake_enable(-1, FAULTS | SONDE_MASK(SONDE_SYSCALL)), 0);
    fake_fork(2, 4);
    fake_fork(3, 5);
    CHECK_EQUAL(fake_enable(4, 0), 0);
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
    CHECK_EQUAL(fake_enable(2, FAULTS), 0);
    CHECK_EQUAL(fake_disable(2), 0);
    CHECK_EQUAL(fake_free_buffer(2), 0);
    CHECK_EQUAL(fake_enable(1, FAULTS), 0);
    fault_as(2);
    CHECK_EQUAL(count_of(1, SONDE_PAGE_FAULT), 0);
}

TEST(the_dump_is_left_when_the_last_follower_exits)
{
    struct sonde_exit_dump dump;
    fake_boot(1);
    fake_fork(1, 102);
    CHECK_EQUAL(fake_enable(102, FAULTS), 0);
    fake_exec(102, "/usr/bin/app", false);
    fake_fork(102, 3);
    fake_exit(102);
    CHECK(!sonde_next_exit_dump(&dump) && sonde_pid_is_taken(102));
    CHECK_EQUAL(fake_enable(102, FAULTS), -SONDE_ESRCH);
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
    CHECK_EQUAL(fake_enable(2, 0), 0);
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
    fake_become(2, 0);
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
    CHECK_EQUAL(fake_disable(3), -SONDE_EINVAL);
    fake_exit(2);
    CHECK_EQUAL(fake.blocks_in_use, 0);
}

TEST(a_set_id_program_leaves_a_users_recording)
{
    fake_boot(1);
    CHECK_EQUAL(fake_enable(1, FAULTS), 0);
    fake_become(2, USER);
    CHECK_EQUAL(fake_enable(2, FAULTS), 0);
    fake_fork(2, 3);
    fake_exec(3, "/bin/su", true);
    fault_as(3);
    fault_as(2);
    CHECK_EQUAL(fake_enable(3, FAULTS), -SONDE_EPERM);
    fake_exec(2, "/bin/su", true);
    fake_fault(0);
    CHECK_EQUAL(fake_disable(2), -SONDE_EINVAL);
    CHECK_EQUAL(fake_enable(2, FAULTS), -SONDE_EPERM);
    sonde_process_set_user(&fake.processes[2].core, 0, true);
    CHECK_EQUAL(fake_enable(2, FAULTS), -SONDE_EPERM);
    fake_become(4, USER);
    CHECK_EQUAL(fake_enable(2, FAULTS), -SONDE_EPERM);
    CHECK_EQUAL(count_of(2, SONDE_PAGE_FAULT), 1);
    CHECK_EQUAL(count_of(2, SONDE_MMAP), 1);
    CHECK_EQUAL(count_of(1, SONDE_PAGE_FAULT), 3);
}
