/*
 * Sonde's profiling calls, for C and C++: the syscalls, then signposts, providers, counters and the
 * clock. It is one file that stands alone, to be copied into programs built with any libc.
 * On failure a call returns -1 and sets errno; on a kernel without Sonde that is ENOSYS, so marks
 * can stay in a program that also runs elsewhere.
 */
#ifndef _PROFILING_H
#define _PROFILING_H

#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/types.h>

/* ---- The syscalls ---- */

/* The bits of an event mask. Those from MMAP to THREAD_EXIT are recorded whatever the mask says. */
enum {
    PERF_EVENT_SAMPLE = 1 << 0,
    PERF_EVENT_MALLOC = 1 << 1,
    PERF_EVENT_FREE = 1 << 2,
    PERF_EVENT_MMAP = 1 << 3,
    PERF_EVENT_MUNMAP = 1 << 4,
    PERF_EVENT_PROCESS_CREATE = 1 << 5,
    PERF_EVENT_PROCESS_EXEC = 1 << 6,
    PERF_EVENT_PROCESS_EXIT = 1 << 7,
    PERF_EVENT_THREAD_CREATE = 1 << 8,
    PERF_EVENT_THREAD_EXIT = 1 << 9,
    PERF_EVENT_CONTEXT_SWITCH = 1 << 10,
    PERF_EVENT_KMALLOC = 1 << 11,
    PERF_EVENT_KFREE = 1 << 12,
    PERF_EVENT_PAGE_FAULT = 1 << 13,
    PERF_EVENT_SYSCALL = 1 << 14,
    PERF_EVENT_SIGNPOST = 1 << 15,
    PERF_EVENT_FILESYSTEM = 1 << 16,
    PERF_EVENT_PROVIDER = 1 << 18,
    PERF_EVENT_INTERRUPT = 1 << 21,
    PERF_EVENT_WAKEUP = 1 << 22,
    PERF_EVENT_LOCK = 1 << 23,

    /* Types for perf_event: the two ends of a span of signposts. */
    PERF_EVENT_SPAN_BEGIN = PERF_EVENT_SIGNPOST | 1 << 29,
    PERF_EVENT_SPAN_END = PERF_EVENT_SIGNPOST | 1 << 30,
    /* And a step of a lock in the program's own memory. */
    PERF_EVENT_OWN_LOCK = PERF_EVENT_LOCK | 1 << 29
};

/* The steps for perf_event(PERF_EVENT_OWN_LOCK, step, address). */
enum {
    PERF_LOCK_WAIT,
    PERF_LOCK_TAKEN,
    PERF_LOCK_RELEASED,
    PERF_LOCK_STOPPED_WAITING
};

#define PERF_EVENT_MASK_ALL (~(uint64_t)0)

/* The same on every CPU. */
enum {
    PROFILING_CALL_ENABLE = 1000,
    PROFILING_CALL_DISABLE,
    PROFILING_CALL_FREE_BUFFER,
    PROFILING_CALL_EVENT,
    PROFILING_CALL_REGISTER_STRING,
    PROFILING_CALL_START,
    PROFILING_CALL_READ,
    PROFILING_CALL_STATUS,
    PROFILING_CALL_PROBE,
    PROFILING_CALL_SELECT = 1010,
    PROFILING_CALL_PROVIDE,
    PROFILING_CALL_OPEN_COUNTERS,
    PROFILING_CALL_MAP_AUX = 1020,
    PROFILING_CALL_TAKE_AUX
};

/* Inlined at every level of optimisation, so that an event's stack begins in the caller. */
#define PROFILING_INLINE static inline __attribute__((always_inline))

PROFILING_INLINE long profiling_call(long number, long a, long b, long c, long d)
{
#if defined(__x86_64__)
    register long r10 __asm__("r10") = d;
    long result = number;
    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"(a), "S"(b), "d"(c), "r"(r10)
                     : "rcx", "r11", "memory");
#elif defined(__riscv)
    register long a0 __asm__("a0") = a, a1 __asm__("a1") = b, a2 __asm__("a2") = c;
    register long a3 __asm__("a3") = d, a7 __asm__("a7") = number;
    __asm__ volatile("ecall" : "+r"(a0) : "r"(a1), "r"(a2), "r"(a3), "r"(a7) : "memory");
    long result = a0;
#elif defined(__aarch64__)
    register long x0 __asm__("x0") = a, x1 __asm__("x1") = b, x2 __asm__("x2") = c;
    register long x3 __asm__("x3") = d, x8 __asm__("x8") = number;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x1), "r"(x2), "r"(x3), "r"(x8) : "memory");
    long result = x0;
