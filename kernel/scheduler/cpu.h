/*
 * Processors, and the one lock that they share.
 *
 * The kernel lock guards all kernel data. A CPU takes it on entry from user mode, and gives it up
 * only to return there or to idle. Interrupt handlers never take it: they request work, which is
 * done on the way to user mode or in the idle loop.
 */
#ifndef SCHEDULER_CPU_H
#define SCHEDULER_CPU_H

#include "arch/arch.h"
#include "sonde.h"

#define MAX_CPUS 8

enum work {
    WORK_TIMER,
    WORK_CONSOLE,
    WORK_SCHEDULE,
    WORK_SIGNAL,
    WORK_PROFILING,
    WORK_TRACE, /* stays requested for as long as branches are traced */
};

struct cpu {
    /* In the order of offsets.h. */
    struct cpu *self;
    struct thread *thread;
    uintptr_t stack_top; /* of that thread's kernel stack */
    uintptr_t scratch;

    /* A byte for each kind, so that a request is one store, and the test for any is one load. */
    volatile union {
        uint8_t requested[8];
        uint64_t any;
    } work;

    unsigned number;
    uintptr_t kernel_entries; /* and switches, counted for the profiler */
    struct thread *idle;
    struct address_space *space; /* whose page table is loaded */
    uint64_t switch_time;        /* in ticks */
    uint64_t next_tick, timer_deadline;
    struct cpu *volatile tlb_flush_for; /* the CPU that waits for this one to flush its TLB */
    struct arch_cpu arch;
} __attribute__((aligned(64)));

extern struct cpu cpus[MAX_CPUS];
extern unsigned cpu_count;

/* Safe anywhere, also in an NMI. */
static inline void work_request(struct cpu *cpu, enum work work)
{
    cpu->work.requested[work] = 1;
}

/* Clears a request, and tells whether there was one. */
static inline bool work_take(enum work work)
{
    struct cpu *cpu = this_cpu();
    if (!cpu->work.requested[work])
        return false;
    cpu->work.requested[work] = 0;
    return true;
}

#define KERNEL_LOCK_NAME "kernel"
extern unsigned kernel_lock_taken, kernel_lock_sleepers;
void kernel_lock_wait(void);
void kernel_lock_wake(void);

/* Call it with interrupts on: the holder may be waiting for this CPU to flush its TLB. */
static inline void kernel_lock(void)
{
    if (unlikely(__atomic_exchange_n(&kernel_lock_taken, 1, __ATOMIC_ACQUIRE)))
        kernel_lock_wait();
    sonde_lock_taken(SONDE_SPINLOCK, &kernel_lock_taken, KERNEL_LOCK_NAME);
}

/* Records it, while locks are recorded. */
void profiling_kernel_unlocked(void);

static inline void kernel_unlock(void)
{
    if (sonde_wants(SONDE_MASK(SONDE_LOCK)))
        profiling_kernel_unlocked();
    __atomic_store_n(&kernel_lock_taken, 0, __ATOMIC_SEQ_CST);
    if (unlikely(__atomic_load_n(&kernel_lock_sleepers, __ATOMIC_RELAXED)))
        kernel_lock_wake();
}

/* Prepares a CPU's idle thread. The first CPU does it for all. */
void cpu_init(unsigned number, void *stack);
/* The handler of arch_interrupt_cpu(). */
void cpu_interrupted(void);
void cpus_flush_tlb(const struct address_space *space);
void cpus_stop_others(void);

#endif
