/* Recordings that were cut, flipped, repeated, printed on a noisy console or left in RAM. */
#include "reader/forge_log.h"
#include "reader/opened.h"

enum {
    CHUNKS = 4,
    SAMPLES_PER_CHUNK = 3,
    SAMPLES = CHUNKS * SAMPLES_PER_CHUNK
};

static struct forge forge;
static size_t chunk_ends[CHUNKS];
static struct sonde_output console = {.descriptor = -1};

/* A description, the chunks of samples, and a ledger. */
static void forge_samples(struct sonde_chunk_header common)
{
    static struct forge_writer writer;
    sonde_buffer_free(&forge.file);
    forge.common = common;
    writer = (struct forge_writer){.forge = &forge};
    forge_describe(&forge, SONDE_FILL, 0, 100);
    for (uint64_t i = 0; i < SAMPLES; i++) {
        RECORD(&writer, i + 1, SONDE_SAMPLE, .user = PART(0x1000 + i, 0x2000, 0x3000));
        if ((i + 1) % SAMPLES_PER_CHUNK == 0) {
            forge_seal(&writer);
            chunk_ends[i / SAMPLES_PER_CHUNK] = forge.file.count;
        }
    }
    forge_finish(&writer);
}

static struct sonde_chunk_header usual(void)
{
    return forge_new(8, GIGAHERTZ).common;
}

/* Counts them, and checks that each is one that was written. */
static uint64_t true_samples(void)
{
    uint64_t count = 0;
    sonde_profile_rewind(opened, ONLY(SAMPLE));
    for (const struct sonde_event *event; (event = sonde_profile_next(opened)); count++) {
        const struct sonde_frame *const *frames;
        CHECK_EQUAL(sonde_profile_frames(opened, event->stack, &frames), 3);
        CHECK_EQUAL(frames[0]->address, 0x1000 + event->time_ns - 1);
    }
    CHECK_EQUAL(count, sonde_profile_facts(opened)->events[SONDE_TYPE_SAMPLE]);
    return count;
}

TEST(a_file_cut_at_any_byte_gives_its_whole_chunks)
{
    forge_samples(usual());
    size_t whole = 0, opened_count = 0;
    for (size_t size = 0; size < forge.file.count; size++) {
        whole += whole < CHUNKS && size == chunk_ends[whole];
        if (!try_open(forge.file.items, size, 0)) {
            CHECK(opened_count == 0 && *open_error.message);
            continue;
        }
        CHECK_EQUAL(true_samples(), whole * SAMPLES_PER_CHUNK);
        bool is_between_chunks =
            opened_count++ == 0 || (whole > 0 && size == chunk_ends[whole - 1]);
        CHECK_EQUAL(has_warning("cut short"), !is_between_chunks);
    }
    CHECK_EQUAL(whole, CHUNKS);
}

TEST(a_file_cut_between_chunks_is_told_from_a_snapshot)
{
    static struct forge_writer writer;
    for (int is_snapshot = 0; is_snapshot < 2; is_snapshot++) {
        struct forge unfinished = forge_new(8, GIGAHERTZ);
        writer = (struct forge_writer){.forge = &unfinished};
        forge_describe(&unfinished, SONDE_FILL, 0, 0);
        if (is_snapshot)
            forge_finish(&writer);
        RECORD(&writer, 1, SONDE_SAMPLE);
        forge_seal(&writer);
        CHECK(open_forged(&unfinished)->is_unfinished);
        CHECK_EQUAL(has_warning("ends before the recording was stopped"), !is_snapshot);
    }
}

static void check_every_flip(struct sonde_chunk_header common)
{
    forge_samples(common);
    for (size_t bit = 0; bit < forge.file.count * 8; bit++) {
        forge.file.items[bit / 8] ^= 1 << bit % 8;
        const struct sonde_facts *facts = open_bytes(forge.file.items, forge.file.count);
        forge.file.items[bit / 8] ^= 1 << bit % 8;
        CHECK(facts->damaged_chunks == 1 && has_warning("1 damaged chunk"));
        CHECK(facts->chunks == CHUNKS + 1 && facts->recording_count == 1);
        CHECK_EQUAL(facts->unverified_chunks, common.seal == SONDE_SEALED ? 0 : facts->chunks);
        CHECK(true_samples() + facts->total_lost == SAMPLES);
        CHECK(facts->total_lost == 0 || facts->total_lost == SAMPLES_PER_CHUNK);
    }
}

