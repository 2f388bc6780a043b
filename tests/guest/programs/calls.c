/* The profiling syscalls: what each does, and every error that it can give. */
#include "guest.h"
#include <limits.h>
#include <sonde/selection.h>
#include <sys/uio.h>

#define SAME(ours, cores) _Static_assert((long)(ours) == (long)(cores), #ours)
#define SAME_BIT(type) SAME(PERF_EVENT_##type, SONDE_MASK(SONDE_##type))
#define SAME_CALL(call) SAME(PROFILING_CALL_##call, SONDE_CALL_##call)
SAME_BIT(SAMPLE);
SAME_BIT(MALLOC);
SAME_BIT(FREE);
SAME_BIT(MMAP);
SAME_BIT(MUNMAP);
SAME_BIT(PROCESS_CREATE);
SAME_BIT(PROCESS_EXEC);
SAME_BIT(PROCESS_EXIT);
SAME_BIT(THREAD_CREATE);
SAME_BIT(THREAD_EXIT);
SAME_BIT(CONTEXT_SWITCH);
SAME_BIT(KMALLOC);
SAME_BIT(KFREE);
SAME_BIT(PAGE_FAULT);
SAME_BIT(SYSCALL);
SAME_BIT(SIGNPOST);
SAME_BIT(FILESYSTEM);
SAME_BIT(PROVIDER);
SAME(PERF_EVENT_SPAN_BEGIN, SONDE_PERF_SPAN_BEGIN);
SAME(PERF_EVENT_SPAN_END, SONDE_PERF_SPAN_END);
SAME_CALL(ENABLE);
SAME_CALL(REGISTER_STRING);
SAME_CALL(START);
SAME_CALL(READ);
SAME_CALL(STATUS);
SAME_CALL(PROBE);
SAME_CALL(SELECT);
SAME_CALL(OPEN_COUNTERS);
SAME_CALL(TAKE_AUX);
SAME(sizeof(struct profiling_counters), sizeof(struct sonde_counts));
SAME(sizeof(struct profiling_value), sizeof(struct sonde_event_value));
SAME(sizeof((struct profiling_bulletin){0}.rules), sizeof((struct sonde_selection){0}.rules));

static char chunks[SONDE_MAX_CHUNK_SIZE];
static void *const unmapped = (void *)0x12345670000;
static void *const in_kernel = (void *)0xffffffff80200000;

static void check_every_call_gives(pid_t pid, int error)
{
    struct sonde_status status = {.size = sizeof status};
    CHECK_ERROR(profiling_enable(pid, PERF_EVENT_SAMPLE), error);
    CHECK_ERROR(profiling_disable(pid), error);
    CHECK_ERROR(profiling_free_buffer(pid), error);
    CHECK_ERROR(profiling_start(pid, OPTIONS()), error);
    CHECK_ERROR(profiling_read(pid, chunks, sizeof chunks, SONDE_READ_NOW), error);
    CHECK_ERROR(profiling_status(pid, &status), error);
    CHECK_ERROR(profiling_probe(
                    pid, &(struct sonde_probe_request){.size = sizeof(struct sonde_probe_request)}),
                error);
    CHECK_ERROR(profiling_select(pid, "*"), error);
    CHECK(!profiling_map_aux(pid) && errno == error);
    CHECK_ERROR(profiling_take_aux(pid, &(struct sonde_aux_window){0}), error);
}

static void check_off(pid_t pid)
{
    CHECK_ERROR(profiling_disable(pid), EINVAL);
}

TEST(no_such_process_is_ESRCH)
{
    pid_t gone = start_idler(ROOT);
    dismiss(gone);
    check_every_call_gives(gone, ESRCH);
    check_every_call_gives(INT_MAX, ESRCH);
    check_every_call_gives(-2, ESRCH);
}

TEST_AS(ALICE, another_users_process_and_the_system_are_EPERM)
{
    check_every_call_gives(getppid(), EPERM);
    check_every_call_gives(WHOLE_SYSTEM, EPERM);
}

