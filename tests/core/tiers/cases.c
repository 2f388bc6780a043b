/* What must hold at every tier: counted loss, stacks by type, and clocks and CPUs at their limits.
 */
#include "../../check.h"
#include "bare_port.h"

#define SMALL_BUFFER 4096

/* Returns the number of the first that was kept. Those after it must follow without a gap. */
static uintptr_t check_samples(struct sonde_source *source, uintptr_t given)
{
    const struct sonde_record *record = next_of(source, SONDE_SAMPLE);
    CHECK(record);
    uintptr_t first = bare_number_of(record), next = first + 1;

    while ((record = next_of(source, SONDE_SAMPLE)))
        CHECK_EQUAL(bare_number_of(record), next++);
    CHECK_EQUAL(source->events[SONDE_SAMPLE], next - first);
    CHECK_EQUAL(source->lost[SONDE_SAMPLE], given - (next - first));
    CHECK_EQUAL(sonde_field(&source->summary, SONDE_SUMMARY_DAMAGED_CHUNKS), 0);
    return first;
}

TEST(a_full_buffer_keeps_the_first_samples_and_a_ring_the_last)
{
    for (uint32_t mode = SONDE_FILL; mode <= SONDE_RING; mode++) {
        bare_start(1, (struct sonde_options){
                          .event_mask = SAMPLES, .mode = mode, .buffer_size = SMALL_BUFFER});
        for (uintptr_t i = 0; i < 5000; i++)
            bare_sample(i);
        struct sonde_source *source = snapshot_of(bare.recording);
        CHECK(source->events[SONDE_SAMPLE] > 100);
        CHECK_EQUAL(check_samples(source, 5000), mode ? source->lost[SONDE_SAMPLE] : 0);
    }
}

TEST(a_recording_that_has_stopped_has_a_checksum_on_every_chunk_of_records)
{
    size_t sealed = 0;

    bare_start(1, (struct sonde_options){
                      .event_mask = SAMPLES, .mode = SONDE_RING, .buffer_size = SMALL_BUFFER});
    for (uintptr_t i = 0; i < 2000; i++)
        bare_sample(i);
    sonde_stop(bare.recording);
    for (size_t at = 0; at < sizeof bare.ram; at += 8) {
        struct sonde_chunk_header header;
        enum sonde_chunk_verdict verdict =
            sonde_check_chunk(bare.ram + at, sizeof bare.ram - at, &header);
        if (verdict != SONDE_CHUNK_IS_ABSENT && header.kind == SONDE_CHUNK_RECORDS) {
            CHECK(verdict == SONDE_CHUNK_IS_GOOD && header.seal == SONDE_SEALED);
            sealed++;
        }
    }
    CHECK(sealed >= 4);
}

TEST(a_sample_can_keep_its_pc_alone_or_no_stack)
{
    bare_start(1, (struct sonde_options){
                      .event_mask = SAMPLES, .buffer_size = 16384, .caller_only_mask = SAMPLES});
    for (uintptr_t i = 0; i < 1000; i++)
        bare_sample(i * 37 % 1000);
    struct sonde_source *source = snapshot_of(bare.recording);
    for (uintptr_t i = 0; i < 1000; i++) {
        const struct sonde_raw_part *part = next_of(source, SONDE_SAMPLE)->parts[SONDE_KERNEL_PART];
        CHECK_EQUAL(part->pc, BARE_CODE + i * 37 % 1000);
        CHECK(!part->caller_count && part->end == SONDE_WALK_CUT);
    }

    bare_start(1, (struct sonde_options){
                      .event_mask = SAMPLES, .buffer_size = 16384, .no_stack_mask = SAMPLES});
    bare_sample(1);
    CHECK(!next_of(snapshot_of(bare.recording), SONDE_SAMPLE)->parts[SONDE_KERNEL_PART]);
}

#if !SONDE_SAMPLES_ONLY
static __attribute__((noinline)) void allocate_and_free(void)
{
    sonde_kmalloc(&bare, 24);
    sonde_kfree(&bare, 24);
    __asm__ volatile("");
}

TEST(each_type_has_its_own_kind_of_stack)
{
    bare_start(1, (struct sonde_options){.event_mask = SONDE_MASK_ALL,
                                         .buffer_size = 65536,
                                         .caller_only_mask = SONDE_MASK(SONDE_KMALLOC),
                                         .no_stack_mask = SONDE_MASK(SONDE_KFREE)});
    for (uintptr_t i = 0; i < 1000; i++) {
        allocate_and_free();
        bare_sample(i);
    }
    struct sonde_source *source = snapshot_of(bare.recording);
    for (uintptr_t i = 0; i < 1000; i++) {
        const struct sonde_raw_part *part =
            next_of(source, SONDE_KMALLOC)->parts[SONDE_KERNEL_PART];
        CHECK(part->pc - (uintptr_t)allocate_and_free < 256 && !part->caller_count);
        CHECK(!next_of(source, SONDE_KFREE)->parts[SONDE_KERNEL_PART]);
        CHECK_EQUAL(bare_number_of(next_of(source, SONDE_SAMPLE)), i);
    }
}

static bool take_every_other_time(void *context, const struct sonde_chunk_header *header,
                                  const void *payload)
{
    static bool refuses;
    return !(refuses = !refuses) && capture_chunk(context, header, payload);
}

