/* The self-check's verdict on each way of breaking a port. tests/ports tries it on real CPUs. */
#include "../check.h"
#include "fake_kernel.h"
#include "recorder/structures.h"

#define PASSES "the port passes"
#define WORD sizeof(uintptr_t)

static char said[1024];
static uintptr_t stack_end;
static bool samples_lack_callers;

static void put_char(char character)
{
    strncat(said, &character, 1);
}

/* The host's own stack stands for the kernel's. */
static const void *peek_stack(uintptr_t address, bool is_user, size_t *size)
{
    *size = stack_end - address;
    return !is_user && *size - 1 < 1 << 20 ? (const void *)address : NULL;
}

/* The check looks for its locals on the real stack, where a newer ASan would not put them. */
const char *__asan_default_options(void); /* NOLINT */
const char *__asan_default_options(void)  /* NOLINT */
{
    return "detect_stack_use_after_return=0";
}

/* A timer that fires at every reading of the clock, while interrupts are on. */
static SONDE_NOT_INLINED void sample_caller(void)
{
    struct sonde_registers interrupted = {.pc = SONDE_CALLER_PC(), .fp = SONDE_CALLER_FP()};
    if (samples_lack_callers)
        interrupted.fp = 0;
    if (FAKE_CPU->is_masked)
        return;
    FAKE_CPU->on_clock = NULL;
    sonde_sample(&interrupted);
    FAKE_CPU->on_clock = sample_caller;
}

static void boot_with(struct sonde_options options)
{
    fake_boot(1);
    fake.machine.kernel_text_size = 0;
    fake.machine.sampling = SONDE_SAMPLING_INTERRUPT;
    fake.clock_step = 100000;
    CHECK_EQUAL(fake_start(-1, options), 0);
    fake.peek = peek_stack;
    FAKE_CPU->on_clock = sample_caller;
    samples_lack_callers = false;
}

static void boot(void)
{
    boot_with((struct sonde_options){.event_mask = SONDE_MASK(SONDE_SAMPLE)});
}

static SONDE_NOT_INLINED void expect_verdict(const char *words)
{
    stack_end = (uintptr_t)__builtin_frame_address(0) + 2 * WORD;
    *said = '\0';
    bool passes = sonde_self_check(put_char);
    fake.peek = NULL;
    fake.cpus[0].on_clock = NULL;
    if (!strstr(said, words))
        FAIL("it said \"%s\", expected \"%s\"", said, words);
    CHECK_EQUAL(passes, strstr(said, PASSES) != NULL);
    CHECK_EQUAL(passes, strstr(words, PASSES) != NULL);
}

TEST(a_sound_port_passes_whatever_its_stacks_are)
{
    const struct sonde_options kinds[] = {
        {.event_mask = 1},
        {.event_mask = 1, .depth = 2},
        {.event_mask = 1, .flags = SONDE_NO_STACKS},
        {.event_mask = 1, .stack_copy_size = 8},
    };
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        boot_with(kinds[i]);
        samples_lack_callers = kinds[i].stack_copy_size;
        expect_verdict(PASSES);
    }
}

TEST(it_says_what_it_could_not_try)
{
    boot_with((struct sonde_options){0});
    CHECK_EQUAL(fake_start(1, (struct sonde_options){.event_mask = 1}), 0);
    expect_verdict("not tried: nothing records samples\nsonde: " PASSES);
}

TEST(a_wrong_setup_is_named)
{
    boot();
    fake.machine.ticks_per_second = 0;
    expect_verdict("ticks_per_second is 0");
    boot();
    fake.machine.kernel_text_size = 1;
    expect_verdict("do not cover the kernel's code");
    boot();
    fake.machine.cpu_count = SONDE_MAX_CPUS + 1;
    expect_verdict("more CPUs than SONDE_MAX_CPUS");
    boot();
    fake_cpu_number = 1;
    expect_verdict("not below the machine's cpu_count");
    fake_cpu_number = 0;

    static struct sonde_task stranger;
    for (int i = 0; i < 2; i++) {
        boot();
        FAKE_CPU->task = i ? &stranger : NULL;
        expect_verdict("gives no task");
        FAKE_CPU->task = &fake.idle;
    }
}

