/* The guest's C library. */
#include "guest.h"
#include <limits.h>
#include <pthread.h>
#include <sys/auxv.h>

#define CHECK_PRINTS(expected, ...)                                              \
    do {                                                                         \
        char text[64];                                                           \
        CHECK_EQUAL(snprintf(text, sizeof text, __VA_ARGS__), strlen(expected)); \
        CHECK_TEXT(text, expected);                                              \
    } while (0)

TEST(printf_converts_and_pads)
{
    CHECK_PRINTS("-7|  -7|-7  |-007|-007", "%d|%4d|%-4d|%04d|%.3d", -7, -7, -7, -7, -7);
    CHECK_PRINTS("-9223372036854775808 18446744073709551615", "%ld %zu", LONG_MIN, SIZE_MAX);
    CHECK_PRINTS("ff 0xff 17 0x10 c %", "%x %#x %o %p %c %%", 255, 255, 15, (void *)16, 'c');
    CHECK_PRINTS("ab|   ab|", "%.*s|%*s|", 2, "abc", 5, "ab");

    char text[4];
    volatile size_t size = sizeof text;
    CHECK_EQUAL(snprintf(text, size, "%s", "too long"), 8);
    CHECK_TEXT(text, "too");
}

TEST(strtol_finds_the_base_the_end_and_overflow)
{
    char *end;
    CHECK(strtol(" -0x1fg", &end, 0) == -31 && *end == 'g');
    CHECK(strtol("0xg", &end, 16) == 0 && *end == 'x');
    CHECK(strtol("+", &end, 10) == 0 && *end == '+');
    CHECK_EQUAL(strtol("017", NULL, 0), 15);
    errno = 0;
    CHECK(strtol("-9223372036854775808", NULL, 10) == LONG_MIN && errno == 0);
    CHECK(strtol("9223372036854775808", NULL, 10) == LONG_MAX && errno == ERANGE);
    CHECK(strtoul("18446744073709551616", NULL, 10) == ULONG_MAX);
}

TEST(memmove_is_right_at_every_overlap)
{
    enum {
        SIZE = 64,
        MOVED = 27
    };
    _Alignas(8) uint8_t bytes[SIZE];
    for (int to = 0; to < SIZE - MOVED; to++) {
        for (int from = 0; from < SIZE - MOVED; from++) {
            for (int i = 0; i < SIZE; i++)
                bytes[i] = (uint8_t)i;
            memmove(bytes + to, bytes + from, MOVED);
            for (int i = 0; i < SIZE; i++)
                CHECK_EQUAL(bytes[i], i >= to && i < to + MOVED ? i - to + from : i);
        }
    }
}

static int compare_bytes(const void *left, const void *right)
{
    return *(const uint8_t *)left - *(const uint8_t *)right;
}

TEST(qsort_sorts_every_length)
{
    uint8_t bytes[40];
    for (size_t count = 0; count <= sizeof bytes; count++) {
        for (size_t i = 0; i < count; i++)
            bytes[i] = (uint8_t)(i * 41 % count);
        qsort(bytes, count, 1, compare_bytes);
        for (size_t i = 0; i < count; i++)
            CHECK_EQUAL(bytes[i], i);
    }
}

/* Returns null unless a block was damaged. */
static void *churn(void *number)
{
    enum {
        BLOCKS = 16
    };
    uint64_t seed = (uintptr_t)number;
    uint8_t *blocks[BLOCKS] = {0};
    size_t sizes[BLOCKS] = {0};
    bool damaged = false;
    for (int step = 0; step < 500; step++) {
        size_t i = check_random(&seed) % BLOCKS, size = 1 + check_random(&seed) % (1 << step % 18);
        uint8_t *moved = realloc(blocks[i], size);
        if (!moved)
            abort();
        size_t kept = size < sizes[i] ? size : sizes[i];
        damaged |= (uintptr_t)moved % 16 || (kept && (moved[0] != i || moved[kept - 1] != i));
        blocks[i] = memset(moved, (int)i, sizes[i] = size);
    }
    for (int i = 0; i < BLOCKS; i++)
        free(blocks[i]);
    return damaged ? number : NULL;
}

TEST(threads_share_the_allocator)
{
    pthread_t threads[3];
    for (uintptr_t i = 0; i < 3; i++)
        CHECK_EQUAL(pthread_create(&threads[i], NULL, churn, (void *)(i + 1)), 0);
    for (int i = 0; i < 3; i++) {
        void *damaged;
        CHECK(pthread_join(threads[i], &damaged) == 0 && !damaged);
    }
}

TEST(impossible_sizes_are_refused)
{
    volatile size_t huge = SIZE_MAX - 3;
    CHECK(!malloc(huge) && errno == ENOMEM);
    CHECK(!calloc(huge, 2));
}

static jmp_buf escape;

static void jump_out(int number)
{
    longjmp(escape, number);
}

TEST(a_handler_can_jump_out)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = jump_out, .sa_flags = SA_NODEFER}, NULL);
    switch (setjmp(escape)) {
    case 0:
        raise(SIGUSR1);
        FAIL("the handler did not run");
    case SIGUSR1:
        return;
    default:
        FAIL("setjmp returned the wrong value");
    }
}

/* This must come before any setenv, which moves the environment off the stack. */
TEST(the_auxiliary_vector_outlasts_unsetenv)
{
    CHECK(getenv("PATH") && unsetenv("PATH") == 0);
    CHECK(getauxval(PROFILING_AT_BULLETIN));
}

TEST(the_environment_can_be_changed)
{
    CHECK(setenv("FRUIT", "fig", 0) == 0 && setenv("FRUITS", "all", 0) == 0);
    CHECK_EQUAL(setenv("FRUIT", "pear", 0), 0);
    CHECK_TEXT(getenv("FRUIT"), "fig");
    CHECK(unsetenv("FRUIT") == 0 && !getenv("FRUIT"));
    CHECK_TEXT(getenv("FRUITS"), "all");
}

TEST(streams_cross_their_buffers)
{
    char line[32];
    FILE *file = fopen("lines", "w");
    CHECK(file);
    for (int i = 0; i < 2000; i++)
        fprintf(file, "%d\n", i);
    CHECK(fclose(file) == 0 && (file = fopen("lines", "r")));
    for (int i = 0; i < 2000; i++)
        CHECK(fgets(line, sizeof line, file) && atoi(line) == i);
    CHECK(!fgets(line, sizeof line, file) && !ferror(file));
    fclose(file);
}