static void check_states(pid_t pid)
{
    check_off(pid);
    CHECK_EQUAL(profiling_enable(pid, PERF_EVENT_SAMPLE), 0);
    CHECK_ERROR(profiling_free_buffer(pid), EINVAL);
    CHECK_EQUAL(profiling_disable(pid), 0);
    check_off(pid);
    CHECK_EQUAL(profiling_free_buffer(pid), 0);
    CHECK_ERROR(open(dump_path(pid, ""), O_RDONLY), ENOENT);
}

TEST_AS(ALICE, disable_needs_it_on_and_free_needs_it_off)
{
    check_states(getpid());
}

TEST(the_system_has_the_same_states)
{
    check_states(WHOLE_SYSTEM);
}

TEST(events_and_strings_do_nothing_while_nothing_records)
{
    CHECK_EQUAL(perf_event(PERF_EVENT_MALLOC, 8, 0x1000), 0);
    CHECK_EQUAL(perf_event(PERF_EVENT_SIGNPOST, 0, 0), 0);
    CHECK_EQUAL(perf_register_string("idle", 4), 0);
}

TEST_AS(ALICE, equal_strings_get_one_index)
{
    CHECK_EQUAL(profiling_enable(getpid(), PERF_EVENT_SIGNPOST), 0);
    int first = perf_register_string("first", 5), second = perf_register_string("firstly", 7);
    CHECK(first > 0 && second > 0 && first != second);
    CHECK_EQUAL(perf_register_string("firstly", 5), first);
    CHECK_EQUAL(perf_event(PERF_EVENT_SIGNPOST, second, 42), 0);

    struct sonde_source *dump = dump_of(getpid());
    dump->rewind(dump, PERF_EVENT_SIGNPOST);
    const struct sonde_record *signpost = dump->next(dump);
    CHECK(signpost);
    CHECK_EQUAL(sonde_field(signpost, SONDE_AT_SIGN_NAME), second);
    CHECK_EQUAL(sonde_field(signpost, SONDE_AT_SIGN_VALUE), 42);
    struct sonde_slice name = dump->string(dump, second);
    CHECK(name.size == 7 && memcmp(name.bytes, "firstly", 7) == 0);
    discard(getpid());
}

TEST_AS(BOB, strings_are_limited_in_size_and_number)
{
    static char text[SONDE_MAX_STRING_SIZE + 1];
    CHECK_EQUAL(profiling_enable(getpid(), PERF_EVENT_SIGNPOST), 0);
    CHECK_ERROR(perf_register_string(unmapped, 4), EFAULT);
    CHECK_ERROR(perf_register_string(in_kernel, 4), EFAULT);
    CHECK_ERROR(perf_register_string(text, sizeof text), E2BIG);
    int longest = perf_register_string(text, SONDE_MAX_STRING_SIZE);
    CHECK(longest > 0);
    for (int i = 1; i < SONDE_USER_STRING_CAP; i++)
        CHECK(perf_register_string((char *)&i, sizeof i) > 0);
    CHECK_ERROR(perf_register_string("one too many", 12), ENOSPC);
    CHECK_EQUAL(perf_register_string(text, SONDE_MAX_STRING_SIZE), longest);

    /* Signposts lose their names then, and nothing else. */
    perf_signpost("one too many", 0);
    perf_span_end(perf_span_begin("two too many", 0));
    CHECK_EQUAL(dump_of(getpid())->events[SONDE_SIGNPOST], 3);
    discard(getpid());
}

