/* The bytes of a recording, for writers and readers alike. meta/docs/format.md is the text. */
#ifndef SONDE_FORMAT_H
#define SONDE_FORMAT_H

#include "format/types.h"

#include <stddef.h>

#define SONDE_FORMAT_VERSION 2

/* "\x89SONDE\r\n", as two little-endian words. */
#define SONDE_MAGIC_LOW 0x4e4f5389u
#define SONDE_MAGIC_HIGH 0x0a0d4544u

#define SONDE_MAX_CHUNK_SIZE 65536 /* header included */
#define SONDE_MAX_DEPTH 1024
#define SONDE_MAX_FIELDS 127
#define SONDE_MAX_BUILD_ID 32
#define SONDE_HIDDEN_ADDRESS 0xdeadc0deu

struct sonde_chunk_header {
    uint32_t magic[2];
    uint8_t version;
    uint8_t word_size; /* 4 or 8 */
    uint8_t kind;      /* enum sonde_chunk_kind */
    uint8_t seal;      /* enum sonde_seal */
    uint16_t cpu;
    uint8_t lane;     /* a nesting level, or SONDE_LANE_* */
    uint8_t clock;    /* enum sonde_clock */
    uint32_t boot_id; /* with recording_id, names the recording */
    uint32_t recording_id;
    uint32_t sequence; /* from 0, per kind, CPU and lane */
    uint32_t length;   /* of the payload that follows */
    uint64_t base_time;
    uint64_t ticks_per_second;
    uint16_t elf_machine;
    uint16_t reserved;
    uint32_t checksum;
};

enum sonde_chunk_kind {
    SONDE_CHUNK_RECORDS = 0,
    SONDE_CHUNK_DESCRIPTION = 1, /* one SONDE_RECORD_DESCRIPTION; the highest sequence holds */
    SONDE_CHUNK_LEDGER = 2,      /* struct sonde_ledger_times, then a word for each counted type */
    SONDE_CHUNK_WATERMARK = 3,   /* empty: no record before base_time follows */
    SONDE_CHUNK_AUX = 4          /* a 64-bit offset in the trace, then the bytes from there */
};

#define SONDE_AUX_OFFSET_SIZE 8

/* Four bits apart, so that one flipped bit cannot turn one into another. */
enum sonde_seal {
    SONDE_OPEN = 0x0f,   /* being written: no checksum */
    SONDE_SEALED = 0xf0, /* checksummed by the kernel that wrote it */
    SONDE_RESCUED = 0x3c /* found open in a dead kernel and checksummed then: unverified */
};

enum {
    SONDE_LANE_STATE = 0x80,   /* what gives addresses meaning */
    SONDE_LANE_REFUSED = 0x81, /* only a ledger: events nested too deep for any writer */
    SONDE_LANE_ENDING = 0x82   /* the host's, for how the run ended */
};

enum sonde_clock {
    SONDE_CLOCK_WALL = 0,
    SONDE_CLOCK_INSTRUCTIONS = 1
};

struct sonde_ledger_times {
    uint64_t last_event; /* recorded or dropped */
    uint64_t first_drop; /* since the writer last had a chunk; 0 if none */
};

/*
 * A tally record that has no fields, as a kernel writes it at the start of a chunk. Its bytes are
 * these times, a word for each of some types, and then a byte for each, which says the type.
 */
struct sonde_tally {
    uint64_t head; /* the record up to its bytes, with its varints padded */
    struct sonde_ledger_times times;
};

/* A record: tag, field count, time, fields, then bytes and a stack if the tag says so. */
enum {
    SONDE_TAG_TYPE = 0x3f,
    SONDE_TAG_STACK = 0x40,
    SONDE_TAG_BYTES = 0x80
};

/*
 * A heap event's pointer and a fault's address are stored as a zigzag-coded difference from the
 * last in the chunk. These are the running values.
 */
