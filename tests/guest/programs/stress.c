/* Races and random calls, for several CPUs: the kernel must not crash, hang or lose a page. */
#include "guest.h"
#include <limits.h>
#include <sched.h>
#include <sys/mman.h>

enum {
    WORKERS = 4
};

static const uid_t users[WORKERS] = {ROOT, ROOT, ALICE, BOB};
static pid_t first_worker;
static long rounds;
static uint64_t seed;

static uint64_t below(uint64_t limit)
{
    return check_random(&seed) % limit;
}

#define ONE_OF(...) \
    ((const long[]){__VA_ARGS__}[below(sizeof((const long[]){__VA_ARGS__}) / sizeof(long))])

static void run_workers(void (*work)(void), long total_rounds, bool as_root)
{
    pid_t workers[WORKERS];
    rounds = total_rounds / WORKERS;
    first_worker = 0;
    for (int i = 0; i < WORKERS; i++) {
        seed = i + 1;
        workers[i] = start_as(as_root ? ROOT : users[i], work);
        first_worker = workers[0];
    }
    for (int i = 0; i < WORKERS; i++)
        finish(workers[i]);
    profiling_disable(WHOLE_SYSTEM);
    profiling_free_buffer(WHOLE_SYSTEM);
    remove_exit_dumps();
}

/* A first, short run fills the kernel's caches. Memory may come back a moment after a wait. */
static void check_no_page_leaks(void (*work)(void), long total_rounds, bool as_root)
{
    run_workers(work, 10 * WORKERS, as_root);
    usleep(100000);
    long before = free_pages();
    run_workers(work, total_rounds, as_root);
    for (int tries = 0; tries < 100 && free_pages() < before; tries++)
        usleep(10000);
    long leaked = before - free_pages();
    if (leaked > 0)
        FAIL("%ld pages leaked", leaked);
}

static _Noreturn void fork_exec_and_exit(void)
{
    pid_t child = below(2) ? fork() : -1;
    if (child > 0)
        waitpid(child, NULL, 0);
    if (below(2))
        execv("/bin/true", (char *[]){"true", NULL});
    _exit(0);
}

static void check_race_result(int result)
{
    CHECK(result == 0 || errno == ESRCH || errno == EINVAL || errno == ENOMEM);
}

/* The pids beside a worker's own child are its grandchild and the other workers' children. */
static void race(void)
{
    for (long round = 0; round < rounds; round++) {
        pid_t child = fork();
        if (child == 0)
            fork_exec_and_exit();
        CHECK(child > 0);
        pid_t pid = (pid_t)ONE_OF(child, child, child + 1, child - 1, WHOLE_SYSTEM);
        if (pid == getppid())
            pid = child;
        const struct sonde_options *options =
            OPTIONS(.event_mask = PERF_EVENT_MASK_ALL, .rate_hz = 10000, .buffer_size = 128 << 10,
                    .mode = below(3));
        check_race_result(profiling_start(pid, options));
        if (below(2))
            sched_yield();
        if (below(8)) {
            check_race_result(profiling_disable(pid));
            check_race_result(profiling_free_buffer(pid));
        }
        finish(child);
        if (round % 64 == 0)
            remove_exit_dumps();
    }
}

TEST(enable_disable_and_free_race_with_fork_exec_and_exit)
{
    check_no_page_leaks(race, scaled(400, 10000), true);
}

/* Writable memory that ends at a page which is not. */
enum {
    SCRATCH_SIZE = 2 * SONDE_MAX_CHUNK_SIZE
};
static char *scratch;

static long random_pid(void)
{
    long worker = (first_worker ? first_worker : getpid()) + (long)below(WORKERS);
    return ONE_OF(worker, worker, worker, getpid(), WHOLE_SYSTEM, 0, -2, INT_MAX, INT_MIN,
                  LONG_MAX);
}

static long random_pointer(void)
{
    long good = (long)scratch;
    return ONE_OF(good, good, good, good + 1, good + SCRATCH_SIZE - 5, good + SCRATCH_SIZE, 0, -1,
                  (long)"read only", (long)0xffffffff80200000, (long)0x8000000000000000,
                  0x12345670000);
}