TEST(a_wrong_clock_is_named)
{
    boot();
    FAKE_CPU->on_clock = NULL;
    fake.clock_step = 0;
    expect_verdict("it stands still");
    boot();
    FAKE_CPU->on_clock = NULL;
    fake.clock_step = (uint64_t)-1;
    expect_verdict("it runs backwards");
}

static enum {
    REFUSES,
    GIVES_NO_SIZE,
    GIVES_AN_ENDLESS_SIZE,
    GIVES_OTHER_BYTES,
    ACCEPTS_ALL,
    SHOWS_A_USER_ALL,
    ENDS_BELOW_THE_CALLER
} peek_fault;

static const void *peek_wrongly(uintptr_t address, bool is_user, size_t *size)
{
    static const uintptr_t other = 1;
    const void *bytes = peek_stack(address, is_user && peek_fault != SHOWS_A_USER_ALL, size);

    switch (peek_fault) {
    case REFUSES:
        return NULL;
    case GIVES_NO_SIZE:
    case GIVES_AN_ENDLESS_SIZE:
        *size = peek_fault == GIVES_NO_SIZE ? 0 : SIZE_MAX;
        return bytes;
    case GIVES_OTHER_BYTES:
        return &other;
    case ACCEPTS_ALL:
        return (const void *)address;
    case ENDS_BELOW_THE_CALLER:
        return *size > 2 * WORD ? bytes : NULL;
    default:
        return bytes;
    }
}

TEST(a_wrong_peek_is_named)
{
    static const char *const verdicts[] = {
        "refuses the kernel's own stack",
        "*size must be",
        "*size must be",
        "leads to other bytes",
        "accepts the last word",
        "shows the kernel's stack",
        "the kernel has no frame pointers",
    };
    for (peek_fault = REFUSES; peek_fault <= ENDS_BELOW_THE_CALLER; peek_fault++) {
        boot();
        FAKE_CPU->on_clock = NULL;
        fake.peek = peek_wrongly;
        expect_verdict(verdicts[peek_fault]);
    }
}

TEST(wrong_samples_are_named)
{
    boot();
    FAKE_CPU->on_clock = NULL;
    expect_verdict("none arrive");
    boot();
    samples_lack_callers = true;
    expect_verdict("their stacks are wrong");
}

static struct sonde_registers struck;

/* A timer that seems to fire within the loop in which the check waits for it. */
static void strike_in_trial(void)
{
    FAKE_CPU->on_clock = NULL;
    sonde_core.trial.cpu = sonde_core.trial.wanted_cpu;
    sonde_sample(&struck);
    FAKE_CPU->on_clock = strike_in_trial;
}

TEST(a_wrong_exception_frame_is_named)
{
    for (int is_user = 0; is_user < 2; is_user++) {
        boot();
        struck = (struct sonde_registers){.pc = 1, .is_user = is_user};
        FAKE_CPU->on_clock = strike_in_trial;
        expect_verdict(is_user ? "has is_user set" : "its pc is not where");
    }
}

TEST(a_cpu_beyond_the_count_is_named)
{
    boot();
    fake_cpu_number = 1;
    fake.cpus[1].task = &fake.idle;
    sonde_sample(&(struct sonde_registers){0});
    fake_cpu_number = 0;
    expect_verdict("CPUs: events were refused");
}

TEST(a_switch_hook_that_comes_too_late_is_named)
{
    boot();
    sonde_switch(FAKE_CPU->task, SONDE_BLOCKED);
    expect_verdict("before the current task changes");
    boot();
    sonde_switch(FAKE_CPU->task, SONDE_BLOCKED);
    sonde_switch(&fake.idle, SONDE_BLOCKED);
    expect_verdict(PASSES);
}

TEST(masking_is_judged_by_the_cpus_flag_where_samples_are_nmis)
{
    boot();
    fake.machine.sampling = SONDE_SAMPLING_NMI;
    expect_verdict("does not mask them"); /* no program on the host can clear that flag */
}
