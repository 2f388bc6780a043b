/* Under TSan: writers on host threads, against one that drains, enables, disables and frees. */
#include "../check.h"
#include "capture.h"
#include "fake_kernel.h"

#include <pthread.h>
#include <sched.h>
#include <time.h>

#define WRITERS (SONDE_MAX_CPUS - 1)
#define EVENTS 20000

static unsigned writers_done;
static bool writers_go_on;

static void *write_events(void *cpu)
{
    fake_cpu_number = (uintptr_t)cpu;
    for (uintptr_t i = 0; i < EVENTS || __atomic_load_n(&writers_go_on, __ATOMIC_RELAXED); i++) {
        const uintptr_t frames[] = {FAKE_USER_CODE + i, FAKE_USER_CODE + i / 8, fake_cpu_number};
        FAKE_CPU->user = fake_stack(true, frames, 3, 0);
        fake_fault(i);
        sonde_sample_due(&FAKE_CPU->user);
        if (i % 256 == 0)
            sched_yield();
    }
    __atomic_add_fetch(&writers_done, 1, __ATOMIC_RELAXED);
    return NULL;
}

static void check_events(struct sonde_source *source)
{
    uintptr_t frames[SONDE_MAX_DEPTH];
    uint64_t next[SONDE_MAX_CPUS] = {0};

    CHECK_EQUAL(sonde_field(&source->summary, SONDE_SUMMARY_DAMAGED_CHUNKS), 0);
    for (const struct sonde_record *record; (record = next_of(source, SONDE_PAGE_FAULT));) {
        uint64_t value = record->fields[SONDE_AT_FAULT_ADDRESS];
        CHECK_EQUAL(frames_of(record->parts[SONDE_USER_PART], frames), 3);
        CHECK(frames[0] == FAKE_USER_CODE + value && frames[1] == FAKE_USER_CODE + value / 8);
        CHECK(frames[2] == record->cpu && value >= next[record->cpu]);
        next[record->cpu] = value + 1;
    }
}

static struct sonde_options options_for(uint32_t mode)
{
    return (struct sonde_options){.event_mask = FAULTS | 1,
                                  .mode = mode,
                                  .buffer_size = 32 << 10,
                                  .depth = 8,
                                  .rate_hz = 100000};
}

static void start_writers(pthread_t *threads, bool go_on)
{
    writers_done = 0;
    writers_go_on = go_on;
    for (uintptr_t i = 0; i < WRITERS; i++)
        pthread_create(&threads[i], NULL, write_events, (void *)(i + 1));
}

static void join_writers(pthread_t *threads)
{
    __atomic_store_n(&writers_go_on, false, __ATOMIC_RELAXED);
    for (int i = 0; i < WRITERS; i++)
        pthread_join(threads[i], NULL);
}

TEST(recorded_plus_lost_is_exact_against_a_reader_in_every_mode)
{
    static struct capture capture;
    pthread_t threads[WRITERS];

    for (uint32_t mode = SONDE_FILL; mode <= SONDE_STREAM; mode++) {
        fake_boot(SONDE_MAX_CPUS);
        fake.clock_step = 100;
        CHECK_EQUAL(fake_start(-1, options_for(mode)), 0);
        struct sonde_recording *recording = fake_recording(-1);
        start_writers(threads, false);
        for (unsigned i = 0; __atomic_load_n(&writers_done, __ATOMIC_RELAXED) < WRITERS; i++) {
            if (i % 8 == 7)
                check_events(snapshot_of(recording));
            sonde_drain(recording, i % 2, capture_chunk, &capture);
            sched_yield();
        }
        join_writers(threads);
        sonde_stop(recording);
        sonde_drain(recording, false, capture_chunk, &capture);

        struct sonde_source *source = capture_read(&capture);
        CHECK_EQUAL(source->events[SONDE_PAGE_FAULT] + source->lost[SONDE_PAGE_FAULT],
                    WRITERS * EVENTS);
        check_events(source);
        capture_free(&capture);
    }
}

TEST(enable_disable_and_free_race_with_writers_in_every_mode)
{
    pthread_t threads[WRITERS];

    fake_boot(SONDE_MAX_CPUS);
    fake.clock_step = 100;
    fake_fork(1, 2);
    fake.cpus[1].task = &fake.processes[2].task;
    start_writers(threads, true);
    for (uint32_t round = 0; round < 90; round++) {
        int32_t pids[] = {-1, 2};
        for (int again = 0; again < 4; again++) {
            CHECK_EQUAL(fake_start(pids[again % 2], options_for(round % 3)), 0);
            sched_yield();
            if (round % 2 || again >= 2)
                CHECK_EQUAL(fake_disable(pids[again % 2]), 0);
        }
        check_events(snapshot_of(fake_recording(2)));
        for (int i = 0; i < 2; i++)
            CHECK_EQUAL(fake_free_buffer(pids[i]), 0);
    }
    join_writers(threads);
    CHECK_EQUAL(fake.blocks_in_use, 0);
}

static bool is_inside;

/* Stays within its hook until control has turned the recording off, and a little longer. */
static void linger(void)
{
    FAKE_CPU->on_peek = NULL;
    __atomic_store_n(&is_inside, true, __ATOMIC_RELAXED);
    while (__atomic_load_n(&sonde_active, __ATOMIC_RELAXED))
        sched_yield();
    nanosleep(&(struct timespec){.tv_nsec = 50000000}, NULL);
    __atomic_store_n(&is_inside, false, __ATOMIC_RELAXED);
}

static void *write_slowly(void *unused)
{
    fake_cpu_number = 1;
    FAKE_CPU->on_peek = linger;
    fake_fault(1);
    return unused;
}

TEST(disabling_waits_for_a_writer_that_is_inside)
{
    pthread_t thread;

    fake_boot(2);
    CHECK_EQUAL(fake_start(-1, options_for(SONDE_FILL)), 0);
    /* Reading a task's run time waits for the hooks too, which would hide the wait that is tested.
     */
    sonde_task_exit(&fake.idle);
    fake_exit(1);
    pthread_create(&thread, NULL, write_slowly, NULL);
    while (!__atomic_load_n(&is_inside, __ATOMIC_RELAXED))
        sched_yield();
    CHECK_EQUAL(fake_disable(-1), 0);
    bool was_inside = __atomic_load_n(&is_inside, __ATOMIC_RELAXED);
    pthread_join(thread, NULL);
    CHECK(!was_inside);
    CHECK_EQUAL(count_of(-1, SONDE_PAGE_FAULT), 1);
}
