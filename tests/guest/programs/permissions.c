/* What a user who is not root can learn and use, by every route. */
#include "guest.h"
#include <ctype.h>
#include <sys/mman.h>

static char chunks[SONDE_MAX_CHUNK_SIZE];
static pid_t target;

/* The upper half, but for the small negative numbers that results and descriptors can be. */
static bool is_kernel_address(uint64_t value)
{
    return value >= 0xffff800000000000 && value < (uint64_t)-PAGE_SIZE;
}

static long count_in_part(const struct sonde_raw_part *part)
{
    if (!part)
        return 0;
    long count = is_kernel_address(part->pc);
    for (uint32_t i = 0; !part->is_copied && i < part->caller_count; i++)
        count += is_kernel_address(part->callers[i]);
    for (int i = 0; !part->is_copied && i < __builtin_popcount(part->hint_mask); i++)
        count += is_kernel_address(part->hints[i]);
    struct sonde_slice registers = part->registers;
    for (uint64_t value; part->is_copied && sonde_take_varint(&registers, &value);)
        count += is_kernel_address(value);
    return count;
}

static long count_in_record(const struct sonde_record *record)
{
    long count = 0;
    for (unsigned field = 0; field < SONDE_RECORD_FIELDS; field++)
        count += is_kernel_address(sonde_field(record, field));
    return count + count_in_part(record->parts[SONDE_KERNEL_PART]) +
           count_in_part(record->parts[SONDE_USER_PART]);
}

/* Decoded, and also as plain words at any alignment: in padding and in copies of the stack. */
static long kernel_addresses_in_chunks(struct sonde_slice bytes)
{
    struct sonde_source *source = decode(bytes);
    long count = count_in_record(&source->summary);
    for (const struct sonde_record *record; (record = source->next(source));)
        count += count_in_record(record);
    for (size_t i = 0; i + sizeof(uint64_t) <= bytes.size; i++) {
        uint64_t word;
        memcpy(&word, bytes.bytes + i, sizeof word);
        count += word >> 24 == 0xffffffff80 && (word & 0xffff);
    }
    return count;
}

static long kernel_addresses_in_json(const char *text)
{
    long count = 0;
    while (*text) {
        if (isdigit(*text))
            count += is_kernel_address(strtoull(text, (char **)&text, 10));
        else
            text++;
    }
    return count;
}

static void check_json_hides_the_kernel(const char *text)
{
    CHECK_EQUAL(kernel_addresses_in_json(text), 0);
    CHECK(strstr(text, "3735929054")); /* 0xdeadc0de */
}

static void check_chunks_hide_the_kernel(struct sonde_slice bytes)
{
    const struct sonde_source *source = decode(bytes);
    CHECK_EQUAL(kernel_addresses_in_chunks(bytes), 0);
    CHECK(source->events[SONDE_SAMPLE] > 0 && source->events[SONDE_PAGE_FAULT] > 0);
    CHECK_EQUAL(source->events[SONDE_KMALLOC] + source->lost[SONDE_KMALLOC], 0);
    CHECK_EQUAL(source->events[SONDE_KFREE] + source->lost[SONDE_KFREE], 0);
}

/* Allocates in the kernel, switches, and faults both in user mode and inside a syscall. */
static void keep_the_kernel_busy(void)
{
    int ends[2];
    char *pages =
        mmap(NULL, 2 * PAGE_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED && pipe(ends) == 0);
    pages[0] = 1;
    CHECK(write(ends[1], pages, 100) == 100 && read(ends[0], pages + PAGE_SIZE, 100) == 100);
    close(ends[0]);
    close(ends[1]);
    usleep(100);
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    finish(child);
}

static void record_own_work(uint32_t stack_copy_size)
{
    CHECK_EQUAL(profiling_start(getpid(), OPTIONS(.event_mask = PERF_EVENT_MASK_ALL,
                                                  .rate_hz = SONDE_MAX_RATE_HZ,
                                                  .stack_copy_size = stack_copy_size)),
                0);
    keep_the_kernel_busy();
    CHECK_EQUAL(profiling_disable(getpid()), 0);
}

static struct sonde_slice read_by_syscall(pid_t pid)
{
    static uint8_t all[SONDE_DEFAULT_BUFFER_SIZE + SONDE_MAX_CHUNK_SIZE];
    long size = 0;
    for (long count; (count = profiling_read(pid, all + size, sizeof all - size, 0)) > 0;)
        size += count;
    return (struct sonde_slice){all, size};
}

