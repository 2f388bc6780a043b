/* Writes perf.data. The layouts are those of <linux/perf_event.h>, and of perf's own
 * Documentation/perf.data-file-format.txt. */
#include "export/perf_file.h"

#include "base/text.h"
#include "export/naming.h"
#include "export/scratch.h"
#include "format/trace_packets.h"

#include <errno.h>
#include <unistd.h>

enum record_type {
    RECORD_LOST = 2,
    RECORD_COMM = 3,
    RECORD_FORK = 7,
    RECORD_SAMPLE = 9,
    RECORD_MMAP2 = 10,
    RECORD_KSYMBOL = 17,
    RECORD_FINISHED_ROUND = 68,
    RECORD_AUXTRACE_INFO = 70,
    RECORD_AUXTRACE = 71,
};

enum {
    MISC_KERNEL = 1,
    MISC_USER = 2,
    MISC_FORK_WITHOUT_MAPS = 1 << 13,
    MISC_MMAP_HAS_BUILD_ID = 1 << 14,
    MISC_BUILD_ID_HAS_SIZE = 1 << 15,

    /* IP, TID, TIME, CALLCHAIN, CPU, PERIOD and IDENTIFIER. */
    SAMPLE_FIELDS = 1 << 0 | 1 << 1 | 1 << 2 | 1 << 5 | 1 << 7 | 1 << 8 | 1 << 16,
    /* exclude_kernel, mmap, comm, task, sample_id_all, mmap2 and ksymbol. The first hides no
     * sample: it only keeps perf from warning that it cannot find Linux. */
    ATTRIBUTE_FLAGS = 1 << 5 | 1 << 8 | 1 << 9 | 1 << 13 | 1 << 18 | 1 << 23 | 1 << 29,
    READ_AND_EXECUTE = 5,
    PRIVATE_MAPPING = 2,
    SYMBOL_OUT_OF_LINE = 2,
};

enum {
    HEADER_SIZE = 104,
    FEATURE_BITS_SIZE = 32,
    SECTION_SIZE = 16,
    ATTRIBUTE_SIZE = 112,
    RECORD_HEADER_SIZE = 8,
    ORIGIN_SIZE = 32,
    BUILD_ID_SIZE = 20,
    LONGEST_THREAD_NAME = 255,
    LONGEST_SYMBOL = 511,
    LONGEST_PATH = 4095,
    /* perf holds records in memory, to sort them, until a round ends. */
    ROUND_SIZE = 512 * 1024,
};

/* Text ends with a NUL, and is padded to 8 bytes. */
static size_t text_size(const char *text, size_t longest)
{
    return (strnlen(text, longest) + 8) & ~(size_t)7;
}

static void put_text(struct sonde_output *output, const char *text, size_t longest)
{
    size_t length = strnlen(text, longest);
    sonde_put_bytes(output, text, length);
    sonde_put_zeros(output, text_size(text, longest) - length);
}

static void put_word(struct sonde_output *output, uint64_t word)
{
    sonde_put_binary(output, word, 8);
}

static void put_halves(struct sonde_output *output, uint32_t first, uint32_t second)
{
    put_word(output, sonde_key_pair(second, first));
}

static void put_record_header(struct sonde_output *output, uint32_t type, uint32_t misc,
                              size_t body_size)
{
    put_halves(output, type, misc | (uint32_t)(RECORD_HEADER_SIZE + body_size) << 16);
}

static uint64_t id_of(size_t attribute)
{
    return attribute + 1;
}

/* perf's sample_id, which ends each of the kernel's records but a sample. */
static void put_origin(struct sonde_output *output, const struct sonde_perf_origin *origin)
{
    put_halves(output, origin->pid, origin->tid);
    put_word(output, origin->time_ns);
    put_word(output, origin->cpu);
    put_word(output, id_of(origin->attribute));
}

void sonde_perf_new_thread(struct sonde_perf_file *file, const struct sonde_perf_origin *origin)
{
    put_record_header(file->output, RECORD_FORK, MISC_FORK_WITHOUT_MAPS, 24 + ORIGIN_SIZE);
    put_halves(file->output, origin->pid, 0);
    put_halves(file->output, origin->tid, UINT32_MAX);
    put_word(file->output, origin->time_ns);
    put_origin(file->output, origin);
}

