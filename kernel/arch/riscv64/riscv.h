/* What the riscv64 files share among themselves. */
#ifndef ARCH_RISCV_H
#define ARCH_RISCV_H

#include "boot/boot.h"
#include "scheduler/cpu.h"

#define NEVER UINT64_MAX

/* What the device tree says beyond struct boot_info. */
extern unsigned hart_count;
extern uint64_t timer_frequency;
void device_tree_read(const void *tree, struct boot_info *boot);

void hart_start(unsigned hart, uintptr_t entry);
void external_interrupts_init(void);
void external_interrupt(void);

/* Sets the timer for the earlier of its two deadlines. No trap may come meanwhile. */
static inline void timer_program(const struct arch_cpu *cpu)
{
    CSR_WRITE("0x14d", MIN(cpu->timer_time, cpu->sample_time)); /* stimecmp */
}

/* Takes a sample if one is due, and programs the timer. */
void sampler_interrupt(const struct trap_frame *frame);
/* Has the timer interrupt this CPU at once, for a sample. */
void sampler_wake(void);

struct fpu_state {
    uint64_t registers[32];
    uint32_t control;
};

/* Between assembly and C. */
void trap_handle(struct trap_frame *frame, uint64_t cause, uintptr_t value);
void trap_timer(struct trap_frame *frame);
void trap_breakpoint(struct trap_frame *frame);
_Noreturn void boot_first_cpu(unsigned hart, uintptr_t device_tree);
_Noreturn void boot_other_cpu(unsigned hart);
void boot_entry(void);
void trap_entry(void);
void thread_entry(void);
void switch_stacks(uintptr_t *previous, uintptr_t next, uintptr_t stack_top);
void fpu_save(void *state);
void fpu_load(const void *state);

#endif