static void check_own_recording_hides_the_kernel(uint32_t stack_copy_size)
{
    record_own_work(stack_copy_size);
    check_json_hides_the_kernel(json_of(getpid()));
    check_chunks_hide_the_kernel(read_file(dump_path(getpid(), ".sonde")));
    check_chunks_hide_the_kernel(read_by_syscall(getpid()));
    CHECK_EQUAL(profiling_free_buffer(getpid()), 0);
}

/* Also shows that the searches below can find something, and leaves freed pages full of it. */
TEST_AS(ROOT, root_sees_the_kernel)
{
    record_own_work(0);
    CHECK(kernel_addresses_in_json(json_of(getpid())) > 0);
    CHECK(kernel_addresses_in_chunks(read_file(dump_path(getpid(), ".sonde"))) > 0);
    CHECK(dump_of(getpid())->events[SONDE_KMALLOC] > 0);
    CHECK_EQUAL(profiling_free_buffer(getpid()), 0);
}

TEST_AS(ALICE, a_user_sees_no_kernel_address_or_heap_event)
{
    check_own_recording_hides_the_kernel(0);
}

TEST_AS(ALICE, nor_in_registers_or_stack_copies)
{
    check_own_recording_hides_the_kernel(1024);
}

static void check_hidden(void)
{
    check_own_recording_hides_the_kernel(0);
}

TEST_AS(ROOT, nor_while_root_records_the_same_events)
{
    CHECK_EQUAL(profiling_enable(WHOLE_SYSTEM, PERF_EVENT_MASK_ALL), 0);
    finish(start_as(ALICE, check_hidden));
    discard(WHOLE_SYSTEM);
}

static void exit_with_a_buffer(void)
{
    record_own_work(0);
}

static const char *exit_dump_path(pid_t pid)
{
    static char path[64];
    snprintf(path, sizeof path, "permissions_%d.profile", pid);
    return path;
}

TEST_AS(ALICE, nor_in_an_exit_dump)
{
    pid_t child = start_as(ALICE, exit_with_a_buffer);
    finish(child);
    check_json_hides_the_kernel((const char *)read_file(exit_dump_path(child)).bytes);
}

static void check_cannot_open(const char *path)
{
    CHECK_EQUAL(open(path, O_RDONLY), -1);
    CHECK(errno == EACCES || errno == EPERM);
}

static void check_target_is_out_of_reach(void)
{
    check_cannot_open(dump_path(target, ""));
    check_cannot_open(dump_path(target, ".sonde"));
    CHECK_ERROR(profiling_read(target, chunks, sizeof chunks, SONDE_READ_NOW), EPERM);
    CHECK_ERROR(profiling_enable(target, PERF_EVENT_SAMPLE), EPERM);
    CHECK_ERROR(profiling_disable(target), EPERM);
    CHECK_ERROR(profiling_free_buffer(target), EPERM);
}

static void check_exit_dump_is_out_of_reach(void)
{
    check_cannot_open(exit_dump_path(target));
    CHECK_ERROR(chmod(exit_dump_path(target), 0644), EPERM);
}

TEST_AS(ROOT, roots_recording_of_a_users_process_is_roots_alone)
{
    target = start_idler(ALICE);
    CHECK_EQUAL(profiling_enable(target, PERF_EVENT_MASK_ALL), 0);
    finish(start_as(ALICE, check_target_is_out_of_reach));
    dismiss(target);
    finish(start_as(ALICE, check_exit_dump_is_out_of_reach));
}

TEST_AS(ROOT, so_is_the_systems)
{
    target = WHOLE_SYSTEM;
    CHECK_EQUAL(profiling_enable(target, PERF_EVENT_SAMPLE), 0);
    finish(start_as(ALICE, check_target_is_out_of_reach));
    discard(target);
}

TEST_AS(ROOT, so_is_that_of_a_process_that_gives_up_root)
{
    target = getpid();
    CHECK_EQUAL(profiling_enable(target, PERF_EVENT_SAMPLE), 0);
    CHECK_EQUAL(setuid(ALICE), 0);
    check_target_is_out_of_reach();
}

static void enable_target(void)
{
    CHECK_EQUAL(profiling_enable(target, PERF_EVENT_SAMPLE), 0);
}

TEST_AS(ROOT, one_users_recording_is_closed_to_another)
{
    target = start_idler(ALICE);
    finish(start_as(ALICE, enable_target));
    finish(start_as(BOB, check_target_is_out_of_reach));
    dismiss(target);
    finish(start_as(BOB, check_exit_dump_is_out_of_reach));
}

