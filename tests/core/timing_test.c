/* Time in the recorder: rates of sampling, run times, and waits between switches. */
#include "../check.h"
#include "capture.h"
#include "fake_kernel.h"

#include <stdlib.h>

#define SECOND 1000000000

TEST(each_recording_is_sampled_at_its_own_jittered_rate)
{
    fake_boot(1);
    fake_fork(1, 2);
    fake_fork(1, 3);
    CHECK_EQUAL(sonde_sample_due(&FAKE_CPU->user), SONDE_NEVER);
    CHECK_EQUAL(fake_start(1, (struct sonde_options){.event_mask = 1, .rate_hz = 1000}), 0);
    CHECK_EQUAL(fake_start(-1, (struct sonde_options){.event_mask = 1, .rate_hz = 7000}), 0);
    CHECK_EQUAL(fake_start(2, (struct sonde_options){.event_mask = 1}), 0);
    CHECK_EQUAL(fake_start(3, (struct sonde_options){.event_mask = 0}), 0);
    while (fake.clock < 10ULL * SECOND)
        fake.clock = sonde_sample_due(&FAKE_CPU->user);

    CHECK(labs((long)count_of(-1, SONDE_SAMPLE) - 70000) < 250);
    CHECK_EQUAL(count_of(2, SONDE_SAMPLE), 0);
    struct sonde_source *source = snapshot_of(fake_recording(1));
    CHECK(labs((long)source->events[SONDE_SAMPLE] - 10000) < 100);

    /* Every tenth of the period gets its tenth of the samples. */
    int phases[10] = {0};
    for (const struct sonde_record *record; (record = next_of(source, SONDE_SAMPLE));)
        phases[record->time_ns % 1000000 / 100000]++;
    for (int i = 0; i < 10; i++)
        CHECK(abs(phases[i] - 1000) < 120);
}

TEST(a_stalled_timer_brings_no_burst_of_samples)
{
    fake_boot(1);
    CHECK_EQUAL(fake_start(1, (struct sonde_options){.event_mask = 1}), 0);
    fake.clock += SECOND;
    CHECK(sonde_sample_due(&FAKE_CPU->user) > fake.clock + 400000);
}

TEST(run_times_are_exact_and_keep_the_profilers_share_apart)
{
    uint64_t first[2] = {0}, last[2] = {0};
    fake_boot(2);
    fake.machine.hook_ticks = 5;
    sonde_init(&fake.machine);
    fake.clock_step = 0;
    fake.clock = 50000;
    fake_fork(1, 2);
    CHECK_EQUAL(fake_start(2, (struct sonde_options){.event_mask = FAULTS}), 0);
    for (unsigned turn = 0; turn < 10; turn++) {
        fake_cpu_number = turn % 2;
        fake.clock += 77;
        fake_run(2);
        fake.clock += 1000;
        fake_fault(0);
        if (turn < 9)
            fake_run(0);
    }
    fake_cpu_number = 0;
    sonde_stop(fake_recording(2));

    struct sonde_source *source = snapshot_of(fake_recording(2));
    for (const struct sonde_record *record; (record = next_of(source, SONDE_RECORD_RUN_TIME));) {
        uint64_t *into = sonde_field(record, SONDE_RUN_TIME_IS_BASELINE) ? first : last;
        into[0] = sonde_field(record, SONDE_RUN_TIME_TICKS);
        into[1] = sonde_field(record, SONDE_RUN_TIME_OWN_TICKS);
    }
    CHECK_EQUAL(last[0] - first[0], 10000);
    CHECK_EQUAL(last[1] - first[1], 10 * 2 * 5); /* the switch to it, and the fault */
}

TEST(a_switch_is_paired_with_the_threads_return)
{
    fake_boot(1);
    fake_fork(1, 2);
    CHECK_EQUAL(
        fake_start(2,
                   (struct sonde_options){.event_mask = FAULTS | SONDE_MASK(SONDE_CONTEXT_SWITCH)}),
        0);
    fake_fork(2, 3);
    fake.clock_step = 0;
    for (const char *pid = "2132132"; *pid; pid++) {
        fake.clock += 100;
        fake_run(*pid - '0');
        fake_fault(*pid - '0');
    }
    struct sonde_source *source = snapshot_of(fake_recording(2));
    CHECK_EQUAL(source->events[SONDE_CONTEXT_SWITCH], 4);
    const struct sonde_record *record = next_of(source, SONDE_CONTEXT_SWITCH);
    CHECK(record->pid == 2 && sonde_field(record, SONDE_AT_NEXT_PID) == 1);
    CHECK_EQUAL(sonde_field(record, SONDE_AT_RESUMED), record->time_ns + 200);
    while ((record = next_of(source, SONDE_PAGE_FAULT)))
        CHECK_EQUAL(record->pid, sonde_field(record, SONDE_AT_FAULT_ADDRESS));
}

TEST(a_copy_of_the_stack_does_not_shorten_the_next_interval)
{
    uint64_t next = 1;
    fake_boot(1);
    CHECK_EQUAL(fake_start(1, (struct sonde_options){.event_mask = 1, .stack_copy_size = 64}), 0);
    sonde_sample_user_due(1, 0, 0, 0, &next);
    CHECK_EQUAL(next, 0); /* it asks for all of the registers */
    fake.clock_step = SECOND;
    CHECK(sonde_sample_due(&FAKE_CPU->user) > fake.clock - SECOND);
}

TEST(a_sample_that_is_refused_is_counted_and_tried_again_a_period_later)
{
    uint64_t next = 1;
    fake_boot(1);
    fake_cpu_number = 1;
    CHECK_EQUAL(sonde_sample_due(&FAKE_CPU->user), SONDE_NEVER);
    sonde_sample_user_due(1, 0, 0, 0, &next);
    CHECK_EQUAL(next, 0);

    fake_cpu_number = 0;
    CHECK_EQUAL(fake_start(-1, (struct sonde_options){.event_mask = 1}), 0);
    fake_cpu_number = 1;
    next = sonde_sample_due(&FAKE_CPU->user);
    CHECK_EQUAL(next, fake.clock + SECOND / 1000);
    sonde_sample_user_due(1, 0, 0, 0, &next);
    CHECK_EQUAL(next, fake.clock + SECOND / 1000);
    fake_cpu_number = 0;
    CHECK_EQUAL(snapshot_of(fake_recording(-1))->lost[SONDE_SAMPLE], 2);
}

TEST(the_profilers_own_work_is_no_part_of_a_tasks)
{
    fake_boot(1);
    CHECK_EQUAL(fake_start(1, (struct sonde_options){0}), 0);
    fake.clock_step = 0;
    uint64_t before = sonde_work_ticks();
    fake.clock += 100;
    struct sonde_own_work work = sonde_begin_own_work();
    fake.clock += 5000;
    sonde_end_own_work(work, 30);
    CHECK_EQUAL(sonde_work_ticks() - before, 70);
}
