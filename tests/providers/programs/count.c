/* count loop|compete|software|migrate|forbidden|clock|year: reads its own counters and clock. */
#include "../../workloads/workload.h"
#include <inttypes.h>
#include <profiling.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    ROUNDS = 10000000,
    PAGES = 50,
    CALLS = 300,
    MOVES = 20,
    MOST_COUNTS_PER_NS = 20,
    TRIALS = 2000
};

typedef const volatile struct profiling_counters *counters_t;

/* Two instructions a round. */
PROFILING_INLINE void spin(uint64_t rounds)
{
    __asm__ volatile(SPIN_LOOP : "+r"(rounds)::"memory");
}

static __attribute__((noinline)) struct profiling_counts measure(counters_t counters,
                                                                 uint64_t rounds)
{
    struct profiling_counts before = profiling_read_counters(counters);
    spin(rounds);
    struct profiling_counts after = profiling_read_counters(counters);
    return (struct profiling_counts){after.switches - before.switches, after.faults - before.faults,
                                     after.syscalls - before.syscalls,
                                     after.instructions - before.instructions,
                                     after.cycles - before.cycles};
}

/* Prints the cost of a reading, then the loop's instructions and cycles without it. */
static void compete(counters_t counters)
{
    pid_t rival = fork();
    if (rival == 0)
        spin(UINT64_MAX);
    measure(counters, 1);
    struct profiling_counts one = measure(counters, 1), all = measure(counters, ROUNDS + 1);
    kill(rival, SIGKILL);
    wait(NULL);
    printf("%" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", one.instructions - 2,
           all.instructions - one.instructions, all.cycles - one.cycles, all.switches,
           all.syscalls);
}

static void count_software(counters_t counters)
{
    volatile char *pages =
        mmap(NULL, PAGES * PAGE_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int is_warm = 0; is_warm < 2; is_warm++) {
        struct profiling_counts before = profiling_read_counters(counters);
        for (int i = 0; is_warm && i < PAGES; i++)
            pages[i * PAGE_SIZE] = 1;
        for (int i = 0; i < CALLS; i++)
            getppid();
        usleep(1000);
        struct profiling_counts after = profiling_read_counters(counters);
        if (is_warm)
            printf("%" PRIu64 " %" PRIu64 " %" PRIu64 "\n", after.faults - before.faults,
                   after.syscalls - before.syscalls, after.switches - before.switches);
    }
}

/* Moves between two CPUs. Prints after how many moves all its counts had followed it. */
static void migrate(counters_t counters)
{
    int followed = 0;
    for (int move = 0; move <= MOVES; move++) {
        unsigned long only_cpu = 1UL << move % 2;
        int64_t start_ns = now_ns();
        struct profiling_counts before = profiling_read_counters(counters);
        REQUIRE(syscall(SYS_sched_setaffinity, 0, sizeof only_cpu, &only_cpu) == 0);
        struct profiling_counts after = profiling_read_counters(counters);
        /* An offset of the wrong CPU would show as a leap, forwards or back. */
        uint64_t most = (uint64_t)(now_ns() - start_ns) * MOST_COUNTS_PER_NS;
        uint64_t instructions = after.instructions - before.instructions;
        followed += move > 0 && after.switches > before.switches &&
                    after.syscalls == before.syscalls + 1 &&
                    (instructions > 0) == counters->has_pmu && instructions <= most &&
                    after.cycles - before.cycles <= most;
    }
    printf("%d\n", followed);
}

/* Each signpost lies between the times that it and the next one carry. */
static void mark_times(void)
{
    for (int i = 0; i < 4; i++) {
        perf_signpost("now", profiling_ticks_to_ns(profiling_get_clock(), profiling_ticks()));
        spin(500);
    }
}

static uint64_t distance(uint64_t a, uint64_t b)
{
    return a > b ? a - b : b - a;
}

static int converts_well(struct profiling_clock clock, uint64_t ticks, uint64_t ns)
{
    const uint64_t second = PROFILING_NS_PER_SECOND, rate = clock.ticks_per_second;
    uint64_t there = profiling_ticks_to_ns(clock, ticks);
    uint64_t tick_error = distance(profiling_ns_to_ticks(clock, there), ticks);
    uint64_t ns_error =
        distance(profiling_ticks_to_ns(clock, profiling_ns_to_ticks(clock, ns)), ns);
    return there == (uint64_t)((unsigned __int128)ticks * second / rate) + clock.offset_ns &&
           (tick_error <= 1 || tick_error * second <= rate) &&
           (ns_error <= 1 || (ns_error - 1) * rate < second);
}

/* Prints how many conversions were wrong, at times up to a year. */
static void convert_a_year(void)
{
    const uint64_t year = 366ull * 24 * 3600;
    const struct profiling_clock clocks[] = {profiling_get_clock(), {32768, 5},
                                             {24000000, -7},        {999999937, 0},
                                             {2994374000, 123456},  {18000000000, 0}};
    uint64_t random = 1;
    int wrong = 0;
    for (size_t i = 0; i < sizeof clocks / sizeof *clocks; i++) {
        uint64_t ticks = year * clocks[i].ticks_per_second, ns = year * PROFILING_NS_PER_SECOND;
        wrong += !converts_well(clocks[i], ticks, ns);
        for (int trial = 0; trial < TRIALS; trial++) {
            random = random * 6364136223846793005 + 1442695040888963407;
            wrong += !converts_well(clocks[i], random % ticks, random % ns);
        }
    }
    printf("%d\n", wrong);
}

int main(int argc, char **argv)
{
    const char *what = argc > 1 ? argv[1] : "loop";
    if (strcmp(what, "compete") == 0)
        compete(profiling_open_counters());
    else if (strcmp(what, "software") == 0)
        count_software(profiling_open_counters());
    else if (strcmp(what, "migrate") == 0)
        migrate(profiling_open_counters());
    else if (strcmp(what, "forbidden") == 0)
        measure(&(struct profiling_counters){0}, 1);
    else if (strcmp(what, "clock") == 0)
        mark_times();
    else if (strcmp(what, "year") == 0)
        convert_a_year();
    else
        spin(ROUNDS);
    return 0;
}
