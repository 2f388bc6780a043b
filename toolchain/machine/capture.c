/* Collects chunks from a stream, a log or memory into one file. */
#include "machine/capture.h"

#include "base/file.h"
#include "format/encode.h"
#include "machine/system.h"
#include "read/chunks.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define HEADER_SIZE sizeof(struct sonde_chunk_header)

enum {
    NEW_FILE_PERMISSIONS = 0666
};

static bool asks_for_json(const char *path)
{
    const char *extension = strrchr(path, '.');
    return extension && (strcmp(extension, ".json") == 0 || strcmp(extension, ".profile") == 0);
}

/* Refuses a bad name before the run and not after it, and leaves no trace. */
static bool try_path(struct capture *capture, struct sonde_error *error)
{
    struct stat status;
    capture->is_new_file = stat(capture->path, &status) != 0;
    capture->is_regular = capture->is_new_file || S_ISREG(status.st_mode);
    if (!capture->is_regular && !S_ISDIR(status.st_mode))
        return true;
    int flags = capture->is_new_file ? O_RDWR | O_CREAT | O_EXCL : O_RDWR;
    int file = open(capture->path, flags, NEW_FILE_PERMISSIONS);
    if (file < 0)
        return errno == EEXIST || sonde_fail_errno(error, "cannot write %s", capture->path);
    close(file);
    if (capture->is_new_file)
        unlink(capture->path);
    return true;
}

static bool use_scratch(struct capture *capture, struct sonde_error *error)
{
    host_close(&capture->file);
    capture->is_direct = false;
    capture->file = sonde_open_scratch(error);
    return capture->file >= 0;
}

bool capture_open(struct capture *capture, const char *path, struct sonde_error *error)
{
    *capture =
        (struct capture){.path = path ? sonde_duplicate(path, strlen(path)) : NULL, .file = -1};
    capture->becomes_json = path && asks_for_json(path);
    if (path && strcmp(path, "-") != 0 && !try_path(capture, error))
        return false;
    capture->is_direct = capture->is_regular && !capture->becomes_json;
    return capture->is_direct || use_scratch(capture, error);
}

bool capture_drop_path(struct capture *capture, struct sonde_error *error)
{
    free(capture->path);
    capture->path = NULL;
    capture->is_regular = false;
    return use_scratch(capture, error);
}

/* While another sonde writes a file of the same name, this one keeps out of its way. */
static bool begin_file(struct capture *capture, struct sonde_error *error)
{
    capture->file = open(capture->path, O_RDWR | O_CREAT | O_CLOEXEC, NEW_FILE_PERMISSIONS);
    if (capture->file >= 0 && !host_claim_file(capture->file))
        return use_scratch(capture, error);
    return (capture->file >= 0 && ftruncate(capture->file, 0) == 0) ||
           sonde_fail_errno(error, "cannot write %s", capture->path);
}

/* After a failure the file is cut back to its whole chunks. */
static bool write_chunks(struct capture *capture, struct sonde_error *error)
{
    if (capture->file < 0 && !begin_file(capture, error))
        return false;
    if (sonde_write_all(capture->file, capture->unwritten.items, capture->unwritten.count)) {
        capture->size += capture->unwritten.count;
        return true;
    }
    sonde_fail_errno(error, "cannot write %s",
                     capture->is_direct ? capture->path : "a temporary file");
    if (ftruncate(capture->file, capture->size) != 0)
        sonde_fail_within(error, "its end is damaged");
    else if (capture->size == 0 && capture->is_direct && capture->is_new_file)
        unlink(capture->path);
    return false;
}

static void flush(struct capture *capture)
{
    if (capture->unwritten.count > 0 && !capture->has_failed)
        capture->has_failed = !write_chunks(capture, &capture->failure);
    capture->unwritten.count = 0;
}

/* Notes a stop time, and adds a late start and a missing build ID. It is last in `chunks`. */
static void amend_description(struct capture *capture, size_t start)
{
    struct sonde_buffer *chunks = &capture->unwritten;
    struct sonde_bytes record = sonde_bytes_of(chunks->items + start, chunks->count - start);
    uint64_t tag = sonde_bytes_integer(&record, 1), count = sonde_bytes_integer(&record, 1);
    uint64_t time = sonde_bytes_uleb(&record), fields[UINT8_MAX] = {0};
    for (uint64_t i = 0; i < count; i++)
        fields[i] = sonde_bytes_uleb(&record);
    uint64_t id_size = tag & SONDE_TAG_BYTES ? sonde_bytes_uleb(&record) : 0;
    const uint8_t *id = sonde_bytes_take(&record, id_size);
    capture->has_stopped |= fields[SONDE_DESCRIBE_STOP_TIME] > 0;
    capture->last_time = SONDE_MAX(capture->last_time, fields[SONDE_DESCRIBE_STOP_TIME]);
    bool starts_late = fields[SONDE_DESCRIBE_START_TIME] < capture->start_time;
    if (record.failed || (!starts_late && (id_size > 0 || capture->kernel_id.count == 0)))
        return;
    if (starts_late) {
        fields[SONDE_DESCRIBE_FLAGS] |= SONDE_STARTS_LATE;
        fields[SONDE_DESCRIBE_START_TIME] = capture->start_time;
    }
    struct sonde_buffer amended = {0};
    sonde_buffer_append(&amended, (uint8_t[]){tag | SONDE_TAG_BYTES, count}, 2);
    sonde_buffer_uleb(&amended, time);
    for (uint64_t i = 0; i < count; i++)
        sonde_buffer_uleb(&amended, fields[i]);
    sonde_buffer_uleb(&amended, id_size ? id_size : capture->kernel_id.count);
    sonde_buffer_append(&amended, id_size ? id : capture->kernel_id.items,
                        id_size ? id_size : capture->kernel_id.count);
    chunks->count = start;
    sonde_buffer_append(chunks, amended.items, amended.count);
    sonde_buffer_free(&amended);
}

