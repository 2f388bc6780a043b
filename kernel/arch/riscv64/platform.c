/* The firmware and devices of QEMU's virt board: SBI calls, the timer, the PLIC and the UART. */
#include "devices/console.h"
#include "riscv.h"
#include "time/time.h"

#define SBI_HARTS 0x48534d
#define SBI_INTERRUPTS 0x735049
#define SBI_RESET 0x53525354

#define PLIC_ADDRESS 0x0c000000
#define PLIC_PRIORITY(source) (4 * (source))
#define PLIC_ENABLE(context) (0x2000 + 0x80 * (context))
#define PLIC_THRESHOLD(context) (0x200000 + 0x1000 * (context))
#define PLIC_CLAIM(context) (PLIC_THRESHOLD(context) + 4)

#define UART_ADDRESS 0x10000000
#define UART_SOURCE 10

/* The first function of an extension, which is all that is needed of each. */
static long sbi_call(uintptr_t extension, uintptr_t first, uintptr_t second)
{
    return sbi(extension, 0, first, second, 0, 0).error;
}

void hart_start(unsigned hart, uintptr_t entry)
{
    long error = sbi_call(SBI_HARTS, hart, entry);
    if (error)
        panic("cannot start hart %u: SBI error %ld", hart, error);
}

void arch_interrupt_cpu(const struct cpu *cpu)
{
    sbi_call(SBI_INTERRUPTS, 1, cpu->arch.hart);
}

void arch_power_off(void)
{
    sbi_call(SBI_RESET, 0, 0);
    halt_forever();
}

uint64_t arch_reference_ns(void)
{
    return CSR_READ("time") * (NS_PER_SECOND / timer_frequency);
}

void arch_timer_set(uint64_t delay_ns)
{
    struct arch_cpu *cpu = &this_cpu()->arch;
    uint64_t time = CSR_READ("time") + delay_ns / (NS_PER_SECOND / timer_frequency) + 2;
    CSR_CLEAR("sstatus", STATUS_INTERRUPTS);
    cpu->timer_time = time;
    timer_program(cpu);
    CSR_SET("sstatus", STATUS_INTERRUPTS);
}

static volatile uint32_t *plic(unsigned offset)
{
    return map_mmio(PLIC_ADDRESS + offset);
}

/* The first CPU's supervisor mode gets every device's interrupts. */
static unsigned plic_context(void)
{
    return 2 * cpus[0].arch.hart + 1;
}

void external_interrupts_init(void)
{
    *plic(PLIC_PRIORITY(UART_SOURCE)) = 1;
    *plic(PLIC_ENABLE(plic_context())) = 1U << UART_SOURCE;
    *plic(PLIC_THRESHOLD(plic_context())) = 0;
}

void external_interrupt(void)
{
    uint32_t source = *plic(PLIC_CLAIM(plic_context()));
    if (source == UART_SOURCE) {
        uart_interrupt();
        *plic(PLIC_CLAIM(plic_context())) = source;
    }
}

uint8_t arch_uart_read(unsigned reg)
{
    return *(volatile uint8_t *)map_mmio(UART_ADDRESS + reg);
}

void arch_uart_write(unsigned reg, uint8_t value)
{
    *(volatile uint8_t *)map_mmio(UART_ADDRESS + reg) = value;
}