static long random_size(void)
{
    return ONE_OF(0, 1, 7, (long)below(64), (long)below(2048), SONDE_MAX_CHUNK_SIZE,
                  SONDE_MAX_CHUNK_SIZE, INT_MAX, -1, LONG_MIN);
}

static long random_word(void)
{
    return ONE_OF(0, -1, (long)below(100), 1L << below(63), (long)check_random(&seed));
}

/* Mostly sound, or nothing would ever be enabled. */
static void scramble_options(void)
{
    struct sonde_options *options = (struct sonde_options *)scratch;
    *options = *OPTIONS(.flags = below(SONDE_OPTION_FLAGS + 1), .event_mask = random_word(),
                        .buffer_size = SONDE_MIN_BUFFER_SIZE << below(4), .mode = below(3),
                        .rate_hz = below(10000), .depth = below(SONDE_MAX_DEPTH),
                        .stack_copy_size = below(8) ? 0 : below(SONDE_MAX_STACK_COPY));
    if (below(3) == 0)
        ((uint32_t *)options)[below(sizeof *options / sizeof(uint32_t))] = (uint32_t)random_word();
}

static long make_random_call(void)
{
    switch (below(10)) {
    case 0:
        /* Rarely: the default buffer is large, and slow to come by. */
        return below(50) ? 0 : profiling_call(SONDE_CALL_ENABLE, random_pid(), random_word(), 0, 0);
    case 1:
        return profiling_call(SONDE_CALL_DISABLE, random_pid(), random_word(), 0, 0);
    case 2:
        return profiling_call(SONDE_CALL_FREE_BUFFER, random_pid(), random_word(), 0, 0);
    case 3:
        return profiling_call(SONDE_CALL_REGISTER_STRING, random_pointer(), random_size(), 0, 0);
    case 4:
        scramble_options();
        return profiling_call(SONDE_CALL_START, random_pid(), random_pointer(), 0, 0);
    case 5:
        return profiling_call(SONDE_CALL_READ, random_pid(), random_pointer(), random_size(),
                              SONDE_READ_NOW | (below(4) ? 0 : random_word()));
    case 6:
        *(uint32_t *)scratch = ONE_OF(sizeof(struct sonde_status), random_size());
        return profiling_call(SONDE_CALL_STATUS, random_pid(), random_pointer(), 0, 0);
    default:
        return profiling_call(SONDE_CALL_EVENT,
                              ONE_OF(PERF_EVENT_MALLOC, PERF_EVENT_FREE, PERF_EVENT_SIGNPOST,
                                     PERF_EVENT_SPAN_BEGIN, PERF_EVENT_SPAN_END, random_word()),
                              random_word(), random_word(), 0);
    }
}

static bool is_documented(int error)
{
    return error == EPERM || error == ESRCH || error == E2BIG || error == EAGAIN ||
           error == ENOMEM || error == EFAULT || error == EINVAL || error == ENOSPC ||
           error == ENOTSUP;
}

static void make_random_calls(void)
{
    scratch = mmap(NULL, SCRATCH_SIZE + PAGE_SIZE, PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(scratch != MAP_FAILED && mprotect(scratch + SCRATCH_SIZE, PAGE_SIZE, PROT_NONE) == 0);
    long answers = 0; /* chunks read or strings registered: proof that something was recording */
    for (long call = 0; call < rounds; call++) {
        if (call % 200 == 0) /* most calls have little to do unless something records */
            profiling_start(getpid(), OPTIONS(.event_mask = PERF_EVENT_MASK_ALL,
                                              .buffer_size = 64 << 10, .mode = SONDE_RING));
        long result = make_random_call();
        if (result < 0 && !is_documented(errno))
            FAIL("call %ld of user %d failed with %d", call, getuid(), errno);
        answers += result > 0;
    }
    /* A user may be shut out throughout, by a recording that root has put on its process. */
    CHECK(answers > 0 || rounds < 1000 || getuid() != ROOT);
}

TEST(random_calls_from_several_users)
{
    check_no_page_leaks(make_random_calls, scaled(12000, 1200000), false);
}
