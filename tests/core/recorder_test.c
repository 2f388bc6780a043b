/* The recorder's own promises: rates, run times, the state lane, nesting, logs and plain arrays. */
#include "../check.h"
#include "capture.h"
#include "encode.h"
#include "fake_kernel.h"

#include <stdlib.h>

#define FAULTS SONDE_MASK(SONDE_PAGE_FAULT)
#define SECOND 1000000000

static void start(int32_t pid, struct sonde_options options)
{
    CHECK_EQUAL(fake_start(pid, options), 0);
}

TEST(each_recording_is_sampled_at_its_own_jittered_rate)
{
    fake_boot(1);
    fake_fork(1, 2);
    fake_fork(1, 3);
    CHECK_EQUAL(sonde_sample_due(&FAKE_CPU->user), SONDE_NEVER);
    start(1, (struct sonde_options){.event_mask = 1, .rate_hz = 1000});
    start(-1, (struct sonde_options){.event_mask = 1, .rate_hz = 7000});
    start(2, (struct sonde_options){.event_mask = 1});
    start(3, (struct sonde_options){.event_mask = 0});
    while (fake.clock < 10ULL * SECOND)
        fake.clock = sonde_sample_due(&FAKE_CPU->user);

    CHECK(labs((long)snapshot_of(fake_recording(-1))->events[SONDE_SAMPLE] - 70000) < 250);
    CHECK_EQUAL(snapshot_of(fake_recording(2))->events[SONDE_SAMPLE], 0);
    struct sonde_source *source = snapshot_of(fake_recording(1));
    CHECK(labs((long)source->events[SONDE_SAMPLE] - 10000) < 100);

    /* Every tenth of the period gets its tenth of the samples. */
    int phases[10] = {0};
    for (const struct sonde_record *record; (record = next_of(source, SONDE_SAMPLE));)
        phases[record->time_ns % 1000000 / 100000]++;
    for (int i = 0; i < 10; i++)
        CHECK(abs(phases[i] - 1000) < 120);
}

TEST(a_stalled_timer_brings_no_burst_of_samples)
{
    fake_boot(1);
    start(1, (struct sonde_options){.event_mask = 1});
    fake.clock += SECOND;
    CHECK(sonde_sample_due(&FAKE_CPU->user) > fake.clock + 400000);
}

TEST(run_times_are_exact_and_keep_the_profilers_share_apart)
{
    uint64_t first[2] = {0}, last[2] = {0};
    fake_boot(2);
    fake.machine.hook_ticks = 5;
    sonde_init(&fake.machine);
    fake.clock_step = 0;
    fake.clock = 50000;
    fake_fork(1, 2);
    start(2, (struct sonde_options){.event_mask = FAULTS});
    for (unsigned turn = 0; turn < 10; turn++) {
        fake_cpu_number = turn % 2;
        fake.clock += 77;
        fake_run(2);
        fake.clock += 1000;
        fake_fault(0);
        if (turn < 9)
            fake_run(0);
    }
    fake_cpu_number = 0;
    sonde_stop(fake_recording(2));

    struct sonde_source *source = snapshot_of(fake_recording(2));
    for (const struct sonde_record *record; (record = next_of(source, SONDE_RECORD_RUN_TIME));) {
        uint64_t *into = sonde_field(record, SONDE_RUN_TIME_IS_BASELINE) ? first : last;
        into[0] = sonde_field(record, SONDE_RUN_TIME_TICKS);
        into[1] = sonde_field(record, SONDE_RUN_TIME_OWN_TICKS);
    }
    CHECK_EQUAL(last[0] - first[0], 10000);
    CHECK_EQUAL(last[1] - first[1], 10 * 2 * 5); /* the switch to it, and the fault */
}

