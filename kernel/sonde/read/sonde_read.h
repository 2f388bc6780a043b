/* The core's reading half: turns chunks into records in time order, and those into the JSON dump.
 * It takes no locks, and calls nothing but the callbacks that it is given. To serve a dump:
 *
 *     struct sonde_reader *reader = sonde_reader_new(&memory, NULL, NULL);
 *     sonde_reader_add_all(reader, chunks, size);
 *     struct sonde_dump *dump = sonde_dump_new(&memory, sonde_reader_start(reader));
 *     while ((count = sonde_dump_read(dump, buffer, sizeof buffer)) > 0)
 *         ...
 *     sonde_dump_free(dump);
 *     sonde_reader_free(reader);
 *
 * Each of these passes on a NULL from the one before, so only the last count needs a check. */
#ifndef SONDE_READ_H
#define SONDE_READ_H

#include "../format.h"

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* `allocate` may return NULL, and need not zero. A reader takes about 40 KiB, 24 bytes for each
 * chunk, and room for the strings and for one record of each writer. */
struct sonde_read_memory {
    void *(*allocate)(void *context, size_t size);
    void (*release)(void *context, void *memory, size_t size);
    void *context;
};

struct sonde_slice {
    const uint8_t *bytes;
    size_t size;
};

/* Chunks */

enum sonde_chunk_verdict {
    SONDE_CHUNK_IS_GOOD, /* or still open, and so unverified */
    SONDE_CHUNK_IS_ABSENT,
    SONDE_CHUNK_IS_CUT,
    SONDE_CHUNK_IS_DAMAGED,
    SONDE_CHUNK_IS_NEWER /* its checksum holds, but its version is above ours */
};

/* Judges what stands at `bytes`, at any alignment, and copies its header out if it has one. */
enum sonde_chunk_verdict sonde_check_chunk(const void *bytes, size_t available,
                                           struct sonde_chunk_header *header);

/* Records */

/* A stack's kernel or user part, as the format describes it. */
struct sonde_raw_part {
    uint64_t pc;
    uint64_t hints[SONDE_HINT_SLOTS + 1]; /* those in `hint_mask`, lowest bit first */
    uint64_t *callers;                    /* outermost first */
    uint32_t caller_count;
    uint8_t hint_mask;
    uint8_t end; /* SONDE_WALK_CUT or SONDE_WALK_BAD_POINTER */
    bool is_copied;
    uint64_t register_mask;
    struct sonde_slice registers; /* a varint for each */
    struct sonde_slice copy;
};

enum {
    SONDE_KERNEL_PART,
    SONDE_USER_PART,
    SONDE_PARTS
};

#define SONDE_SET_OF_ALL (SONDE_SET_OF_EVENTS + SONDE_SET_OF_MARKS)
/* In a set, where no tally can be asked for: stacks, the ends of pairs and traces may be left out,
 * which is quicker. */
#define SONDE_IN_OUTLINE SONDE_SET_OF(SONDE_RECORD_TALLY)
#define SONDE_RECORD_FIELDS 32

/* An event in its paired form, or a mark (loss, run time). Its fields are those of its row, with
 * differences and signs undone and ticks turned into nanoseconds. */
struct sonde_record {
    uint32_t type, cpu;
    uint64_t time_ns, pid, tid;
    uint32_t present; /* a bit for each field that has a value; the others read as 0 */
    uint64_t fields[SONDE_RECORD_FIELDS];
    struct sonde_slice text;                         /* a name; a provider's texts */
    struct sonde_slice data;                         /* a build ID; a range of the trace */
    const struct sonde_raw_part *parts[SONDE_PARTS]; /* NULL where it has none */
};

static inline bool sonde_has_field(const struct sonde_record *record, unsigned index)
{
    return record->present >> index & 1;
}

static inline uint64_t sonde_field(const struct sonde_record *record, unsigned index)
{
    return sonde_has_field(record, index) ? record->fields[index] : 0;
}

static inline void sonde_set_field(struct sonde_record *record, unsigned index, uint64_t value)
{
    record->fields[index] = value;
    record->present |= (uint32_t)1 << index;
}

