/* Counters: samples on their overflow, and each task's totals. */
#include "../check.h"
#include "capture.h"
#include "fake_kernel.h"

#define PERIOD 10000

static int sample_on(int32_t pid, uint32_t source, uint32_t period)
{
    return fake_start(pid, (struct sonde_options){.event_mask = SONDE_MASK(SONDE_SAMPLE),
                                                  .sample_source = source,
                                                  .sample_period = period});
}

static uint64_t overflow_at(uint64_t count)
{
    return sonde_sample_on_count(SONDE_ON_CYCLES, count, &FAKE_CPU->user);
}

static void boot(void)
{
    fake_boot(1);
    fake.machine.sample_sources = 1 << SONDE_ON_CYCLES;
    fake_fork(1, 2);
}

TEST(the_source_and_period_are_checked)
{
    boot();
    CHECK_EQUAL(sample_on(1, SONDE_ON_TIME, PERIOD), -SONDE_EINVAL);
    CHECK_EQUAL(sample_on(1, SONDE_ON_CYCLES + 1, PERIOD), -SONDE_EINVAL);
    CHECK_EQUAL(sample_on(1, SONDE_ON_CYCLES, SONDE_MIN_SAMPLE_PERIOD - 1), -SONDE_EINVAL);
    CHECK_EQUAL(sample_on(1, SONDE_ON_INSTRUCTIONS, PERIOD), -SONDE_ENOTSUP);
    CHECK_EQUAL(sample_on(1, SONDE_ON_CYCLES, PERIOD), 0);

    const struct sonde_record *summary = &snapshot_of(fake_recording(1))->summary;
    CHECK_EQUAL(summary->fields[SONDE_DESCRIBE_SAMPLE_SOURCE], SONDE_ON_CYCLES);
    CHECK_EQUAL(summary->fields[SONDE_DESCRIBE_SAMPLE_PERIOD], PERIOD);
}

TEST(periods_add_up_but_a_stall_is_not_made_up_for)
{
    boot();
    CHECK_EQUAL(sample_on(1, SONDE_ON_CYCLES, PERIOD), 0);
    CHECK_EQUAL(sonde_sample_due(&FAKE_CPU->user), SONDE_NEVER);
    CHECK_EQUAL(overflow_at(7), 10007);
    CHECK_EQUAL(overflow_at(10006), 10007);
    CHECK_EQUAL(sonde_sample_on_count(SONDE_ON_CYCLES, 10007, NULL), 10007);
    CHECK_EQUAL(count_of(1, SONDE_SAMPLE), 0);
    CHECK_EQUAL(overflow_at(10500), 20007);
    CHECK_EQUAL(overflow_at(90000), 100000);
    CHECK_EQUAL(count_of(1, SONDE_SAMPLE), 2);
}

TEST(each_recording_has_its_own_period_and_members)
{
    boot();
    CHECK_EQUAL(sample_on(1, SONDE_ON_CYCLES, 3 * PERIOD), 0);
    CHECK_EQUAL(sample_on(2, SONDE_ON_CYCLES, PERIOD), 0);
    CHECK_EQUAL(fake_enable(-1, 0), 0);
    CHECK_EQUAL(sonde_sample_on_count(SONDE_ON_INSTRUCTIONS, 0, NULL), SONDE_NEVER);
    for (uint64_t count = 0; count <= 120000; count = overflow_at(count))
        fake_run(count <= 60000 ? 1 : 2);
    CHECK_EQUAL(count_of(1, SONDE_SAMPLE), 2);
    CHECK_EQUAL(count_of(2, SONDE_SAMPLE), 6);
    CHECK_EQUAL(count_of(-1, SONDE_SAMPLE), 0);
}

TEST(a_run_time_holds_as_many_totals_as_the_port_counts)
{
    for (unsigned count = 0; count <= SONDE_MAX_COUNTERS; count++) {
        boot();
        fake.counter_count = count;
        CHECK_EQUAL(fake_enable(2, 0), 0);
        const struct sonde_record *record =
            next_of(snapshot_of(fake_recording(2)), SONDE_RECORD_RUN_TIME);
        CHECK(record);
        for (unsigned i = 0; i < SONDE_MAX_COUNTERS; i++)
            CHECK_EQUAL(sonde_field(record, SONDE_RUN_TIME_SWITCHES + i), i < count ? 200 + i : 0);
    }
}