TEST_AS(ROOT, a_process_can_forge_no_event)
{
    const int allowed = PERF_EVENT_MALLOC | PERF_EVENT_FREE | PERF_EVENT_SIGNPOST;
    CHECK_EQUAL(profiling_enable(getpid(), PERF_EVENT_MASK_ALL), 0);
    for (int bit = 0; bit < 31; bit++) {
        if (allowed >> bit & 1)
            CHECK_EQUAL(perf_event(1 << bit, 0, 0), 0);
        else
            CHECK_ERROR(perf_event(1 << bit, 0, 0), EINVAL);
    }
    CHECK_ERROR(perf_event(0, 0, 0), EINVAL);
    CHECK_ERROR(perf_event(allowed, 0, 0), EINVAL);
    discard(getpid());
}

TEST_AS(ALICE, enabling_again_changes_the_mask_and_keeps_the_events)
{
    CHECK_EQUAL(profiling_enable(getpid(), PERF_EVENT_MALLOC), 0);
    perf_event(PERF_EVENT_MALLOC, 8, 0x1000);
    perf_event(PERF_EVENT_FREE, 0x1000, 0);
    CHECK_EQUAL(profiling_enable(getpid(), PERF_EVENT_FREE), 0);
    perf_event(PERF_EVENT_MALLOC, 8, 0x1000);
    perf_event(PERF_EVENT_FREE, 0x1000, 0);
    CHECK_EQUAL(profiling_disable(getpid()), 0);
    perf_event(PERF_EVENT_FREE, 0x1000, 0);
    CHECK_EQUAL(profiling_enable(getpid(), PERF_EVENT_FREE), 0);
    perf_event(PERF_EVENT_FREE, 0x1000, 0);
    CHECK_EQUAL(profiling_disable(getpid()), 0);

    const struct sonde_source *dump = dump_of(getpid());
    CHECK_EQUAL(dump->events[SONDE_MALLOC], 1);
    CHECK_EQUAL(dump->events[SONDE_FREE], 2);
    CHECK_EQUAL(profiling_free_buffer(getpid()), 0);
}

TEST_AS(ALICE, bad_options_are_refused_and_leave_it_off)
{
    pid_t self = getpid();
    CHECK_ERROR(profiling_start(self, unmapped), EFAULT);
    CHECK_ERROR(profiling_start(self, in_kernel), EFAULT);
    CHECK_ERROR(profiling_start(self, &(struct sonde_options){.size = 0}), EINVAL);
    CHECK_ERROR(profiling_start(self, OPTIONS(.flags = 1u << 31)), EINVAL);
    CHECK_ERROR(profiling_start(self, OPTIONS(.mode = SONDE_STREAM + 1)), EINVAL);
    CHECK_ERROR(profiling_start(self, OPTIONS(.rate_hz = SONDE_MAX_RATE_HZ + 1)), EINVAL);
    CHECK_ERROR(profiling_start(self, OPTIONS(.depth = SONDE_MAX_DEPTH + 1)), EINVAL);
    CHECK_ERROR(profiling_start(self, OPTIONS(.buffer_size = SONDE_MIN_BUFFER_SIZE - 1)), EINVAL);
    CHECK_ERROR(profiling_start(self, OPTIONS(.buffer_size = UINT64_MAX)), EINVAL);
    CHECK_ERROR(profiling_start(self, OPTIONS(.stack_copy_size = SONDE_MAX_STACK_COPY + 8)),
                EINVAL);
    check_off(self);
}

TEST_AS(ALICE, options_may_be_older_or_newer_than_the_kernel)
{
    struct {
        struct sonde_options known;
        uint64_t future;
    } options = {{.size = sizeof options}, 1};
    CHECK_ERROR(profiling_start(getpid(), &options.known), E2BIG);
    options.future = 0;
    CHECK_EQUAL(profiling_start(getpid(), &options.known), 0);
    discard(getpid());

    options.known.size = offsetof(struct sonde_options, mode);
    options.known.mode = UINT32_MAX;
    CHECK_EQUAL(profiling_start(getpid(), &options.known), 0);
    discard(getpid());
}

