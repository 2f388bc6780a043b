/* Races and random calls, for several CPUs: the kernel must not crash, hang or lose a page. */
#include "../../../userland/profile/symbols.h"
#include "guest.h"
#include <limits.h>
#include <sched.h>
#include <sys/mman.h>

#ifdef __x86_64__
#define CAN_TRACE true
#else
#define CAN_TRACE false
#endif

enum {
    WORKERS = 4,
    FIRST_CALL = SONDE_CALL_ENABLE,
    CALL_NUMBERS = 32, /* well beyond the last */
    SMALLEST_AUX_SIZE = 2 * SONDE_AUX_BLOCK_SIZE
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

static long mostly(long sound, long odd)
{
    return below(8) ? sound : odd;
}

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

/* Code to probe and trace. Only functions' starts are used: a probe elsewhere breaks the code. */
static struct binary program, kernel;
static struct sonde_options tracing; /* only of `traced`, as stepping is slow */

DISTINCT void traced(void)
{
    SPIN(2);
}

static void find_code(void)
{
    struct stat status;
    if (program.path)
        return;
    CHECK(open_binary(&program, "/proc/self/exe") && open_binary(&kernel, "/boot/kernel.symbols"));
    CHECK_EQUAL(fstat(program.fd, &status), 0);
    tracing.trace_inode = status.st_ino;
    for (size_t i = 0; i < program.function_count; i++)
        if (program.functions[i].address == (uintptr_t)traced)
            tracing.trace_offset = program.functions[i].offset;
}

static void add_tracing(struct sonde_options *options)
{
    if (!CAN_TRACE)
        return;
    options->aux_size = SMALLEST_AUX_SIZE;
    options->trace_kind = ONE_OF(SONDE_TRACE_BTS, SONDE_TRACE_PT);
    options->trace_inode = tracing.trace_inode;
    options->trace_offset = tracing.trace_offset;
}

/* None in the program for the whole system: the process that counts pages would get copies. */
static struct sonde_probe_request random_probe(pid_t pid)
{
    static const char name[] = "probed";
    bool in_kernel = pid == WHOLE_SYSTEM || below(2);
    const struct binary *binary = in_kernel ? &kernel : &program;
    const struct function *function = &binary->functions[below(binary->function_count)];
    return (struct sonde_probe_request){
        .size = sizeof(struct sonde_probe_request),
        .flags = ONE_OF(0, SONDE_PROBE_RETURNS) | (in_kernel ? SONDE_PROBE_IN_KERNEL : 0),
        .place = in_kernel ? function->address : function->offset,
        .name = (uintptr_t)name,
        .name_size = sizeof name - 1,
        .fd = program.fd,
    };
}

static _Noreturn void fork_exec_and_exit(void)
{
    pid_t child = below(2) ? fork() : -1;
    traced();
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
        struct sonde_options options = *OPTIONS(.event_mask = PERF_EVENT_MASK_ALL, .rate_hz = 10000,
                                                .buffer_size = 128 << 10, .mode = below(3));
        struct sonde_probe_request probe = random_probe(pid);
        add_tracing(&options);
        check_race_result(profiling_start(pid, &options));
        if (below(4) == 0)
            profiling_probe(pid, &probe);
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
    find_code();
    check_no_page_leaks(race, scaled(400, 10000), true);
}

static void await_kernel_returns(void)
{
    struct sonde_probe_request probe = {.size = sizeof probe,
                                        .flags = SONDE_PROBE_RETURNS | SONDE_PROBE_IN_KERNEL,
                                        .name = (uintptr_t) "probed",
                                        .name_size = strlen("probed")};
    for (size_t i = 0; i < kernel.function_count; i++)
        if (strcmp(kernel.functions[i].name, "sys_getppid") == 0)
            probe.place = kernel.functions[i].address;
    CHECK_EQUAL(profiling_start(getpid(), OPTIONS(.flags = SONDE_NO_CHILDREN)), 0);
    CHECK_EQUAL(profiling_probe(getpid(), &probe), 0);
}

static void end_probed_children(void)
{
    await_kernel_returns();
    for (long round = 0; round < rounds; round++)
        finish(start_as(ROOT, await_kernel_returns));
    discard(getpid());
}

/* Each exit takes a probe away while others stay, and then every thread's room is reviewed. */
TEST(a_thread_that_is_ending_gets_no_room_for_returns)
{
    find_code();
    check_no_page_leaks(end_probed_children, 5 * WORKERS, true);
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
    return ONE_OF(good, good, good, good, good, good, good + 1, good + SCRATCH_SIZE - 5,
                  good + SCRATCH_SIZE, 0, -1, (long)"read only", (long)0xffffffff80200000,
                  (long)0x8000000000000000, 0x12345670000);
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

/* What the workers' calls came to, in memory that they all share. */
static struct tally {
    long made, succeeded;
} * tallies;

static bool is_documented(long number, int error)
{
    if (number == SONDE_CALL_PROBE &&
        (error == EBADF || error == ENXIO || error == ENOEXEC || error == EDEADLK))
        return true;
    return error == EPERM || error == ESRCH || error == E2BIG || error == EAGAIN ||
           error == ENOMEM || error == EFAULT || error == EINVAL || error == ENOSPC ||
           error == ENOTSUP;
}

static long call(long number, long a, long b, long c, long d)
{
    struct tally *tally = &tallies[number - FIRST_CALL];
    long result = profiling_call(number, a, b, c, d);
    if (result < 0 && !is_documented(number, errno))
        FAIL("call %ld of user %d failed with %d", number, getuid(), errno);
    __atomic_fetch_add(&tally->made, 1, __ATOMIC_RELAXED);
    __atomic_fetch_add(&tally->succeeded, result >= 0, __ATOMIC_RELAXED);
    return result;
}

/* Mostly sound, or nothing would ever be enabled. */
static void call_start(void)
{
    struct sonde_options *options = (struct sonde_options *)scratch;
    *options = *OPTIONS(.flags = below(SONDE_OPTION_FLAGS + 1), .event_mask = random_word(),
                        .buffer_size = SONDE_MIN_BUFFER_SIZE << below(4), .mode = below(3),
                        .rate_hz = below(10000), .depth = below(SONDE_MAX_DEPTH),
                        .stack_copy_size = below(8) ? 0 : below(SONDE_MAX_STACK_COPY));
    if (below(2))
        add_tracing(options);
    if (below(8) == 0) {
        options->sample_source = ONE_OF(SONDE_ON_INSTRUCTIONS, SONDE_ON_CYCLES);
        options->sample_period = ONE_OF(0, 1000000, UINT32_MAX);
    }
    if (below(3) == 0)
        ((uint32_t *)options)[below(sizeof *options / sizeof(uint32_t))] = (uint32_t)random_word();
    call(SONDE_CALL_START, random_pid(), random_pointer(), 0, 0);
}

static void call_probe(void)
{
    long pid = random_pid();
    struct sonde_probe_request *probe = (struct sonde_probe_request *)scratch;
    *probe = random_probe((pid_t)pid);
    probe->size = mostly(probe->size, random_size());
    probe->flags = mostly(probe->flags, random_word());
    probe->place = mostly((long)probe->place, ONE_OF(-1, LONG_MAX, LONG_MIN, (long)program.size));
    probe->name = mostly((long)probe->name, random_pointer());
    probe->name_size = mostly(probe->name_size, random_size());
    probe->fd = (int)mostly(probe->fd, ONE_OF(-1, STDOUT_FILENO, INT_MAX));
    call(SONDE_CALL_PROBE, pid, random_pointer(), 0, 0);
}

static void call_select(void)
{
    static const char *const selections[] = {"*", "Stress:1:4", "Kernel-*:3:5,Stress", "A:z", ""};
    const char *text = selections[below(sizeof selections / sizeof *selections)];
    call(SONDE_CALL_SELECT, random_pid(), mostly((long)text, random_pointer()),
         mostly((long)strlen(text), random_size()), 0);
}

static void call_provide(void)
{
    static const char definition[] = "Stress/Event:1:4 number:u text:s";
    long index = call(SONDE_CALL_REGISTER_STRING, (long)definition, sizeof definition - 1, 0, 0);
    struct sonde_event_value *values = (struct sonde_event_value *)scratch;
    values[0].value = random_word();
    values[1] = (struct sonde_event_value){random_size(), random_pointer()};
    call(SONDE_CALL_PROVIDE, mostly(index, random_word()), random_pointer(), 0, 0);
}

/* The kernel must cope if the page is taken away, and map another when asked. */
static void call_open_counters(void)
{
    long address = call(SONDE_CALL_OPEN_COUNTERS, random_word(), random_word(), 0, 0);
    if (address > 0 && below(4) == 0)
        munmap((void *)address, PAGE_SIZE);
}

/* What is beyond the smallest size stays mapped, and outlives its recording. */
static void call_map_aux(void)
{
    long address = call(SONDE_CALL_MAP_AUX, random_pid(), random_word(), 0, 0);
    if (address > 0)
        munmap((void *)address, SMALLEST_AUX_SIZE);
}

static void make_random_call(void)
{
    switch (below(16)) {
    case 0:
        /* Rarely: the default buffer is large, and slow to come by. */
        if (below(10) == 0)
            call(SONDE_CALL_ENABLE, random_pid(), random_word(), 0, 0);
        return;
    case 1:
        call(SONDE_CALL_DISABLE, random_pid(), random_word(), 0, 0);
        return;
    case 2:
        call(SONDE_CALL_FREE_BUFFER, random_pid(), random_word(), 0, 0);
        return;
    case 3:
        call(SONDE_CALL_REGISTER_STRING, random_pointer(), random_size(), 0, 0);
        return;
    case 4:
        return call_start();
    case 5:
        call(SONDE_CALL_READ, random_pid(), random_pointer(), random_size(),
             SONDE_READ_NOW | mostly(0, random_word()));
        return;
    case 6:
        *(uint32_t *)scratch = ONE_OF(sizeof(struct sonde_status), random_size());
        call(SONDE_CALL_STATUS, random_pid(), random_pointer(), 0, 0);
        return;
    case 7:
        return call_probe();
    case 8:
        return call_select();
    case 9:
        return call_provide();
    case 10:
        return call_open_counters();
    case 11:
        return call_map_aux();
    case 12:
        ((struct sonde_aux_window *)scratch)->first = ONE_OF(0, 1, random_word());
        call(SONDE_CALL_TAKE_AUX, random_pid(), random_pointer(), 0, 0);
        return;
    default:
        call(SONDE_CALL_EVENT,
             ONE_OF(PERF_EVENT_MALLOC, PERF_EVENT_FREE, PERF_EVENT_SIGNPOST, PERF_EVENT_SPAN_BEGIN,
                    PERF_EVENT_SPAN_END, random_word()),
             random_word(), random_word(), 0);
    }
}

/* Most calls have little to do unless something records. */
static void record_afresh(void)
{
    struct sonde_options options =
        *OPTIONS(.event_mask = PERF_EVENT_MASK_ALL, .buffer_size = 64 << 10, .mode = SONDE_RING);
    add_tracing(&options);
    profiling_disable(getpid());
    profiling_free_buffer(getpid());
    profiling_start(getpid(), &options);
}

static void make_random_calls(void)
{
    scratch = mmap(NULL, SCRATCH_SIZE + PAGE_SIZE, PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(scratch != MAP_FAILED && mprotect(scratch + SCRATCH_SIZE, PAGE_SIZE, PROT_NONE) == 0);
    for (long round = 0; round < rounds; round++) {
        if (round % 200 == 0)
            record_afresh();
        if (round % 8 == 0)
            traced();
        make_random_call();
    }
}

/* A call that was never made must be none, so that a new one cannot be left out. */
static void check_every_call_has_succeeded(void)
{
    for (long number = FIRST_CALL; number < FIRST_CALL + CALL_NUMBERS; number++) {
        const struct tally *tally = &tallies[number - FIRST_CALL];
        if (!tally->made) {
            CHECK_ERROR(profiling_call(number, 0, 0, 0, 0), ENOSYS);
            continue;
        }
        printf("# call %ld: %ld made, %ld succeeded\n", number, tally->made, tally->succeeded);
        CHECK(tally->succeeded > 0 || (!CAN_TRACE && number >= SONDE_CALL_MAP_AUX));
    }
}

TEST(random_calls_from_several_users)
{
    find_code();
    tallies = mmap(NULL, CALL_NUMBERS * sizeof *tallies, PROT_READ | PROT_WRITE,
                   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(tallies != MAP_FAILED);
    check_no_page_leaks(make_random_calls, scaled(12000, 1000000), false);
    check_every_call_has_succeeded();
}
