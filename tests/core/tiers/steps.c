/*
 * Single-steps a hook, and draining, with the x86 trap flag. At each instruction in turn a sample
 * comes, if the machine would let one in there, or the memory is read as a dead kernel's would be.
 */
#define _GNU_SOURCE
#include "../../check.h"
#include "bare_port.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define TRAP_FLAG 0x100
#define NESTED 1000000
#define SEARCHED_RAM 16384

static struct capture drained;
static uintptr_t given;
static volatile long step, stride, failures;
static volatile bool is_interrupted;

/* Returns how many samples there are or were. */
static uint64_t count_whole_samples(const struct capture *earlier)
{
    struct capture capture = {0};
    uint64_t count = 0;

    capture_ram(&capture, earlier->bytes, earlier->size);
    capture_ram(&capture, bare.ram, SEARCHED_RAM);
    struct sonde_source *source = capture_read(&capture);
    for (const struct sonde_record *record; (record = next_of(source, SONDE_SAMPLE));)
        count += bare_number_of(record) == NESTED || bare_number_of(record) <= given;
    count += source->lost[SONDE_SAMPLE];
    if (sonde_field(&source->summary, SONDE_SUMMARY_DAMAGED_CHUNKS))
        count = UINT64_MAX;
    capture_free(&capture);
    return count;
}

/* A child takes the interrupt here and runs on freely; the parent steps to the next instruction. */
static void interrupt(int signal, siginfo_t *info, void *context)
{
    int status;
    (void)signal, (void)info;
    if ((SONDE_LEVELS == 1 && bare_is_masked) || step++ % stride)
        return;
    if (fork()) {
        failures += wait(&status) < 0 || status != 0;
        return;
    }
    ((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
    is_interrupted = true;
    bare_sample(NESTED);
}

static void stop_dead(int signal, siginfo_t *info, void *context)
{
    (void)signal, (void)info, (void)context;
    step++;
    failures += count_whole_samples(&drained) - given > 1;
}

static __attribute__((noinline)) void run_in_steps(void (*work)(void),
                                                   void (*handler)(int, siginfo_t *, void *))
{
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = handler, .sa_flags = SA_SIGINFO}, NULL);
    step = failures = 0;
    __asm__ volatile("pushf; orl %0, (%%rsp); popf" ::"i"(TRAP_FLAG) : "memory", "cc");
    work();
    __asm__ volatile("pushf; andl %0, (%%rsp); popf" ::"i"(~TRAP_FLAG) : "memory", "cc");
}

static void prepare(enum sonde_mode mode, uintptr_t samples)
{
    bare_start(1, (struct sonde_options){.event_mask = SAMPLES, .mode = mode, .buffer_size = 4096});
    drained.size = 0;
    for (given = 0; given < samples; given++)
        bare_sample(given);
}

static void take_a_sample(void)
{
    bare_sample(given);
}

/* How many samples come before the first one, past `least`, that opens a chunk. */
static uintptr_t samples_until_new_chunk(enum sonde_mode mode, uintptr_t least)
{
    static uint8_t before[SEARCHED_RAM];

    for (prepare(mode, least);; given++) {
        size_t changes = 0;
        memcpy(before, bare.ram, sizeof before);
        take_a_sample();
        for (size_t at = 0; at < sizeof before; at += 8) {
            const struct sonde_chunk_header *header = (const void *)(bare.ram + at);
            changes += header->magic[0] == SONDE_MAGIC_LOW && header->kind == SONDE_CHUNK_RECORDS &&
                       memcmp(&header->base_time, before + at + 32, 8) != 0;
        }
        if (changes)
            return given;
    }
}

/* Each writer that has counted a sample and dropped none since has its chunk in the buffer. */
static void check_no_writer_lacks_its_slot(void)
{
    unsigned storing = 0, having = 0;

    for (size_t at = 0; at < SEARCHED_RAM; at += 8) {
        const struct sonde_chunk_header *header = (const void *)(bare.ram + at);
        const struct sonde_ledger_times *times = (const void *)(header + 1);
        if (header->magic[0] != SONDE_MAGIC_LOW || header->lane >= SONDE_LEVELS)
            continue;
        if (header->kind == SONDE_CHUNK_RECORDS)
            having |= 1u << header->lane;
        else if (header->kind == SONDE_CHUNK_LEDGER && times->last_event && !times->first_drop)
            storing |= 1u << header->lane;
    }
    CHECK_EQUAL(storing & ~having, 0);
}

/* The buffer must also go on working, with no slot given out twice. */
static void check_after_interrupt(void)
{
    if (!drained.size)
        check_no_writer_lacks_its_slot();
    CHECK_EQUAL(count_whole_samples(&drained), given + 1);
    for (uintptr_t end = given + 600; given < end; given++)
        take_a_sample();
    CHECK_EQUAL(count_whole_samples(&drained), given + 1);
}

static void interrupt_everywhere(enum sonde_mode mode, uintptr_t samples, void (*work)(void))
{
    prepare(mode, samples);
    run_in_steps(work, interrupt);
    given += work == take_a_sample;
    if (is_interrupted) {
        int has_passed = check_passes(check_after_interrupt);
        fflush(stdout);
        _exit(!has_passed);
    }
    CHECK(step > 20);
    CHECK_EQUAL(failures, 0);
}

/* A free slot is taken for the first, and a ring's oldest for the second. */
TEST(a_hook_that_opens_a_chunk_can_be_interrupted_at_any_instruction)
{
    stride = 1;
    interrupt_everywhere(SONDE_FILL, samples_until_new_chunk(SONDE_FILL, 1), take_a_sample);
    interrupt_everywhere(SONDE_RING, samples_until_new_chunk(SONDE_RING, 1000), take_a_sample);
}

TEST(a_hook_that_opens_a_chunk_can_be_stopped_dead_at_any_instruction)
{
    prepare(SONDE_RING, samples_until_new_chunk(SONDE_RING, 1000));
    run_in_steps(take_a_sample, stop_dead);
    CHECK(step > 200);
    CHECK_EQUAL(failures, 0);
}

#if !SONDE_SAMPLES_ONLY
static void drain(void)
{
    sonde_drain(bare.recording, true, capture_chunk, &drained);
}

/* Most of draining is checksums, so only FULL=1 tries every one of its instructions. */
TEST(draining_can_be_interrupted_at_any_instruction)
{
    stride = getenv("FULL") ? 1 : 41;
    interrupt_everywhere(SONDE_STREAM, 70, drain);
    interrupt_everywhere(SONDE_RING, 1000, drain);
}
#endif