TEST(any_flipped_bit_costs_one_chunk_and_is_counted)
{
    struct sonde_chunk_header common = usual();
    check_every_flip(common);
    common.seal = SONDE_RESCUED;
    check_every_flip(common);
}

TEST(a_chunk_that_is_sealed_but_malformed_keeps_the_records_before_the_fault)
{
    static struct forge_writer writer;
    struct forge bad = forge_new(8, GIGAHERTZ);
    writer = (struct forge_writer){.forge = &bad};
    RECORD(&writer, 1, SONDE_SAMPLE, .user = PART(0x1000, 0x2000, 0x3000));
    RECORD(&writer, 2, SONDE_SAMPLE, .user = PART(0x1001, 0x2000, 0x3000));
    writer.open.payload.items[writer.open.payload.count - 2] =
        3; /* keeps more callers than there are */
    forge_finish(&writer);
    const struct sonde_facts *facts = open_forged(&bad);
    CHECK(true_samples() == 1 && facts->total_lost == 1 && facts->damaged_chunks == 1);
}

static bool is_refused_as_version_7(const void *bytes, size_t size)
{
    return !try_open(bytes, size, 0) && strstr(open_error.message, "version 7,") &&
           strstr(open_error.message, "version 2;");
}

TEST(a_newer_format_is_refused_with_both_versions)
{
    struct sonde_chunk_header common = usual();
    common.version = 7;
    forge_samples(common);
    CHECK(is_refused_as_version_7(forge.file.items, forge.file.count));

    console.buffer.count = 0;
    forge_log_chunk(&console, forge.file.items + chunk_ends[0], "", "\n");
    CHECK(is_refused_as_version_7(console.buffer.items, console.buffer.count));

    static uint8_t ram[2 * SONDE_MAX_CHUNK_SIZE];
    common.seal = SONDE_OPEN;
    forge_samples(common);
    memcpy(ram + 4096, forge.file.items, forge.file.count);
    CHECK(is_refused_as_version_7(ram, sizeof ram));
}

TEST(a_newer_format_may_change_all_but_the_place_of_its_version)
{
    static const char *const inputs[] = {
        "\x89SONDE\r\n\7 and then a header that is nothing like the one of version 1",
        "{\"events\":[],\"sonde\":{\"version\":7}}",
        "{\"strings\":{},\"sonde\":{\"version\":7},\"events\":[]}",
        "{\"events\":[],\"sonde\":{\"marks\":\"new\",\"version\":7}}",
    };
    for (size_t i = 0; i < SONDE_COUNT(inputs); i++)
        CHECK(is_refused_as_version_7(inputs[i], strlen(inputs[i])));
}

TEST(text_with_half_a_magic_number_is_no_recording)
{
    CHECK_TEXT(open_text("DECODE\r\nmain;work 1\r\n")->format, "folded");
}

TEST(too_many_recordings_are_refused)
{
    struct forge many = forge_new(8, GIGAHERTZ);
    for (; many.common.recording_id <= 1025; many.common.recording_id++)
        forge_describe(&many, SONDE_FILL, 0, 1);
    bool is_open = try_open(many.file.items, many.file.count, 0);
    sonde_buffer_free(&many.file);
    CHECK(!is_open && strstr(open_error.message, "limit of 1024"));
}

TEST(a_chunk_that_comes_twice_counts_once)
{
    forge_samples(usual());
    struct sonde_buffer twice = {0};
    sonde_buffer_append(&twice, forge.file.items + chunk_ends[1], forge.file.count - chunk_ends[1]);
    sonde_buffer_append(&twice, forge.file.items, forge.file.count);
    const struct sonde_facts *facts = open_bytes(twice.items, twice.count);
    sonde_buffer_free(&twice);
    CHECK(true_samples() == SAMPLES && facts->total_lost == 0 && !sonde_profile_warning(opened, 0));
}

