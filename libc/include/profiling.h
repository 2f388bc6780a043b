/*
 * Sonde's profiling calls, for C and C++. This header stands alone, so it also serves programs
 * built with glibc or musl. On failure a call returns -1 and sets errno; on a kernel without
 * Sonde that is ENOSYS, so marks can stay in a program that also runs elsewhere.
 */
#ifndef _PROFILING_H
#define _PROFILING_H

#include <errno.h>
#include <stdint.h>
#include <string.h>
#include <sys/types.h>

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

    /* Types for perf_event: the two ends of a span of signposts. */
    PERF_EVENT_SPAN_BEGIN = PERF_EVENT_SIGNPOST | 1 << 29,
    PERF_EVENT_SPAN_END = PERF_EVENT_SIGNPOST | 1 << 30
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
    PROFILING_CALL_PROBE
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

/* Emits a signpost of any kind by name, and returns the name's index. It leaves errno alone. */
PROFILING_INLINE int perf_named_event(int type, const char *name, uintptr_t value)
{
    int error = errno;
    int index = perf_register_string(name, strlen(name));
    if (index > 0)
        perf_event(type, (uintptr_t)index, value);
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
        perf_event(PERF_EVENT_SPAN_END, (uintptr_t)span, 0);
}

/* The further calls. <sonde/calls.h> has their structs and flags, and says what each does. */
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

PROFILING_INLINE int profiling_probe(pid_t pid, const struct sonde_probe_request *probe)
{
    return (int)profiling_call(PROFILING_CALL_PROBE, pid, (long)probe, 0, 0);
}

#endif
