/*
 * riscv64's counters. entry.S keeps each thread's share of `instret` and `cycle`. Those two are
 * never written, as one is the clock: a programmable counter for each brings the overflows. Where
 * their interrupt cannot be enabled, as under QEMU 10 and 11, the timer comes to look instead.
 */
#include "profiling/counters.h"
#include "profiling/inline_port.h"
#include "profiling/remainders.h"
#include "riscv.h"

#define SBI_PMU 0x504d55
enum pmu_function {
    PMU_CONFIGURE = 2,
    PMU_START = 3,
    PMU_STOP = 4,
};
#define PMU_EVENT_CYCLES 1
#define PMU_EVENT_INSTRUCTIONS 2
#define PMU_START_AT_VALUE 1
#define FIRST_PROGRAMMABLE 3
#define PROGRAMMABLE_MASK 0xff

#define MOST_POLLS 1000000

#define USER_READS_TIME 2
#define USER_READS_ALL 7

/* The instructions of entry.S around trap_timer(). */
#define TIMER_ENTRY_INSTRUCTIONS 122
/* A counter runs from its start on, but the rest of the handler is no part of the period. */
#define HANDLER_SLACK 1500
#define TIMER_SLACK 400

_Static_assert(offsetof(struct thread, profiling.counts) == THREAD_COUNTS &&
                   offsetof(struct sonde_counts, instructions) == COUNTS_INSTRUCTIONS &&
                   offsetof(struct sonde_counts, cycles) == COUNTS_CYCLES &&
                   offsetof(struct sonde_counts, instruction_offset) == COUNTS_INSTRUCTION_OFFSET &&
                   offsetof(struct sonde_counts, cycle_offset) == COUNTS_CYCLE_OFFSET,
               "layout.h describes struct sonde_counts");

struct overflow {
    long counter; /* the firmware's number for it; 0 if there is none */
    bool is_running;
    uint64_t left_out; /* what the handler has used up */
};

const bool has_pmu = true;
static struct overflow overflows[MAX_CPUS][SONDE_ON_CYCLES + 1];
static int64_t time_offset_ns;
/* What a trap costs outside pmu_interrupt()'s readings of the clock. */
static unsigned unseen_by_overflow, unseen_by_timer;

static long find_counter(uintptr_t event)
{
    struct sbi_result result =
        sbi(SBI_PMU, PMU_CONFIGURE, FIRST_PROGRAMMABLE, PROGRAMMABLE_MASK, 0, event);
    return result.error ? 0 : result.value;
}

static bool can_overflow(void)
{
    CSR_SET("sie", OVERFLOW_INTERRUPT);
    return CSR_READ("sie") & OVERFLOW_INTERRUPT;
}

void pmu_init(struct sonde_machine *machine)
{
    machine->sample_sources = 1 << SONDE_ON_INSTRUCTIONS | 1 << SONDE_ON_CYCLES;
    /* Just as `time` steps, it is exact. */
    uint64_t first = arch_reference_ns();
    for (int polls = 0; polls < MOST_POLLS && arch_reference_ns() == first; polls++)
        continue;
    uint64_t ticks = clock_ticks(), time_ns = arch_reference_ns();
    time_offset_ns = (int64_t)(ticks_to_ns(ticks) - time_ns);
}

void pmu_allow(bool is_allowed)
{
    CSR_WRITE("scounteren", is_allowed ? USER_READS_ALL : USER_READS_TIME);
}

void user_clock_describe(struct sonde_bulletin *bulletin)
{
    bulletin->ticks_per_second = timer_frequency;
    bulletin->offset_ns = time_offset_ns;
}

static void serve(enum sonde_sample_source source, uint64_t count,
                  const struct sonde_registers *interrupted)
{
    struct overflow *overflow = &overflows[this_cpu()->number][source];
    uint64_t due = sonde_sample_on_count(source, count, interrupted);

    if (overflow->is_running)
        sbi(SBI_PMU, PMU_STOP, overflow->counter, 1, 0, 0);
    overflow->is_running = false;
    if (due == SONDE_NEVER)
        return;
    if (!overflow->counter && can_overflow())
        overflow->counter =
            find_counter(source == SONDE_ON_CYCLES ? PMU_EVENT_CYCLES : PMU_EVENT_INSTRUCTIONS);
    uint64_t left = due > count ? due - count : 0;
    if (!overflow->counter) {
        struct arch_cpu *cpu = &this_cpu()->arch;
        uint64_t wait = MIN(left + TIMER_SLACK, clock_ticks_per_second);
        uint64_t time = CSR_READ("time") + wait * timer_frequency / clock_ticks_per_second + 1;
        cpu->counter_time = MIN(cpu->counter_time, time);
        return;
    }
    /* The firmware lets a counter overflow anew only while none is pending. */
    CSR_CLEAR("sip", OVERFLOW_INTERRUPT);
    overflow->is_running =
        !sbi(SBI_PMU, PMU_START, overflow->counter, 1, PMU_START_AT_VALUE, -(left + HANDLER_SLACK))
             .error;
}

void pmu_interrupt(const struct trap_frame *frame)
{
    struct overflow *own = overflows[this_cpu()->number];
    uint64_t instructions = CSR_READ("instret"), cycles = CSR_READ("cycle");
    struct sonde_own_work work = sonde_begin_own_work();
    struct sonde_registers registers, *interrupted = NULL;

    CSR_CLEAR("sip", OVERFLOW_INTERRUPT);
    unsigned unseen = this_cpu()->arch.counter_time == NEVER ? unseen_by_overflow : unseen_by_timer;
    this_cpu()->arch.counter_time = NEVER;
    if (frame && current_thread() != this_cpu()->idle) {
        interrupted = &registers;
        registers_from_frame(interrupted, frame, frame_is_user(frame));
        if (!interrupted->is_user)
            interrupted->pc = unprobed_pc(interrupted->pc);
    }
    serve(SONDE_ON_CYCLES, cycles - own[SONDE_ON_CYCLES].left_out, interrupted);
    serve(SONDE_ON_INSTRUCTIONS, instructions - own[SONDE_ON_INSTRUCTIONS].left_out, interrupted);

    if (!frame)
        unseen = 0;
    own[SONDE_ON_INSTRUCTIONS].left_out += CSR_READ("instret") - instructions + unseen;
    own[SONDE_ON_CYCLES].left_out += CSR_READ("cycle") - cycles + unseen;
    sonde_end_own_work(work, unseen);
}

static void overflow_in_vain(void)
{
    trap_timer(user_frame(current_thread()), CAUSE_OVERFLOW);
}

static void time_out_in_vain(void)
{
    this_cpu()->arch.counter_time = 0;
    trap_timer(user_frame(current_thread()), CAUSE_TIMER);
}

void pmu_calibrate(void)
{
    unseen_by_overflow = TIMER_ENTRY_INSTRUCTIONS + (unsigned)work_of(overflow_in_vain);
    unseen_by_timer = TIMER_ENTRY_INSTRUCTIONS + (unsigned)work_of(time_out_in_vain);
}