TEST(a_switch_is_paired_with_the_threads_return)
{
    fake_boot(1);
    fake_fork(1, 2);
    start(2, (struct sonde_options){.event_mask = FAULTS | SONDE_MASK(SONDE_CONTEXT_SWITCH)});
    fake_fork(2, 3);
    fake.clock_step = 0;
    for (const char *pid = "2132132"; *pid; pid++) {
        fake.clock += 100;
        fake_run(*pid - '0');
        fake_fault(*pid - '0');
    }
    struct sonde_source *source = snapshot_of(fake_recording(2));
    CHECK_EQUAL(source->events[SONDE_CONTEXT_SWITCH], 4);
    const struct sonde_record *record = next_of(source, SONDE_CONTEXT_SWITCH);
    CHECK(record->pid == 2 && sonde_field(record, SONDE_AT_NEXT_PID) == 1);
    CHECK_EQUAL(sonde_field(record, SONDE_AT_RESUMED), record->time_ns + 200);
    while ((record = next_of(source, SONDE_PAGE_FAULT)))
        CHECK_EQUAL(record->pid, sonde_field(record, SONDE_AT_FAULT_ADDRESS));
}

TEST(file_calls_and_kernel_signposts_keep_their_fields)
{
    static struct sonde_string name;
    fake_boot(1);
    start(1, (struct sonde_options){.event_mask = SONDE_MASK_ALL});
    sonde_signpost(SONDE_INSTANT, sonde_add_string(&name, "here"), 42);
    sonde_record_filesystem(&(struct sonde_file_call){.operation = SONDE_FILE_PREAD,
                                                      .result = -2,
                                                      .fd = 5,
                                                      .offset = 1ULL << 40,
                                                      .path = "/a b"});

    struct sonde_source *source = snapshot_of(fake_recording(1));
    const struct sonde_record *record = next_of(source, SONDE_SIGNPOST);
    CHECK_EQUAL(source->string(source, record->fields[SONDE_AT_SIGN_NAME]).size, 4);
    CHECK_EQUAL(record->fields[SONDE_AT_SIGN_VALUE], 42);
    record = next_of(source, SONDE_FILESYSTEM);
    CHECK_EQUAL(record->fields[SONDE_AT_FILE_RESULT], -2);
    CHECK_EQUAL(record->fields[SONDE_AT_FILE_FD], 5);
    CHECK_EQUAL(record->fields[SONDE_AT_FILE_OFFSET], 1ULL << 40);
    CHECK(!memcmp(source->string(source, record->fields[SONDE_AT_FILE_NAME]).bytes, "/a b", 4));
}

TEST(a_record_larger_than_a_chunk_is_counted_and_costs_no_other)
{
    static char path[8000];
    memset(path, 'p', sizeof path - 1);
    fake_boot(1);
    start(1, (struct sonde_options){.event_mask = SONDE_MASK_ALL, .buffer_size = 16 << 10});
    for (int i = 0; i < 50; i++)
        sonde_record_filesystem(&(struct sonde_file_call){.path = path});
    fake_fault(0);
    struct sonde_source *source = snapshot_of(fake_recording(1));
    CHECK_EQUAL(source->lost[SONDE_FILESYSTEM], 50);
    CHECK_EQUAL(source->events[SONDE_PAGE_FAULT], 1);
}

TEST(events_cannot_crowd_out_the_state)
{
    for (uint32_t mode = SONDE_FILL; mode <= SONDE_RING; mode++) {
        fake_boot(2);
        start(1,
              (struct sonde_options){.event_mask = FAULTS, .mode = mode, .buffer_size = 64 << 10});
        for (int i = 0; i < 100000; i++)
            fake_fault(i);
        fake_cpu_number = 1;
        for (int i = 0; i < 100; i++)
            fake_exec(1, "/bin/app", false);
        struct sonde_source *source = snapshot_of(fake_recording(1));
        CHECK_EQUAL(source->events[SONDE_MMAP], 101);
        CHECK(source->lost[SONDE_PAGE_FAULT] > 50000);
        uint64_t kept = sonde_field(next_of(source, SONDE_PAGE_FAULT), SONDE_AT_FAULT_ADDRESS);
        CHECK_EQUAL(kept, mode == SONDE_RING ? source->lost[SONDE_PAGE_FAULT] : 0);
    }
}

