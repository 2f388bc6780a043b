/* A thread's riscv64 state. Its FPU registers are kept at the bottom of its kernel stack. */
#include "process/process.h"
#include "profiling/counters.h"
#include "riscv.h"
#include "syscall/syscall.h"

/* As switch_stacks() leaves it. */
struct switch_frame {
    uintptr_t kept[12], ra, padding;
};

void arch_thread_init(struct thread *thread)
{
    memset(thread->stack, 0, sizeof(struct fpu_state));
    struct trap_frame *frame = memset(user_frame(thread), 0, sizeof *frame);
    struct switch_frame *start = (struct switch_frame *)frame - 1;
    *start = (struct switch_frame){.ra = (uintptr_t)thread_entry};
    thread->arch.stack_pointer = (uintptr_t)start;
}

void arch_thread_copy(struct thread *child, uintptr_t stack)
{
    struct trap_frame *frame = user_frame(child);
    *frame = *user_frame(current_thread());
    frame->a0 = 0;
    if (stack)
        frame->sp = stack;
    fpu_save(child->stack);
}

void arch_thread_set_tls(struct thread *thread, uintptr_t tls)
{
    user_frame(thread)->tp = tls;
}

void arch_thread_exec(uintptr_t entry, uintptr_t stack)
{
    static const struct fpu_state initial_fpu;
    *user_frame(current_thread()) = (struct trap_frame){
        .pc = entry,
        .sp = stack,
        .status = STATUS_FPU_ON,
        .enabled = ORDINARY_INTERRUPTS,
    };
    fpu_load(&initial_fpu);
}

void arch_switch(struct thread *previous, struct thread *next)
{
    struct cpu *cpu = this_cpu();
    if (previous != cpu->idle)
        fpu_save(previous->stack);
    if (next != cpu->idle)
        fpu_load(next->stack);
    if (previous->profiling.counts_file != next->profiling.counts_file)
        pmu_allow(next->profiling.counts_file);
    cpu->thread = next;
    switch_stacks(&previous->arch.stack_pointer, next->arch.stack_pointer, thread_stack_top(next));
}

SYSCALL(clone, unsigned long flags, uintptr_t stack, uintptr_t parent_tid, uintptr_t tls,
        uintptr_t child_tid)
{
    return process_clone(flags, stack, parent_tid, child_tid, tls);
}

/* QEMU keeps instructions and data coherent by itself. */
CONSTANT_SYSCALL(riscv_flush_icache, 0)
