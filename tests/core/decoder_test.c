/* The reading half on a bad day: records from a kernel that corrupts itself, and no memory. */
#include "../check.h"
#include "capture.h"
#include "fake_kernel.h"
#include "format/encode.h"
#include "recorder/hook.h"

#include <stdlib.h>

static struct capture recording;
static long allocations_left, fetches_left, blocks;

static void *allocate(void *context, size_t size)
{
    (void)context;
    if (allocations_left-- == 0)
        return NULL;
    blocks++;
    return malloc(size);
}

static void release(void *context, void *memory, size_t size)
{
    (void)context, (void)size;
    blocks--;
    free(memory);
}

static bool fetch(void *bytes, uint64_t place, void *buffer, size_t size)
{
    return fetches_left-- != 0 && memcpy(buffer, (uint8_t *)bytes + place, size);
}

static void emit(unsigned type, uint64_t first, uint64_t second, unsigned count, const char *text)
{
    const uint64_t fields[40] = {first, second, 1, 2, 0x7ff8000000000000, 3};
    const struct sonde_bytes_pair bytes = {{text}, {strlen(text)}};
    const struct sonde_entry entry = {type, count, fields, NULL, &bytes};
    struct sonde_hook *hook = sonde_enter(type, SONDE_MASK(type));
    SONDE_EACH_WRITER(writer, hook, SONDE_MASK(type))
        sonde_write_entry(writer, &entry);
    sonde_leave(hook);
}

static void record_round(uint32_t definition, uint32_t name)
{
    const uintptr_t user[] = {FAKE_USER_CODE + 5, FAKE_USER_CODE + 50},
                    kernel[] = {FAKE_KERNEL_CODE + 1, FAKE_KERNEL_CODE + 9};

    FAKE_CPU->user = fake_stack(true, user, 2, 8);
    FAKE_CPU->trap = fake_stack(false, kernel, 2, 3);
    FAKE_CPU->trap.sp -= 16;
    fake_word(FAKE_CPU->trap.sp)[1] = FAKE_KERNEL_CODE + 77;
    *fake_word(FAKE_KERNEL_STACK) = 1;
    fake_word(FAKE_KERNEL_STACK)[1] = FAKE_KERNEL_CODE + 3;
    sonde_sample(&(struct sonde_registers){FAKE_KERNEL_CODE, 0, FAKE_KERNEL_STACK, 0, NULL, false});
    sonde_syscall_enter(1);
    sonde_record_filesystem(
        &(struct sonde_file_call){.path = "\"\\\x01\x7f\xc2\x85\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80"
                                          "\xed\xa0\x80\xc0\x80\xf4\x90\x80\x80\xff\xe2("});
    emit(SONDE_PROBE, name, 0, 40, "");
    fake_run(2);
    fake_fault(7);
    fake_run(1);
    emit(SONDE_PROBE, name, 1, 4, "");
    sonde_syscall_exit(-2);
    emit(SONDE_PROVIDER, definition, 2, 8, "abc");
    emit(SONDE_AUX, SONDE_TRACE_BTS, 0, 4, "");
    sonde_signpost(SONDE_SPAN_BEGIN, name, 0);
}

static void add_trace(void)
{
    const uint64_t payload[] = {0, 0x0102030405060708};
    struct sonde_chunk_header header;
    sonde_begin_chunk(&header, fake_recording(-1), SONDE_CHUNK_AUX, 0, 0);
    sonde_show_chunk(&header);
    header.length = sizeof payload;
    sonde_seal_chunk(&header, payload);
    capture_chunk(&recording, &header, payload);
}

static void make_recording(struct sonde_options options)
{
    static struct sonde_string strings[2];
    static const uint8_t build_id[] = {1, 2, 3};

    capture_free(&recording);
    fake_boot(2);
    fake.machine.build_id = build_id;
    fake.machine.build_id_size = sizeof build_id;
    fake.machine.has_linux_syscalls = fake.has_module = true;
    fake.machine.ticks_per_second = options.depth ? 3 : 40000000000;
    fake_fork(1, 2);
    options.event_mask = SONDE_MASK_ALL;
    CHECK_EQUAL(fake_start(-1, options), 0);
    uint32_t definition = sonde_add_string(&strings[0], "P/E:1:4 t:s b:b i:i f:f x:x plain ");
    uint32_t name = sonde_add_string(&strings[1], "name");
    for (int round = 0; round < (options.mode == SONDE_RING ? 300 : 3); round++) {
        record_round(definition, name);
        fake_exec(2, "/bin/app", false);
        sonde_housekeep();
    }
    fake_exit(2);
    sonde_snapshot(fake_recording(-1), capture_chunk, &recording);
    add_trace();
}

