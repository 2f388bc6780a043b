/* How a source on the host writes a recording: any row of the table of types, as the core's chunks.
 */
#ifndef MACHINE_CHUNK_WRITER_H
#define MACHINE_CHUNK_WRITER_H

#include "machine/capture.h"
#include "unwind/unwind.h"

/* The kernel's or the user's part of a stack: frames, or a copy to unwind later, or neither. */
struct host_stack {
    /* Innermost first. In the kernel's part, a later frame that is no return was interrupted. */
    const struct sonde_unwound_frame *frames;
    size_t count;
    bool is_cut, is_broken;
    const struct sonde_snapshot *copy;
};

struct host_record {
    enum sonde_record_type type;
    unsigned cpu;
    uint64_t time; /* in ticks. On one CPU it never steps back */
    uint64_t pid, tid;
    const uint64_t *fields; /* by their places in the row, as plain values */
    size_t field_count;
    const void *bytes; /* what does not fit in a chunk is cut off */
    size_t size;
    struct host_stack kernel, user;
};

/* For a record's initializer: HOST_FIELDS(1, 2), HOST_TEXT("init"). */
#define HOST_FIELDS(...)                       \
    .fields = (const uint64_t[]){__VA_ARGS__}, \
    .field_count = sizeof((const uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t)
#define HOST_TEXT(text) .bytes = (text), .size = strlen(text)

/* The caller sets the first two, and zeroes the rest. */
struct chunk_writer {
    struct capture *capture;
    /* What all its chunks share: word_size, elf_machine, clock and ticks_per_second; to add to
     * another's recording, also its IDs and a lane. */
    struct sonde_chunk_header header;

    uint32_t description_count;
    SONDE_ARRAY(struct chunk_lane *) lanes; /* by CPU */
};

/* Comes first, and again at the end with a stop time. With SONDE_HAS_EXACT_STACKS among the flags,
 * frames are read as they are written, and not as a walk of frame pointers that needs repair. */
void chunk_writer_describe(struct chunk_writer *writer,
                           const uint64_t fields[SONDE_DESCRIPTION_FIELDS]);
void chunk_writer_add(struct chunk_writer *writer, const struct host_record *record);
/* Writes out the chunks that are still open: before the last description, for one. */
void chunk_writer_flush(struct chunk_writer *writer);
/* Flushes, and frees everything. */
void chunk_writer_close(struct chunk_writer *writer);

#endif