/* Whether each fault has a mapping of its process before it. Returns how many faults there are. */
static size_t check_faults_are_explained(struct sonde_source *source)
{
    bool is_mapped[3] = {false};
    size_t faults = 0;
    for (const struct sonde_record *record; (record = source->next(source));) {
        if (record->type == SONDE_MMAP || record->type == SONDE_PROCESS_EXEC)
            is_mapped[record->pid] = record->type == SONDE_MMAP;
        if (record->type == SONDE_PAGE_FAULT)
            CHECK(is_mapped[record->pid] && ++faults);
    }
    return faults;
}

TEST(a_ring_explains_all_that_it_keeps_after_many_execs)
{
    fake_boot(1);
    start(1, (struct sonde_options){
                 .event_mask = FAULTS, .mode = SONDE_RING, .buffer_size = 64 << 10});
    for (int i = 0; i < 5000; i++) {
        fake_fork(1, 2);
        fake_exec(2, "/bin/app", false);
        fake_exit(2);
        fake_fault(i);
    }
    struct sonde_source *source = snapshot_of(fake_recording(1));
    size_t kept = check_faults_are_explained(source);
    CHECK(kept > 20);
    CHECK_EQUAL(kept + source->lost[SONDE_PAGE_FAULT], 5000);
    CHECK_EQUAL(source->events[SONDE_PROCESS_EXEC] + source->lost[SONDE_PROCESS_EXEC], 5000);
}

TEST(lost_state_is_written_again_once_there_is_room)
{
    static struct capture capture;
    fake_boot(1);
    start(1, (struct sonde_options){.mode = SONDE_STREAM, .buffer_size = 16 << 10});
    for (int i = 0; i < 2000; i++) {
        fake_exec(1, "/bin/app", false);
        sonde_housekeep();
    }
    for (int i = 0; i < 3; i++)
        sonde_drain(fake_recording(1), true, capture_chunk, &capture);
    struct sonde_source *source = capture_read(&capture);
    CHECK(source->lost[SONDE_PROCESS_EXEC] > 0);
    CHECK_EQUAL(source->events[SONDE_PROCESS_CREATE], 2);
}

static unsigned nesting;

static void interrupt_again(void)
{
    if (nesting == 2)
        return;
    nesting++;
    fake_fault(nesting);
    sonde_munmap(&fake.processes[1].core, 0, 0);
    FAKE_CPU->on_peek = NULL;
}

TEST(a_hook_nested_too_deep_is_counted_as_lost)
{
    struct sonde_status status = {.size = sizeof status};
    fake_boot(1);
    start(1, (struct sonde_options){.event_mask = FAULTS});
    FAKE_CPU->user = fake_stack(true, (const uintptr_t[]){1, 2, 3}, 3, 0);
    FAKE_CPU->on_peek = interrupt_again;
    fake_fault(0);

    struct sonde_source *source = snapshot_of(fake_recording(1));
    CHECK_EQUAL(source->events[SONDE_PAGE_FAULT], 2);
    CHECK_EQUAL(source->lost[SONDE_PAGE_FAULT], 1);
    CHECK_EQUAL(source->lost[SONDE_MUNMAP], 2);
    fake_call(SONDE_CALL_STATUS, 1, (uintptr_t)&status, 0);
    CHECK_EQUAL(status.dropped, 3);
}

static bool check_watermark(void *context, const struct sonde_chunk_header *header,
                            const void *payload)
{
    uint64_t *promised = context;
    (void)payload;
    if (header->kind == SONDE_CHUNK_WATERMARK)
        *promised = header->base_time;
    CHECK(header->kind != SONDE_CHUNK_RECORDS || header->base_time >= *promised);
    return true;
}

TEST(nothing_earlier_follows_a_watermark)
{
    uint64_t promised = 0, seed = 3;
    fake_boot(4);
    start(-1, (struct sonde_options){
                  .event_mask = FAULTS, .mode = SONDE_STREAM, .buffer_size = 64 << 10});
    for (int i = 0; i < 50000; i++) {
        fake_cpu_number = check_random(&seed) % 64 ? 0 : check_random(&seed) % 4;
        fake_fault(i);
        if (i % 700 == 0)
            sonde_drain(fake_recording(-1), i % 2100 == 0, check_watermark, &promised);
    }
    CHECK(promised > 0);
}

