/* What each CPU's folder supplies. Its machine.h adds the types and the inline functions. */
#ifndef ARCH_ARCH_H
#define ARCH_ARCH_H

#include "lib/base.h"

#include "machine.h"

#include <linux/signal.h>

struct cpu;
struct thread;

/* Processors. */
unsigned arch_count_cpus(void);
void arch_start_other_cpus(void);
void arch_interrupt_cpu(const struct cpu *cpu);
_Noreturn void arch_power_off(void);

/* Time. The reference clock's rate is known, and the tick counter is measured against it. */
uint64_t arch_reference_ns(void);
void arch_timer_set(uint64_t delay_ns);

/* Threads. A new one begins in thread_begin(), then leaves through its user frame. */
void arch_thread_init(struct thread *thread);
void arch_thread_copy(struct thread *child, uintptr_t stack);
void arch_thread_set_tls(struct thread *thread, uintptr_t tls);
void arch_thread_exec(uintptr_t entry, uintptr_t stack);
void arch_switch(struct thread *previous, struct thread *next);

/* Signals. Both return false if the user's stack cannot be used. */
struct signal_action;
bool arch_signal_enter(const struct signal_action *action, const siginfo_t *info, uint64_t mask,
                       uintptr_t stack);
bool arch_signal_return(uint64_t *mask);

/* Devices. */
uint8_t arch_uart_read(unsigned reg);
void arch_uart_write(unsigned reg, uint8_t value);

static inline void *physical_to_virtual(uintptr_t address)
{
    return (void *)(DIRECT_MAP + address);
}

/* For the direct map (pages and the heap) and the kernel's image alike. */
static inline uintptr_t virtual_to_physical(const void *pointer)
{
    uintptr_t address = (uintptr_t)pointer;
    return address - (address >= KERNEL_BASE ? KERNEL_OFFSET : DIRECT_MAP);
}

/* The direct map covers the first 4 GiB whole, devices included. */
static inline volatile void *map_mmio(uint32_t address)
{
    return physical_to_virtual(address);
}

#endif