void sonde_perf_name_thread(struct sonde_perf_file *file, const struct sonde_perf_origin *origin,
                            const char *name)
{
    char *printable = sonde_printable_copy(name);
    put_record_header(file->output, RECORD_COMM, 0,
                      8 + text_size(printable, LONGEST_THREAD_NAME) + ORIGIN_SIZE);
    put_halves(file->output, origin->pid, origin->tid);
    put_text(file->output, printable, LONGEST_THREAD_NAME);
    put_origin(file->output, origin);
    free(printable);
}

/* With it, perf refuses a file that has been rebuilt. 0 if there is none that perf can hold. */
static size_t build_id_size(const struct sonde_region *region)
{
    size_t size = strlen(region->build_id) / 2;
    return size <= BUILD_ID_SIZE ? size : 0;
}

static void put_build_id(struct sonde_output *output, const struct sonde_region *region)
{
    const char *hex = region->build_id;
    for (size_t i = 0; i < build_id_size(region); i++, hex += 2)
        sonde_put_char(output, (char)(sonde_hex_digit(hex[0]) * 16 + sonde_hex_digit(hex[1])));
    sonde_put_zeros(output, BUILD_ID_SIZE - build_id_size(region));
}

static void list_build_id(struct sonde_perf_file *file, const struct sonde_region *region)
{
    size_t known = file->identified_paths.count;
    if (sonde_intern(&file->identified_paths, region->path, strlen(region->path)) < known)
        return;
    struct sonde_output *table = &file->build_ids;
    put_record_header(table, 0, MISC_USER | MISC_BUILD_ID_HAS_SIZE,
                      4 + BUILD_ID_SIZE + 4 + text_size(region->path, LONGEST_PATH));
    sonde_put_binary(table, UINT32_MAX, 4); /* the host, rather than a guest's pid */
    put_build_id(table, region);
    sonde_put_binary(table, build_id_size(region), 4);
    put_text(table, region->path, LONGEST_PATH);
}

void sonde_perf_map(struct sonde_perf_file *file, const struct sonde_perf_origin *origin,
                    const struct sonde_region *region, bool is_kernel)
{
    struct sonde_output *output = file->output;
    uint32_t misc = is_kernel ? MISC_KERNEL : MISC_USER;
    if (build_id_size(region))
        misc |= MISC_MMAP_HAS_BUILD_ID;
    put_record_header(output, RECORD_MMAP2, misc,
                      64 + text_size(region->path, LONGEST_PATH) + ORIGIN_SIZE);
    put_halves(output, is_kernel ? UINT32_MAX : origin->pid, is_kernel ? 0 : origin->tid);
    put_word(output, region->start);
    put_word(output, region->size);
    put_word(output, region->file_offset);
    sonde_put_binary(output, build_id_size(region), 4);
    put_build_id(output, region);
    put_halves(output, READ_AND_EXECUTE, PRIVATE_MAPPING);
    put_text(output, region->path, LONGEST_PATH);
    put_origin(output, origin);
    /* perf would take a kernel file in this list for Linux itself. */
    if (build_id_size(region) && !is_kernel)
        list_build_id(file, region);
}

void sonde_perf_symbol(struct sonde_perf_file *file, const struct sonde_perf_origin *origin,
                       uint64_t start, uint32_t size, const char *name)
{
    char *printable = sonde_printable_copy(name);
    put_record_header(file->output, RECORD_KSYMBOL, 0,
                      16 + text_size(printable, LONGEST_SYMBOL) + ORIGIN_SIZE);
    put_word(file->output, start);
    put_halves(file->output, size, SYMBOL_OUT_OF_LINE);
    put_text(file->output, printable, LONGEST_SYMBOL);
    put_origin(file->output, origin);
    free(printable);
}

void sonde_perf_lost(struct sonde_perf_file *file, const struct sonde_perf_origin *origin,
                     uint64_t count)
{
    put_record_header(file->output, RECORD_LOST, 0, 16 + ORIGIN_SIZE);
    put_word(file->output, id_of(origin->attribute));
    put_word(file->output, count);
    put_origin(file->output, origin);
}

