/* The profiling syscalls, as programs and kernels both see them. */
#ifndef SONDE_CALLS_H
#define SONDE_CALLS_H

#include "options.h"

/* A pid of -1 is the whole system. Errors are returned negated, with Linux's numbers. */
enum sonde_call {
    /* (pid, mask): SONDE_CALL_START with every other option at its default. */
    SONDE_CALL_ENABLE = 1000,
    SONDE_CALL_DISABLE = 1001,     /* (pid) */
    SONDE_CALL_FREE_BUFFER = 1002, /* (pid) */
    /* (type, arg1, arg2), where type is the mask bit of malloc (size, pointer), free (pointer) or
     * signpost (string, any value), or one of SONDE_PERF_*. Any other type is EINVAL. */
    SONDE_CALL_EVENT = 1003,
    /* (text, size) -> index. Index 0 is the empty string, and the answer while nothing records. */
    SONDE_CALL_REGISTER_STRING = 1004,
    /* (pid, const struct sonde_options *). Where the pid has a recording already, its mask
     * changes, and its events and other options stay. */
    SONDE_CALL_START = 1005,
    /* (pid, buffer, size, flags) -> bytes. Moves whole chunks out of the recording; written one
     * after the other they are a .sonde file. It waits for some (EINTR on a signal): in stream mode
     * for a second at most, else until the recording is off. 0 means that it is off and all is
     * read. A buffer of SONDE_MAX_CHUNK_SIZE always holds a chunk; too small a one is EINVAL. */
    SONDE_CALL_READ = 1006,
    SONDE_CALL_STATUS = 1007, /* (pid, struct sonde_status *), whose size the caller sets */
    /* (pid, const struct sonde_probe_request *). Adds a probe to the caller's own recording, and
     * turns its probe events on. It is refused with ENXIO outside code, ENOEXEC for an instruction
     * that cannot be displaced, and EDEADLK for code that a probe itself runs. */
    SONDE_CALL_PROBE = 1008,
    /* (pid, text, size). Replaces the recording's selection of providers: see selection.h. */
    SONDE_CALL_SELECT = 1010,
    /* (definition, const struct sonde_event_value *). Emits a provider's event, from a registered
     * string and a value for each field. A bad definition gives EINVAL and an unknown event. */
    SONDE_CALL_PROVIDE = 1011,
    /* () -> address. Maps the thread's struct sonde_counts, and lets it read the CPU's counters. */
    SONDE_CALL_OPEN_COUNTERS = 1012
};

enum sonde_aux_call {
    /* (pid) -> address. Maps the recording's AUX area, read-only. SONDE_CALL_READ then leaves its
     * chunks out: the reader takes them from there, after each read. */
    SONDE_CALL_MAP_AUX = 1020,
    /* (pid, struct sonde_aux_window *). Frees the chunks before `first`, and tells the rest. */
    SONDE_CALL_TAKE_AUX = 1021
};

#define SONDE_AUX_BLOCK_SIZE 4096u

/* Chunks are numbered from 0, and each lies at the start of block `number % block_count`. */
struct sonde_aux_window {
    uint32_t first, end;
    uint32_t block_count;
};

#define SONDE_PERF_SPAN_BEGIN (SONDE_MASK(SONDE_SIGNPOST) | 1u << 29)
#define SONDE_PERF_SPAN_END (SONDE_MASK(SONDE_SIGNPOST) | 1u << 30)
/* And for a lock in its own memory, with an enum sonde_lock_phase and the address. */
#define SONDE_PERF_OWN_LOCK (SONDE_MASK(SONDE_LOCK) | 1u << 29)

/* For each user but root. */
#define SONDE_USER_BUFFER_CAP ((uint32_t)64 << 20)
#define SONDE_USER_RECORDING_CAP 16

#define SONDE_MAX_STRING_SIZE 1024
#define SONDE_USER_STRING_CAP 1024 /* distinct strings for each user, root too */

enum sonde_read_flag {
    SONDE_READ_NOW = 1 /* flush what is being written, and never wait: EAGAIN if there is nothing */
};

#define SONDE_MAX_PROBES 2048 /* in one recording */

enum sonde_probe_flag {
    SONDE_PROBE_RETURNS = 1,
    SONDE_PROBE_IN_KERNEL = 2,       /* for root alone */
    SONDE_PROBE_RETURNS_TWICE = 4,   /* it is setjmp: a second return ends the calls made since */
    SONDE_PROBE_ALLOCATOR_SHIFT = 3, /* the four bits from here hold a sonde_allocator, or 0 */
    SONDE_PROBE_FLAGS = 127
};

/* A probe on a function of this shape gives malloc and free events, and no others. */
enum sonde_allocator {
    SONDE_ALLOCATOR_MALLOC = 1,
    SONDE_ALLOCATOR_CALLOC,
    SONDE_ALLOCATOR_REALLOC,
    SONDE_ALLOCATOR_MEMALIGN,
    SONDE_ALLOCATOR_POSIX_MEMALIGN,
    SONDE_ALLOCATOR_FREE,
    SONDE_ALLOCATOR_NEW,   /* it calls one of those, whose event gets this call's stack */
    SONDE_ALLOCATOR_UNSEEN /* what it allocates is left out */
};

struct sonde_probe_request {
    uint32_t size;
    uint32_t flags;
    uint64_t place; /* of the function: an address in the kernel, or an offset in the file */
    uint64_t name;  /* the address of its text. A probe with an empty name records nothing */
    uint32_t name_size;
    int32_t fd; /* the file, open for reading */
};

#define SONDE_MAX_EVENT_FIELDS 16
#define SONDE_MAX_EVENT_TEXT 512 /* bytes in one event. A text that is cut ends in three dots */

struct sonde_event_value {
    uint64_t value; /* of a text, its size */
    uint64_t text;  /* its address */
};

/* A thread's counters. Instructions and cycles are those of user mode, up to its last trap. */
struct sonde_counts {
    uint64_t switches, faults, syscalls, instructions, cycles;
    /* While it runs, its count is the CPU's register less this. Every trap changes it. */
    uint64_t instruction_offset, cycle_offset;
    uint64_t has_pmu;
};

struct sonde_status {
    uint32_t size;
    uint32_t is_on;
    uint64_t event_mask;
    uint64_t buffer_size;
    uint64_t events;  /* all that happened, lost ones too */
    uint64_t dropped; /* for want of room; what a ring overwrote shows only in the dump */
};

#endif
