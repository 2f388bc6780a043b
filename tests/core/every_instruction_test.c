/*
 * Single-steps an append, with the x86 trap flag. At each instruction in turn it is interrupted by
 * another event, or stopped dead and read from RAM. It is built as a kernel would build it.
 */
#define _GNU_SOURCE
#include "../check.h"
#include "capture.h"
#include "fake_kernel.h"

#include <signal.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define TRAP_FLAG 0x100
#define NESTED 1000000

static _Alignas(64) uint8_t ram[1 << 15];
static uint64_t finished; /* events whose hook has returned */
static volatile long steps, failures;
static volatile bool is_interrupted;

static __attribute__((noinline)) void fault_in_steps(uintptr_t value)
{
    __asm__ volatile("pushf; orl %0, (%%rsp); popf" ::"i"(TRAP_FLAG) : "memory", "cc");
    fake_fault(value);
    __asm__ volatile("pushf; andl %0, (%%rsp); popf" ::"i"(~TRAP_FLAG) : "memory", "cc");
}

/* An event's stack follows from its value, so that a torn one shows. */
static size_t frames_for(uintptr_t value, uintptr_t *frames)
{
    size_t count = 3 + value % 4;
    for (size_t i = 0; i < count; i++)
        frames[i] = FAKE_USER_CODE + (count - i) * 1000 + (i < 2 ? value : 0);
    return count;
}

static void set_stack(uintptr_t value)
{
    uintptr_t frames[8];
    FAKE_CPU->user = fake_stack(true, frames, frames_for(value, frames), 0);
}

static void prepare(enum sonde_mode mode, uint64_t events)
{
    fake_boot(1);
    memset(ram, 0, sizeof ram);
    fake.ram = ram;
    struct sonde_options options = {.event_mask = SONDE_MASK(SONDE_PAGE_FAULT),
                                    .mode = mode,
                                    .buffer_size = SONDE_MIN_BUFFER_SIZE,
                                    .depth = 8};
    CHECK_EQUAL(fake_start(1, options), 0);
    for (finished = 0; finished < events; finished++) {
        set_stack(finished);
        fake_fault(finished);
    }
    set_stack(finished);
}

/* How many events come before the one that fills the Nth chunk. */
static uint64_t events_until_seal(enum sonde_mode mode, uintptr_t nth)
{
    prepare(mode, 0);
    for (; fake.seals < nth && finished < 5000; finished++) {
        set_stack(finished);
        fake_fault(finished);
    }
    return finished - 1;
}

/* Returns recorded plus lost. */
static uint64_t check_ram(void)
{
    static struct capture capture;
    uintptr_t frames[SONDE_MAX_DEPTH], expected[8];
    uint64_t next = 0;

    capture_free(&capture);
    capture_ram(&capture, ram, sizeof ram);
    struct sonde_source *source = capture_read(&capture);
    CHECK_EQUAL(sonde_field(&source->summary, SONDE_SUMMARY_DAMAGED_CHUNKS), 0);
    for (const struct sonde_record *record; (record = next_of(source, SONDE_PAGE_FAULT));) {
        uint64_t value = record->fields[SONDE_AT_FAULT_ADDRESS];
        size_t count = frames_for(value == NESTED ? finished : value, expected);
        CHECK_EQUAL(frames_of(record->parts[SONDE_USER_PART], frames), count);
        CHECK(!memcmp(frames, expected, count * sizeof *frames) && record->pid == 1);
        CHECK(value == NESTED || (value <= finished && (!next || value == next)));
        next = value == NESTED ? next : value + 1;
    }
    return source->events[SONDE_PAGE_FAULT] + source->lost[SONDE_PAGE_FAULT];
}

/* The event in flight is counted from some instruction on, and then stays counted. */
static void stop_dead(int signal, siginfo_t *info, void *context)
{
    static uint64_t counted;
    (void)signal, (void)info, (void)context;
    uint64_t total = check_ram();
    CHECK(total == (steps++ ? counted : finished) || total == finished + 1);
    counted = total;
}

/* A child takes the interrupt here and runs on freely; the parent steps to the next instruction. */
static void interrupt(int signal, siginfo_t *info, void *context)
{
    int status;
    (void)signal, (void)info;
    steps++;
    if (fork()) {
        failures += wait(&status) < 0 || status != 0;
        return;
    }
    is_interrupted = true;
    ((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
    fake_fault(NESTED);
}

static void check_both_events_are_counted(void)
{
    CHECK_EQUAL(check_ram(), finished + 2);
}

static void try_each_instruction(enum sonde_mode mode, uint64_t events)
{
    prepare(mode, events);
    steps = failures = 0;
    fault_in_steps(finished);
    if (is_interrupted) {
        int has_passed = check_passes(check_both_events_are_counted);
        fflush(stdout);
        _exit(!has_passed);
    }
    CHECK(steps > 50);
    CHECK_EQUAL(failures, 0);
    CHECK_EQUAL(check_ram(), finished + 1);
}

/* The first chunk, the middle of one, the next one, a full buffer, and a ring's oldest. */
static void try_each_situation(void (*on_step)(int, siginfo_t *, void *))
{
    sigaction(SIGTRAP,
              &(struct sigaction){.sa_sigaction = on_step, .sa_flags = SA_SIGINFO | SA_NODEFER},
              NULL);
    try_each_instruction(SONDE_FILL, 0);
    try_each_instruction(SONDE_FILL, 5);
    try_each_instruction(SONDE_FILL, events_until_seal(SONDE_FILL, 1));
    try_each_instruction(SONDE_FILL, 3000);
    try_each_instruction(SONDE_RING, events_until_seal(SONDE_RING, 20));
}

TEST(a_writer_interrupted_at_any_instruction_loses_nothing)
{
    try_each_situation(interrupt);
}

TEST(a_writer_stopped_dead_at_any_instruction_leaves_a_true_recording)
{
    try_each_situation(stop_dead);
}