void sonde_perf_sample(struct sonde_perf_file *file, const struct sonde_perf_origin *origin,
                       uint64_t period, const uint64_t *chain, size_t length)
{
    struct sonde_output *output = file->output;
    bool is_kernel = length && chain[0] == SONDE_PERF_KERNEL_CONTEXT;
    put_record_header(output, RECORD_SAMPLE, is_kernel ? MISC_KERNEL : MISC_USER, 56 + 8 * length);
    put_word(output, id_of(origin->attribute));
    put_word(output, length ? chain[1] : 0);
    put_halves(output, origin->pid, origin->tid);
    put_word(output, origin->time_ns);
    put_word(output, origin->cpu);
    put_word(output, period);
    put_word(output, length);
    for (size_t i = 0; i < length; i++)
        put_word(output, chain[i]);
    if (sonde_output_size(output) - file->round_start >= ROUND_SIZE) {
        put_record_header(output, RECORD_FINISHED_ROUND, 0, 0);
        file->round_start = sonde_output_size(output);
    }
}

/* It says that the trace is by thread, and has no clock. */
static void put_trace_info(struct sonde_perf_file *file)
{
    /* The unit; the clock's shift, factor, zero and presence; PT's bits for time and returns. */
    const uint64_t words[10] = {SONDE_PERF_TRACE_UNIT, 0, 1, 0, 0, 0, SONDE_PERF_PLAIN_RETURNS};
    put_record_header(file->output, RECORD_AUXTRACE_INFO, 0, 8 + sizeof words);
    put_halves(file->output, file->trace_kind, 0);
    for (size_t i = 0; i < SONDE_COUNT(words); i++)
        put_word(file->output, words[i]);
}

void sonde_perf_trace(struct sonde_perf_file *file, const struct sonde_perf_origin *origin,
                      uint32_t queue, const uint8_t *bytes, size_t size)
{
    /* perf skips the last BTS record of each range. */
    size_t padding =
        file->trace_kind == SONDE_PERF_INTEL_BTS ? sizeof(struct sonde_bts_record) : -size % 8;
    put_record_header(file->output, RECORD_AUXTRACE, 0, 40);
    put_word(file->output, size + padding);
    put_word(file->output, sonde_output_size(file->output)); /* an offset, which need only rise */
    put_word(file->output, origin->time_ns + 1);             /* when to decode it */
    put_halves(file->output, queue, origin->tid);
    put_halves(file->output, UINT32_MAX, 0); /* on any CPU */
    sonde_put_bytes(file->output, bytes, size);
    sonde_put_zeros(file->output, padding);
}

static void put_attribute(struct sonde_output *output, const struct sonde_perf_attribute *attribute)
{
    put_halves(output, attribute->type, ATTRIBUTE_SIZE);
    put_word(output, attribute->config);
    put_word(output, attribute->period);
    put_word(output, SAMPLE_FIELDS);
    put_word(output, 0); /* the read format */
    put_word(output, ATTRIBUTE_FLAGS);
    sonde_put_zeros(output, ATTRIBUTE_SIZE - 48);
}

bool sonde_perf_begin(struct sonde_perf_file *file, struct sonde_output *output,
                      struct sonde_error *error)
{
    sonde_output_to_memory(&file->build_ids);
    file->destination = output;
    if (!output->temporary && !sonde_output_to_scratch(&file->scratch, error))
        return false;
    file->output = output->temporary ? output : &file->scratch;
    sonde_put_zeros(file->output, HEADER_SIZE);
    for (size_t i = 0; i < file->attributes.count; i++)
        put_word(file->output, id_of(i));
    for (size_t i = 0; i < file->attributes.count; i++) {
        put_attribute(file->output, &file->attributes.items[i]);
        put_word(file->output, HEADER_SIZE + 8 * i);
        put_word(file->output, 8);
    }
    file->data_start = file->round_start = sonde_output_size(file->output);
    if (file->trace_kind)
        put_trace_info(file);
    return true;
}

/* Features */

enum feature {
    FEATURE_BUILD_IDS = 2,
    FEATURE_VERSION = 5,
    FEATURE_ARCHITECTURE = 6,
    FEATURE_CPU_COUNT = 7,
    FEATURE_EVENT_NAMES = 12,
    FEATURE_TRACE_INDEX = 18, /* last, as only a file with a trace has it */
};

static const enum feature features[] = {FEATURE_BUILD_IDS,    FEATURE_VERSION,
                                        FEATURE_ARCHITECTURE, FEATURE_CPU_COUNT,
                                        FEATURE_EVENT_NAMES,  FEATURE_TRACE_INDEX};