TEST(a_stream_that_is_drained_in_time_loses_nothing)
{
    struct capture capture = {0};

    bare_start(1, (struct sonde_options){
                      .event_mask = SAMPLES, .mode = SONDE_STREAM, .buffer_size = SMALL_BUFFER});
    for (uintptr_t i = 0; i < 5000; i++) {
        bare_sample(i);
        while (i % 50 == 0 &&
               !sonde_drain(bare.recording, i % 350 == 0, take_every_other_time, &capture))
            continue;
    }
    sonde_stop(bare.recording);
    CHECK_EQUAL(sonde_drain(bare.recording, true, capture_chunk, &capture), SONDE_ALL_READ);
    CHECK_EQUAL(check_samples(capture_read(&capture), 5000), 0);
    CHECK_EQUAL(capture.source->events[SONDE_SAMPLE], 5000);
    capture_free(&capture);
}

TEST(what_has_been_drained_is_in_no_later_snapshot)
{
    struct capture capture = {0};

    bare_start(1, (struct sonde_options){.event_mask = SAMPLES, .buffer_size = SMALL_BUFFER});
    for (uintptr_t i = 0; i < 100; i++)
        bare_sample(i);
    sonde_drain(bare.recording, true, capture_chunk, &capture);
    CHECK_EQUAL(capture_read(&capture)->events[SONDE_SAMPLE], 100);
    CHECK_EQUAL(snapshot_of(bare.recording)->events[SONDE_SAMPLE], 0);
    capture_free(&capture);
}

static uint64_t unverified_chunks_in_ram(void)
{
    struct capture capture = {0};
    capture_ram(&capture, bare.ram, sizeof bare.ram);
    uint64_t count = sonde_field(&capture_read(&capture)->summary, SONDE_SUMMARY_UNVERIFIED_CHUNKS);
    capture_free(&capture);
    return count;
}

TEST(no_hook_checksums_a_chunk_and_housekeeping_does)
{
    bare_start(1, (struct sonde_options){.event_mask = SAMPLES, .buffer_size = SMALL_BUFFER});
    bare_sample(0);
    uint64_t while_open = unverified_chunks_in_ram();
    for (uintptr_t i = 1; i < 150; i++)
        bare_sample(i);
    CHECK(unverified_chunks_in_ram() > while_open);
    sonde_housekeep();
    CHECK(unverified_chunks_in_ram() <= while_open);
}
#endif

#if SONDE_MAX_CPUS > 1
TEST(a_cpu_that_the_core_has_no_room_for_loses_its_events_and_nothing_else)
{
    const unsigned counts[] = {2, BARE_CPUS + 2};

    for (size_t i = 0; i < 2; i++) {
        unsigned served = counts[i] < SONDE_MAX_CPUS ? counts[i] : SONDE_MAX_CPUS;
        bare_start(counts[i],
                   (struct sonde_options){.event_mask = SONDE_MASK_ALL, .buffer_size = 65536});
        for (bare_cpu = 0; bare_cpu < BARE_CPUS + 2; bare_cpu++) {
            bare_sample(bare_cpu);
            CHECK(!bare_is_masked);
#if SONDE_TASKS
            static struct sonde_task late;
            sonde_end_own_work(sonde_begin_own_work(), 0);
            sonde_task_create(&late, NULL, 99, "late");
            sonde_task_exit(&late);
#endif
        }
        bare_cpu = 0;
        struct sonde_source *source = snapshot_of(bare.recording);
        CHECK_EQUAL(source->events[SONDE_SAMPLE], served);
        CHECK_EQUAL(source->lost[SONDE_SAMPLE], BARE_CPUS + 2 - served);
        CHECK_EQUAL(source->events[SONDE_THREAD_EXIT], SONDE_TASKS ? BARE_CPUS + 2 : 0);
    }
}
#endif

#if SONDE_CLOCK_BITS < 64
#define QUARTER_WRAP ((uint64_t)1 << (SONDE_CLOCK_BITS - 2))

static unsigned quarters_to_pass;

/* Another task runs for a while, and reads the clock as often as it must. */
static void be_preempted(void)
{
    for (unsigned i = 0; i < quarters_to_pass; i++) {
        bare.clock += QUARTER_WRAP;
        sonde_now();
    }
}

TEST(a_narrow_clock_loses_no_wrap_when_its_reader_is_preempted)
{
    bare_start(1, (struct sonde_options){.event_mask = SAMPLES, .buffer_size = SMALL_BUFFER});
    for (unsigned round = 0; round < 400; round++) {
        bare.clock += round % 3 * QUARTER_WRAP / 2;
        uint64_t before = bare.clock;
        quarters_to_pass = round % 10;
        *(round / 10 % 2 ? &bare.on_clock : &bare.after_clock) = be_preempted;
        uint64_t now = sonde_now();
        CHECK(now > before && now <= bare.clock);
        now = sonde_now();
        CHECK_EQUAL(now, bare.clock);
    }
}

TEST(hooks_alone_keep_a_narrow_clock_going)
{
    uint64_t times[40];

    bare_start(1, (struct sonde_options){.event_mask = SAMPLES, .buffer_size = SMALL_BUFFER});
    for (uintptr_t i = 0; i < 40; i++) {
        times[i] = bare.clock += QUARTER_WRAP;
        bare_sample(i);
    }
    struct sonde_source *source = snapshot_of(bare.recording);
    for (uintptr_t i = 0; i < 40; i++)
        CHECK(next_of(source, SONDE_SAMPLE)->time_ns - times[i] < 4);
}
#endif
