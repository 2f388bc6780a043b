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

struct sbi_result {
    long error, value;
};

/* A call to the firmware. */
static inline __attribute__((always_inline)) struct sbi_result
sbi(uintptr_t extension, uintptr_t function, uintptr_t first, uintptr_t second, uintptr_t third,
    uintptr_t fourth)
{
    register uintptr_t a0 __asm__("a0") = first, a1 __asm__("a1") = second;
    register uintptr_t a2 __asm__("a2") = third, a3 __asm__("a3") = fourth, a4 __asm__("a4") = 0;
    register uintptr_t a6 __asm__("a6") = function, a7 __asm__("a7") = extension;
    __asm__ volatile("fence; ecall"
                     : "+r"(a0), "+r"(a1)
                     : "r"(a2), "r"(a3), "r"(a4), "r"(a6), "r"(a7)
                     : "memory");
    return (struct sbi_result){(long)a0, (long)a1};
}

void hart_start(unsigned hart, uintptr_t entry);
void external_interrupts_init(void);
void external_interrupt(void);

/* Sets the timer for the earliest of its deadlines. No trap may come meanwhile. */
static inline void timer_program(const struct arch_cpu *cpu)
{
    uint64_t next_sample = MIN(cpu->sample_time, cpu->counter_time);
    CSR_WRITE("0x14d", MIN(cpu->timer_time, next_sample)); /* stimecmp */
}

/* Takes a sample if one is due, and programs the timer. */
void sampler_interrupt(const struct trap_frame *frame);
/* Has the timer interrupt this CPU at once, for a sample. */
void sampler_wake(void);
/* Takes the samples that counters owe, unless `frame` is NULL, and sets them for the next. */
void pmu_interrupt(const struct trap_frame *frame);
/* Measures what its trap costs. */
void pmu_calibrate(void);

struct fpu_state {
    uint64_t registers[32];
    uint32_t control;
};

/* Between assembly and C. */
void trap_handle(struct trap_frame *frame, uint64_t cause, uintptr_t value);
void trap_timer(struct trap_frame *frame, uint64_t cause);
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