/* Names for the places of fields, for the types that have code of their own. */
/* clang-format off */
enum { SONDE_AT_POINTER, SONDE_AT_SIZE };
enum { SONDE_AT_FLAGS, SONDE_AT_PARENT };
enum { SONDE_AT_STATUS };
enum { SONDE_AT_MAP_START = 1, SONDE_AT_MAP_SIZE, SONDE_AT_MAP_OFFSET, SONDE_AT_MAP_ID_SIZE };
enum { SONDE_AT_NEXT_PID, SONDE_AT_NEXT_TID, SONDE_AT_REASON, SONDE_AT_RESUMED, SONDE_AT_RESUMED_CPU };
enum { SONDE_AT_FAULT_ADDRESS, SONDE_AT_FAULT_ACCESS };
enum { SONDE_AT_CALLED, SONDE_AT_RESULT, SONDE_AT_DURATION, SONDE_AT_ARGUMENTS }; /* syscall, probe */
enum { SONDE_AT_SIGN_NAME, SONDE_AT_SIGN_VALUE, SONDE_AT_SIGN_KIND, SONDE_AT_SIGN_RUN, SONDE_AT_SIGN_OWN };
enum { SONDE_AT_FILE_KIND, SONDE_AT_FILE_DURATION, SONDE_AT_FILE_RESULT, SONDE_AT_FILE_FD,
       SONDE_AT_FILE_DIRFD, SONDE_AT_FILE_OPTIONS, SONDE_AT_FILE_MODE, SONDE_AT_FILE_OFFSET,
       SONDE_AT_FILE_SIZE, SONDE_AT_FILE_BUFFER, SONDE_AT_FILE_NAME };
enum { SONDE_AT_DEFINITION, SONDE_AT_VALUES };
enum { SONDE_AT_AUX_KIND, SONDE_AT_AUX_OFFSET, SONDE_AT_AUX_SIZE, SONDE_AT_AUX_LOST };
enum { SONDE_AT_INTERRUPT_NUMBER };
enum { SONDE_AT_WOKEN_PID, SONDE_AT_WOKEN_TID, SONDE_AT_WAKING_INTERRUPT };
enum { SONDE_AT_LOCK_PHASE, SONDE_AT_LOCK_KIND, SONDE_AT_LOCK };
enum { SONDE_AT_PRIORITY };
enum { SONDE_AT_NAME_KIND, SONDE_AT_NAME_NUMBER };
enum { SONDE_AT_LOST_TYPE, SONDE_AT_LOST_COUNT, SONDE_AT_LOST_DURATION };
/* clang-format on */

/* The description's fields, with times in nanoseconds, and then these. */
enum sonde_summary_field {
    SONDE_SUMMARY_VERSION = SONDE_DESCRIPTION_FIELDS,
    SONDE_SUMMARY_WORD_SIZE,
    SONDE_SUMMARY_ELF_MACHINE,
    SONDE_SUMMARY_CLOCK,
    SONDE_SUMMARY_TICKS_PER_SECOND,
    SONDE_SUMMARY_CHUNKS,
    SONDE_SUMMARY_DAMAGED_CHUNKS,
    SONDE_SUMMARY_UNVERIFIED_CHUNKS,
    SONDE_SUMMARY_UNKNOWN_EVENTS
};

/* A recording as a stream of records, whatever it is read from. */
struct sonde_source {
    struct sonde_record summary; /* its `data` is the kernel's build ID */
    uint64_t events[SONDE_TYPE_LIMIT], lost[SONDE_TYPE_LIMIT];
    size_t string_count;
    bool has_failed; /* memory ran out, or a chunk could not be fetched again */

    /* Starts again. Only records of the types in the set follow. */
    void (*rewind)(struct sonde_source *source, uint64_t types);
    /* NULL at the end. The record lasts until the next call. */
    const struct sonde_record *(*next)(struct sonde_source *source);
    /* Empty for an unknown index. */
    struct sonde_slice (*string)(struct sonde_source *source, uint64_t index);
};

/* The reader */

#define SONDE_MAX_WRITERS 4096
#define SONDE_MAX_STRINGS ((uint32_t)1 << 20)

struct sonde_reader;

/* Copies `size` bytes of the chunk that was added with this `place`. */
typedef bool sonde_fetch_chunk(void *context, uint64_t place, void *buffer, size_t size);

/* Without `fetch`, chunks are read where they were added, and must stay there. */
struct sonde_reader *sonde_reader_new(const struct sonde_read_memory *memory,
                                      sonde_fetch_chunk *fetch, void *context);
void sonde_reader_free(struct sonde_reader *reader);

/* Adds a chunk that sonde_check_chunk() found good. All belong to one recording, in any order. */
void sonde_reader_add(struct sonde_reader *reader, const struct sonde_chunk_header *header,
                      const void *chunk, uint64_t place);
/* Counts chunks that were found but cannot be used. */
void sonde_reader_add_damaged(struct sonde_reader *reader, uint64_t count);
/* Adds a run of chunks. It ends at the first that is not good, which counts as damaged. */
void sonde_reader_add_all(struct sonde_reader *reader, const void *chunks, size_t size);

/* Has the reader show each record in outline as it first reads them, which saves its caller a walk.
 * Strings and file names' indexes are not final by then. */
typedef void sonde_record_watcher(void *context, const struct sonde_record *record);
void sonde_reader_watch(struct sonde_reader *reader, sonde_record_watcher *watcher, void *context);

/* Call it once, after the last chunk: it reads them all, and so knows the counts. The source lasts
 * as long as the reader, and is rewound for every type. NULL if it has failed. */
struct sonde_source *sonde_reader_start(struct sonde_reader *reader);

