/* Reads the inputs that hold chunks: recordings, RAM images and serial logs. */
#include "format/framing.h"
#include "read/readers.h"
#include "read/reboots.h"

#include <inttypes.h>

enum {
    MOST_RECORDINGS = 1024,
    SEARCH_STEP = 1 << 20
};

/* What one input holds: a reader for each recording in it. */
struct recordings {
    struct sonde_input *input;
    struct sonde_chunk_search search;
    struct sonde_map by_id; /* an index into `readers`, plus one */
    SONDE_ARRAY(struct sonde_reader *) readers;
    size_t last_chunk_end, chunk_bytes;
    SONDE_ARRAY(bool) was_on; /* by reader: it was found in memory with a chunk still open */
    bool has_records, has_ledger_first, is_from_ram;
    uint64_t holes; /* stretches that are no chunk */
    struct sonde_reboots reboots;
    bool knows_reboots; /* this is the second search */
    size_t reboots_passed;
};

static bool fetch_chunk(void *input, uint64_t place, void *buffer, size_t size)
{
    return sonde_input_copy(input, place, buffer, size);
}

static void free_reader(void *reader)
{
    sonde_reader_free(reader);
}

static void add_chunk(struct recordings *found)
{
    const struct sonde_chunk_header *header = &found->search.header;
    size_t offset = (size_t)(found->search.chunk - found->search.bytes);
    found->holes += offset != found->last_chunk_end;
    found->last_chunk_end = found->search.position;
    found->chunk_bytes += found->search.chunk_size;
    found->has_records |= header->kind == SONDE_CHUNK_RECORDS;
    found->has_ledger_first |= header->kind == SONDE_CHUNK_LEDGER && !found->has_records;
    found->is_from_ram |= header->seal != SONDE_SEALED;

    const struct sonde_reboots *reboots = &found->reboots;
    if (!found->knows_reboots)
        sonde_watch_for_reboot(&found->reboots, &found->search);
    else if (found->reboots_passed < reboots->offsets.count &&
             offset >= reboots->offsets.items[found->reboots_passed])
        found->reboots_passed++;

    const uint64_t id[] = {header->boot_id, header->recording_id, found->reboots_passed};
    uint64_t *number = sonde_map_at(&found->by_id, sonde_hash_bytes(id, sizeof id));

    if (*number == 0 && found->by_id.count <= MOST_RECORDINGS) {
        SONDE_APPEND(found->readers,
                     sonde_reader_new(&sonde_host_memory, fetch_chunk, found->input));
        *number = found->readers.count;
    }
    if (*number > 0) {
        sonde_reader_add(found->readers.items[*number - 1], header, found->search.chunk, offset);
        *SONDE_AT(found->was_on, *number - 1) |= header->seal != SONDE_SEALED;
    }
}

static void search_input(struct recordings *found)
{
    struct sonde_input *input = found->input;
    found->search = (struct sonde_chunk_search){.bytes = input->bytes, .size = input->size};
    while (found->search.position < input->size && found->by_id.count <= MOST_RECORDINGS) {
        found->search.pause_at = found->search.position + SEARCH_STEP;
        if (sonde_next_chunk(&found->search))
            add_chunk(found);
        sonde_input_progress(input, found->search.position);
    }
    found->holes += found->last_chunk_end != input->size;
}

static void free_recordings(struct recordings *found)
{
    for (size_t i = 0; i < found->readers.count; i++)
        sonde_reader_free(found->readers.items[i]);
    free(found->readers.items);
    free(found->was_on.items);
    sonde_map_free(&found->by_id);
    sonde_reboots_free(&found->reboots);
}

static bool can_be_read(const struct recordings *found, unsigned recording,
                        struct sonde_error *error)
{
    size_t count = found->readers.count;
    if (found->search.is_newer_certain || (found->search.newer_version && count == 0))
        return sonde_refuse_version(found->search.newer_version, error);
    if (count == 0)
        return sonde_fail(error, "it is a recording, but cut off or damaged: no chunk is whole");
    if (found->by_id.count > MOST_RECORDINGS)
        return sonde_fail(error, "it holds more recordings than the limit of %d", MOST_RECORDINGS);
    if (recording > count)
        return sonde_fail(error, "it has no recording %u: it holds %zu", recording, count);
    return true;
}

/* Beside rings that are always on, the one recording that was made and stopped is the one meant. */
static bool is_last_the_obvious_one(const struct recordings *found)
{
    for (size_t i = 0; i < found->was_on.count; i++)
        if (found->was_on.items[i] == (i + 1 == found->was_on.count))
            return false;
    return true;
}

static enum sonde_reading read_recording(struct sonde_profile *profile, struct recordings *found,
                                         unsigned recording, uint64_t damaged,
                                         struct sonde_error *error)
{
    if (!can_be_read(found, recording, error) || !found->readers.items)
        return SONDE_READ_BADLY;
    struct sonde_facts *facts = &profile->facts;
    facts->recording_count = (unsigned)found->readers.count;
    facts->recording = recording ? recording : facts->recording_count;
    if (!recording && facts->recording_count > 1 && !is_last_the_obvious_one(found))
        sonde_profile_warn(profile,
                           "the input holds %u recordings, and this is the last; "
                           "--recording N picks another",
                           facts->recording_count);

