/*
 * The table of record types. The decoder, the JSON dump, `script`, the exports, the page and the
 * lists of types all follow from it. A row's number is public, and never changes.
 */
#ifndef SONDE_TYPES_H
#define SONDE_TYPES_H

#include <stdbool.h>
#include <stdint.h>

/* A record's tag has six bits for its type. */
#define SONDE_TYPE_LIMIT 64

enum sonde_role {
    SONDE_ROLE_LISTED,     /* an event that `profile --list` shows and `-t all` selects */
    SONDE_ROLE_EVENT,      /* an event that comes with another, by an option, or from the host */
    SONDE_ROLE_MARK,       /* no event, but kept in the dump's `marks` */
    SONDE_ROLE_THREAD_END, /* it ends its thread's last record of the partner's type */
    SONDE_ROLE_CPU_END,    /* it ends its CPU's open record of that type with the same field 0 */
    SONDE_ROLE_INTERNAL    /* only the decoder looks at it */
};

#define SONDE_MASK(bit) ((uint32_t)1 << (bit))
/* mmap to thread_exit: recorded whatever the mask says. */
#define SONDE_MASK_STATE (SONDE_MASK(10) - SONDE_MASK(3))

/*
 * ROW(constant, number, name, role, mask, partner, fields...)
 *
 * A recording takes the type if it has any bit of `mask`; 0 is for types that no kernel counts.
 * The partner is the type that ends or undoes this one, or the reverse, or else the type itself.
 * A field has a kind, its key in the dump, and its place among the record's numbers:
 *
 *     SONDE_AS(kind, key, place)               the kinds are in read/sonde_read.h
 *     SONDE_AS_WITH(kind, key, place, traits)  and so are the traits
 *     SONDE_AS_ONE_OF(key, place, words)       a word for each value, each ended by \0
 *     SONDE_AS_BIT(key, place, bit)            true, or left out
 *     SONDE_AS_WEIGHT(key, place, unit)        what the event weighs, under the name `key`
 */