#else
#error "add this CPU's system call instruction here"
#endif
    if (result >= 0)
        return result;
    errno = (int)-result;
    return -1;
}

/* Records a process, its threads and its future children; with pid -1, the whole system. */
PROFILING_INLINE int profiling_enable(pid_t pid, uint64_t event_mask)
{
    return (int)profiling_call(PROFILING_CALL_ENABLE, pid, (long)event_mask, 0, 0);
}

PROFILING_INLINE int profiling_disable(pid_t pid)
{
    return (int)profiling_call(PROFILING_CALL_DISABLE, pid, 0, 0, 0);
}

PROFILING_INLINE int profiling_free_buffer(pid_t pid)
{
    return (int)profiling_call(PROFILING_CALL_FREE_BUFFER, pid, 0, 0, 0);
}

/* Emits MALLOC (size, pointer), FREE (pointer), or SIGNPOST or a span's end (string, any value). */
PROFILING_INLINE int perf_event(int type, uintptr_t arg1, uintptr_t arg2)
{
    return (int)profiling_call(PROFILING_CALL_EVENT, type, (long)arg1, (long)arg2, 0);
}

/* Returns the string's index, or 0 while nothing records. */
PROFILING_INLINE int perf_register_string(const char *text, size_t size)
{
    return (int)profiling_call(PROFILING_CALL_REGISTER_STRING, (long)text, (long)size, 0, 0);
}

/* The further calls. <sonde/calls.h> has their structs and flags, and says what each does. */
struct sonde_aux_window;
struct sonde_options;
struct sonde_probe_request;
struct sonde_status;

PROFILING_INLINE int profiling_start(pid_t pid, const struct sonde_options *options)
{
    return (int)profiling_call(PROFILING_CALL_START, pid, (long)options, 0, 0);
}

PROFILING_INLINE long profiling_read(pid_t pid, void *chunks, size_t size, unsigned flags)
{
    return profiling_call(PROFILING_CALL_READ, pid, (long)chunks, (long)size, flags);
}

PROFILING_INLINE int profiling_status(pid_t pid, struct sonde_status *status)
{
    return (int)profiling_call(PROFILING_CALL_STATUS, pid, (long)status, 0, 0);
}

/* The recording's AUX area, read-only, or NULL. <sonde/calls.h> says how to read it. */
PROFILING_INLINE const void *profiling_map_aux(pid_t pid)
{
    long address = profiling_call(PROFILING_CALL_MAP_AUX, pid, 0, 0, 0);
    return (const void *)(address < 0 ? 0 : address);
}

PROFILING_INLINE int profiling_take_aux(pid_t pid, struct sonde_aux_window *window)
{
    return (int)profiling_call(PROFILING_CALL_TAKE_AUX, pid, (long)window, 0, 0);
}

PROFILING_INLINE int profiling_probe(pid_t pid, const struct sonde_probe_request *probe)
{
    return (int)profiling_call(PROFILING_CALL_PROBE, pid, (long)probe, 0, 0);
}

/* ---- The bulletin ---- */

/*
 * The kernel keeps a bulletin in each process, which says what is recorded there. By it, an event
 * that is off costs a few instructions and no syscall.
 */
struct profiling_rule {
    uint64_t keywords;
    uint32_t name_hash;
    uint8_t name_size, is_prefix;
    uint16_t level;
};

struct profiling_bulletin {
    uint32_t mask, edition;
    uint64_t ticks_per_second;
    int64_t offset_ns;
    uint64_t rule_count;
    struct profiling_rule rules[16];
};

#define PROFILING_AT_BULLETIN 0x534f

static inline __attribute__((cold)) const struct profiling_bulletin *profiling_find_bulletin(void)
{
    /* A kernel that keeps none is told of all but providers' events. */
    static const struct profiling_bulletin none = {
        ~(uint32_t)PERF_EVENT_PROVIDER, 0, 0, 0, 0, {{0, 0, 0, 0, 0}}};
    int error = errno;
    unsigned long address = getauxval(PROFILING_AT_BULLETIN);
    errno = error;
    return address ? (const struct profiling_bulletin *)address : &none;
}

PROFILING_INLINE const struct profiling_bulletin *profiling_get_bulletin(void)
{
    static const struct profiling_bulletin *known;
    const struct profiling_bulletin *bulletin = __atomic_load_n(&known, __ATOMIC_RELAXED);
    if (__builtin_expect(!bulletin, 0))
        __atomic_store_n(&known, bulletin = profiling_find_bulletin(), __ATOMIC_RELAXED);
    return bulletin;
}