/* The JSON dump */

struct sonde_dump;

struct sonde_dump *sonde_dump_new(const struct sonde_read_memory *memory,
                                  struct sonde_source *source);
/* Fills the buffer with the next bytes. Returns how many: 0 at the end, -1 after any failure. */
ptrdiff_t sonde_dump_read(struct sonde_dump *dump, void *buffer, size_t size);
void sonde_dump_free(struct sonde_dump *dump);

/* The table of types (format/types.h) */

enum sonde_field_kind {
    SONDE_AS_UNSIGNED,
    SONDE_AS_SIGNED,
    SONDE_AS_ADDRESS,
    SONDE_AS_TICKS,    /* stored in ticks, and read in nanoseconds */
    SONDE_AS_DURATION, /* the same, for the event's own. If it is stored, the event is at its end */
    SONDE_AS_WORD,     /* one of `words`; a number if there is none for it */
    SONDE_AS_TYPE,     /* the same for the name of a type */
    SONDE_AS_FLAG,     /* true if the field has `bit`; otherwise left out */
    SONDE_AS_STRING,   /* the string with this index, for people: readers use the index */
    SONDE_AS_BOOLEAN,  /* whether the field has `bit` */
    SONDE_AS_TEXT,     /* the record's text. From here on, a kind has no number of its own */
    SONDE_AS_HEX,      /* its data */
    SONDE_AS_BASE64,   /* its data */
    SONDE_AS_ARGUMENTS, /* an array of the fields from here on */
    SONDE_AS_PROVIDED   /* an object of the values that a provider's definition names */
};

/* A field's traits. Without any, it is stored as it is, and reads as 0 if the writer left it off.
 */
enum {
    SONDE_ZIGZAG = 1,
    SONDE_OPTIONAL = 2,   /* it is absent if the writer left it off */
    SONDE_DERIVED = 4,    /* it is not stored: the reader finds it, often in the partner */
    SONDE_DUMP_ONLY = 8,  /* `script`, the exports and the page leave it out */
    SONDE_NOT_DUMPED = 16 /* only they have it */
};

struct sonde_type_field {
    const char *name;
    uint8_t kind, index, traits, bit;
    const char *words;
    const char *unit; /* NULL unless the field is a weight */
};

struct sonde_row {
    const char *name;
    uint32_t mask;
    uint8_t role, partner;
    const struct sonde_type_field *fields; /* up to a NULL name */
};

/* For a number that is not in use, a row with the name "" and no fields. The fields of
 * SONDE_RECORD_DESCRIPTION are the summary's. */
const struct sonde_row *sonde_type_row(uint32_t type);
/* SONDE_TYPE_LIMIT if no type has this name. */
uint32_t sonde_type_named(const char *name, size_t size);
/* What `-t NAME` selects, where the name may be "all"; 0 if there is no such choice. */
uint32_t sonde_mask_named(const char *name, size_t size);
/* The word for a value of a field that has words or names a type, or NULL. */
const char *sonde_word_for(const struct sonde_type_field *field, uint64_t value);
/* The word that the dump has for a field of a record of this type, or NULL. */
const char *sonde_word_in(const struct sonde_record *record, uint32_t type, unsigned index);

/* Helpers for those who interpret records */

/* Frames up to the next interrupt frame: an exact pc, its hints, and return addresses. */
struct sonde_raw_run {
    uint64_t pc;
    uint64_t hints[SONDE_HINT_SLOTS + 1];
    uint8_t hint_mask;
    const uint64_t *callers; /* outermost first */
    uint32_t caller_count;
    uint32_t outside; /* words of the part beyond this run: 0 for the outermost */
};

/* From the inside out. sonde_next_run() is false after the outermost. */
void sonde_first_run(const struct sonde_record *record, unsigned which, unsigned word_size,
                     struct sonde_raw_run *run);
bool sonde_next_run(const struct sonde_raw_part *part, unsigned word_size,
                    struct sonde_raw_run *run);

/* Takes the next "name:type" off a provider's definition; the first call also drops its head.
 * Returns the type's letter, or 0 after the last. */
char sonde_next_provided(struct sonde_slice *definition, struct sonde_slice *name);

/* The length of the valid UTF-8 character at `text`, or 0 if there is none. */
size_t sonde_utf8_decode(const char *text, size_t size, uint32_t *character);

/* Takes a varint off the front. False if there is none. */
bool sonde_take_varint(struct sonde_slice *from, uint64_t *value);

static inline uint64_t sonde_unzigzag(uint64_t value)
{
    return value >> 1 ^ (0 - (value & 1));
}

/* value * multiplier / divisor, rounded down, at most 2^64 - 1: between ticks and nanoseconds. */
uint64_t sonde_scale(uint64_t value, uint64_t multiplier, uint64_t divisor);

#define SONDE_NS_PER_SECOND 1000000000u

#ifdef __cplusplus
}
#endif

#endif