TEST_AS(ALICE, reading_moves_chunks_out_and_a_bad_buffer_loses_none)
{
    static uint8_t all[4 * SONDE_MAX_CHUNK_SIZE];
    pid_t self = getpid();
    CHECK_ERROR(profiling_read(self, chunks, sizeof chunks, 0), EINVAL);
    CHECK_EQUAL(profiling_start(self, OPTIONS(.event_mask = PERF_EVENT_FREE, .mode = SONDE_STREAM)),
                0);
    for (int i = 0; i < 1000; i++)
        perf_event(PERF_EVENT_FREE, i, 0);
    CHECK_ERROR(profiling_read(self, chunks, 8, SONDE_READ_NOW), EINVAL);
    CHECK_ERROR(profiling_read(self, unmapped, sizeof chunks, SONDE_READ_NOW), EFAULT);
    CHECK_ERROR(profiling_read(self, in_kernel, sizeof chunks, SONDE_READ_NOW), EFAULT);

    long size = 0, count;
    while ((count = profiling_read(self, all + size, sizeof chunks, SONDE_READ_NOW)) > 0)
        CHECK((size += count) < SONDE_MAX_CHUNK_SIZE);
    CHECK(count == -1 && errno == EAGAIN);
    CHECK_EQUAL(profiling_disable(self), 0);
    while ((count = profiling_read(self, all + size, sizeof chunks, 0)) > 0)
        CHECK((size += count) < 2 * SONDE_MAX_CHUNK_SIZE);
    CHECK_EQUAL(count, 0);

    const struct sonde_source *recording = decode((struct sonde_slice){all, size});
    CHECK_EQUAL(recording->events[SONDE_FREE], 1000);
    CHECK_EQUAL(recording->lost[SONDE_FREE], 0);
    CHECK_EQUAL(profiling_free_buffer(self), 0);
}

static void do_nothing(__attribute__((unused)) int number)
{
}

static void pester_parent(void)
{
    while (usleep(20000) == 0 && kill(getppid(), SIGUSR1) == 0)
        continue;
}

TEST_AS(ALICE, a_signal_ends_a_waiting_read)
{
    pid_t idler = start_idler(ALICE);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = do_nothing}, NULL);
    CHECK_EQUAL(profiling_enable(idler, PERF_EVENT_FREE), 0);
    pid_t pest = start_as(ALICE, pester_parent);
    CHECK_ERROR(profiling_read(idler, chunks, sizeof chunks, 0), EINTR);
    dismiss(pest);
    discard(idler);
    dismiss(idler);
}

TEST_AS(ALICE, status_tells_the_state_and_the_counts)
{
    struct sonde_status before = {.size = sizeof before}, after = before;
    CHECK_EQUAL(
        profiling_start(getpid(), OPTIONS(.event_mask = PERF_EVENT_FREE, .buffer_size = 65536)), 0);
    CHECK_ERROR(profiling_status(getpid(), unmapped), EFAULT);
    CHECK_EQUAL(profiling_status(getpid(), &before), 0);
    for (int i = 0; i < 50000; i++)
        perf_event(PERF_EVENT_FREE, i, 0);
    CHECK_EQUAL(profiling_disable(getpid()), 0);
    CHECK_EQUAL(profiling_status(getpid(), &after), 0);

    CHECK(before.is_on && !after.is_on && after.event_mask & PERF_EVENT_FREE);
    CHECK_EQUAL(after.events - before.events, 50000);
    CHECK(after.dropped > 0);
    CHECK_EQUAL(after.dropped, dump_of(getpid())->lost[SONDE_FREE]);
    CHECK_EQUAL(profiling_free_buffer(getpid()), 0);
}

TEST_AS(ROOT, a_buffer_larger_than_memory_is_ENOMEM)
{
    CHECK(free_pages() < SONDE_MAX_BUFFER_SIZE / PAGE_SIZE);
    CHECK_ERROR(profiling_start(getpid(), OPTIONS(.buffer_size = SONDE_MAX_BUFFER_SIZE)), ENOMEM);
    check_off(getpid());
}