/* Whether events of any of these types are recorded in this process. */
PROFILING_INLINE int profiling_wants(uint32_t mask)
{
    uint32_t recorded = __atomic_load_n(&profiling_get_bulletin()->mask, __ATOMIC_RELAXED);
    return __builtin_expect((recorded & mask) != 0, 0) != 0;
}

/* ---- Signposts and spans ---- */

/* The index of a name that the kernel had no room for. Its signposts are recorded with none. */
#define PROFILING_NO_NAME 0x7fffffff

PROFILING_INLINE void profiling_mark(int type, int index, uintptr_t value)
{
    perf_event(type, index == PROFILING_NO_NAME ? 0 : (uintptr_t)index, value);
}

/* Emits a signpost of any kind by name, and returns the name's index. It leaves errno alone. */
PROFILING_INLINE int perf_named_event(int type, const char *name, uintptr_t value)
{
    if (!profiling_wants(PERF_EVENT_SIGNPOST))
        return 0;
    int error = errno;
    int index = perf_register_string(name, strlen(name));
    if (index < 0 && (errno == E2BIG || errno == ENOSPC || errno == ENOMEM))
        index = PROFILING_NO_NAME;
    if (index > 0)
        profiling_mark(type, index, value);
    errno = error;
    return index;
}

/* Marks an instant. */
PROFILING_INLINE void perf_signpost(const char *name, uintptr_t value)
{
    perf_named_event(PERF_EVENT_SIGNPOST, name, value);
}

/* Begins a span, which the same thread ends by passing the result to perf_span_end. Spans nest. */
PROFILING_INLINE int perf_span_begin(const char *name, uintptr_t value)
{
    return perf_named_event(PERF_EVENT_SPAN_BEGIN, name, value);
}

PROFILING_INLINE void perf_span_end(int span)
{
    if (span > 0)
        profiling_mark(PERF_EVENT_SPAN_END, span, 0);
}

/* ---- Providers: events of a program's own, with typed fields ---- */

/* Chooses the providers of a recording that exists: "PROVIDER:KEYWORDS:LEVEL,…", or "" for none. */
PROFILING_INLINE int profiling_select(pid_t pid, const char *selection)
{
    return (int)profiling_call(PROFILING_CALL_SELECT, pid, (long)selection, (long)strlen(selection),
                               0);
}

/*
 * Declares an event of a provider, at file scope: its function, provider, name, keywords, level,
 * and up to 8 fields. Their types are u (unsigned), i (signed), x (hexadecimal), b, f and s (text).
 *
 *     PROFILING_EVENT(request_done, "MyApp", "RequestDone", 0x1, 4, (s, path), (i, status))
 *
 * Then request_done("/", 200) emits it, and request_done_is_on() tells whether that would.
 */
#define PROFILING_EVENT(function, provider, name, keywords, ...)                              \
    PROFILING_INLINE __attribute__((unused)) uint32_t function##_is_on(void)                  \
    {                                                                                         \
        static uint64_t profiling_known;                                                      \
        static const struct profiling_event profiling_declared = {                            \
            provider, name, PROFILING_EACH(PROFILING_DESCRIBE, __VA_ARGS__) "", keywords,     \
            PROFILING_FIRST(__VA_ARGS__, 0)};                                                 \
        return profiling_event_ticket(&profiling_declared, &profiling_known);                 \
    }                                                                                         \
    PROFILING_INLINE __attribute__((unused)) void function(PROFILING_PARAMETERS(__VA_ARGS__)) \
    {                                                                                         \
        uint32_t profiling_ticket = function##_is_on();                                       \
        if (profiling_ticket) {                                                               \
            const struct profiling_value profiling_values[] = {                               \
                PROFILING_EACH(PROFILING_VALUE, __VA_ARGS__){0, NULL}};                       \
            profiling_provide(profiling_ticket, profiling_values);                            \
        }                                                                                     \
    }

/* What that macro is made of. */

struct profiling_event {
    const char *provider, *name, *fields;
    uint64_t keywords;
    unsigned level;
};

struct profiling_value {
    uint64_t value; /* of a text, its size */
    const char *text;
};

/* For a definition that the kernel did not take. Its events are counted as unknown. */
#define PROFILING_NO_DEFINITION (~(uint32_t)0)

