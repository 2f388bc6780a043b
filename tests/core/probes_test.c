/* Probes: who may add one, whose calls it records, and how returns find their calls. */
#include "../check.h"
#include "capture.h"
#include "fake_kernel.h"
#include "losing.h"

static int add_probe(struct sonde_probe *probe, int32_t pid, uint32_t flags, const char *name)
{
    const struct sonde_probe_request request = {
        .flags = flags, .name = name ? (uintptr_t)name : FAKE_BAD_ADDRESS, .name_size = 4};
    return sonde_probe_init_for_caller(probe, pid, &request);
}

static uint64_t call(const struct sonde_probe *probe, uintptr_t first)
{
    const uintptr_t arguments[SONDE_PROBE_ARGUMENTS] = {first, 2, 3, 4, 5, 6};
    return sonde_record_call(probe, &FAKE_CPU->user, arguments);
}

TEST(a_return_is_paired_with_its_own_call)
{
    struct sonde_probe probe;

    fake_boot(1);
    CHECK_EQUAL(fake_enable(1, 0), 0);
    CHECK_EQUAL(add_probe(&probe, 1, 0, "work"), 0);
    uint64_t outer = call(&probe, 10);
    call(&probe, 11); /* left by a longjmp */
    sonde_record_return(&probe, outer, -5, 3);

    struct sonde_source *source = snapshot_of(fake_recording(1));
    const struct sonde_record *record = next_of(source, SONDE_PROBE);
    CHECK(record);
    struct sonde_slice name = source->string(source, record->fields[SONDE_AT_CALLED]);
    CHECK(name.size == 4 && memcmp(name.bytes, "work", 4) == 0);
    CHECK_EQUAL(record->fields[SONDE_AT_ARGUMENTS], 10);
    CHECK_EQUAL(record->fields[SONDE_AT_ARGUMENTS + 5], 6);
    CHECK_EQUAL(sonde_field(record, SONDE_AT_RESULT), -5);
    CHECK_EQUAL(sonde_field(record, SONDE_AT_DURATION), 3);
    record = next_of(source, SONDE_PROBE);
    CHECK(record && !sonde_has_field(record, SONDE_AT_RESULT));
    CHECK_EQUAL(record->fields[SONDE_AT_ARGUMENTS], 11);
}

TEST(a_probe_follows_its_recording_and_no_other)
{
    struct sonde_probe probe, other;

    fake_boot(1);
    fake_fork(1, 2);
    CHECK_EQUAL(fake_enable(1, 0), 0);
    CHECK_EQUAL(fake_enable(-1, 0), 0);
    CHECK_EQUAL(add_probe(&probe, 1, 0, "work"), 0);
    CHECK_EQUAL(add_probe(&other, -1, SONDE_PROBE_IN_KERNEL, "idle"), 0);
    CHECK_EQUAL(add_probe(&other, -1, 0, "rest"), 0);
    CHECK_EQUAL(sonde_probe_state(&probe), SONDE_PROBE_ON);
    call(&probe, 1);
    fake_run(2);
    call(&probe, 2);
    fake_run(1);
    CHECK_EQUAL(fake_enable(1, 0), 0);
    CHECK_EQUAL(sonde_probe_state(&probe), SONDE_PROBE_OFF);
    call(&probe, 3);
    CHECK_EQUAL(count_of(1, SONDE_PROBE), 1);
    CHECK_EQUAL(count_of(-1, SONDE_PROBE), 0);
    CHECK_EQUAL(fake_disable(-1), 0);
    CHECK_EQUAL(sonde_probe_state(&other), SONDE_PROBE_OFF);
    CHECK_EQUAL(fake_free_buffer(-1), 0);
    CHECK_EQUAL(sonde_probe_state(&other), SONDE_PROBE_GONE);
}

TEST(only_the_owner_adds_probes_and_only_root_in_the_kernel)
{
    struct sonde_probe probe;

    fake_boot(1);
    fake_become(2, USER);
    CHECK_EQUAL(add_probe(&probe, 2, 0, "work"), -SONDE_EINVAL);
    CHECK_EQUAL(fake_enable(2, 0), 0);
    CHECK_EQUAL(add_probe(&probe, 2, SONDE_PROBE_IN_KERNEL, "work"), -SONDE_EPERM);
    CHECK_EQUAL(add_probe(&probe, 2, 0, NULL), -SONDE_EFAULT);
    CHECK_EQUAL(add_probe(&probe, 2, 0, "work"), 0);
    fake_run(1);
    CHECK_EQUAL(add_probe(&probe, 2, 0, "work"), -SONDE_EPERM);
}

static struct sonde_probe busy_probe;

static void call_and_return(void)
{
    sonde_record_return(&busy_probe, call(&busy_probe, 1), 0, 1000);
}

/* Another recording has a probe of its own, and a third has none. */
static void start_among_others(void)
{
    static struct sonde_probe other;
    fake_boot(1);
    fake_fork(1, 2);
    CHECK_EQUAL(fake_start(1, (struct sonde_options){.event_mask = SONDE_MASK(SONDE_SAMPLE),
                                                     .buffer_size = SONDE_MIN_BUFFER_SIZE}),
                0);
    CHECK_EQUAL(fake_enable(2, 0), 0);
    CHECK_EQUAL(fake_enable(-1, 0), 0);
    CHECK_EQUAL(add_probe(&busy_probe, 1, 0, "work"), 0);
    CHECK_EQUAL(add_probe(&other, -1, 0, "rest"), 0);
}

TEST(a_call_that_finds_the_buffer_full_is_counted_as_lost)
{
    start_among_others();
    for (unsigned round = 0; round < 300; round++) {
        change_stack();
        call_and_return();
    }
    struct sonde_source *source = snapshot_of(fake_recording(1));
    CHECK(source->lost[SONDE_PROBE] > 0);
    /* A call and its return are read as one event, but are lost one by one. */
    CHECK_EQUAL(source->events[SONDE_PROBE] + source->lost[SONDE_PROBE] / 2, 300);
    CHECK_EQUAL(count_of(2, SONDE_PROBE) + count_of(-1, SONDE_PROBE), 0);
}

TEST(a_call_that_finds_no_free_level_is_counted_as_lost)
{
    start_among_others();
    with_no_free_level(call_and_return);
    CHECK_EQUAL(snapshot_of(fake_recording(1))->lost[SONDE_PROBE], 2);
}
