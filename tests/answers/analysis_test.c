/* The arithmetic under the reports, against plain references. */
#include "analysis/budgets.h"
#include "analysis/distribution.h"
#include "analysis/heap.h"
#include "analysis/syscall_names.h"
#include "calls.h"
#include "check.h"

static int compare_values(const void *first, const void *second)
{
    return SONDE_COMPARE(*(const uint64_t *)first, *(const uint64_t *)second);
}

static void check_percentiles(size_t count, uint64_t tolerated_per_thousand)
{
    uint64_t seed = count, *values = sonde_allocate(count, sizeof *values);
    uint64_t buckets[SONDE_HISTOGRAM_BUCKETS], expected[SONDE_HISTOGRAM_BUCKETS] = {0};
    struct sonde_distribution distribution = {0};
    for (size_t i = 0; i < count; i++) {
        int shift = 24 + (int)(check_random(&seed) % 40);
        values[i] = check_random(&seed) >> shift;
        sonde_distribution_add(&distribution, values[i]);
        expected[63 - __builtin_clzll(values[i] | 1)]++;
    }
    qsort(values, count, sizeof *values, compare_values);
    for (unsigned percent = 1; percent <= 100; percent += 11) {
        uint64_t truth = values[(count * percent + 99) / 100 - 1];
        uint64_t found = sonde_percentile(&distribution, percent);
        CHECK(SONDE_MAX(truth, found) - SONDE_MIN(truth, found) <=
              truth * tolerated_per_thousand / 1000);
    }
    sonde_histogram(&distribution, buckets);
    CHECK(memcmp(buckets, expected, sizeof buckets) == 0);
    CHECK_EQUAL(distribution.most, values[count - 1]);
    sonde_distribution_free(&distribution);
    free(values);
}

TEST(percentiles_are_exact_for_few_values_and_close_for_many)
{
    check_percentiles(1, 0);
    check_percentiles(4000, 0);
    check_percentiles(50000, 2);
}

TEST(figures_round_across_units)
{
    CHECK_TEXT(sonde_count_figure(UINT64_MAX).text, "18,446,744,073,709,551,615");
    CHECK_TEXT(sonde_count_figure(100).text, "100");
    CHECK_TEXT(sonde_time_figure(999).text, "999 ns");
    CHECK_TEXT(sonde_time_figure(9996).text, "10.0 us");
    CHECK_TEXT(sonde_time_figure(999600).text, "1.00 ms");
    CHECK_TEXT(sonde_time_figure(3600000000000).text, "3600 s");
}

static const char *syscall_name(const char *architecture, bool is_linux, uint64_t number)
{
    static char spare[SONDE_SYSCALL_NAME_SIZE];
    struct sonde_facts facts = {.architecture = architecture, .has_linux_syscalls = is_linux};
    return sonde_syscall_name(&facts, &(struct sonde_event){.syscall = {true, number, 0}}, spare);
}

TEST(syscalls_are_named_by_cpu_and_only_for_linux)
{
    CHECK_TEXT(syscall_name("x86_64", true, 0), "read");
    CHECK_TEXT(syscall_name("x86_64", true, 334), "rseq");
    CHECK_TEXT(syscall_name("x86_64", true, 335), "syscall_335");
    CHECK_TEXT(syscall_name("riscv64", true, 63), "read");
    CHECK_TEXT(syscall_name("riscv64", true, 250), "syscall_250");
    CHECK_TEXT(syscall_name("riscv64", true, 260), "wait4");
    CHECK_TEXT(syscall_name("riscv64", true, 435), "clone3");
    CHECK_TEXT(syscall_name("riscv64", true, 1003), "perf_event");
    CHECK_TEXT(syscall_name("riscv64", true, SONDE_CALL_OPEN_COUNTERS), "profiling_open_counters");
    CHECK_TEXT(syscall_name("riscv64", true, SONDE_CALL_TAKE_AUX), "profiling_take_aux");
    CHECK_TEXT(syscall_name("riscv64", false, 63), "syscall_63");
}