/* clang-format off */
#define SONDE_TYPES(ROW) \
    ROW(SAMPLE, 0, "sample", LISTED, SONDE_MASK(0), SAMPLE, SONDE_NO_FIELDS) \
    ROW(MALLOC, 1, "malloc", LISTED, SONDE_MASK(1), FREE, \
        SONDE_AS(ADDRESS, "ptr", 0), SONDE_AS(UNSIGNED, "size", 1)) \
    ROW(FREE, 2, "free", LISTED, SONDE_MASK(2), MALLOC, SONDE_AS(ADDRESS, "ptr", 0)) \
    /* Field 4 is the size of the build ID, which precedes the name in the bytes. */ \
    ROW(MMAP, 3, "mmap", LISTED, SONDE_MASK(3), MUNMAP, \
        SONDE_AS(ADDRESS, "ptr", 1), SONDE_AS(UNSIGNED, "size", 2), SONDE_AS(TEXT, "name", 0), \
        SONDE_AS(UNSIGNED, "offset", 3), SONDE_AS(HEX, "build_id", 0), \
        SONDE_FIELD(BOOLEAN, "is_code", 0, SONDE_DUMP_ONLY, SONDE_EXECUTABLE, NULL, NULL), \
        SONDE_AS_BIT("in_kernel", 0, SONDE_IN_KERNEL), SONDE_AS_BIT("restated", 0, SONDE_RESTATED)) \
    ROW(MUNMAP, 4, "munmap", LISTED, SONDE_MASK(4), MMAP, \
        SONDE_AS(ADDRESS, "ptr", 1), SONDE_AS(UNSIGNED, "size", 2), \
        SONDE_AS_BIT("in_kernel", 0, SONDE_IN_KERNEL)) \
    ROW(PROCESS_CREATE, 5, "process_create", LISTED, SONDE_MASK(5), PROCESS_EXIT, \
        SONDE_AS(UNSIGNED, "parent_pid", 1), SONDE_AS(TEXT, "executable", 0), \
        SONDE_AS_BIT("unfollowed", 0, SONDE_UNFOLLOWED), SONDE_AS_BIT("restated", 0, SONDE_RESTATED)) \
    ROW(PROCESS_EXEC, 6, "process_exec", LISTED, SONDE_MASK(6), PROCESS_EXEC, \
        SONDE_AS(TEXT, "executable", 0), \
        SONDE_AS_BIT("unfollowed", 0, SONDE_UNFOLLOWED), SONDE_AS_BIT("restated", 0, SONDE_RESTATED)) \
    ROW(PROCESS_EXIT, 7, "process_exit", LISTED, SONDE_MASK(7), PROCESS_CREATE, \
        SONDE_AS(SIGNED, "status", 0)) \
    ROW(THREAD_CREATE, 8, "thread_create", LISTED, SONDE_MASK(8), THREAD_EXIT, \
        SONDE_AS(UNSIGNED, "parent_tid", 1), SONDE_AS_WITH(TEXT, "name", 0, SONDE_DUMP_ONLY), \
        SONDE_AS_BIT("restated", 0, SONDE_RESTATED)) \
    ROW(THREAD_EXIT, 9, "thread_exit", LISTED, SONDE_MASK(9), THREAD_CREATE, SONDE_NO_FIELDS) \
    /* The reason may have SONDE_SWITCH_FOLLOWED added. */ \
    ROW(CONTEXT_SWITCH, 10, "context_switch", LISTED, SONDE_MASK(10), RECORD_SWITCH_IN, \
        SONDE_AS(UNSIGNED, "next_pid", 0), SONDE_AS(UNSIGNED, "next_tid", 1), \
        SONDE_AS_ONE_OF("reason", 2, "preempted\0blocked\0exited\0"), \
        SONDE_AS_WITH(UNSIGNED, "resumed_ns", 3, SONDE_DERIVED), \
        SONDE_AS_WITH(UNSIGNED, "resumed_cpu", 4, SONDE_DERIVED), \
        SONDE_AS_WITH(DURATION, "duration_ns", 5, SONDE_DERIVED | SONDE_NOT_DUMPED)) \
    ROW(KMALLOC, 11, "kmalloc", LISTED, SONDE_MASK(11), KFREE, \
        SONDE_AS(ADDRESS, "ptr", 0), SONDE_AS(UNSIGNED, "size", 1)) \
    ROW(KFREE, 12, "kfree", LISTED, SONDE_MASK(12), KMALLOC, \
        SONDE_AS(ADDRESS, "ptr", 0), SONDE_AS(UNSIGNED, "size", 1)) \
    ROW(PAGE_FAULT, 13, "page_fault", LISTED, SONDE_MASK(13), PAGE_FAULT, \
        SONDE_AS(ADDRESS, "address", 0), \
        SONDE_AS_ONE_OF("access", 1, "read\0write\0execute\0unknown\0")) \
    ROW(SYSCALL, 14, "syscall", LISTED, SONDE_MASK(14), RECORD_SYSCALL_EXIT, \
        SONDE_AS(UNSIGNED, "number", 0), SONDE_AS_WITH(SIGNED, "result", 1, SONDE_DERIVED), \
        SONDE_AS_WITH(DURATION, "duration_ns", 2, SONDE_DERIVED)) \
    ROW(SIGNPOST, 15, "signpost", LISTED, SONDE_MASK(15), SIGNPOST, \
        SONDE_AS(UNSIGNED, "arg1", 0), SONDE_AS(UNSIGNED, "arg2", 1), \
        SONDE_AS_ONE_OF("phase", 2, "instant\0begin\0end\0"), \
        SONDE_AS_WITH(TICKS, "total_ns", 3, SONDE_OPTIONAL), \
        SONDE_AS_WITH(TICKS, "total_overhead_ns", 4, SONDE_OPTIONAL)) \
    /* The bytes are the path. */ \
    ROW(FILESYSTEM, 16, "filesystem", LISTED, SONDE_MASK(16), FILESYSTEM, \
        SONDE_AS_ONE_OF("fs_event_type", 0, "open\0close\0read\0pread\0preadv\0write\0"), \
        SONDE_AS_WITH(STRING, "filename", 10, SONDE_DERIVED | SONDE_NOT_DUMPED), \
        SONDE_AS_WITH(UNSIGNED, "filename_index", 10, SONDE_DERIVED | SONDE_DUMP_ONLY), \
        SONDE_AS_WITH(SIGNED, "fd", 3, SONDE_ZIGZAG), SONDE_AS_WITH(SIGNED, "dirfd", 4, SONDE_ZIGZAG), \
        SONDE_AS(UNSIGNED, "options", 5), SONDE_AS(UNSIGNED, "mode", 6), \
        SONDE_AS(UNSIGNED, "offset", 7), SONDE_AS(UNSIGNED, "size", 8), \
        SONDE_AS(ADDRESS, "buffer_ptr", 9), SONDE_AS_WITH(SIGNED, "result", 2, SONDE_ZIGZAG), \
        SONDE_AS(DURATION, "durationNs", 1)) \
    /* After the function, a call has 0 and its arguments. A return has 1, the result, the \
     * duration, and the ticks since the call's record if those differ. */ \
    ROW(PROBE, 17, "probe", EVENT, SONDE_MASK(17), PROBE, \
        SONDE_AS(STRING, "function", 0), SONDE_AS_WITH(UNSIGNED, "function_index", 0, SONDE_DUMP_ONLY), \
        SONDE_AS_WITH(ARGUMENTS, "arguments", 3, SONDE_DERIVED), \
        SONDE_AS_WITH(SIGNED, "result", 1, SONDE_DERIVED), \
        SONDE_AS_WITH(DURATION, "duration_ns", 2, SONDE_DERIVED)) \
    ROW(PROVIDER, 18, "provider", EVENT, SONDE_MASK(18), PROVIDER, \
        SONDE_AS(STRING, "definition", 0), SONDE_AS(UNSIGNED, "definition_index", 0), \
        SONDE_AS_WITH(PROVIDED, "fields", 1, SONDE_DERIVED)) \
    ROW(AUX, 19, "aux", EVENT, SONDE_MASK(19), AUX, \
        SONDE_AS_ONE_OF("format", 0, "none\0bts\0pt\0"), SONDE_AS(UNSIGNED, "offset", 1), \
        SONDE_AS(UNSIGNED, "size", 2), SONDE_AS(UNSIGNED, "lost_bytes", 3), \
        SONDE_AS_WITH(BASE64, "data", 0, SONDE_DUMP_ONLY)) \
    /* The reader makes these from the tallies. */ \
    ROW(RECORD_LOST, 20, "lost", MARK, 0, RECORD_LOST, \
        SONDE_AS(TYPE, "lost_type", 0), SONDE_AS(UNSIGNED, "count", 1), \
        SONDE_AS(DURATION, "duration_ns", 2)) \
    ROW(INTERRUPT, 21, "interrupt", LISTED, SONDE_MASK(21), RECORD_INTERRUPT_EXIT, \
        SONDE_AS(UNSIGNED, "number", 0), SONDE_AS(TEXT, "name", 0), \
        SONDE_AS_WITH(DURATION, "duration_ns", 1, SONDE_DERIVED)) \
    /* It is the waker's. If that is a handler, it has the handler's number and name. */ \
    ROW(WAKEUP, 22, "wakeup", LISTED, SONDE_MASK(22), WAKEUP, \
        SONDE_AS(UNSIGNED, "woken_pid", 0), SONDE_AS(UNSIGNED, "woken_tid", 1), \
        SONDE_AS_WITH(UNSIGNED, "interrupt", 2, SONDE_OPTIONAL), \
        SONDE_AS_WITH(TEXT, "interrupt_name", 0, SONDE_OPTIONAL)) \
    ROW(LOCK, 23, "lock", LISTED, SONDE_MASK(23), LOCK, \
        SONDE_AS_ONE_OF("phase", 0, "wait\0taken\0released\0stopped_waiting\0"), \
        SONDE_AS_ONE_OF("kind", 1, "spinlock\0mutex\0queue\0futex\0semaphore\0"), \
        SONDE_AS(ADDRESS, "lock", 2), SONDE_AS_WITH(TEXT, "name", 0, SONDE_OPTIONAL)) \
    ROW(RECORD_SYSCALL_EXIT, 24, "syscall_exit", THREAD_END, SONDE_MASK(14), SYSCALL, \
        SONDE_AS_WITH(SIGNED, "result", 0, SONDE_ZIGZAG)) \
    /* Its thread follows one that is not in the recording. */ \
    ROW(RECORD_SWITCH_IN, 25, "switch_in", INTERNAL, SONDE_MASK(10), CONTEXT_SWITCH, SONDE_NO_FIELDS) \
    ROW(RECORD_STRING, 26, "string", INTERNAL, SONDE_MASK_STATE, RECORD_STRING, \
        SONDE_AS(UNSIGNED, "index", 0), SONDE_AS(TEXT, "text", 0)) \
    ROW(RECORD_RUN_TIME, 27, "run_time", MARK, SONDE_MASK_STATE, RECORD_RUN_TIME, \
        SONDE_AS_BIT("baseline", 0, 1), SONDE_AS(TICKS, "total_ns", 1), \
        SONDE_AS(TICKS, "total_overhead_ns", 2), SONDE_AS_WITH(UNSIGNED, "switches", 3, SONDE_OPTIONAL), \
        SONDE_AS_WITH(UNSIGNED, "faults", 4, SONDE_OPTIONAL), \
        SONDE_AS_WITH(UNSIGNED, "syscalls", 5, SONDE_OPTIONAL), \
        SONDE_AS_WITH(UNSIGNED, "instructions", 6, SONDE_OPTIONAL), \
        SONDE_AS_WITH(UNSIGNED, "cycles", 7, SONDE_OPTIONAL)) \
    /* One stands on either side of the present state. */ \
    ROW(RECORD_RESTATE, 28, "restate", INTERNAL, SONDE_MASK_STATE, RECORD_RESTATE, \
        SONDE_AS(UNSIGNED, "is_end", 0)) \
    ROW(RECORD_INTERRUPT_EXIT, 29, "interrupt_exit", CPU_END, SONDE_MASK(21), INTERRUPT, \
        SONDE_AS(UNSIGNED, "number", 0)) \
    ROW(INTERRUPTS_OFF, 30, "interrupts_off", EVENT, SONDE_MASK(21), INTERRUPTS_OFF, \
        SONDE_AS(DURATION, "duration_ns", 0)) \
    /* It is the thread's whose priority it gives. The higher is the more urgent. */ \
    ROW(PRIORITY, 31, "priority", EVENT, SONDE_MASK(22) | SONDE_MASK(23), PRIORITY, \
        SONDE_AS_WITH(SIGNED, "priority", 0, SONDE_ZIGZAG)) \
    /* It says whose the records after it are. */ \
    ROW(RECORD_THREAD, 32, "thread", INTERNAL, 0, RECORD_THREAD, \
        SONDE_AS(UNSIGNED, "pid", 0), SONDE_AS(UNSIGNED, "tid", 1)) \
    /* First in a chunk: ticks since the writer's last event, ticks since its first drop plus one \
     * (0 if none), then how many records of each type it was given before this chunk. */ \
    ROW(RECORD_TALLY, 33, "tally", INTERNAL, 0, RECORD_TALLY, SONDE_NO_FIELDS) \
    /* See enum sonde_description_field. The bytes are the kernel's build ID. */ \
    ROW(RECORD_DESCRIPTION, 34, "description", INTERNAL, 0, RECORD_DESCRIPTION, SONDE_SUMMARY_FIELDS) \
    ROW(RECORD_NAME, 35, "name", MARK, SONDE_MASK_STATE, RECORD_NAME, \
        SONDE_AS_ONE_OF("of", 0, "syscall\0interrupt\0object\0"), SONDE_AS(UNSIGNED, "number", 1), \
        SONDE_AS(TEXT, "name", 0)) \
    /* The host adds these three after a run. The frames of a stack follow it, innermost first. */ \
    ROW(RECORD_ENDING, 36, "ending", MARK, 0, RECORD_ENDING, \
        SONDE_AS_ONE_OF("kind", 0, "unknown\0exit\0halt\0expected\0stopped\0interrupted\0timeout\0" \
                                   "reset\0failure\0panic\0fault\0triple_fault\0lockup\0"), \
        SONDE_AS(UNSIGNED, "status", 1), SONDE_AS(TEXT, "cause", 0)) \
    ROW(RECORD_LAST_STACK, 37, "last_stack", MARK, 0, RECORD_LAST_STACK, \
        SONDE_AS_ONE_OF("of", 0, "cpu\0thread\0call\0trap\0fault\0"), SONDE_AS(UNSIGNED, "on_cpu", 1), \
        SONDE_AS(TEXT, "note", 0), SONDE_AS_BIT("cut", 2, SONDE_WALK_CUT), \
        SONDE_AS_BIT("broken", 2, SONDE_WALK_BAD_POINTER)) \
    ROW(RECORD_LAST_FRAME, 38, "last_frame", MARK, 0, RECORD_LAST_FRAME, \
        SONDE_AS(ADDRESS, "address", 0), SONDE_AS_BIT("is_return", 1, SONDE_IS_RETURN), \
        SONDE_AS_BIT("in_kernel", 1, SONDE_IN_KERNEL)) \
    /* A trace has one of these for each distinct stack. Its outermost `interrupt_depth` frames \
     * lead up to the innermost interrupt's handler, which is the last of them. */ \
    ROW(COUNTED_STACK, 40, "counted_stack", EVENT, 0, COUNTED_STACK, \
        SONDE_AS_WEIGHT("instructions", 0, "instructions"), SONDE_AS_WEIGHT("calls", 1, "calls"), \
        SONDE_AS(UNSIGNED, "interrupt_depth", 2)) \
    /* One for each instruction that ran, which is all of its stack. */ \
    ROW(COUNTED_INSTRUCTION, 41, "counted_instruction", EVENT, 0, COUNTED_INSTRUCTION, \
        SONDE_AS_WEIGHT("executions", 0, "instructions")) \
    /* One for each function and trap handler, with the stack of its dearest call. */ \
    ROW(CALL_COSTS, 42, "call_costs", EVENT, 0, CALL_COSTS, \
        SONDE_AS_ONE_OF("of", 0, "call\0interrupt\0fault\0syscall\0"), \
        SONDE_AS(UNSIGNED, "finished", 1), SONDE_AS(UNSIGNED, "total", 2), \
        SONDE_AS(UNSIGNED, "least", 3), SONDE_AS(UNSIGNED, "median", 4), \
        SONDE_AS(UNSIGNED, "most", 5), SONDE_AS(UNSIGNED, "is_median_rounded", 6), \
        SONDE_AS(UNSIGNED, "dearest_ns", 7), SONDE_AS(UNSIGNED, "unfinished", 8), \
        SONDE_AS(UNSIGNED, "longest_unfinished", 9)) \
    ROW(RECORD_TRACE, 43, "trace", MARK, 0, RECORD_TRACE, SONDE_AS(UNSIGNED, "mended_stacks", 0)) \
    /* New rows go above this line. */

