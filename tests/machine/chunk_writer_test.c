/* What the host's chunk writer is given comes back from the core's reader. */
#include "base/file.h"
#include "machine/chunk_writer.h"
#include "machine/ending.h"
#include "reader/opened.h"

static struct capture capture;

static struct chunk_writer begin(unsigned word_size)
{
    CHECK(capture_open(&capture, NULL, NULL));
    struct chunk_writer writer = {
        .capture = &capture, .header = {.word_size = word_size, .ticks_per_second = GIGAHERTZ}};
    chunk_writer_describe(&writer, (uint64_t[SONDE_DESCRIPTION_FIELDS]){
                                       [SONDE_DESCRIBE_FLAGS] = SONDE_HAS_EXACT_STACKS});
    return writer;
}

static const struct sonde_facts *open_captured(void)
{
    struct sonde_file file;
    CHECK(sonde_file_map_descriptor(&file, capture.file, NULL));
    const struct sonde_facts *facts = open_bytes(file.bytes, file.size);
    sonde_file_unmap(&file);
    capture_close(&capture);
    return facts;
}

TEST(fields_texts_and_threads)
{
    struct chunk_writer writer = begin(4);
    const struct host_record records[] = {
        {SONDE_PROCESS_CREATE, 0, 1, 7, 7, HOST_FIELDS(0, 1), HOST_TEXT("/bin/app")},
        {SONDE_MALLOC, 0, 2, 7, 7, HOST_FIELDS(0xf0000000, 16)},
        {SONDE_FREE, 0, 3, 7, 8, HOST_FIELDS(0x1000)},
        {SONDE_SYSCALL, 1, 4, 7, 7, HOST_FIELDS(63)},
        {SONDE_RECORD_SYSCALL_EXIT, 1, 9, 7, 7, HOST_FIELDS(-2)},
    };
    for (size_t i = 0; i < SONDE_COUNT(records); i++)
        chunk_writer_add(&writer, &records[i]);
    chunk_writer_close(&writer);
    open_captured();
    CHECK_STORY(ONLY(MALLOC) | ONLY(FREE) | ONLY(SYSCALL),
                "2 app/7 malloc ptr=4026531840 size=16\n"
                "3 app/8 free ptr=4096\n"
                "4 app/7 syscall number=63 result=-2 duration_ns=5\n");
}

enum {
    SAMPLES = 3000,
    DEEPEST = 12
};

/* Few addresses, so that a stack often shares its outer frames with the one before. */
static size_t make_frames(uint64_t *seed, uint64_t base, bool has_traps,
                          struct sonde_unwound_frame frames[DEEPEST])
{
    size_t count = 1 + check_random(seed) % DEEPEST;
    for (size_t i = 0; i < count; i++)
        frames[i] = (struct sonde_unwound_frame){
            .address = base + (count - i) * 0x10000 + (check_random(seed) % 8 == 0) * 0x40,
            .is_return = i > 0 && !(has_traps && check_random(seed) % 8 == 0)};
    return count;
}

static void check_stacks(unsigned word_size, uint64_t kernel_base)
{
    struct sonde_unwound_frame made[2 * DEEPEST];
    struct chunk_writer writer = begin(word_size);
    uint64_t seed = word_size;
    for (uint64_t time = 0; time < SAMPLES; time++) {
        size_t inner = make_frames(&seed, kernel_base, true, made);
        size_t outer = make_frames(&seed, 0, false, made + inner);
        chunk_writer_add(&writer, &(struct host_record){.type = SONDE_SAMPLE,
                                                        .cpu = time % 2,
                                                        .time = time,
                                                        .kernel = {made, inner},
                                                        .user = {made + inner, outer}});
    }
    chunk_writer_close(&writer);
    const struct sonde_facts *facts = open_captured();
    CHECK(facts->chunks > 4 && facts->total_lost == 0);
    CHECK_EQUAL(facts->total_events, SAMPLES);

    seed = word_size;
    for (const struct sonde_event *event; (event = sonde_profile_next(opened));) {
        const struct sonde_frame *const *frames;
        size_t inner = make_frames(&seed, kernel_base, true, made);
        size_t count = inner + make_frames(&seed, 0, false, made + inner);
        CHECK_EQUAL(sonde_profile_frames(opened, event->stack, &frames), count);
        for (size_t i = 0; i < count; i++) {
            CHECK_EQUAL(frames[i]->address, made[i].address);
            CHECK_EQUAL(frames[i]->is_return, made[i].is_return);
            CHECK_EQUAL(frames[i]->is_kernel, i < inner);
        }
    }
}

TEST(stacks_in_both_word_sizes)
{
    check_stacks(4, 0xc0000000);
    check_stacks(8, 0xffffffff80000000);
}

TEST(an_ending_survives_the_dump)
{
    struct chunk_writer writer = begin(8);
    chunk_writer_add(&writer, &(struct host_record){.type = SONDE_SAMPLE, .time = 5});
    chunk_writer_close(&writer);
    ending_write(&capture,
                 &(struct outcome){.ending = SONDE_ENDING_LOCKUP, .status = 125, .cause = "stuck"},
                 NULL);
    CHECK_EQUAL(open_captured()->total_events, 1);
    open_text(dump_of_opened());
    CHECK(strstr(dump_of_opened(), "\"kind\":\"lockup\",\"status\":125,\"cause\":\"stuck\""));
}
