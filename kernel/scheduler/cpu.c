/* What CPUs ask of each other: the lock, TLB flushes, and stopping. */
#include "process/process.h"

/* A waiter soon halts instead of spinning: under QEMU, the holder may need its host core. */
#define SPINS_BEFORE_HALT 2000

_Static_assert(offsetof(struct cpu, thread) == CPU_THREAD &&
                   offsetof(struct cpu, stack_top) == CPU_STACK_TOP &&
                   offsetof(struct cpu, scratch) == CPU_SCRATCH,
               "offsets.h describes struct cpu");

struct cpu cpus[MAX_CPUS];
unsigned cpu_count = 1;
unsigned kernel_lock_taken, kernel_lock_sleepers;
static volatile bool must_stop;

void cpu_init(unsigned number, void *stack)
{
    static struct thread idle_threads[MAX_CPUS];
    struct cpu *cpu = &cpus[number];
    struct thread *idle = &idle_threads[number];
    idle->process = &idle_process;
    idle->stack = stack;
    idle->state = THREAD_RUNNING;
    idle->cpu = cpu;
    idle->affinity = 1U << number;
    list_insert_before(&idle_process.threads, &idle->link);
    memset(user_frame(idle), 0, sizeof(struct trap_frame));

    cpu->self = cpu;
    cpu->number = number;
    cpu->thread = cpu->idle = idle;
    cpu->stack_top = thread_stack_top(idle);
    cpu->space = &kernel_space;
}

static bool try_lock(void)
{
    return !__atomic_load_n(&kernel_lock_taken, __ATOMIC_SEQ_CST) &&
           !__atomic_exchange_n(&kernel_lock_taken, 1, __ATOMIC_ACQUIRE);
}

void kernel_lock_wait(void)
{
    unsigned self = 1U << this_cpu()->number;
    sonde_lock_wait(SONDE_SPINLOCK, &kernel_lock_taken, KERNEL_LOCK_NAME);
    for (;;) {
        for (int i = 0; i < SPINS_BEFORE_HALT; i++) {
            if (try_lock())
                return;
        }
        interrupts_off();
        __atomic_fetch_or(&kernel_lock_sleepers, self, __ATOMIC_SEQ_CST);
        if (__atomic_load_n(&kernel_lock_taken, __ATOMIC_SEQ_CST))
            wait_for_interrupt();
        __atomic_fetch_and(&kernel_lock_sleepers, ~self, __ATOMIC_SEQ_CST);
        interrupts_on();
    }
}

void kernel_lock_wake(void)
{
    for (unsigned step = 1; step < cpu_count; step++) {
        unsigned number = (this_cpu()->number + step) % cpu_count, bit = 1U << number;
        if (__atomic_fetch_and(&kernel_lock_sleepers, ~bit, __ATOMIC_SEQ_CST) & bit) {
            arch_interrupt_cpu(&cpus[number]);
            return;
        }
    }
}

void cpu_interrupted(void)
{
    if (must_stop)
        halt_forever();
    struct cpu *cpu = this_cpu(), *waiter = cpu->tlb_flush_for;
    if (waiter) {
        tlb_flush_all();
        __atomic_store_n(&cpu->tlb_flush_for, NULL, __ATOMIC_SEQ_CST);
        arch_interrupt_cpu(waiter);
    }
}

/* Returns once no other CPU holds a stale entry of the space. */
void cpus_flush_tlb(const struct address_space *space)
{
    struct cpu *self = this_cpu();
    for (struct cpu *cpu = cpus; cpu < cpus + cpu_count; cpu++) {
        if (cpu != self && cpu->space == space) {
            __atomic_store_n(&cpu->tlb_flush_for, self, __ATOMIC_SEQ_CST);
            arch_interrupt_cpu(cpu);
        }
    }
    interrupts_off();
    for (struct cpu *cpu = cpus; cpu < cpus + cpu_count; cpu++) {
        while (__atomic_load_n(&cpu->tlb_flush_for, __ATOMIC_ACQUIRE))
            wait_for_interrupt();
    }
    interrupts_on();
}

void cpus_stop_others(void)
{
    must_stop = true;
    for (struct cpu *cpu = cpus; cpu < cpus + cpu_count; cpu++) {
        if (cpu->self && cpu != this_cpu())
            arch_interrupt_cpu(cpu);
    }
}