    struct sonde_reader *reader = found->readers.items[facts->recording - 1];
    found->readers.items[facts->recording - 1] = NULL;
    sonde_profile_own(profile, reader, free_reader);
    sonde_reader_add_damaged(reader, damaged);
    /* A snapshot begins with its ledgers, and a drained recording ends with them. */
    profile->is_drained = !found->has_ledger_first && !found->is_from_ram;
    sonde_reader_watch(reader, sonde_survey_record, profile);
    if ((profile->source = sonde_reader_start(reader)))
        return SONDE_READ_WELL;
    sonde_fail(error, "it could not be read to its end");
    return SONDE_READ_BADLY;
}

/* Even a damaged recording is mostly chunks, while a RAM image is mostly other data. */
static bool is_memory_image(const struct recordings *found)
{
    const struct sonde_input *input = found->input;
    uint32_t start[2] = {0};
    memcpy(start, input->bytes, SONDE_MIN(input->size, sizeof start));
    /* The magic number's second half is plain text, so alone it proves little. */
    bool starts_with_chunk =
        start[0] == SONDE_MAGIC_LOW || (start[1] == SONDE_MAGIC_HIGH && found->readers.count > 0);
    return !starts_with_chunk &&
           input->size - found->chunk_bytes > SONDE_MIN(found->chunk_bytes, SONDE_MAX_CHUNK_SIZE);
}

/* A reboot shows only some chunks after it, so that rare case takes a second search. */
static void find_recordings(struct recordings *found, struct sonde_input *input)
{
    *found = (struct recordings){.input = input};
    search_input(found);
    if (found->reboots.offsets.count == 0 || is_memory_image(found))
        return;
    struct recordings first = *found;
    *found = (struct recordings){.input = input, .reboots = first.reboots, .knows_reboots = true};
    first.reboots = (struct sonde_reboots){0};
    free_recordings(&first);
    search_input(found);
}

/* A kernel that was sending a chunk has its header on the stack, without the payload. */
static uint64_t damaged_in_memory(const struct recordings *found)
{
    struct sonde_map identities = {0};
    struct sonde_chunk_search search = {0};
    for (int pass = 0; pass < 2 && found->search.damaged > 0; pass++) {
        search = (struct sonde_chunk_search){
            .bytes = found->input->bytes, .size = found->input->size, .identities = &identities};
        while (sonde_next_chunk(&search)) {
            sonde_map_at(&identities, sonde_chunk_identity(&search.header));
            sonde_input_progress(found->input, search.position);
        }
    }
    sonde_map_free(&identities);
    return search.damaged;
}

enum sonde_reading sonde_read_chunks(struct sonde_profile *profile, unsigned recording,
                                     struct sonde_error *error)
{
    struct recordings found;
    find_recordings(&found, &profile->input);
    enum sonde_reading reading = SONDE_NOT_THIS_FORMAT;
    if (is_memory_image(&found)) {
        profile->facts.format = "memory image";
        if (found.readers.count > 0 || found.search.newer_version)
            reading = read_recording(profile, &found, recording, damaged_in_memory(&found), error);
    } else {
        profile->facts.format = "sonde";
        struct sonde_chunk_header last;
        size_t left = profile->input.size - found.last_chunk_end;
        enum sonde_chunk_verdict verdict =
            sonde_check_chunk(profile->input.bytes + found.last_chunk_end, left, &last);
        profile->facts.is_cut_short |=
            verdict == SONDE_CHUNK_IS_CUT || (left && left < sizeof last);
        reading = read_recording(profile, &found, recording,
                                 SONDE_MAX(found.holes, found.search.damaged), error);
    }
    free_recordings(&found);
    return reading;
}

struct joined_log {
    struct sonde_log log;
    struct sonde_input input;
};

static void free_joined_log(void *joined)
{
    sonde_log_free(&((struct joined_log *)joined)->log);
    free(joined);
}

enum sonde_reading sonde_read_log(struct sonde_profile *profile, const char *text, size_t size,
                                  unsigned recording, struct sonde_error *error)
{
    struct joined_log *joined = sonde_allocate(1, sizeof *joined);
    const struct sonde_log *log = &joined->log;
    sonde_profile_own(profile, joined, free_joined_log);
    if (sonde_find_bytes(text, size, SONDE_LOG_PREFIX, strlen(SONDE_LOG_PREFIX)))
        sonde_log_read(&joined->log, text, size, false);
    else if (memchr(text, SONDE_FRAME_END, size))
        sonde_log_unframe(&joined->log, text, size);
    if (log->lines + log->frames == 0)
        return SONDE_NOT_THIS_FORMAT;
    profile->facts.format = "log";
    if (log->damaged_lines > 0)
        sonde_profile_warn(profile, "%" PRIu64 " of the log's framed lines %s damaged",
                           log->damaged_lines, log->damaged_lines == 1 ? "is" : "are");

    joined->input = (struct sonde_input){.bytes = log->chunks.items, .size = log->chunks.count};
    struct recordings found;
    find_recordings(&found, &joined->input);
    uint64_t damaged = log->unfinished_chunks + found.search.damaged +
                       (log->frames ? log->damaged_frames + log->is_in_frame : 0);
    enum sonde_reading reading = read_recording(profile, &found, recording, damaged, error);
    if (found.readers.count == 0 && !found.search.newer_version && log->damaged_lines > 0)
        sonde_fail(error,
                   "it is a serial log, but no chunk is whole: framed lines are damaged or cut off "
                   "(%" PRIu64 " of them)",
                   log->damaged_lines);
    free_recordings(&found);
    return reading;
}