static bool refuse_after(void *left, const struct sonde_chunk_header *header, const void *payload)
{
    (void)header, (void)payload;
    return (*(int *)left)-- > 0;
}

TEST(a_snapshot_stops_where_its_sink_refuses)
{
    fake_boot(1);
    start(1, (struct sonde_options){.event_mask = FAULTS});
    fake_fault(0);
    /* The description, and a ledger and a chunk each for events and state. */
    for (int chunks = 0; chunks <= 5; chunks++) {
        int left = chunks;
        CHECK_EQUAL(sonde_snapshot(fake_recording(1), refuse_after, &left), chunks == 5);
    }
}

TEST(a_freed_or_drained_chunk_is_not_found_in_ram)
{
    static _Alignas(64) uint8_t ram[1 << 17];
    static struct capture drained, found;
    fake_boot(1);
    fake.ram = ram;
    start(1, (struct sonde_options){.event_mask = FAULTS, .buffer_size = 64 << 10});
    fake_fault(1);
    sonde_drain(fake_recording(1), true, capture_chunk, &drained);
    fake_fault(2);
    capture_ram(&found, ram, sizeof ram);
    CHECK_EQUAL(capture_read(&found)->events[SONDE_PAGE_FAULT], 1);
    capture_free(&found);
    sonde_close(fake_recording(1));
    capture_ram(&found, ram, sizeof ram);
    CHECK_EQUAL(found.size, 0);
}

TEST(one_array_is_enough_for_a_recording)
{
    static uint64_t array[4096];
    struct sonde_recording *recording;
    struct sonde_options options = {.event_mask = 1, .depth = 8};

    fake_boot(0);
    fake.machine.rate_hz = 10;
    CHECK_EQUAL(sonde_open_in(&recording, &options, array, 64), -SONDE_ENOMEM);
    options.buffer_size = 2 * sizeof array;
    CHECK_EQUAL(sonde_open_in(&recording, &options, array, sizeof array), -SONDE_ENOMEM);
    options.mode = 9;
    CHECK_EQUAL(sonde_open_in(&recording, &options, array, sizeof array), -SONDE_EINVAL);
    options.mode = options.buffer_size = 0;
    CHECK_EQUAL(sonde_open_in(&recording, &options, array, sizeof array), 0);
    sonde_start(recording);
    sonde_start(recording);
    for (int i = 0; i < 20000; i++)
        sonde_sample(&FAKE_CPU->user);
    struct sonde_source *source = snapshot_of(recording);
    CHECK(source->events[SONDE_SAMPLE] > 3000);
    CHECK_EQUAL(source->events[SONDE_SAMPLE] + source->lost[SONDE_SAMPLE], 20000);
    CHECK_EQUAL(sonde_field(&source->summary, SONDE_DESCRIBE_RATE_HZ), 10);
}

static char log_text[1 << 16];
static size_t log_size;

static void put_char(char character)
{
    log_text[log_size++] = character;
}

/* Reads the lines as the format's text describes them. */
static size_t decode_log(uint8_t *bytes)
{
    const char *digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    size_t size = 0;
    for (char *line = strtok(log_text, "\n"); line; line = strtok(NULL, "\n")) {
        char *rest;
        CHECK(!strncmp(line, SONDE_LOG_PREFIX, strlen(SONDE_LOG_PREFIX)));
        uint32_t id = strtoul(line + strlen(SONDE_LOG_PREFIX), &rest, 16);
        uint32_t offset = strtoul(rest + 1, &rest, 16), bits = 0, held = 0;
        size_t first = size;
        for (rest++; *rest != ':'; rest++) {
            if (*rest == '=')
                continue;
            bits = bits << 6 | (strchr(digits, *rest) - digits);
            if ((held += 6) >= 8)
                bytes[size++] = bits >> (held -= 8);
        }
        CHECK_EQUAL(strtoul(rest + 1, &rest, 16),
                    sonde_log_line_checksum(id, offset, bytes + first, size - first));
        CHECK_TEXT(rest, "@");
    }
    return size;
}