static void put_sized_text(struct sonde_output *output, const char *text)
{
    sonde_put_binary(output, text_size(text, LONGEST_PATH), 4);
    put_text(output, text, LONGEST_PATH);
}

static void put_event_names(const struct sonde_perf_file *file, struct sonde_output *output)
{
    put_halves(output, (uint32_t)file->attributes.count, ATTRIBUTE_SIZE);
    for (size_t i = 0; i < file->attributes.count; i++) {
        put_attribute(output, &file->attributes.items[i]);
        sonde_put_binary(output, 1, 4); /* its number of ids */
        put_sized_text(output, file->attributes.items[i].name);
        put_word(output, id_of(i));
    }
}

static void put_feature(const struct sonde_perf_file *file, const struct sonde_facts *facts,
                        enum feature feature, struct sonde_output *output)
{
    switch (feature) {
    case FEATURE_BUILD_IDS:
        sonde_put_bytes(output, file->build_ids.buffer.items, file->build_ids.buffer.count);
        break;
    case FEATURE_VERSION:
        put_sized_text(output, "sonde " SONDE_VERSION);
        break;
    case FEATURE_ARCHITECTURE:
        put_sized_text(output, *facts->architecture ? facts->architecture : "unknown");
        break;
    case FEATURE_CPU_COUNT:
        put_halves(output, SONDE_MAX(facts->cpu_count, 1), SONDE_MAX(facts->cpu_count, 1));
        break;
    case FEATURE_EVENT_NAMES:
        put_event_names(file, output);
        break;
    case FEATURE_TRACE_INDEX:
        put_word(output, 0); /* no entries: perf finds the ranges as it reads */
        break;
    }
}

/* A table of where each is, then their contents. Returns their bits. */
static uint64_t put_features(struct sonde_perf_file *file, const struct sonde_facts *facts)
{
    struct sonde_output contents;
    sonde_output_to_memory(&contents);
    size_t count = SONDE_COUNT(features) - !file->trace_kind;
    uint64_t start = sonde_output_size(file->output) + SECTION_SIZE * count;
    uint64_t bits = 0;
    for (size_t i = 0; i < count; i++) {
        size_t before = contents.buffer.count;
        put_feature(file, facts, features[i], &contents);
        put_word(file->output, start + before);
        put_word(file->output, contents.buffer.count - before);
        bits |= (uint64_t)1 << features[i];
    }
    sonde_put_bytes(file->output, contents.buffer.items, contents.buffer.count);
    sonde_output_discard(&contents);
    return bits;
}

static void rewrite_header(struct sonde_perf_file *file, uint64_t data_size, uint64_t feature_bits)
{
    struct sonde_output header, *output = file->output;
    sonde_output_to_memory(&header);
    sonde_put(&header, "PERFILE2");
    put_word(&header, HEADER_SIZE);
    put_word(&header, ATTRIBUTE_SIZE + SECTION_SIZE);
    put_word(&header, HEADER_SIZE + 8 * file->attributes.count);
    put_word(&header, (ATTRIBUTE_SIZE + SECTION_SIZE) * file->attributes.count);
    put_word(&header, file->data_start);
    put_word(&header, data_size);
    sonde_put_zeros(&header, SECTION_SIZE); /* event types, no longer used */
    put_word(&header, feature_bits);
    sonde_put_zeros(&header, FEATURE_BITS_SIZE - 8);
    sonde_output_flush(output);
    if (!output->failure && pwrite(output->descriptor, header.buffer.items, HEADER_SIZE, 0) < 0)
        output->failure = errno;
    sonde_output_discard(&header);
}

bool sonde_perf_end(struct sonde_perf_file *file, const struct sonde_facts *facts,
                    struct sonde_error *error)
{
    bool is_written = file->output != NULL;
    if (is_written) {
        put_record_header(file->output, RECORD_FINISHED_ROUND, 0, 0);
        uint64_t data_size = sonde_output_size(file->output) - file->data_start;
        rewrite_header(file, data_size, put_features(file, facts));
    }
    if (file->output == &file->scratch)
        is_written = sonde_drain_scratch(&file->scratch, file->destination, error);
    for (size_t i = 0; i < file->attributes.count; i++)
        free(file->attributes.items[i].name);
    free(file->attributes.items);
    sonde_output_discard(&file->build_ids);
    sonde_interner_free(&file->identified_paths);
    return is_written;
}