enum {
    SONDE_LAST_HEAP,
    SONDE_LAST_KERNEL_HEAP,
    SONDE_LAST_FAULT,
    SONDE_LAST_ADDRESSES
};

/* The flags of mapping, process and thread events. */
enum {
    SONDE_RESTATED = 1,   /* it describes what was there already */
    SONDE_EXECUTABLE = 2, /* a mapping of code */
    SONDE_IN_KERNEL = 4,  /* a mapping in the kernel, such as a module: every process has it */
    SONDE_UNFOLLOWED = 8  /* an exec of a set-id program: the recording leaves this process */
};

/* Whose stack a run's ending lists. A call or a trap is one of the last before the end. */
enum sonde_last_role {
    SONDE_LAST_OF_CPU = 0,
    SONDE_LAST_OF_THREAD = 1,
    SONDE_LAST_CALL = 2,
    SONDE_LAST_TRAP = 3,
    SONDE_LAST_OF_FAULT = 4 /* one frame: where a fault that led to the end was taken */
};

/* A flag of such a stack's frames, beside SONDE_IN_KERNEL. */
enum {
    SONDE_IS_RETURN = 1
};

enum sonde_switch_reason {
    SONDE_PREEMPTED = 0,
    SONDE_BLOCKED = 1,
    SONDE_EXITED = 2,
    SONDE_SWITCH_REASON = 3,
    SONDE_SWITCH_FOLLOWED = 4 /* the next thread is in the recording, and owns the next records */
};

enum sonde_access {
    SONDE_ACCESS_READ = 0,
    SONDE_ACCESS_WRITE = 1,
    SONDE_ACCESS_EXECUTE = 2,
    SONDE_ACCESS_UNKNOWN = 3
};

enum sonde_signpost_kind {
    SONDE_INSTANT = 0,
    SONDE_SPAN_BEGIN = 1,
    SONDE_SPAN_END = 2
};

enum sonde_file_operation {
    SONDE_FILE_OPEN = 0,
    SONDE_FILE_CLOSE = 1,
    SONDE_FILE_READ = 2,
    SONDE_FILE_PREAD = 3,
    SONDE_FILE_PREADV = 4,
    SONDE_FILE_WRITE = 5
};

enum sonde_lock_phase {
    SONDE_LOCK_WAIT = 0,
    SONDE_LOCK_TAKEN = 1,
    SONDE_LOCK_RELEASED = 2,
    SONDE_LOCK_STOPPED_WAITING = 3 /* the wait is over, and the waiter holds nothing */
};

enum sonde_lock_kind {
    SONDE_SPINLOCK = 0,
    SONDE_MUTEX = 1,
    SONDE_QUEUE = 2,
    SONDE_FUTEX = 3,
    SONDE_SEMAPHORE = 4
};

enum sonde_name_kind {
    SONDE_NAME_OF_SYSCALL = 0,
    SONDE_NAME_OF_INTERRUPT = 1,
    SONDE_NAME_OF_OBJECT = 2, /* such as a lock, by its address */
    SONDE_NAME_KINDS
};

enum sonde_trace_kind {
    SONDE_TRACE_BTS = 1,
    SONDE_TRACE_PT = 2
};

/* A reading of one thread's running totals. Only differences between readings mean anything. */
enum sonde_run_time_field {
    SONDE_RUN_TIME_IS_BASELINE, /* 1: what came since the last reading was not recorded */
    SONDE_RUN_TIME_TICKS,       /* on a CPU, the profiler's own included */
    SONDE_RUN_TIME_OWN_TICKS,   /* in the profiler */
    /* Present where the port counts them. */
    SONDE_RUN_TIME_SWITCHES,
    SONDE_RUN_TIME_FAULTS,
    SONDE_RUN_TIME_SYSCALLS,
    SONDE_RUN_TIME_INSTRUCTIONS,
    SONDE_RUN_TIME_CYCLES,
    SONDE_RUN_TIME_FIELDS
};

