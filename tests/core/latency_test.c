/* The hooks for interrupts, wake-ups, priorities, locks and names. */
#include "../check.h"
#include "capture.h"
#include "fake_kernel.h"

#define INTERRUPTS SONDE_MASK(SONDE_INTERRUPT)
#define WAKEUPS SONDE_MASK(SONDE_WAKEUP)
#define LOCKS SONDE_MASK(SONDE_LOCK)
#define DURATION_OF_INTERRUPT 1

static bool says(const struct sonde_record *record, const char *text)
{
    return record->text.size == strlen(text) &&
           (!*text || memcmp(record->text.bytes, text, strlen(text)) == 0);
}

/* The clock moves only when a test moves it. */
static void start(uint32_t mask)
{
    fake_boot(1);
    fake.clock_step = 0;
    CHECK_EQUAL(fake_enable(1, mask), 0);
}

static uint64_t run_time(struct sonde_source *source)
{
    uint64_t first = next_of(source, SONDE_RECORD_RUN_TIME)->fields[SONDE_RUN_TIME_TICKS], last = 0;
    for (const struct sonde_record *reading; (reading = next_of(source, SONDE_RECORD_RUN_TIME));)
        last = reading->fields[SONDE_RUN_TIME_TICKS];
    return last - first;
}

TEST(handlers_nest_and_their_time_is_not_the_threads)
{
    start(INTERRUPTS);
    fake.clock += 7;
    sonde_interrupt_enter(1, "a name that is far too long");
    fake.clock += 100;
    sonde_interrupt_enter(2, NULL);
    fake.clock += 30;
    sonde_interrupt_exit(2);
    sonde_interrupt_exit(1);
    sonde_interrupt_exit(1); /* as if the recording had begun inside it */
    fake.clock += 4;
    CHECK_EQUAL(fake_disable(1), 0);

    struct sonde_source *source = snapshot_of(fake_recording(1));
    const struct sonde_record *record = next_of(source, SONDE_INTERRUPT);
    CHECK(says(record, "a name that is f"));
    CHECK_EQUAL(sonde_field(record, DURATION_OF_INTERRUPT), 130);
    record = next_of(source, SONDE_INTERRUPT);
    CHECK(says(record, ""));
    CHECK_EQUAL(sonde_field(record, DURATION_OF_INTERRUPT), 30);
    CHECK_EQUAL(run_time(snapshot_of(fake_recording(1))), 11);
}

TEST(a_handler_that_never_returns_has_no_length_and_wakes_nobody_later)
{
    start(INTERRUPTS | WAKEUPS);
    sonde_interrupt_enter(1, "timer");
    for (uint32_t number = 2; number < 20; number++)
        sonde_interrupt_enter(number, NULL);
    sonde_interrupt_enter(1, "timer");
    fake.clock += 5;
    sonde_interrupt_exit(1);
    sonde_wakeup(&fake.processes[1].task);

    struct sonde_source *source = snapshot_of(fake_recording(1));
    for (int i = 0; i < 19; i++)
        CHECK(!sonde_has_field(next_of(source, SONDE_INTERRUPT), DURATION_OF_INTERRUPT));
    CHECK_EQUAL(sonde_field(next_of(source, SONDE_INTERRUPT), DURATION_OF_INTERRUPT), 5);
    CHECK(!sonde_has_field(next_of(source, SONDE_WAKEUP), SONDE_AT_WAKING_INTERRUPT));
}

TEST(only_the_outermost_whole_section_with_interrupts_off_is_an_event)
{
    start(INTERRUPTS);
    sonde_interrupts_on();
    sonde_interrupts_off();
    CHECK_EQUAL(fake_disable(1), 0);
    sonde_interrupts_on();
    CHECK_EQUAL(fake_enable(1, INTERRUPTS), 0);
    sonde_interrupts_off();
    fake.clock += 10;
    sonde_interrupts_off();
    fake.clock += 20;
    sonde_interrupts_on();
    fake.clock += 30;
    sonde_interrupts_on();
    CHECK_EQUAL(count_of(1, SONDE_INTERRUPTS_OFF), 1);
    CHECK_EQUAL(next_of(snapshot_of(fake_recording(1)), SONDE_INTERRUPTS_OFF)->fields[0], 60);
}

TEST(a_wakeup_goes_to_the_recording_of_the_thread_that_is_woken)
{
    fake_boot(1);
    fake_fork(1, 2);
    CHECK_EQUAL(fake_enable(2, WAKEUPS), 0);
    sonde_wakeup(&fake.processes[1].task);
    sonde_wakeup(&fake.processes[2].task);
    fake_run(2);
    sonde_interrupt_enter(9, "disk");
    sonde_wakeup(&fake.processes[2].task);
    sonde_interrupt_exit(9);
    fake_run(1);

    struct sonde_source *source = snapshot_of(fake_recording(2));
    CHECK_EQUAL(source->events[SONDE_WAKEUP], 2);
    CHECK_EQUAL(source->events[SONDE_INTERRUPT], 0);
    const struct sonde_record *record = next_of(source, SONDE_WAKEUP);
    CHECK(record->pid == 0 && !record->parts[SONDE_KERNEL_PART] && !record->parts[SONDE_USER_PART]);
    CHECK_EQUAL(record->fields[SONDE_AT_WOKEN_TID], 2);
    record = next_of(source, SONDE_WAKEUP);
    CHECK(says(record, "disk"));
    CHECK_EQUAL(sonde_field(record, SONDE_AT_WAKING_INTERRUPT), 9);
}