static inline int profiling_rule_selects(const struct profiling_rule *rule,
                                         const struct profiling_event *event)
{
    size_t size = strlen(event->provider);
    uint32_t hash = 2166136261u; /* FNV-1a */
    if (rule->is_prefix ? size < rule->name_size : size != rule->name_size)
        return 0;
    for (size_t i = 0; i < size && i < rule->name_size; i++)
        hash = (hash ^ (uint8_t)event->provider[i]) * 16777619u;
    return hash == rule->name_hash && event->level <= rule->level &&
           (!event->keywords || (event->keywords & rule->keywords));
}

static inline uint32_t profiling_define(const struct profiling_event *event)
{
    char text[1024];
    int error = errno;
    int size = snprintf(text, sizeof text, "%s/%s:%llx:%u%s", event->provider, event->name,
                        (unsigned long long)event->keywords, event->level, event->fields);
    int index = size < (int)sizeof text ? perf_register_string(text, (size_t)size) : 0;
    errno = error;
    return index > 0 ? (uint32_t)index : PROFILING_NO_DEFINITION;
}

static inline __attribute__((cold)) uint32_t profiling_choose(const struct profiling_event *event)
{
    const struct profiling_bulletin *bulletin = profiling_get_bulletin();
    for (uint64_t i = 0; i < bulletin->rule_count; i++)
        if (profiling_rule_selects(&bulletin->rules[i], event))
            return profiling_define(event);
    return 0;
}

/* 0 if it is off, else its definition's index. `known` holds the last answer, and its edition. */
PROFILING_INLINE uint32_t profiling_event_ticket(const struct profiling_event *event,
                                                 uint64_t *known)
{
    if (!profiling_wants(PERF_EVENT_PROVIDER))
        return 0;
    uint64_t edition = __atomic_load_n(&profiling_get_bulletin()->edition, __ATOMIC_ACQUIRE);
    uint64_t answer = __atomic_load_n(known, __ATOMIC_RELAXED);
    if (answer >> 32 != edition)
        __atomic_store_n(known, answer = edition << 32 | profiling_choose(event), __ATOMIC_RELAXED);
    return (uint32_t)answer;
}

PROFILING_INLINE void profiling_provide(uint32_t ticket, const struct profiling_value *values)
{
    int error = errno;
    profiling_call(PROFILING_CALL_PROVIDE, (long)ticket, (long)values, 0, 0);
    errno = error;
}

PROFILING_INLINE uint64_t profiling_bits_of(double number)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

/* clang-format off */
#define PROFILING_TYPE_u uint64_t
#define PROFILING_TYPE_i int64_t
#define PROFILING_TYPE_x uint64_t
#define PROFILING_TYPE_b uint64_t
#define PROFILING_TYPE_f double
#define PROFILING_TYPE_s const char *
#define PROFILING_VALUE_u(name) {name, NULL},
#define PROFILING_VALUE_i(name) {(uint64_t)(name), NULL},
#define PROFILING_VALUE_x(name) {name, NULL},
#define PROFILING_VALUE_b(name) {(uint64_t)((name) != 0), NULL},
#define PROFILING_VALUE_f(name) {profiling_bits_of(name), NULL},
#define PROFILING_VALUE_s(name) {(name) ? strlen(name) : 0, name},
#define PROFILING_VALUE(type, name) PROFILING_VALUE_##type(name)
#define PROFILING_DESCRIBE(type, name) " " #name ":" #type
#define PROFILING_PARAMETER(type, name) PROFILING_TYPE_##type name
#define PROFILING_NEXT_PARAMETER(type, name) , PROFILING_TYPE_##type name

/* These skip their first argument, the level, by which an event may have no fields in ISO C. */
#define PROFILING_FIRST(first, ...) first
#define PROFILING_TENTH(a, b, c, d, e, f, g, h, i, tenth, ...) tenth
#define PROFILING_EACH(m, ...) PROFILING_TENTH(__VA_ARGS__, PROFILING_8, PROFILING_7, PROFILING_6, \
    PROFILING_5, PROFILING_4, PROFILING_3, PROFILING_2, PROFILING_1, PROFILING_0, 0)(m, __VA_ARGS__)
