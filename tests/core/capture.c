/* The capture's memory comes from the host's heap. */
#include "capture.h"

#include <stdlib.h>
#include <string.h>

bool capture_chunk(void *context, const struct sonde_chunk_header *header, const void *payload)
{
    struct capture *capture = context;
    size_t size = capture->size + sizeof *header + header->length;

    if (size > capture->capacity) {
        capture->capacity = 2 * size;
        capture->bytes = realloc(capture->bytes, capture->capacity);
    }
    memcpy(capture->bytes + capture->size, header, sizeof *header);
    memcpy(capture->bytes + capture->size + sizeof *header, payload, header->length);
    capture->size = size;
    return true;
}

void capture_ram(struct capture *capture, const uint8_t *ram, size_t size)
{
    struct sonde_chunk_header header;
    for (size_t at = 0; at < size; at += 8)
        if (ram[at] == (uint8_t)SONDE_MAGIC_LOW &&
            sonde_check_chunk(ram + at, size - at, &header) == SONDE_CHUNK_IS_GOOD)
            capture_chunk(capture, &header, ram + at + sizeof header);
}

static void *allocate(void *context, size_t size)
{
    (void)context;
    return malloc(size);
}

static void release(void *context, void *memory, size_t size)
{
    (void)context, (void)size;
    free(memory);
}

struct sonde_source *capture_read(struct capture *capture)
{
    static const struct sonde_read_memory memory = {allocate, release, NULL};
    capture->reader = sonde_reader_new(&memory, NULL, NULL);
    sonde_reader_add_all(capture->reader, capture->bytes, capture->size);
    return capture->source = sonde_reader_start(capture->reader);
}

void capture_free(struct capture *capture)
{
    if (capture->reader)
        sonde_reader_free(capture->reader);
    free(capture->bytes);
    memset(capture, 0, sizeof *capture);
}

struct sonde_source *snapshot_of(struct sonde_recording *recording)
{
    static struct capture capture;
    capture_free(&capture);
    sonde_snapshot(recording, capture_chunk, &capture);
    return capture_read(&capture);
}

const struct sonde_record *next_of(struct sonde_source *source, unsigned type)
{
    const struct sonde_record *record;
    while ((record = source->next(source)) && record->type != type)
        continue;
    return record;
}

size_t frames_of(const struct sonde_raw_part *part, uintptr_t *frames)
{
    if (!part)
        return 0;
    frames[0] = part->pc;
    for (size_t i = 0; i < part->caller_count; i++)
        frames[part->caller_count - i] = part->callers[i];
    return part->caller_count + 1;
}