TEST(chunks_are_found_in_ram_and_open_ones_are_unverified)
{
    enum {
        RAM_SIZE = 3 << 20,
        STEP = 1 << 20
    };
    static uint8_t ram[RAM_SIZE];
    struct sonde_chunk_header common = usual();
    common.seal = SONDE_OPEN;
    forge_samples(common);
    memcpy(ram + 100, common.magic, sizeof common.magic);
    /* One magic number straddles the point where the search pauses. */
    memcpy(ram + STEP - 3, forge.file.items + chunk_ends[1], forge.file.count - chunk_ends[1]);
    memcpy(ram + RAM_SIZE - chunk_ends[1], forge.file.items, chunk_ends[1]);
    const struct sonde_facts *facts = open_bytes(ram, sizeof ram);
    CHECK_TEXT(facts->format, "memory image");
    CHECK(true_samples() == SAMPLES && facts->damaged_chunks == 0);
    CHECK(facts->unverified_chunks == CHUNKS + 2 && has_warning("unverified"));
}

TEST(the_header_of_a_chunk_that_was_being_sent_is_no_damaged_chunk)
{
    static uint8_t ram[1 << 17];
    forge_samples(usual());
    memcpy(ram + 1000, forge.file.items + chunk_ends[0], sizeof(struct sonde_chunk_header));
    memcpy(ram + 2000, forge.file.items, forge.file.count);
    CHECK_EQUAL(open_bytes(ram, sizeof ram)->damaged_chunks, 0);
    ram[2000 + chunk_ends[2] - 1] ^= 1;
    CHECK_EQUAL(open_bytes(ram, sizeof ram)->damaged_chunks, 1);
}

TEST(a_log_is_read_through_noise_colours_and_time_stamps)
{
    forge_samples(usual());
    console.buffer.count = 0;
    forge_log(&console, &forge, "[  1.25] \033[32m", "\033[0m\r\nme@sonde: ls {\"events\"}\r\n");
    CHECK_TEXT(open_bytes(console.buffer.items, console.buffer.count)->format, "log");
    CHECK_EQUAL(true_samples(), SAMPLES);
    CHECK(!has_warning("damaged"));
}

TEST(a_flipped_bit_anywhere_in_a_log_costs_only_its_chunk)
{
    forge_samples(usual());
    console.buffer.count = 0;
    forge_log(&console, &forge, "", "\n");
    for (size_t bit = 0; bit < console.buffer.count * 8; bit += 3) {
        console.buffer.items[bit / 8] ^= 1 << bit % 8;
        const struct sonde_facts *facts = open_bytes(console.buffer.items, console.buffer.count);
        console.buffer.items[bit / 8] ^= 1 << bit % 8;
        CHECK(true_samples() + facts->total_lost == SAMPLES &&
              facts->total_lost <= SAMPLES_PER_CHUNK);
        CHECK_EQUAL(facts->chunks + facts->damaged_chunks, CHUNKS + 2);
    }
}

TEST(a_log_cut_at_any_byte_gives_its_whole_chunks)
{
    forge_samples(usual());
    size_t file_size = forge.file.count, log_ends[CHUNKS], whole = 0;
    for (size_t i = 0; i <= CHUNKS; i++) {
        forge.file.count = i < CHUNKS ? chunk_ends[i] : file_size;
        console.buffer.count = 0;
        forge_log(&console, &forge, "\n", "");
        if (i < CHUNKS)
            log_ends[i] = console.buffer.count;
    }
    for (size_t size = log_ends[0]; size <= console.buffer.count; size++) {
        whole += whole < CHUNKS && size == log_ends[whole];
        open_bytes(console.buffer.items, size);
        CHECK_EQUAL(true_samples(), whole * SAMPLES_PER_CHUNK);
    }
}

static void insert(size_t at, const char *text)
{
    size_t size = strlen(text), rest = console.buffer.count - at;
    sonde_put(&console, text);
    memmove(console.buffer.items + at + size, console.buffer.items + at, rest);
    memcpy(console.buffer.items + at, text, size);
}

