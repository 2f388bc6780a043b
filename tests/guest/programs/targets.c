/* Whose events go into which recording. */
#include "guest.h"
#include <pthread.h>

static int gate[2];

static void wait_at_gate(void)
{
    char byte;
    CHECK_EQUAL(read(gate[0], &byte, 1), 1);
}

static void open_gate(void)
{
    CHECK_EQUAL(write(gate[1], "", 1), 1);
}

static void emit_frees(int count)
{
    while (count-- > 0)
        perf_event(PERF_EVENT_FREE, 0x1000, 0);
}

static void emit_ten(void)
{
    emit_frees(10);
}

static void emit_ten_after_the_gate(void)
{
    wait_at_gate();
    emit_frees(10);
}

static void *thread_after_the_gate(void *unused)
{
    emit_ten_after_the_gate();
    return unused;
}

static long frees_after_disabling(pid_t pid)
{
    CHECK_EQUAL(profiling_disable(pid), 0);
    long count = (long)dump_of(pid)->events[SONDE_FREE];
    CHECK_EQUAL(profiling_free_buffer(pid), 0);
    return count;
}

TEST_AS(ALICE, threads_are_recorded_whether_older_or_newer)
{
    pthread_t older, newer;
    CHECK_EQUAL(pipe(gate), 0);
    CHECK_EQUAL(pthread_create(&older, NULL, thread_after_the_gate, NULL), 0);
    CHECK_EQUAL(profiling_enable(getpid(), PERF_EVENT_FREE), 0);
    CHECK_EQUAL(pthread_create(&newer, NULL, thread_after_the_gate, NULL), 0);
    open_gate();
    open_gate();
    pthread_join(older, NULL);
    pthread_join(newer, NULL);
    CHECK_EQUAL(frees_after_disabling(getpid()), 20);
}

static void emit_ten_here_and_in_a_child(void)
{
    emit_ten();
    finish(start_as(getuid(), emit_ten));
}

TEST_AS(ALICE, new_descendants_are_followed_and_older_children_are_not)
{
    CHECK_EQUAL(pipe(gate), 0);
    pid_t older = start_as(ALICE, emit_ten_after_the_gate);
    CHECK_EQUAL(profiling_enable(getpid(), PERF_EVENT_FREE), 0);
    open_gate();
    finish(older);
    finish(start_as(ALICE, emit_ten_here_and_in_a_child));
    CHECK_EQUAL(frees_after_disabling(getpid()), 20);
}

TEST_AS(ALICE, children_can_be_left_out)
{
    CHECK_EQUAL(profiling_start(getpid(),
                                OPTIONS(.event_mask = PERF_EVENT_FREE, .flags = SONDE_NO_CHILDREN)),
                0);
    emit_ten_here_and_in_a_child();
    CHECK_EQUAL(frees_after_disabling(getpid()), 10);
}

TEST_AS(ALICE, only_the_root_names_a_recording)
{
    CHECK_EQUAL(profiling_enable(getpid(), PERF_EVENT_FREE), 0);
    pid_t child = start_idler(ALICE);
    CHECK_ERROR(profiling_disable(child), EINVAL);
    CHECK_ERROR(open(dump_path(child, ""), O_RDONLY), ENOENT);
    discard(getpid());
    dismiss(child);
}

static void leave_an_orphan(void)
{
    CHECK_EQUAL(profiling_enable(getpid(), PERF_EVENT_SIGNPOST), 0);
    if (fork() == 0) {
        wait_at_gate();
        perf_signpost("from the orphan", 0);
    }
}

TEST_AS(ALICE, the_exit_dump_waits_for_the_last_descendant)
{
    char path[64];
    CHECK_EQUAL(pipe(gate), 0);
    pid_t root = start_as(ALICE, leave_an_orphan);
    snprintf(path, sizeof path, "targets_%d.profile", root);
    finish(root);
    CHECK_ERROR(access(path, F_OK), ENOENT);
    open_gate();
    for (int tries = 0; tries < 3000; tries++, usleep(10000))
        if (access(path, F_OK) == 0 &&
            strstr((const char *)read_file(path).bytes, "from the orphan"))
            return;
    FAIL("%s did not get the orphan's signpost", path);
}

TEST_AS(ALICE, an_exit_dump_overwrites_nothing)
{
    char path[64];
    pid_t idler = start_idler(ALICE);
    snprintf(path, sizeof path, "targets_%d.profile", idler);
    FILE *precious = fopen(path, "w");
    CHECK(precious && fputs("precious", precious) >= 0 && fclose(precious) == 0);
    CHECK_EQUAL(profiling_enable(idler, PERF_EVENT_SAMPLE), 0);
    dismiss(idler);
    CHECK_TEXT((const char *)read_file(path).bytes, "precious");
}

static void work_under_three_recordings(void)
{
    CHECK_EQUAL(profiling_start(getpid(), OPTIONS(.event_mask = PERF_EVENT_SAMPLE | PERF_EVENT_FREE,
                                                  .rate_hz = 10000)),
                0);
    SPIN(100 * NS_PER_MS);
    emit_frees(10);
    perf_signpost("shared", 0);
    CHECK_EQUAL(profiling_disable(getpid()), 0);

    CHECK_EQUAL(profiling_disable(getppid()), 0);
    CHECK_EQUAL(profiling_disable(WHOLE_SYSTEM), 0);
    const struct sonde_source *own = dump_of(getpid()), *parents = dump_of(getppid()),
                              *systems = dump_of(WHOLE_SYSTEM);
    CHECK(own->events[SONDE_FREE] == 10 && own->events[SONDE_SIGNPOST] == 0);
    CHECK(parents->events[SONDE_FREE] == 0 && parents->events[SONDE_SIGNPOST] == 1);
    CHECK(systems->events[SONDE_FREE] == 10 && systems->events[SONDE_SIGNPOST] == 1);

    /* 100 ms on the instruction clock, at each one's own rate. */
    CHECK(own->events[SONDE_SAMPLE] > 950 && own->events[SONDE_SAMPLE] < 1050);
    CHECK(parents->events[SONDE_SAMPLE] > 90 && parents->events[SONDE_SAMPLE] < 115);
    CHECK(systems->events[SONDE_SAMPLE] > 280 && systems->events[SONDE_SAMPLE] < 330);
    CHECK_EQUAL(profiling_free_buffer(getpid()), 0);
}

TEST_AS(ROOT, overlapping_recordings_keep_their_own_masks_and_rates)
{
    const uint64_t mask = PERF_EVENT_SAMPLE | PERF_EVENT_SIGNPOST;
    CHECK_EQUAL(profiling_start(WHOLE_SYSTEM,
                                OPTIONS(.event_mask = mask | PERF_EVENT_FREE, .rate_hz = 3000)),
                0);
    CHECK_EQUAL(profiling_enable(getpid(), mask), 0);
    finish(start_as(ROOT, work_under_three_recordings));
    CHECK_EQUAL(profiling_free_buffer(getpid()), 0);
    CHECK_EQUAL(profiling_free_buffer(WHOLE_SYSTEM), 0);
}