TEST(a_log_holds_the_chunks_as_checked_lines)
{
    static uint8_t bytes[sizeof log_text];
    fake_boot(1);
    start(1, (struct sonde_options){.event_mask = FAULTS});
    for (int i = 0; i < 1000; i++) {
        fake_fault(i);
        if (i % 300 == 0)
            sonde_drain_to_log(fake_recording(1), put_char);
    }
    sonde_write_log(fake_recording(1), put_char);

    struct capture capture = {.bytes = bytes, .size = decode_log(bytes)};
    struct sonde_source *source = capture_read(&capture);
    CHECK_EQUAL(source->events[SONDE_PAGE_FAULT], 1000);
    CHECK_EQUAL(sonde_field(&source->summary, SONDE_SUMMARY_DAMAGED_CHUNKS), 0);
    sonde_reader_free(capture.reader);
}

static void fill_the_ring(void)
{
    for (int i = 0; i < 20000; i++)
        fake_fault(1);
}

static bool capture_while_writing(void *capture, const struct sonde_chunk_header *header,
                                  const void *payload)
{
    fill_the_ring();
    return capture_chunk(capture, header, payload);
}

TEST(a_ring_overwrites_nothing_while_its_snapshot_is_taken)
{
    static struct capture capture;
    fake_boot(1);
    start(1, (struct sonde_options){
                 .event_mask = FAULTS, .mode = SONDE_RING, .buffer_size = 32 << 10});
    fill_the_ring();
    sonde_snapshot(fake_recording(1), capture_while_writing, &capture);
    struct sonde_source *source = capture_read(&capture);
    CHECK_EQUAL(sonde_field(&source->summary, SONDE_SUMMARY_DAMAGED_CHUNKS), 0);
    CHECK(source->events[SONDE_PAGE_FAULT] > 2000);
}

TEST(a_ring_keeps_room_for_events_however_much_state_there_is)
{
    fake_boot(1);
    start(1, (struct sonde_options){
                 .event_mask = FAULTS, .mode = SONDE_RING, .buffer_size = 64 << 10});
    for (int i = 0; i < 5000; i++) {
        fake_exec(1, "/bin/app", false);
        sonde_housekeep();
    }
    fill_the_ring();
    CHECK(snapshot_of(fake_recording(1))->events[SONDE_PAGE_FAULT] > 3000);
}

TEST(threads_and_mappings_come_and_go_in_any_order)
{
    static struct sonde_task tasks[3];
    static const uint8_t too_long[SONDE_MAX_BUILD_ID + 1];
    struct sonde_process *process = &fake.processes[1].core;

    fake_boot(1);
    sonde_process_exec(process, "/bin/early", false);
    for (uint32_t i = 0; i < 3; i++)
        sonde_task_create(&tasks[i], process, 10 + i, "worker");
    sonde_task_exit(&tasks[1]);
    start(1, (struct sonde_options){.event_mask = 1});
    sonde_task_exit(&tasks[2]);
    sonde_task_exit(&tasks[0]);
    sonde_mmap(process,
               &(struct sonde_mapping){0x1000, 16, 0, "low", too_long, sizeof too_long, true});
    sonde_mmap(process, &(struct sonde_mapping){(uintptr_t)1 << 40, 16, 0, NULL, NULL, 0, false});
    sonde_mmap(NULL, &(struct sonde_mapping){FAKE_KERNEL_STACK, 16, 0, "data", NULL, 0, false});
    CHECK(process->code_start == 0x1000 &&
          process->code_size == FAKE_USER_CODE + FAKE_CODE_SIZE - 0x1000);

    struct sonde_source *source = snapshot_of(fake_recording(1));
    CHECK_EQUAL(source->events[SONDE_THREAD_CREATE], 3);
    CHECK_EQUAL(source->events[SONDE_THREAD_EXIT], 2);
    next_of(source, SONDE_MMAP);
    const struct sonde_record *record = next_of(source, SONDE_MMAP);
    CHECK(record->data.size == 0 && record->text.size == strlen("low"));
}