static void wrap(size_t width, const char *line_end)
{
    for (size_t at = 0, column = 0; at < console.buffer.count; at++) {
        if (console.buffer.items[at] == '\n') {
            column = 0;
        } else if (column++ == width) {
            insert(at, line_end);
            at += strlen(line_end);
            column = 1;
        }
    }
}

static bool gives_every_chunk(void)
{
    struct sonde_log log = {0};
    sonde_log_read(&log, (const char *)console.buffer.items, console.buffer.count, false);
    bool is_whole = log.damaged_lines == 0 && log.chunks.count == forge.file.count &&
                    memcmp(log.chunks.items, forge.file.items, forge.file.count) == 0;
    sonde_log_free(&log);
    return is_whole;
}

TEST(a_log_that_a_terminal_has_wrapped_gives_every_chunk)
{
    forge_samples(usual());
    for (size_t width = 3; width < 150; width++) {
        console.buffer.count = 0;
        forge_log(&console, &forge, "[ 1.5] ", "\n");
        wrap(width, width >= 80 && width % 2 ? "\r\n12:00:01 > " : "\r\n");
        CHECK(gives_every_chunk());
    }
}

TEST(other_output_anywhere_in_a_line_costs_nothing)
{
    static const char *const messages[] = {"x", "tick 42\n", "deadbeef", "\033[0m",
                                           "root@box: 3 + 4\r\n\r\nok"};
    forge_samples(usual());
    for (size_t at = 0; at < 400; at++) {
        console.buffer.count = 0;
        forge_log(&console, &forge, "", "\n");
        insert(at, messages[at % SONDE_COUNT(messages)]);
        if (at % 2)
            wrap(80, "\n");
        CHECK(gives_every_chunk());
    }
}

/* At one of these places a wrong join passes the line's check, and only the chunk's can tell. */
TEST(other_output_that_could_be_base64_costs_nothing)
{
    forge_samples(usual());
    for (size_t at = 0; at < 400; at++) {
        console.buffer.count = 0;
        forge_log(&console, &forge, "", "\n");
        insert(at, "tack\n");
        CHECK(gives_every_chunk());
    }
}

TEST(two_messages_in_one_line_cost_nothing)
{
    forge_samples(usual());
    for (size_t first = 8; first < 110; first += 3) {
        console.buffer.count = 0;
        forge_log(&console, &forge, "", "\n");
        insert(first + 11, "irq 5\n");
        insert(first, "watchdog fed\n");
        CHECK(gives_every_chunk());
    }
}

TEST(a_second_dump_in_a_log_mends_the_first)
{
    forge_samples(usual());
    console.buffer.count = 0;
    forge_log(&console, &forge, "", "\n");
    size_t size = console.buffer.count;
    forge_log(&console, &forge, "", "\n");
    console.buffer.items[size / 2] = console.buffer.items[size + size / 4] = '\n';
    CHECK_EQUAL(open_bytes(console.buffer.items, console.buffer.count)->damaged_chunks, 0);
    CHECK_EQUAL(true_samples(), SAMPLES);
}

TEST(a_log_that_grows_a_byte_at_a_time_gives_the_same_chunks)
{
    forge_samples(usual());
    console.buffer.count = 0;
    forge_log(&console, &forge, "@so", "\n");
    static struct sonde_log growing;
    for (size_t done = 0, size = 0; size <= console.buffer.count; size++)
        done += sonde_log_read(&growing, (char *)console.buffer.items + done, size - done, true);
    CHECK(growing.damaged_lines == 0 && growing.chunks.count == forge.file.count);
    CHECK(memcmp(growing.chunks.items, forge.file.items, forge.file.count) == 0);
}

