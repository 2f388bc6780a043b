/* In the guest: probes itself by the syscall, and watches its own code and who may do what. */
#include "../guest/programs/guest.h"

#define PLACE_OF(code) ((uintptr_t)(code) - (uintptr_t)__executable_start)

extern const char __executable_start[]; /* NOLINT: the linker's name */

/* Returns its own first byte, as it is now. */
__attribute__((noinline)) static int watched(void)
{
    return *(const volatile unsigned char *)watched;
}

static int add_probe(pid_t pid, int fd, uint64_t place, unsigned flags)
{
    static const char name[] = "watched";
    const struct sonde_probe_request probe = {
        sizeof probe, flags, place, (uintptr_t)name, sizeof name - 1, fd,
    };
    return profiling_probe(pid, &probe);
}

static int open_self(void)
{
    int fd = open("/proc/self/exe", O_RDONLY);
    CHECK(fd >= 0);
    return fd;
}

static void probe_watched(pid_t pid)
{
    int fd = open_self();
    CHECK_EQUAL(add_probe(pid, fd, PLACE_OF(watched), SONDE_PROBE_RETURNS), 0);
    close(fd);
}

static uint64_t events_of(pid_t pid)
{
    struct sonde_status status = {.size = sizeof status};
    CHECK_EQUAL(profiling_status(pid, &status), 0);
    return status.events;
}

/* How many bytes of the program's code differ from its file. */
static int changed_bytes(void)
{
    extern const char etext[];
    int fd = open_self(), changed = 0;
    char bytes[4096];
    for (const char *at = __executable_start; at < etext; at += sizeof bytes) {
        long size = read(fd, bytes, sizeof bytes);
        for (long i = 0; i < size && at + i < etext; i++)
            changed += bytes[i] != at[i];
    }
    close(fd);
    return changed;
}

static void expect_pristine(void)
{
    CHECK_EQUAL(changed_bytes(), 0);
}

TEST_AS(ALICE, disabling_restores_the_code_and_enabling_probes_it_again)
{
    int original = watched();
    CHECK_EQUAL(profiling_enable(getpid(), 0), 0);
    probe_watched(getpid());
    CHECK(watched() != original);
    uint64_t before = events_of(getpid());
    CHECK_EQUAL(profiling_disable(getpid()), 0);
    expect_pristine();
    CHECK_EQUAL(watched(), original);
    CHECK_EQUAL(events_of(getpid()), before);

    CHECK_EQUAL(profiling_enable(getpid(), PERF_EVENT_MASK_ALL & ~PERF_EVENT_SAMPLE), 0);
    CHECK(watched() != original);
    discard(getpid());
    expect_pristine();
    CHECK_EQUAL(profiling_enable(getpid(), PERF_EVENT_MASK_ALL & ~PERF_EVENT_SAMPLE), 0);
    CHECK_EQUAL(watched(), original);
    discard(getpid());
}

TEST_AS(ALICE, asking_again_for_a_probe_that_is_off_turns_it_on)
{
    int original = watched();
    for (int round = 0; round < 2; round++) {
        CHECK_EQUAL(profiling_enable(getpid(), 0), 0);
        CHECK_EQUAL(watched(), original);
        probe_watched(getpid());
        CHECK(watched() != original);
    }
    discard(getpid());
}

static int ready[2], done[2];

static void hold_a_probe_on_the_parent(void)
{
    char byte;
    CHECK_EQUAL(profiling_start(getppid(), OPTIONS(.flags = SONDE_HELD | SONDE_NO_CHILDREN)), 0);
    probe_watched(getppid());
    expect_pristine();
    CHECK_EQUAL(write(ready[1], "", 1), 1);
    CHECK_EQUAL(read(done[0], &byte, 1), 1);
}

TEST_AS(ALICE, only_the_recordings_processes_are_touched_and_only_until_its_holder_exits)
{
    char byte;
    CHECK(pipe(ready) == 0 && pipe(done) == 0);
    pid_t holder = start_as(ALICE, hold_a_probe_on_the_parent);
    CHECK_EQUAL(read(ready[0], &byte, 1), 1);
    watched();
    CHECK(changed_bytes() >= 2);
    finish(start_as(ALICE, expect_pristine));
    CHECK_EQUAL(write(done[1], "", 1), 1);
    finish(holder);
    expect_pristine();
}

TEST_AS(ALICE, a_user_may_not_probe_the_kernel_or_anothers_recording)
{
    CHECK_ERROR(add_probe(getpid(), open_self(), PLACE_OF(watched), 0), EINVAL);
    CHECK_EQUAL(profiling_enable(getpid(), 0), 0);
    CHECK_ERROR(add_probe(getpid(), -1, 0, SONDE_PROBE_IN_KERNEL), EPERM);
    CHECK_ERROR(add_probe(WHOLE_SYSTEM, open_self(), PLACE_OF(watched), 0), EPERM);
    discard(getpid());
}

TEST_AS(ROOT, bad_requests_are_refused)
{
    CHECK_EQUAL(profiling_enable(getpid(), 0), 0);
    CHECK_ERROR(profiling_probe(getpid(), NULL), EFAULT);
    CHECK_ERROR(add_probe(getpid(), open_self(), 0, ~0u), EINVAL);
    CHECK_ERROR(add_probe(getpid(), -1, 0, 0), EBADF);
    CHECK_ERROR(add_probe(getpid(), open_self(), UINT64_MAX, 0), ENXIO);
    CHECK_ERROR(add_probe(getpid(), -1, (uintptr_t)watched, SONDE_PROBE_IN_KERNEL), ENXIO);
    discard(getpid());
    expect_pristine();
}