#define PROFILING_0(m, level)
#define PROFILING_1(m, level, a) m a
#define PROFILING_2(m, level, a, ...) m a PROFILING_1(m, level, __VA_ARGS__)
#define PROFILING_3(m, level, a, ...) m a PROFILING_2(m, level, __VA_ARGS__)
#define PROFILING_4(m, level, a, ...) m a PROFILING_3(m, level, __VA_ARGS__)
#define PROFILING_5(m, level, a, ...) m a PROFILING_4(m, level, __VA_ARGS__)
#define PROFILING_6(m, level, a, ...) m a PROFILING_5(m, level, __VA_ARGS__)
#define PROFILING_7(m, level, a, ...) m a PROFILING_6(m, level, __VA_ARGS__)
#define PROFILING_8(m, level, a, ...) m a PROFILING_7(m, level, __VA_ARGS__)
#define PROFILING_PARAMETERS(...) PROFILING_TENTH(__VA_ARGS__, PROFILING_SOME, PROFILING_SOME, \
    PROFILING_SOME, PROFILING_SOME, PROFILING_SOME, PROFILING_SOME, PROFILING_SOME, PROFILING_SOME, \
    PROFILING_NONE, 0)(__VA_ARGS__)
#define PROFILING_NONE(level) void
#define PROFILING_SOME(level, ...) PROFILING_APPLY(PROFILING_PARAMETER, PROFILING_FIRST(__VA_ARGS__, 0)) \
    PROFILING_EACH(PROFILING_NEXT_PARAMETER, __VA_ARGS__)
#define PROFILING_APPLY(m, field) m field
/* clang-format on */

/* ---- Counters ---- */

/* A thread's counters. Instructions and cycles are those of user mode, and 0 without a PMU. */
struct profiling_counts {
    uint64_t switches, faults, syscalls, instructions, cycles;
};

struct profiling_counters {
    struct profiling_counts at_last_trap;
    uint64_t instruction_offset, cycle_offset; /* of the CPU's registers, until the next trap */
    uint64_t has_pmu;
};

/* Allows this thread to read its counters, until it execs or exits. NULL on failure. */
PROFILING_INLINE const volatile struct profiling_counters *profiling_open_counters(void)
{
    long address = profiling_call(PROFILING_CALL_OPEN_COUNTERS, 0, 0, 0, 0);
    return address < 0 ? NULL : (const volatile struct profiling_counters *)address;
}

/* Makes no syscall. Only the thread that opened them may call it. */
PROFILING_INLINE struct profiling_counts
profiling_read_counters(const volatile struct profiling_counters *counters)
{
    struct profiling_counts counts = {counters->at_last_trap.switches,
                                      counters->at_last_trap.faults,
                                      counters->at_last_trap.syscalls, 0, 0};
#ifdef __riscv
    uint64_t offset;
    do { /* again if a trap came between */
        offset = counters->instruction_offset;
        __asm__ volatile("rdinstret %0; rdcycle %1"
                         : "=r"(counts.instructions), "=r"(counts.cycles)::"memory");
        counts.instructions -= offset;
        counts.cycles -= counters->cycle_offset;
    } while (offset != counters->instruction_offset);
#endif
    return counts;
}

/* ---- The clock ---- */

/* The CPU's own clock: rdtsc or rdtime. */
PROFILING_INLINE uint64_t profiling_ticks(void)
{
    uint64_t ticks;
#if defined(__x86_64__)
    ticks = __builtin_ia32_rdtsc();
#elif defined(__riscv)
    __asm__ volatile("rdtime %0" : "=r"(ticks));
#else
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
#endif
    return ticks;
}

/* A time in a recording is the ticks in nanoseconds, plus the offset. */
struct profiling_clock {
    uint64_t ticks_per_second; /* up to 18 GHz; 0 if the kernel does not say */
    int64_t offset_ns;
};

#define PROFILING_NS_PER_SECOND 1000000000u

PROFILING_INLINE struct profiling_clock profiling_get_clock(void)
{
    const struct profiling_bulletin *bulletin = profiling_get_bulletin();
    struct profiling_clock parameters = {bulletin->ticks_per_second, bulletin->offset_ns};
    return parameters;
}

/* Rounds down, as readers of recordings do. Whole seconds are taken apart, so nothing overflows. */
static inline uint64_t profiling_ticks_to_ns(struct profiling_clock parameters, uint64_t ticks)
{
    uint64_t rate = parameters.ticks_per_second;
    return !rate
               ? 0
               : ticks / rate * PROFILING_NS_PER_SECOND +
                     ticks % rate * PROFILING_NS_PER_SECOND / rate + (uint64_t)parameters.offset_ns;
}

/* The first tick at or after that time. */
static inline uint64_t profiling_ns_to_ticks(struct profiling_clock parameters, uint64_t ns)
{
    uint64_t rate = parameters.ticks_per_second, since = ns - (uint64_t)parameters.offset_ns;
    return since / PROFILING_NS_PER_SECOND * rate +
           (since % PROFILING_NS_PER_SECOND * rate + PROFILING_NS_PER_SECOND - 1) /
               PROFILING_NS_PER_SECOND;
}

#endif
