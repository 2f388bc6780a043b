/* The harness for tests written in C: define cases with TEST(name) and leave main to this file. */
#ifndef TESTS_CHECK_H
#define TESTS_CHECK_H

#include <setjmp.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

static struct {
    const char *name;
    void (*run)(void);
} check_cases[256];
static int check_case_count;
static jmp_buf check_failed;

#define TEST(case_name)                                                 \
    static void case_name(void);                                        \
    __attribute__((constructor)) static void register_##case_name(void) \
    {                                                                   \
        check_cases[check_case_count].name = #case_name;                \
        check_cases[check_case_count++].run = case_name;                \
    }                                                                   \
    static void case_name(void)

#define FAIL(...)                                \
    do {                                         \
        printf("# %s:%d: ", __FILE__, __LINE__); \
        printf(__VA_ARGS__);                     \
        printf("\n");                            \
        longjmp(check_failed, 1);                \
    } while (0)

#define CHECK(condition)            \
    do {                            \
        if (!(condition))           \
            FAIL("%s", #condition); \
    } while (0)

#define CHECK_EQUAL(actual, expected)                                                       \
    do {                                                                                    \
        long long got_ = (long long)(actual), wanted_ = (long long)(expected);              \
        if (got_ != wanted_)                                                                \
            FAIL("%s is %lld (%#llx), expected %lld (%#llx)", #actual, got_, got_, wanted_, \
                 wanted_);                                                                  \
    } while (0)

#define CHECK_TEXT(actual, expected)                                                         \
    do {                                                                                     \
        const char *got_ = (actual), *wanted_ = (expected);                                  \
        if (!got_ || strcmp(got_, wanted_) != 0)                                             \
            FAIL("%s is \"%s\", expected \"%s\"", #actual, got_ ? got_ : "(null)", wanted_); \
    } while (0)

/* SplitMix64: seeded, so that a property test fails the same way every time. */
static inline uint64_t check_random(uint64_t *seed)
{
    uint64_t mixed = *seed += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    return mixed ^ mixed >> 31;
}

static int check_passes(void (*run)(void))
{
    if (setjmp(check_failed))
        return 0;
    run();
    return 1;
}

/* An argument picks the cases whose names contain it. */
int main(int argc, char **argv)
{
    int failures = 0;
    for (int i = 0; i < check_case_count; i++) {
        if (argc > 1 && !strstr(check_cases[i].name, argv[1]))
            continue;
        int passed = check_passes(check_cases[i].run);
        printf("%s %s\n", passed ? "ok" : "not ok", check_cases[i].name);
        fflush(stdout);
        failures += !passed;
    }
    return failures != 0;
}

#endif
