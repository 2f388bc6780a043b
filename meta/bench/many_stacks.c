/* Writes a recording of itself with a chosen number of distinct stacks, each 16 calls below main.
 * The stacks are real, walked by frame pointer; only the times are made up.
 * usage: many_stacks SAMPLES STACKS >FILE */
#include "reader/forge.h"
#include "workloads/workload.h"

#include <stdio.h>

enum {
    DEPTH = 16,
    FUNCTIONS = 16,
    CALLEES = 3,      /* of each function */
    PATHS = 43046721, /* CALLEES to the power of DEPTH */
    PERIOD_NS = 100000,
    FLUSH_SIZE = 1 << 20
};

extern const char __executable_start[], etext[];

static struct forge forge;
static struct forge_writer writer = {&forge, .pid = 1, .tid = 1};
static uint64_t now;

DISTINCT void take_sample(void)
{
    uint64_t callers[DEPTH], *outermost = callers + DEPTH;
    void **frame = __builtin_frame_address(0);
    for (void **outer = frame[0]; outermost != callers; outer = outer[0])
        *--outermost = (uintptr_t)outer[1];
    struct forge_part part = {.pc = (uintptr_t)frame[1], .callers = callers, .count = DEPTH};
    RECORD(&writer, now += PERIOD_NS, SONDE_SAMPLE, .user = &part);
}

/* Each digit of the path, in base CALLEES, chooses the next function. */
typedef void step(uint64_t path, unsigned self, int depth);
static step *const steps[FUNCTIONS];

static inline __attribute__((always_inline)) void descend(uint64_t path, unsigned self, int depth)
{
    unsigned callee = (self * CALLEES + path % CALLEES) % FUNCTIONS;
    if (depth == DEPTH)
        take_sample();
    else
        steps[callee](path / CALLEES, callee, depth + 1);
}

#define STEP(name)                                                     \
    DISTINCT void step_##name(uint64_t path, unsigned self, int depth) \
    {                                                                  \
        descend(path, self, depth);                                    \
    }
#define NAME(name) step_##name,
/* clang-format off */
#define EACH_STEP(X) X(a) X(b) X(c) X(d) X(e) X(f) X(g) X(h) X(i) X(j) X(k) X(l) X(m) X(n) X(o) X(p)
/* clang-format on */

EACH_STEP(STEP)
static step *const steps[FUNCTIONS] = {EACH_STEP(NAME)};

static uint64_t scrambled(uint64_t number)
{
    number = (number + 1) * 0x9e3779b97f4a7c15;
    number = (number ^ number >> 30) * 0xbf58476d1ce4e5b9;
    return number ^ number >> 31;
}

static void flush(void)
{
    fwrite(forge.file.items, 1, forge.file.count, stdout);
    forge.file.count = 0;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    uint64_t samples = strtoull(argv[1], NULL, 10), stacks = strtoull(argv[2], NULL, 10);
    if (stacks == 0)
        return 2;
    forge = forge_new(sizeof(void *), 1000000000);
    RECORD(&writer, 0, SONDE_PROCESS_CREATE, NUMBERS(0, 0), .text = argv[0]);
    uint64_t start = (uintptr_t)__executable_start,
             size = ((uintptr_t)etext - start) | (PAGE_SIZE - 1);
    RECORD(&writer, 0, SONDE_MMAP, NUMBERS(SONDE_EXECUTABLE, start, size + 1), .text = argv[0]);
    for (uint64_t i = 0; i < samples; i++) {
        /* Each stack once, and then at random. The factor spreads them and keeps them apart. */
        descend((i < stacks ? i : scrambled(i) % stacks) * 26604337 % PATHS, 0, 0);
        if (forge.file.count > FLUSH_SIZE)
            flush();
    }
    forge_finish(&writer);
    forge_describe(&forge, SONDE_STREAM, 0, now);
    flush();
    return ferror(stdout) || fflush(stdout);
}
