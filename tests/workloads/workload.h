/* What the workloads share. They build with glibc and musl too. */
#ifndef WORKLOADS_WORKLOAD_H
#define WORKLOADS_WORKLOAD_H

#include <err.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/sysinfo.h>
#include <time.h>

/* A function that keeps its own name and its own frame in a profile. */
#ifdef __clang__
#define DISTINCT static __attribute__((noinline, disable_tail_calls))
#else
#define DISTINCT \
    static __attribute__((noipa, optimize("no-optimize-sibling-calls", "no-omit-frame-pointer")))
#endif

#define REQUIRE(condition)                                       \
    do {                                                         \
        if (!(condition))                                        \
            err(1, "%s:%d: %s", __FILE__, __LINE__, #condition); \
    } while (0)

enum {
    PAGE_SIZE = 4096,
    NS_PER_MS = 1000000,
    NS_PER_SECOND = 1000000000
};

/*
 * Runs this many instructions, an even number above 0, in the function that names it. A macro,
 * because an inlined function would take the samples under its own name.
 */
#if defined(__x86_64__)
#define SPIN_LOOP "1: dec %0; jnz 1b"
#else
#define SPIN_LOOP "1: addi %0, %0, -1; bnez %0, 1b"
#endif
#define SPIN(instructions)                                   \
    do {                                                     \
        long turns_ = (instructions) / 2;                    \
        __asm__ volatile(SPIN_LOOP : "+r"(turns_) : : "cc"); \
    } while (0)

static inline long argument(int argc, char **argv, int index, long otherwise)
{
    return index < argc ? atol(argv[index]) : otherwise;
}

static inline int64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

static inline long free_pages(void)
{
    struct sysinfo info;
    REQUIRE(sysinfo(&info) == 0);
    return (long)(info.freeram * info.mem_unit / PAGE_SIZE);
}

#endif