/* True if the allocation was reached and failed. */
static bool enable_with_failure(int knob, pid_t pid, int allocation)
{
    char text[16] = "";
    int length = snprintf(text, sizeof text, "%d", allocation);
    CHECK_EQUAL(write(knob, text, length), length);
    int result =
        profiling_start(pid, OPTIONS(.event_mask = PERF_EVENT_SAMPLE, .buffer_size = 256 << 10));
    int error = errno;
    CHECK(read(knob, text, sizeof text) > 0);
    CHECK_EQUAL(write(knob, "0", 1), 1);
    if (text[0] != '0') {
        CHECK_EQUAL(result, 0);
        discard(pid);
        return false;
    }
    CHECK(result == -1 && error == ENOMEM);
    check_off(pid);
    return true;
}

TEST_AS(ROOT, running_out_of_memory_at_each_allocation_leaves_it_off)
{
    int knob = open("/sys/kernel/fail_allocation", O_RDWR);
    CHECK(knob >= 0);
    const pid_t targets[] = {getpid(), WHOLE_SYSTEM};
    for (int i = 0; i < 2; i++) {
        /* Both outcomes once, so that this process has touched every page that it will. */
        CHECK(enable_with_failure(knob, targets[i], 1));
        CHECK(!enable_with_failure(knob, targets[i], 1000000));
        long before = free_pages();
        int allocation = 1;
        while (enable_with_failure(knob, targets[i], allocation))
            allocation++;
        CHECK(allocation > 1);
        CHECK_EQUAL(free_pages(), before);
    }
}

static void check_file_event(struct sonde_source *dump, int kind, int fd, long offset, long result)
{
    const struct sonde_record *event = dump->next(dump);
    CHECK(event);
    CHECK_EQUAL(sonde_field(event, SONDE_AT_FILE_KIND), kind);
    CHECK_EQUAL(sonde_field(event, SONDE_AT_FILE_RESULT), result);
    if (kind != SONDE_FILE_OPEN)
        CHECK_EQUAL(sonde_field(event, SONDE_AT_FILE_FD), fd);
    if (kind == SONDE_FILE_PREAD || kind == SONDE_FILE_PREADV)
        CHECK_EQUAL(sonde_field(event, SONDE_AT_FILE_OFFSET), offset);
    struct sonde_slice name = dump->string(dump, sonde_field(event, SONDE_AT_FILE_NAME));
    CHECK(name.size == strlen("/tmp/digits") && memcmp(name.bytes, "/tmp/digits", name.size) == 0);
}

TEST_AS(ALICE, each_kind_of_file_operation_is_one_event)
{
    char bytes[4];
    CHECK_EQUAL(profiling_enable(getpid(), PERF_EVENT_FILESYSTEM), 0);
    int fd = open("/tmp/digits", O_RDWR | O_CREAT, 0600);
    write(fd, "0123456789", 10);
    read(fd, bytes, sizeof bytes);
    pread(fd, bytes, sizeof bytes, 2);
    preadv(fd, &(struct iovec){bytes, sizeof bytes}, 1, 7);
    close(fd);
    CHECK_EQUAL(profiling_disable(getpid()), 0);

    struct sonde_source *dump = dump_of(getpid());
    dump->rewind(dump, PERF_EVENT_FILESYSTEM);
    check_file_event(dump, SONDE_FILE_OPEN, fd, 0, fd);
    check_file_event(dump, SONDE_FILE_WRITE, fd, 0, 10);
    check_file_event(dump, SONDE_FILE_READ, fd, 0, 0);
    check_file_event(dump, SONDE_FILE_PREAD, fd, 2, 4);
    check_file_event(dump, SONDE_FILE_PREADV, fd, 7, 3);
    check_file_event(dump, SONDE_FILE_CLOSE, fd, 0, 0);
    CHECK(!dump->next(dump));
    CHECK_EQUAL(profiling_free_buffer(getpid()), 0);
}