enum sonde_description_field {
    SONDE_DESCRIBE_FLAGS, /* SONDE_IS_* */
    SONDE_DESCRIBE_MASK,  /* every type that was on at some time */
    SONDE_DESCRIBE_MODE,
    SONDE_DESCRIBE_SAMPLING,
    SONDE_DESCRIBE_RATE_HZ,
    SONDE_DESCRIBE_DEPTH,
    SONDE_DESCRIBE_STACK_COPY_SIZE,
    SONDE_DESCRIBE_CPUS,
    SONDE_DESCRIBE_ROOT_PID,
    SONDE_DESCRIBE_KERNEL_TEXT, /* where the kernel's code was loaded; 0 if unknown or hidden */
    SONDE_DESCRIBE_KERNEL_TEXT_SIZE,
    SONDE_DESCRIBE_START_TIME,
    SONDE_DESCRIBE_STOP_TIME,     /* 0 while it is on */
    SONDE_DESCRIBE_SAMPLE_SOURCE, /* enum sonde_sample_source */
    SONDE_DESCRIBE_SAMPLE_PERIOD, /* counts between samples, where the source is a counter */
    SONDE_DESCRIPTION_FIELDS
};

enum {
    SONDE_IS_SYSTEM_WIDE = 1,
    SONDE_IS_UNPRIVILEGED = 2,  /* kernel addresses are hidden */
    SONDE_IS_LINUX_ABI = 4,     /* syscall numbers are Linux's for this CPU */
    SONDE_HAS_EXACT_STACKS = 8, /* they were not walked by frame pointers, so need no repair */
    SONDE_OMITS_CHILDREN = 16,
    SONDE_STARTS_LATE = 0x400 /* what lies before the start time is left out */
};

enum sonde_mode {
    SONDE_FILL = 0,  /* stop when full */
    SONDE_RING = 1,  /* keep the newest */
    SONDE_STREAM = 2 /* a reader drains it meanwhile */
};

enum sonde_sampling {
    SONDE_SAMPLING_NONE = 0,
    SONDE_SAMPLING_INTERRUPT = 1, /* blind while interrupts are masked */
    SONDE_SAMPLING_NMI = 2,
    SONDE_SAMPLING_DEBUGGER = 3 /* stopped from outside, through a gdb stub */
};

enum sonde_sample_source {
    SONDE_ON_TIME = 0,
    SONDE_ON_INSTRUCTIONS = 1,
    SONDE_ON_CYCLES = 2
};

/* A stack begins with one byte: the kernel part's bits, and above them the user part's. */
enum {
    SONDE_PART_WALKED = 1, /* present; the next three say what differs from its last value */
    SONDE_PART_PC = 2,
    SONDE_PART_HINTS = 4,
    SONDE_PART_CALLERS = 8,
    SONDE_PART_COPIED = 2, /* as the whole four bits: registers and a copy of the stack */
    SONDE_PART_ALONE = 4,  /* as the whole four bits: a pc, as a difference from the last such */
    SONDE_USER_PART_SHIFT = 4
};

/* A hint mask has bit N for the word at sp + N words, and this bit for the link register. */
enum {
    SONDE_HINT_SLOTS = 6,
    SONDE_HINT_LINK = 1 << SONDE_HINT_SLOTS
};

/* How a walk ended, if not at the outermost frame. */
enum {
    SONDE_WALK_CUT = 1,         /* at the depth limit */
    SONDE_WALK_BAD_POINTER = 2, /* at a frame pointer that could not be one */
    SONDE_WALK_FLAG_BITS = 2
};

/* Among kernel callers, the word ~mask announces an interrupted pc and the hints in that mask. */
#define SONDE_INTERRUPT_MARKERS 128

/* A serial log's line is "@sonde:ID:OFFSET:BASE64:CHECK@", for this many bytes of a chunk. */
#define SONDE_LOG_PREFIX "@sonde:"
#define SONDE_LOG_LINE_BYTES 72

#endif