/* Each of these takes one thing from every row. */
#define SONDE_ROW_NUMBER(constant, number, ...) SONDE_##constant = (number),
#define SONDE_ROW_MASK(constant, number, name, role, mask, ...) | (mask)
#define SONDE_ROW_IF_LISTED(constant, number, name, role, mask, ...) \
    | (SONDE_ROLE_##role == SONDE_ROLE_LISTED ? (mask) : 0)
#define SONDE_ROW_IF_EVENT(constant, number, name, role, ...) \
    | (uint64_t)(SONDE_ROLE_##role <= SONDE_ROLE_EVENT) << (number)
#define SONDE_ROW_IF_MARK(constant, number, name, role, ...) \
    | (uint64_t)(SONDE_ROLE_##role == SONDE_ROLE_MARK) << (number)
#define SONDE_ROW_COUNTS(constant, number, name, role, mask, ...) \
    char up_to_##constant[(mask) != 0 ? (number) + 1 : 1];
#define SONDE_ROW_MASK_IF_MEANT(constant, number, name, role, mask, ...) \
    | (type == (number) ? (mask) : 0)

enum sonde_record_type { SONDE_TYPES(SONDE_ROW_NUMBER) };
union sonde_counted_types { SONDE_TYPES(SONDE_ROW_COUNTS) };
/* clang-format on */

/* A kernel's ledger counts the types below this. */
#define SONDE_COUNTED_TYPES ((unsigned)sizeof(union sonde_counted_types))

/* NOLINTNEXTLINE(misc-redundant-expression): several types share a bit */
#define SONDE_MASK_ALL ((uint32_t)(0 SONDE_TYPES(SONDE_ROW_MASK)))
#define SONDE_MASK_LISTED ((uint32_t)(0 SONDE_TYPES(SONDE_ROW_IF_LISTED)))

/* A set has a bit for each type's number, whereas a mask has the bits that select types. */
#define SONDE_SET_OF(type) ((uint64_t)1 << (type))
#define SONDE_SET_OF_COUNTS                                                        \
    (SONDE_SET_OF(SONDE_COUNTED_STACK) | SONDE_SET_OF(SONDE_COUNTED_INSTRUCTION) | \
     SONDE_SET_OF(SONDE_CALL_COSTS))
#define SONDE_SET_OF_EVENTS (0 SONDE_TYPES(SONDE_ROW_IF_EVENT))
#define SONDE_SET_OF_MARKS (0 SONDE_TYPES(SONDE_ROW_IF_MARK))

/* It shifts a word, because a 32-bit CPU may need libgcc for more. */
static inline bool sonde_is_in_set(uint64_t set, uint32_t type)
{
    if (sizeof(uintptr_t) == sizeof set)
        return type < SONDE_TYPE_LIMIT && (uintptr_t)set >> type & 1;
    return type < SONDE_TYPE_LIMIT && (uint32_t)(type < 32 ? set : set >> 32) >> (type & 31) & 1;
}

static inline bool sonde_is_event_type(uint32_t type)
{
    return sonde_is_in_set(SONDE_SET_OF_EVENTS, type);
}

/* The bits that select a type. For a constant, this is a constant. */
static inline __attribute__((always_inline)) uint32_t sonde_mask_of(uint32_t type)
{
    return 0 SONDE_TYPES(SONDE_ROW_MASK_IF_MEANT);
}

#endif