/* Brackets that match, outside strings that hold no control character. */
static void check_is_whole_json(const char *text, size_t size)
{
    bool is_in_string = false;
    int depth = 0;
    for (size_t i = 0; i < size; i++) {
        CHECK(!is_in_string || (uint8_t)text[i] >= ' ');
        if (text[i] == '"')
            is_in_string = !is_in_string;
        else if (is_in_string)
            i += text[i] == '\\';
        else
            depth += (text[i] == '{' || text[i] == '[') - (text[i] == '}' || text[i] == ']');
    }
    CHECK(size > 0 && depth == 0 && !is_in_string);
}

/* Returns the size of the dump, or -1. */
static ptrdiff_t dump(uint8_t *chunks, size_t size)
{
    static const struct sonde_read_memory memory = {allocate, release, NULL};
    static char text[1 << 22];
    struct sonde_reader *reader = sonde_reader_new(&memory, fetch, chunks);
    ptrdiff_t used = 0, count;

    sonde_reader_add_all(reader, chunks, size);
    struct sonde_dump *json = sonde_dump_new(&memory, sonde_reader_start(reader));
    while ((count = sonde_dump_read(json, text + used, 1000)) > 0)
        used += count;
    sonde_dump_free(json);
    sonde_reader_free(reader);
    CHECK_EQUAL(blocks, 0);
    if (count == 0)
        check_is_whole_json(text, used);
    return count ? -1 : used;
}

static const struct sonde_options kinds[] = {
    {.depth = 16},
    {.stack_copy_size = 64},
    {.depth = 2, .mode = SONDE_RING, .buffer_size = 16 << 10}};

TEST(any_failure_of_memory_or_a_fetch_is_reported_and_leaks_nothing)
{
    for (size_t kind = 0; kind < SONDE_COUNT_OF(kinds); kind++) {
        make_recording(kinds[kind]);
        allocations_left = fetches_left = -1;
        ptrdiff_t whole = dump(recording.bytes, recording.size);
        CHECK(whole > 1000);
        for (long *left = &allocations_left; left;
             left = left == &fetches_left ? NULL : &fetches_left) {
            for (long nth = 0;; nth++) {
                *left = nth;
                ptrdiff_t size = dump(recording.bytes, recording.size);
                CHECK_EQUAL(size, *left >= 0 ? whole : -1);
                if (*left >= 0)
                    break;
            }
            *left = -1;
        }
    }
}

TEST(a_string_beyond_the_limit_is_counted_as_lost)
{
    static struct sonde_string last = {.text = "last", .size = 4, .index = SONDE_MAX_STRINGS - 1};
    static struct sonde_string beyond;

    fake_boot(1);
    sonde_core.strings = &last;
    sonde_add_string(&beyond, "beyond");
    CHECK_EQUAL(fake_start(1, (struct sonde_options){0}), 0);
    struct sonde_source *source = snapshot_of(fake_recording(1));
    CHECK_EQUAL(source->string(source, last.index).size, 4);
    CHECK_EQUAL(source->lost[SONDE_RECORD_STRING], 1);
    CHECK_EQUAL(next_of(source, SONDE_RECORD_LOST)->fields[SONDE_AT_LOST_TYPE],
                SONDE_RECORD_STRING);
}

/* Changes a few bytes of one chunk, or shortens it, as a kernel would before it seals. */
static void corrupt(uint8_t *chunks, size_t *size, uint64_t *seed)
{
    struct sonde_chunk_header header;
    size_t at = 0;

    for (;;) {
        memcpy(&header, chunks + at, sizeof header);
        if (at + sizeof header + header.length == *size || check_random(seed) % 4 == 0)
            break;
        at += sizeof header + header.length;
    }
    uint8_t *payload = chunks + at + sizeof header;
    for (uint64_t count = 1 + check_random(seed) % 3; count && header.length; count--)
        payload[check_random(seed) % header.length] = check_random(seed) >> check_random(seed) % 64;
    if (check_random(seed) % 4 == 0) {
        header.length = check_random(seed) % (header.length + 1);
        *size = at + sizeof header + header.length;
    }
    if (check_random(seed) % 16 == 0)
        ((uint8_t *)&header)[8 + check_random(seed) % 20] = check_random(seed) % 6;
    header.checksum = sonde_chunk_checksum(&header, header.seal, payload);
    memcpy(chunks + at, &header, sizeof header);
}

TEST(corrupt_records_under_a_good_checksum_still_give_a_whole_dump)
{
    uint64_t seed = 1;
    allocations_left = fetches_left = -1;
    for (size_t kind = 0; kind < SONDE_COUNT_OF(kinds); kind++) {
        make_recording(kinds[kind]);
        for (int run = 0; run < (kinds[kind].mode == SONDE_RING ? 150 : 1500); run++) {
            size_t size = recording.size;
            uint8_t *chunks = memcpy(malloc(size), recording.bytes, size);
            corrupt(chunks, &size, &seed);
            CHECK(dump(chunks, size) > 0);
            free(chunks);
        }
    }
}