TEST(each_boot_in_a_log_is_a_recording_of_its_own)
{
    console.buffer.count = 0;
    struct sonde_chunk_header common = usual();
    forge_samples(common);
    forge.file.count = chunk_ends[0];
    forge_log(&console, &forge, "", "\n");
    sonde_put(&console, "panic\nbooting\n");
    common.boot_id++;
    forge_samples(common);
    forge_log(&console, &forge, "", "\n");
    CHECK_EQUAL(open_bytes(console.buffer.items, console.buffer.count)->recording_count, 2);
    CHECK(true_samples() == SAMPLES && has_warning("--recording"));
    CHECK(try_open(console.buffer.items, console.buffer.count, 1) &&
          true_samples() == SAMPLES_PER_CHUNK);
    CHECK(!try_open(console.buffer.items, console.buffer.count, 3) &&
          strstr(open_error.message, "it holds 2"));
}

TEST(two_boots_with_the_same_ids_are_not_mixed)
{
    static struct forge_writer writer;
    forge_samples(usual());
    writer = (struct forge_writer){.forge = &forge};
    forge_describe(&forge, SONDE_FILL, 0, 100);
    for (uint64_t i = 0; i < SAMPLES_PER_CHUNK; i++)
        RECORD(&writer, i + 1, SONDE_SAMPLE, .user = PART(0x1000 + i, 0x2000, 0x3000));
    forge_seal(&writer);
    RECORD(&writer, 4, SONDE_SYSCALL, NUMBERS(1));
    forge_finish(&writer);
    const struct sonde_facts *facts = open_bytes(forge.file.items, forge.file.count);
    CHECK(facts->recording_count == 2 && facts->total_lost == 0 && facts->sample_hz == 1000);
    CHECK(true_samples() == SAMPLES_PER_CHUNK && facts->events[SONDE_TYPE_SYSCALL] == 1);
    CHECK(try_open(forge.file.items, forge.file.count, 1) && true_samples() == SAMPLES);
}

struct scarce_memory {
    long allocations_left, held;
};

static void *allocate_scarce(void *context, size_t size)
{
    struct scarce_memory *memory = context;
    if (memory->allocations_left-- == 0)
        return NULL;
    memory->held += (long)size;
    return malloc(size);
}

static void release_scarce(void *context, void *block, size_t size)
{
    ((struct scarce_memory *)context)->held -= (long)size;
    free(block);
}

/* As in a kernel: each allocation fails in turn, and the dump is read in small pieces. */
TEST(the_core_gives_the_whole_dump_or_an_error_when_memory_runs_out)
{
    static struct forge_writer writer;
    forge_samples(usual());
    writer = (struct forge_writer){&forge, .cpu = 1};
    RECORD(&writer, 1, SONDE_RECORD_STRING, NUMBERS(1), .text = "name");
    RECORD(&writer, 2, SONDE_SYSCALL, NUMBERS(1));
    RECORD(&writer, 3, SONDE_FILESYSTEM, .text = "/file");
    RECORD(&writer, 4, SONDE_AUX, NUMBERS(SONDE_TRACE_BTS, 0, 5));
    RECORD(&writer, 5, SONDE_RECORD_SYSCALL_EXIT, NUMBERS(2));
    forge_finish(&writer);
    forge_trace(&forge, 0, "trace");
    open_bytes(forge.file.items, forge.file.count);
    const char *expected = dump_of_opened();

    struct scarce_memory scarce = {-1, 0};
    for (long failing = 0; scarce.allocations_left < 0; failing++) {
        scarce.allocations_left = failing;
        struct sonde_read_memory memory = {allocate_scarce, release_scarce, &scarce};
        struct sonde_reader *reader = sonde_reader_new(&memory, NULL, NULL);
        sonde_reader_add_all(reader, forge.file.items, forge.file.count);
        struct sonde_dump *dump = sonde_dump_new(&memory, sonde_reader_start(reader));
        char piece[7];
        ptrdiff_t size, done = 0;
        for (; (size = sonde_dump_read(dump, piece, sizeof piece)) > 0; done += size)
            CHECK(strncmp(expected + done, piece, (size_t)size) == 0);
        sonde_dump_free(dump);
        sonde_reader_free(reader);
        CHECK_EQUAL(scarce.held, 0);
        CHECK(scarce.allocations_left < 0 ? size == -1 : size == 0 && !expected[done]);
    }
}
