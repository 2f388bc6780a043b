/* Samples by NMI: each CPU has an HPET comparator, whose message is delivered as one. */
#include "profiling/sampler.h"

#include "boot/boot.h"
#include "profiling/remainders.h"
#include "x86.h"

/* Indexes of 32-bit registers. */
#define HPET_TIMER(number) ((0x100 + 0x20 * (number)) / 4)
#define TIMER_CONFIGURATION 0
#define TIMER_COMPARATOR 2
#define TIMER_MESSAGE_DATA 4
#define TIMER_MESSAGE_ADDRESS 5

#define TIMER_ENABLED (1 << 2)
#define TIMER_32_BITS (1 << 8)
#define TIMER_SENDS_MESSAGE (1 << 14)
#define TIMER_CAN_SEND_MESSAGE (1 << 15)

#define DELIVER_NMI 0x400

#define FS_PER_SECOND 1000000000000000UL
#define SCALE_SHIFT 28

/* The instructions of entry.S around a syscall, and of nmi.S around its short way's two calls. */
#define SYSCALL_ENTRY_INSTRUCTIONS 46
#define NMI_ENTRY_INSTRUCTIONS 25

#define SLOT(name) (1 + offsetof(struct trap_frame, name) / 8)
static const uint8_t register_slots[32] = {
    SLOT(rax), SLOT(rdx), SLOT(rcx), SLOT(rbx), SLOT(rsi), SLOT(rdi), SLOT(rbp), SLOT(rsp),
    SLOT(r8),  SLOT(r9),  SLOT(r10), SLOT(r11), SLOT(r12), SLOT(r13), SLOT(r14), SLOT(r15),
};

static uint64_t counts_per_tick; /* times 2^SCALE_SHIFT */
static uint64_t far_ahead;

/* For nmi.S. */
void sampler_nmi(struct trap_frame *frame);
void sampler_arm(uint64_t deadline);
void return_to_user(void);

void sampler_init(struct sonde_machine *machine)
{
    unsigned timers = (hpet[HPET_CAPABILITIES] >> 8 & 0x1f) + 1;
    bool has_messages = hpet[HPET_TIMER(0) + TIMER_CONFIGURATION] & TIMER_CAN_SEND_MESSAGE;

    counts_per_tick =
        (FS_PER_SECOND / hpet[HPET_PERIOD_FS] << SCALE_SHIFT) / clock_ticks_per_second;
    counts_per_tick++; /* rounded up: a timer that is early has to be set again */
    machine->sampling =
        has_messages && timers >= cpu_count ? SONDE_SAMPLING_NMI : SONDE_SAMPLING_NONE;
    machine->register_slots = register_slots;
    machine->call_ticks = SYSCALL_ENTRY_INSTRUCTIONS;
}

/* As nmi.S does for user mode, but with the timer set far ahead. */
static void take_short_way(void)
{
    uint64_t next;
    sonde_sample_user_due(0, 0, 0, 0, &next);
    sampler_arm(next + far_ahead);
}

void sampler_calibrate(struct sonde_machine *machine, uint32_t sample_ticks)
{
    far_ahead = clock_ticks() + clock_ticks_per_second / 10;
    machine->user_sample_ticks = NMI_ENTRY_INSTRUCTIONS + (uint32_t)work_of(take_short_way);
    machine->sample_ticks = sample_ticks;
}

void sampler_start_cpu(void)
{
    unsigned cpu = this_cpu()->number;
    volatile uint32_t *timer = &hpet[HPET_TIMER(cpu)];

    timer[TIMER_MESSAGE_DATA] = DELIVER_NMI;
    timer[TIMER_MESSAGE_ADDRESS] = APIC_ADDRESS | cpu << 12;
    timer[TIMER_CONFIGURATION] = TIMER_ENABLED | TIMER_32_BITS | TIMER_SENDS_MESSAGE;
}

void sampler_kick(unsigned cpu)
{
    apic_send(cpu, DELIVER_NMI);
}

void sampler_stop(void)
{
    for (unsigned cpu = 0; cpu < cpu_count; cpu++)
        hpet[HPET_TIMER(cpu) + TIMER_CONFIGURATION] = 0;
}

__attribute__((noinline)) void sampler_arm(uint64_t deadline)
{
    volatile uint32_t *comparator =
        &hpet[HPET_TIMER((size_t)this_cpu()->number) + TIMER_COMPARATOR];
    int32_t counts = (int64_t)((deadline - clock_ticks()) * counts_per_tick) >> SCALE_SHIFT;

    /* A comparator that the counter has passed already would wait for it to wrap. */
    for (int32_t least = 100;; least *= 2) {
        uint32_t target = hpet[HPET_COUNTER] + counts + 2;
        *comparator = target;
        if (likely((int32_t)(target - hpet[HPET_COUNTER]) > 0))
            return;
        counts = MAX(counts, least);
    }
}

/* The frame that the CPU pushed for a trap, under the 0 to 3 words that its stub has added. */
static struct trap_frame *frame_above(uintptr_t sp)
{
    const uint64_t *words = (const uint64_t *)(sp | 8); /* its 5 words end at a 16-byte boundary */
    bool is_there = (words[1] == KERNEL_CODE || words[1] == USER_CODE) && words[4] <= USER_DATA;
    return LIST_ITEM(words + (is_there ? 0 : 2), struct trap_frame, rip);
}

/*
 * At the very ends of entry code the trap's frame is incomplete, and %rbp is not its mark. Stores
 * what that code is about to store, or has just loaded, and returns the mark.
 */
static __attribute__((noinline)) uintptr_t complete_frame(const struct trap_frame *nmi)
{
    struct trap_frame *frame;

    if (nmi->rbp >= DIRECT_MAP && nmi->rsp - (nmi->rbp - 1) <= FRAME_RBP && nmi->rbp % 8 == 1)
        return nmi->rbp;
    if (nmi->rip < (uintptr_t)return_to_user) {
        frame = user_frame(current_thread());
        frame->rip = nmi->rcx;
        frame->cs = USER_CODE;
        frame->rsp =
            this_cpu()->stack_top - nmi->rsp < sizeof *frame ? this_cpu()->scratch : nmi->rsp;
    } else {
        frame = frame_above(nmi->rsp);
    }
    frame->rbp = nmi->rbp;
    return (uintptr_t)frame + 1;
}

void sampler_nmi(struct trap_frame *frame)
{
    struct sonde_registers interrupted;

    registers_from_frame(&interrupted, frame, frame_is_user(frame));
    if (!interrupted.is_user && frame->rip >= (uintptr_t)kernel_text_end) {
        interrupted.pc = unprobed_pc(frame->rip);
    } else if (!interrupted.is_user && frame->rip < (uintptr_t)thread_entry &&
               frame->rip >= (uintptr_t)syscall_entry) {
        interrupted.fp = complete_frame(frame);
        interrupted.sp = 0;
    }
    uint64_t deadline = sample_due(&interrupted);
    if (deadline != SONDE_NEVER)
        sampler_arm(deadline);
}