/* The first limit, or -1 if the text is refused. */
static int64_t limit_of(const char *text)
{
    struct sonde_budgets budgets;
    bool is_valid = sonde_parse_budgets(&budgets, text, strlen(text), NULL);
    int64_t limit = is_valid ? (int64_t)budgets.items[0].limit : -1;
    sonde_budgets_free(&budgets);
    return limit;
}

TEST(limits_are_read_as_people_type_them)
{
    CHECK_EQUAL(limit_of("faults<=1,234,567"), 1234567);
    CHECK_EQUAL(limit_of("\tFaults\t<= 1_000 # 5 <= 6\r\n"), 1000);
    CHECK_EQUAL(limit_of("span déjà#2 <= 3"), 3); /* à ends like a no-break space */
    CHECK_EQUAL(limit_of("instructions <= 1.5M"), 1500000);
    CHECK_EQUAL(limit_of("peak-heap <= 1.5 KiB"), 1536);
    CHECK_EQUAL(limit_of("share operator<= <= 12.5 %"), 125000);
    CHECK_EQUAL(limit_of("span\xc2\xa0two words <=\xc2\xa0"
                         "7"),
                7);
}

TEST(ambiguous_limits_are_refused)
{
    CHECK_EQUAL(limit_of("faults <= 1.000"), -1);
    CHECK_EQUAL(limit_of("peak-heap <= 1.000"), -1);
    CHECK_EQUAL(limit_of("faults <= 1 000"), -1);
    CHECK_EQUAL(limit_of("faults <= -1"), -1);
    CHECK_EQUAL(limit_of("faults <= 5%"), -1);
    CHECK_EQUAL(limit_of("faults <= 99999999999999999999"), -1);
    CHECK_EQUAL(limit_of("share f <= 0.5"), -1);
    CHECK_EQUAL(limit_of("share f <= 0,500%"), -1);
    CHECK_EQUAL(limit_of("share f <= 101%"), -1);
    CHECK_EQUAL(limit_of("lost events <= 1"), -1);
}

static void note_fate(void *context, const struct sonde_block *block)
{
    ((char *)context)[block->serial] = "ufa"[block->fate];
}

#define EVENT(type, pid, fields)                                                                   \
    "{\"type\":\"" type "\",\"pid\":" #pid ",\"tid\":" #pid ",\"timestamp\":1,\"stack\":[]" fields \
    "},"
#define BLOCK(address) ",\"ptr\":" #address ",\"size\":8"

TEST(each_process_has_its_own_heap_and_the_kernel_has_one)
{
    static const char *const events[] = {
        EVENT("malloc", 1, BLOCK(16)),  /* another process frees that address */
        EVENT("kmalloc", 1, BLOCK(16)), /* which does count for the kernel */
        EVENT("free", 2, BLOCK(16)),
        EVENT("kfree", 2, BLOCK(16)),
        EVENT("malloc", 2, BLOCK(32)), /* given out again */
        EVENT("malloc", 2, BLOCK(32)), /* gone with an exec */
        EVENT("process_exec", 2, ",\"executable\":\"/bin/x\""),
        EVENT("malloc", 2, BLOCK(0)),  /* a failure, and no block */
        EVENT("malloc", 2, BLOCK(48)), /* left at the exit */
        EVENT("process_exit", 2, ""),
    };
    struct sonde_output dump;
    sonde_output_to_memory(&dump);
    sonde_put(&dump, "{\"strings\":[],\"events\":[");
    for (size_t i = 0; i < SONDE_COUNT(events); i++)
        sonde_put(&dump, events[i]);
    dump.buffer.count--;
    sonde_put(&dump, "]}");

    struct sonde_profile *profile =
        sonde_profile_open_memory(dump.buffer.items, dump.buffer.count, NULL, NULL);
    CHECK(profile);
    char fates[SONDE_COUNT(events)] = "";
    sonde_walk_heap(profile, sonde_weights[SONDE_WEIGHT_LIVE].types,
                    &(struct sonde_heap_visitor){NULL, note_fate, fates});
    sonde_profile_close(profile);
    sonde_output_discard(&dump);
    CHECK_TEXT(fates, "ufffa");
}