TEST(a_priority_from_before_the_recording_is_in_it)
{
    fake_boot(1);
    fake_fork(1, 2);
    sonde_task_priority(&fake.processes[1].task, -3);
    CHECK_EQUAL(fake_enable(1, LOCKS), 0);
    CHECK_EQUAL(fake_enable(-1, FAULTS), 0);
    sonde_task_priority(&fake.processes[2].task, 8);
    sonde_task_priority(&fake.processes[1].task, 5);

    CHECK_EQUAL(count_of(-1, SONDE_PRIORITY), 0);
    struct sonde_source *source = snapshot_of(fake_recording(1));
    CHECK_EQUAL(next_of(source, SONDE_PRIORITY)->fields[SONDE_AT_PRIORITY], -3);
    CHECK_EQUAL(next_of(source, SONDE_PRIORITY)->fields[SONDE_AT_PRIORITY], 5);
    CHECK(!next_of(source, SONDE_PRIORITY));
}

static int mailbox;

static void list_names(void)
{
    sonde_name(SONDE_NAME_OF_SYSCALL, 4, NULL);
    sonde_name(SONDE_NAME_OF_SYSCALL, 5, "read");
    sonde_name(SONDE_NAME_OF_OBJECT, (uintptr_t)&mailbox, "mailbox");
}

static unsigned names_in(int32_t pid)
{
    struct sonde_source *source = snapshot_of(fake_recording(pid));
    unsigned count = 0;
    while (next_of(source, SONDE_RECORD_NAME))
        count++;
    return count;
}

TEST(a_user_learns_no_address_of_the_kernels_from_a_lock_or_a_name)
{
    fake_boot(1);
    sonde_list_names_with(list_names);
    CHECK_EQUAL(fake_enable(-1, LOCKS), 0);
    fake_become(2, USER);
    CHECK_EQUAL(fake_enable(2, LOCKS), 0);
    sonde_list_names_with(NULL);
    sonde_name(SONDE_NAME_OF_INTERRUPT, 1, "timer");
    sonde_lock_wait(SONDE_MUTEX, &mailbox, "mail");
    sonde_lock_stopped_waiting(SONDE_MUTEX, &mailbox);
    sonde_lock_taken(SONDE_SPINLOCK, &mailbox, NULL);
    sonde_lock_released(SONDE_SPINLOCK, &mailbox);
    CHECK_EQUAL(fake_call(SONDE_CALL_EVENT, SONDE_PERF_OWN_LOCK, SONDE_LOCK_TAKEN, 0x1000), 0);
    CHECK_EQUAL(fake_call(SONDE_CALL_EVENT, SONDE_PERF_OWN_LOCK, 4, 0x1000), -SONDE_EINVAL);
    fake_run(1);

    CHECK_EQUAL(count_of(-1, SONDE_LOCK), 5);
    CHECK_EQUAL(names_in(-1), 3);
    CHECK_EQUAL(count_of(2, SONDE_LOCK), 1);
    CHECK_EQUAL(names_in(2), 2);
    const struct sonde_record *record = next_of(snapshot_of(fake_recording(2)), SONDE_LOCK);
    CHECK_EQUAL(record->fields[SONDE_AT_LOCK_KIND], SONDE_FUTEX);
    CHECK_EQUAL(record->fields[SONDE_AT_LOCK], 0x1000);
}

/* An exit that is paired with another run's entry would give a length of more than 1. */
TEST(a_full_buffer_counts_what_it_loses_and_gives_no_wrong_length)
{
    enum {
        RUNS = 20000
    };
    struct capture capture = {0};
    fake_boot(1);
    fake.clock_step = 0;
    CHECK_EQUAL(fake_start(1, (struct sonde_options){.event_mask = INTERRUPTS,
                                                     .mode = SONDE_STREAM,
                                                     .buffer_size = 32 << 10}),
                0);
    for (int run = 1; run <= RUNS; run++) {
        sonde_interrupt_enter(1, "timer");
        if (run % 3001 == 0)
            sonde_drain(fake_recording(1), false, capture_chunk, &capture);
        fake.clock++;
        sonde_interrupt_exit(1);
        fake.clock += 10;
    }
    CHECK_EQUAL(fake_disable(1), 0);
    sonde_drain(fake_recording(1), true, capture_chunk, &capture);

    struct sonde_source *source = capture_read(&capture);
    CHECK(source->lost[SONDE_INTERRUPT] > 0);
    CHECK_EQUAL(source->events[SONDE_INTERRUPT] + source->lost[SONDE_INTERRUPT], RUNS);
    for (const struct sonde_record *record; (record = next_of(source, SONDE_INTERRUPT));)
        CHECK(sonde_field(record, DURATION_OF_INTERRUPT) <= 1);
    capture_free(&capture);
}