static void ask_root_to_widen_the_mask(void)
{
    CHECK_EQUAL(profiling_start(getpid(), OPTIONS(.event_mask = PERF_EVENT_SAMPLE,
                                                  .rate_hz = SONDE_MAX_RATE_HZ)),
                0);
    struct sonde_status status = {.size = sizeof status};
    while (profiling_status(getpid(), &status) == 0 && !(status.event_mask & PERF_EVENT_SYSCALL))
        usleep(100);
    keep_the_kernel_busy();
    CHECK_EQUAL(profiling_disable(getpid()), 0);
    check_chunks_hide_the_kernel(read_by_syscall(getpid()));
    CHECK_EQUAL(profiling_free_buffer(getpid()), 0);
}

TEST_AS(ROOT, privilege_is_fixed_at_the_first_enable)
{
    struct sonde_status status = {.size = sizeof status};
    pid_t user = start_as(ALICE, ask_root_to_widen_the_mask);
    while (profiling_status(user, &status) < 0)
        usleep(100);
    CHECK_EQUAL(profiling_enable(user, PERF_EVENT_MASK_ALL), 0);
    finish(user);
}

static void try_to_name_roots_strings(void)
{
    CHECK_EQUAL(profiling_enable(getpid(), PERF_EVENT_SIGNPOST), 0);
    for (int index = 1; index < 50; index++)
        perf_event(PERF_EVENT_SIGNPOST, index, 0);
    CHECK(!strstr(json_of(getpid()), "root's secret"));
    discard(getpid());
}

TEST_AS(ROOT, roots_strings_stay_out_of_a_users_dump)
{
    CHECK_EQUAL(profiling_enable(getpid(), PERF_EVENT_SIGNPOST), 0);
    perf_signpost("root's secret", 0);
    finish(start_as(ALICE, try_to_name_roots_strings));
    CHECK(strstr(json_of(getpid()), "root's secret"));
    discard(getpid());
}

static void run(char *const arguments[])
{
    pid_t child = fork();
    if (child == 0)
        _exit(execvp(arguments[0], arguments));
    finish(child);
}

static long signposts_from(char *program)
{
    CHECK_EQUAL(profiling_enable(getpid(), PERF_EVENT_SIGNPOST), 0);
    run((char *[]){program, "signposts", "5", NULL});
    long count = (long)dump_of(getpid())->events[SONDE_SIGNPOST];
    discard(getpid());
    return count;
}

static void check_set_id_program_is_not_recorded(void)
{
    CHECK_EQUAL(signposts_from("counts"), 5);
    CHECK_EQUAL(signposts_from("./set-id"), 0);
}

TEST_AS(ROOT, exec_of_a_set_id_program_stops_a_users_recording)
{
    run((char *[]){"cp", getenv("COUNTS"), "set-id", NULL});
    CHECK_EQUAL(chmod("set-id", S_ISUID | 0755), 0);
    finish(start_as(ALICE, check_set_id_program_is_not_recorded));
    CHECK_EQUAL(signposts_from("./set-id"), 5);
}

TEST_AS(ALICE, a_users_buffers_are_capped)
{
    pid_t idler = start_idler(ALICE);
    CHECK_ERROR(profiling_start(idler, OPTIONS(.buffer_size = SONDE_USER_BUFFER_CAP + PAGE_SIZE)),
                ENOMEM);
    CHECK_EQUAL(profiling_start(idler, OPTIONS(.buffer_size = SONDE_USER_BUFFER_CAP - (1 << 20))),
                0);
    CHECK_ERROR(profiling_enable(getpid(), PERF_EVENT_SAMPLE), ENOMEM);
    discard(idler);
    dismiss(idler);
    CHECK_EQUAL(profiling_enable(getpid(), PERF_EVENT_SAMPLE), 0);
    discard(getpid());
}

TEST_AS(ALICE, so_is_the_number_of_recordings)
{
    const struct sonde_options *small = OPTIONS(.buffer_size = SONDE_MIN_BUFFER_SIZE);
    pid_t idlers[SONDE_USER_RECORDING_CAP];
    for (int i = 0; i < SONDE_USER_RECORDING_CAP; i++)
        CHECK_EQUAL(profiling_start(idlers[i] = start_idler(ALICE), small), 0);
    CHECK_ERROR(profiling_start(getpid(), small), ENOMEM);
    for (int i = 0; i < SONDE_USER_RECORDING_CAP; i++) {
        discard(idlers[i]);
        dismiss(idlers[i]);
    }
}
