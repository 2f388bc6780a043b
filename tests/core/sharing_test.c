/* Between chunks no cache line is written by two CPUs, so more of them make no event dearer. */
#include "../check.h"
#include "fake_kernel.h"
#include "recorder/internal.h"

#define LINE 64
#define RAM_SIZE (1 << 19)

/* All that the core can write: its own data, its buffers, and the tasks. */
static _Alignas(LINE) uint8_t ram[RAM_SIZE];
static struct {
    const uint8_t *memory;
    size_t size;
} areas[] = {{ram, sizeof ram},
             {(const uint8_t *)&sonde_core, sizeof sonde_core},
             {(const uint8_t *)fake.processes, 9 * sizeof *fake.processes}};
static uint8_t before[SONDE_COUNT_OF(areas)][RAM_SIZE],
    writers[SONDE_COUNT_OF(areas)][RAM_SIZE / LINE + 1];

static void cause_events(unsigned cpu)
{
    fake_cpu_number = cpu;
    for (uintptr_t i = 0; i < 20; i++) {
        const uintptr_t frames[] = {FAKE_USER_CODE + i, FAKE_USER_CODE + i / 4, FAKE_USER_CODE};
        FAKE_CPU->user = fake_stack(true, frames, 3, 0);
        fake.clock += 2000000;
        sonde_sample_due(&FAKE_CPU->user);
        sonde_syscall_enter(i);
        sonde_kmalloc(&fake, i);
        sonde_syscall_exit(0);
        fake_fault(i);
    }
}

/* Returns how many lines this CPU wrote. */
static size_t note_writes(unsigned cpu)
{
    size_t lines = 0;
    for (size_t area = 0; area < SONDE_COUNT_OF(areas); area++)
        memcpy(before[area], areas[area].memory, areas[area].size);
    cause_events(cpu);
    for (size_t area = 0; area < SONDE_COUNT_OF(areas); area++) {
        size_t skew = (uintptr_t)areas[area].memory % LINE;
        for (size_t at = 0; at < areas[area].size; at++) {
            uint8_t *writer = &writers[area][(skew + at) / LINE];
            if (areas[area].memory[at] == before[area][at] || *writer == 1 + cpu)
                continue;
            if (*writer)
                FAIL("CPUs %u and %u both wrote near byte %zu of area %zu", *writer - 1, cpu, at,
                     area);
            *writer = 1 + cpu;
            lines++;
        }
    }
    return lines;
}

static void check_sharing(bool is_overlapped)
{
    const struct sonde_options options = {
        .event_mask = SONDE_MASK_ALL, .buffer_size = 160 << 10, .depth = 8};

    fake_boot(SONDE_MAX_CPUS);
    fake.ram = ram;
    memset(writers, 0, sizeof writers);
    CHECK_EQUAL(fake_start(1, options), 0);
    if (is_overlapped)
        CHECK_EQUAL(fake_start(-1, options), 0);
    for (unsigned cpu = 0; cpu < SONDE_MAX_CPUS; cpu++) {
        fake_cpu_number = cpu;
        fake_fork(1, 2 + cpu);
        fake_run(2 + cpu);
        cause_events(cpu);
    }
    for (unsigned cpu = 0; cpu < SONDE_MAX_CPUS; cpu++)
        CHECK(note_writes(cpu) > 8);
    CHECK_EQUAL(fake.seals, 0);
}

TEST(no_line_is_shared_on_the_short_path)
{
    check_sharing(false);
}

TEST(no_line_is_shared_on_the_general_path)
{
    check_sharing(true);
}
