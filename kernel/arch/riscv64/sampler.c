/*
 * Samples by the timer interrupt. The kernel masks its other interrupts one by one and leaves this
 * one on, so it serves as an NMI everywhere but in the few instructions at the ends of a trap.
 */
#include "profiling/sampler.h"

#include "profiling/remainders.h"
#include "riscv.h"

#define SCALE_SHIFT 28
#define INSTRUCTIONS_PER_COUNT 100

/* The instructions of entry.S around a syscall, and those of them that are only for user mode. */
#define SYSCALL_ENTRY_INSTRUCTIONS 135
#define USER_ENTRY_INSTRUCTIONS 25

/* Register N is word N of a trap frame. */
static const uint8_t register_slots[32] = {
    0,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16,
    17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32,
};

static uint64_t counts_per_tick; /* times 2^SCALE_SHIFT */
static volatile bool is_stopped;
static uint64_t dither_span = 1; /* until a sample has been measured */
static int64_t user_entry_ticks;

void sampler_init(struct sonde_machine *machine)
{
    counts_per_tick = (timer_frequency << SCALE_SHIFT) / clock_ticks_per_second + 1;
    machine->sampling = SONDE_SAMPLING_NMI;
    machine->register_slots = register_slots;
    machine->call_ticks = SYSCALL_ENTRY_INSTRUCTIONS;
}

/* That sample ran through all of dither()'s no-ops, and later ones run through half. */
void sampler_calibrate(struct sonde_machine *machine, uint32_t sample_ticks)
{
    machine->sample_ticks = sample_ticks - INSTRUCTIONS_PER_COUNT / 2;
    user_entry_ticks = USER_ENTRY_INSTRUCTIONS;
    dither_span = INSTRUCTIONS_PER_COUNT;
    pmu_calibrate();
}

void sampler_start_cpu(void)
{
    sampler_wake();
}

void sampler_wake(void)
{
    struct arch_cpu *cpu = &this_cpu()->arch;
    CSR_CLEAR("sstatus", STATUS_INTERRUPTS);
    pmu_interrupt(NULL);
    cpu->sample_time = 0;
    timer_program(cpu);
    CSR_SET("sstatus", STATUS_INTERRUPTS);
}

void sampler_kick(unsigned cpu)
{
    if (cpu == this_cpu()->number) {
        sampler_wake();
    } else {
        cpus[cpu].arch.sample_is_due = true;
        arch_interrupt_cpu(&cpus[cpu]);
    }
}

void sampler_stop(void)
{
    is_stopped = true;
}

/*
 * The timer strikes only whole hundreds of instructions after it was set, and so would miss most of
 * a short loop. Running through a random part of 99 no-ops moves the program against those steps.
 */
static inline void dither(uint64_t random)
{
    __asm__ volatile("lla t0, 1f; add t0, t0, %0; jr t0\n"
                     "1: .rept %1; c.nop; .endr" ::"r"(random % dither_span * 2),
                     "i"(INSTRUCTIONS_PER_COUNT - 1)
                     : "t0");
}

void sampler_interrupt(const struct trap_frame *frame)
{
    struct arch_cpu *cpu = &this_cpu()->arch;
    uint64_t deadline = SONDE_NEVER;
    if (CSR_READ("time") >= cpu->sample_time) {
        struct sonde_registers interrupted;
        registers_from_frame(&interrupted, frame, frame_is_user(frame));
        if (interrupted.is_user)
            add_remainder(user_entry_ticks);
        else
            interrupted.pc = unprobed_pc(interrupted.pc);
        if (!is_stopped)
            deadline = sample_due(&interrupted);
        int64_t ticks = (int64_t)(deadline - clock_ticks());
        uint64_t counts = (MAX(ticks, 0) * counts_per_tick >> SCALE_SHIFT) + 2;
        cpu->sample_time = deadline == SONDE_NEVER ? NEVER : CSR_READ("time") + counts;
    }
    timer_program(cpu);
    if (deadline != SONDE_NEVER)
        dither(deadline);
}
