/*
 * Causes one kind of event in a loop, 16 frames deep, and prints how many ticks that took. The same
 * static x86-64 binary runs under Sonde and under Linux perf.
 *
 * usage: event_loop spin|syscall|fault|switch|alloc ROUNDS [vary]
 *
 * Without `vary` every round has the same stack. With it, each round comes down a new path: the
 * innermost 1 to 14 frames, 4 on average, are chosen afresh from four functions.
 */
#include <err.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <x86intrin.h>

#ifdef __clang__
#define OWN_FRAME static __attribute__((noinline))
#else
#define OWN_FRAME static __attribute__((noipa))
#endif
/* Stops a tail call, and makes even a leaf set up its frame. */
#define KEEP_FRAME() __asm__ volatile("" : : "r"(__builtin_frame_address(0)) : "memory")

enum {
    LEVELS = 14, /* between main and the round */
    PAGE = 4096,
    SPINS = 5000
};

static void (*round_function)(void);
static long rounds_left;
static bool varies;
static uint64_t random_state = 1;
static volatile char *untouched;
static int to_peer[2], from_peer[2];

/* Inline, because libc's wrappers keep no frame pointer. */
static inline __attribute__((always_inline)) long call(long number, long fd, void *data, long size)
{
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(fd), "S"(data), "d"(size)
                     : "rcx", "r11", "memory");
    return number;
}

OWN_FRAME void round_spin(void)
{
    for (int i = 0; i < SPINS; i++)
        KEEP_FRAME();
}

OWN_FRAME void round_syscall(void)
{
    KEEP_FRAME();
    call(SYS_getppid, 0, NULL, 0);
}

OWN_FRAME void round_fault(void)
{
    KEEP_FRAME();
    *untouched = 1;
    untouched += PAGE;
}

/* A byte goes to the other process and comes back: two switches, in each of which one blocks. */
OWN_FRAME void round_switch(void)
{
    static char byte;
    KEEP_FRAME();
    if (call(SYS_write, to_peer[1], &byte, 1) != 1 || call(SYS_read, from_peer[0], &byte, 1) != 1)
        _exit(0);
}

OWN_FRAME void round_alloc(void)
{
    static int ends[2];
    KEEP_FRAME();
    if (call(SYS_pipe, (long)ends, NULL, 0) < 0)
        errx(1, "no pipe");
    call(SYS_close, ends[0], NULL, 0);
    call(SYS_close, ends[1], NULL, 0);
}

static inline __attribute__((always_inline)) unsigned pick(void)
{
    random_state = random_state * 6364136223846793005 + 1442695040888963407;
    return varies ? random_state >> 62 : 0;
}

static void (*const levels[4])(int);

/* A varying level returns three times in four; the outermost never does. */
#define LEVEL(name)                                               \
    OWN_FRAME void name(int depth)                                \
    {                                                             \
        do {                                                      \
            if (depth == LEVELS) {                                \
                round_function();                                 \
                rounds_left--;                                    \
            } else {                                              \
                levels[pick()](depth + 1);                        \
            }                                                     \
        } while (rounds_left > 0 && (depth == 1 || pick() == 0)); \
        KEEP_FRAME();                                             \
    }
LEVEL(level_a)
LEVEL(level_b)
LEVEL(level_c)
LEVEL(level_d)
static void (*const levels[4])(int) = {level_a, level_b, level_c, level_d};

/* The child goes round too, half a round behind, for as long as its parent does. */
static void start_peer(void)
{
    char byte;
    if (pipe(to_peer) || pipe(from_peer))
        err(1, "pipe");
    pid_t child = fork();
    if (child < 0)
        err(1, "fork");
    if (child)
        return;
    close(to_peer[1]);
    to_peer[1] = from_peer[1];
    from_peer[0] = to_peer[0];
    rounds_left = INT64_MAX;
    if (read(from_peer[0], &byte, 1) != 1)
        _exit(0);
}

int main(int argc, char **argv)
{
    static const char *const names[] = {"spin", "syscall", "fault", "switch", "alloc"};
    static void (*const functions[])(void) = {round_spin, round_syscall, round_fault, round_switch,
                                              round_alloc};

    for (size_t i = 0; argc >= 3 && i < sizeof names / sizeof *names; i++)
        if (!strcmp(argv[1], names[i]))
            round_function = functions[i];
    if (!round_function || (rounds_left = atol(argv[2])) <= 0)
        errx(2, "usage: event_loop spin|syscall|fault|switch|alloc ROUNDS [vary]");
    varies = argc > 3 && !strcmp(argv[3], "vary");
    if (round_function == round_fault) {
        untouched = mmap(NULL, rounds_left * PAGE, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (untouched == MAP_FAILED)
            err(1, "mmap");
    }
    if (round_function == round_switch)
        start_peer();

    uint64_t start = __rdtsc();
    level_a(1);
    printf("%llu\n", (unsigned long long)(__rdtsc() - start));
    return 0;
}
