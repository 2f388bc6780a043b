/* Under TSan: CPUs as host threads, which share a small buffer and one idle task. */
#include "../../check.h"
#include "bare_port.h"

#include <pthread.h>
#include <sched.h>

#define SAMPLES_EACH 4000

static unsigned cpus_done;

static void switch_to_and_from_idle(void)
{
#if SONDE_TASKS
    sonde_switch(&bare.idle, SONDE_BLOCKED);
    __atomic_store_n(&bare.running[bare_cpu], &bare.idle, __ATOMIC_RELAXED);
    sonde_switch(&bare.tasks[bare_cpu], SONDE_PREEMPTED);
    __atomic_store_n(&bare.running[bare_cpu], &bare.tasks[bare_cpu], __ATOMIC_RELAXED);
#endif
}

static void *run_cpu(void *number)
{
    bare_cpu = (unsigned)(uintptr_t)number;
    for (uintptr_t i = 0; i < SAMPLES_EACH; i++) {
        bare_sample(i);
        switch_to_and_from_idle();
    }
    __atomic_add_fetch(&cpus_done, 1, __ATOMIC_RELEASE);
    return NULL;
}

/* The first CPU reads meanwhile, and the last is one that the core has no room for. */
static void race(enum sonde_mode mode, struct capture *capture)
{
    pthread_t threads[BARE_CPUS];

    bare_start(BARE_CPUS + 1,
               (struct sonde_options){.event_mask = SAMPLES, .mode = mode, .buffer_size = 16384});
    cpus_done = 0;
    for (uintptr_t i = 0; i < BARE_CPUS; i++)
        pthread_create(&threads[i], NULL, run_cpu, (void *)(i + 1));
    for (unsigned round = 0; __atomic_load_n(&cpus_done, __ATOMIC_ACQUIRE) < BARE_CPUS; round++) {
        struct capture copy = {0};
        if (round % 4 == 0)
            sonde_snapshot(bare.recording, capture_chunk, &copy);
#if !SONDE_SAMPLES_ONLY
        sonde_drain(bare.recording, round % 3 == 0, capture_chunk, capture);
#endif
        capture_free(&copy);
        sched_yield();
    }
    for (size_t i = 0; i < BARE_CPUS; i++)
        pthread_join(threads[i], NULL);
    sonde_stop(bare.recording);
    sonde_snapshot(bare.recording, capture_chunk, capture);
}

TEST(every_sample_of_cpus_that_race_is_whole_or_counted_as_lost)
{
    for (uint32_t mode = SONDE_FILL; mode <= SONDE_STREAM; mode++) {
        struct capture capture = {0};
        race(mode, &capture);
        struct sonde_source *source = capture_read(&capture);
        for (const struct sonde_record *record; (record = next_of(source, SONDE_SAMPLE));)
            CHECK(bare_number_of(record) < SAMPLES_EACH);
        CHECK_EQUAL(sonde_field(&source->summary, SONDE_SUMMARY_DAMAGED_CHUNKS), 0);
        CHECK_EQUAL(source->events[SONDE_SAMPLE] + source->lost[SONDE_SAMPLE],
                    BARE_CPUS * SAMPLES_EACH);
        capture_free(&capture);
    }
}

#if SONDE_TASKS
/* Each CPU's time, from the start to its last switch, went to its own task or to the idle one. */
TEST(an_idle_task_that_cpus_share_gets_all_of_its_time)
{
    pthread_t threads[BARE_CPUS];
    uint64_t last_switch[BARE_CPUS] = {0}, passed = 0;

    bare_start(BARE_CPUS, (struct sonde_options){.event_mask = SONDE_MASK(SONDE_CONTEXT_SWITCH),
                                                 .flags = SONDE_NO_STACKS,
                                                 .mode = SONDE_RING,
                                                 .buffer_size = 65536});
    for (uintptr_t i = 0; i < BARE_CPUS; i++)
        pthread_create(&threads[i], NULL, run_cpu, (void *)i);
    for (size_t i = 0; i < BARE_CPUS; i++)
        pthread_join(threads[i], NULL);

    struct sonde_source *source = snapshot_of(bare.recording);
    uint64_t charged = bare.idle.run_ticks;
    for (const struct sonde_record *record; (record = next_of(source, SONDE_CONTEXT_SWITCH));)
        last_switch[record->cpu] = record->time_ns;
    for (size_t i = 0; i < BARE_CPUS; i++) {
        passed += last_switch[i] - sonde_field(&source->summary, SONDE_DESCRIBE_START_TIME);
        charged += bare.tasks[i].run_ticks;
    }
    CHECK_EQUAL(charged, passed);
}
#endif
