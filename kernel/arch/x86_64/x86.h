/* What the x86-64 files share among themselves. */
#ifndef ARCH_X86_H
#define ARCH_X86_H

#include "scheduler/cpu.h"

#define APIC_ADDRESS 0xfee00000
#define HPET_ADDRESS 0xfed00000
#define FPU_STATE_SIZE 832 /* x87, SSE and AVX, as xsave lays them out */
#define FPU_COMPONENTS 7

#define hpet ((volatile uint32_t *)map_mmio(HPET_ADDRESS))

/* Indexes in it. */
enum {
    HPET_CAPABILITIES = 0x00 / 4,
    HPET_PERIOD_FS = 0x04 / 4,
    HPET_CONFIGURATION = 0x10 / 4,
    HPET_COUNTER = 0xf0 / 4, /* runs from boot */
};

/* A CPU's APIC ID is its number. */
void apic_init(void);
void apic_start_others(unsigned trampoline_page);
/* `message` is a vector, or a mode of delivery. */
void apic_send(unsigned cpu, uint32_t message);
void apic_end_interrupt(void);
void legacy_devices_init(void);

extern bool has_xsave;
void fpu_save(struct thread *thread);
void fpu_reset(void);
/* Loads a state that a program may have tampered with. */
bool fpu_load_from_user(uintptr_t address);

/* Between assembly and C. */
void trap_handle(struct trap_frame *frame);
_Noreturn void boot_first_cpu(uint32_t start_info);
_Noreturn void boot_other_cpu(unsigned number);
void nmi_entry(void);
void syscall_entry(void);
void thread_entry(void);
void switch_stacks(uintptr_t *previous, uintptr_t next, uintptr_t stack_top);

static inline uint8_t port_read8(uint16_t port)
{
    uint8_t value;
    __asm__ volatile("inb %1, %0" : "=a"(value) : "Nd"(port));
    return value;
}

static inline uint16_t port_read16(uint16_t port)
{
    uint16_t value;
    __asm__ volatile("inw %1, %0" : "=a"(value) : "Nd"(port));
    return value;
}

static inline uint32_t port_read32(uint16_t port)
{
    uint32_t value;
    __asm__ volatile("inl %1, %0" : "=a"(value) : "Nd"(port));
    return value;
}

static inline void port_write8(uint16_t port, uint8_t value)
{
    __asm__ volatile("outb %0, %1" ::"a"(value), "Nd"(port));
}

static inline void port_write16(uint16_t port, uint16_t value)
{
    __asm__ volatile("outw %0, %1" ::"a"(value), "Nd"(port));
}

static inline void port_write32(uint16_t port, uint32_t value)
{
    __asm__ volatile("outl %0, %1" ::"a"(value), "Nd"(port));
}

static inline void msr_write(uint32_t msr, uint64_t value)
{
    __asm__ volatile("wrmsr" ::"c"(msr), "a"((uint32_t)value), "d"(value >> 32) : "memory");
}

#endif