static void note_latest(struct capture *capture, const struct sonde_chunk_header *header,
                        const uint8_t *payload)
{
    struct sonde_ledger_times times = {0};
    if (header->kind == SONDE_CHUNK_LEDGER && header->length >= sizeof times)
        memcpy(&times, payload, sizeof times);
    /* A reader takes the recording that began last in the file. */
    uint64_t recording = sonde_hash_number(sonde_key_pair(header->boot_id, header->recording_id));
    if ((*sonde_map_at(&capture->seen, recording))++ == 0)
        capture->last_header = *header;
    capture->last_time =
        SONDE_MAX(capture->last_time, SONDE_MAX(header->base_time, times.last_event));
}

static void add_chunk(struct capture *capture, struct sonde_chunk_header header,
                      const uint8_t *payload)
{
    uint64_t recording = sonde_key_pair(header.boot_id, header.recording_id);
    if (capture->keeps_one_recording && capture->chunk_count && recording != capture->recording)
        return;
    if ((*sonde_map_at(&capture->seen, sonde_hash_bytes(&header, HEADER_SIZE)))++ > 0)
        return;
    capture->recording = recording;
    capture->chunk_count++;
    note_latest(capture, &header, payload);

    struct sonde_buffer *chunks = &capture->unwritten;
    size_t start = chunks->count + HEADER_SIZE;
    sonde_buffer_append(chunks, &header, HEADER_SIZE);
    sonde_buffer_append(chunks, payload, header.length);
    if (header.kind == SONDE_CHUNK_DESCRIPTION)
        amend_description(capture, start);
    if (capture->counts_instructions)
        header.clock = SONDE_CLOCK_INSTRUCTIONS;
    if (capture->uses_wall_clock)
        header.clock = SONDE_CLOCK_WALL;
    if (header.seal == SONDE_OPEN)
        header.seal = SONDE_RESCUED;
    header.length = chunks->count - start;
    header.checksum = sonde_chunk_checksum(&header, header.seal, chunks->items + start);
    memcpy(chunks->items + start - HEADER_SIZE, &header, HEADER_SIZE);
    if (chunks->count >= SONDE_MAX_CHUNK_SIZE)
        flush(capture);
}

void capture_add(struct capture *capture, const struct sonde_chunk_header *header,
                 const void *payload)
{
    add_chunk(capture, *header, payload);
    flush(capture);
}

/* Adds the chunks that start in the first `size` bytes, and returns where the search stopped. */
static size_t add_chunks(struct capture *capture, const uint8_t *bytes, size_t size, size_t beyond)
{
    struct sonde_chunk_search search = {.bytes = bytes, .size = size + beyond, .pause_at = size};
    while (size > 0 && sonde_next_chunk(&search))
        add_chunk(capture, search.header, search.chunk + HEADER_SIZE);
    if (search.is_newer_certain && !capture->has_failed) {
        sonde_refuse_version(search.newer_version, &capture->failure);
        sonde_fail_within(&capture->failure, "the recording");
        capture->has_failed = true;
    }
    return search.position;
}

void capture_search(struct capture *capture, const uint8_t *bytes, size_t size, size_t beyond)
{
    add_chunks(capture, bytes, size, beyond);
    flush(capture);
}

/* The last bytes are not searched yet, since a chunk that starts there may be unfinished. Chunks
 * that simply follow one another need no search, and so go out at once. */
void capture_stream(struct capture *capture, const void *bytes, size_t size)
{
    struct sonde_buffer *arriving = &capture->arriving;
    struct sonde_chunk_header header;
    sonde_buffer_append(arriving, bytes, size);
    size_t last = SONDE_MIN(arriving->count, SONDE_MAX_CHUNK_SIZE);
    size_t used = add_chunks(capture, arriving->items, arriving->count - last, last);
    while (used < arriving->count &&
           sonde_check_chunk(arriving->items + used, arriving->count - used, &header) ==
               SONDE_CHUNK_IS_GOOD) {
        add_chunk(capture, header, arriving->items + used + HEADER_SIZE);
        used += HEADER_SIZE + header.length;
    }
    arriving->count -= used;
    if (used > 0)
        memmove(arriving->items, arriving->items + used, arriving->count);
    flush(capture);
}

void capture_log(struct capture *capture, const void *text, size_t size)
{
    struct sonde_log log = {0};
    if (size > 0)
        sonde_log_read(&log, text, size, false);
    capture_search(capture, log.chunks.items, log.chunks.count, 0);
    capture->damaged_lines += log.damaged_lines;
    sonde_log_free(&log);
}

void capture_end_stream(struct capture *capture)
{
    capture_search(capture, capture->arriving.items, capture->arriving.count, 0);
    capture->arriving.count = 0;
}

void capture_close(struct capture *capture)
{
    if (capture->is_regular)
        host_hold_signals(false);
    host_close(&capture->file);
    free(capture->path);
    sonde_buffer_free(&capture->kernel_id);
    sonde_map_free(&capture->seen);
    sonde_buffer_free(&capture->arriving);
    sonde_buffer_free(&capture->unwritten);
}
