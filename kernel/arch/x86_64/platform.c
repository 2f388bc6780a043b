/* The devices of QEMU's PC: interrupt controllers, timers, the UART's ports, and power. */
#include "x86.h"

#define APIC_END_OF_INTERRUPT 0x0b0
#define APIC_SPURIOUS 0x0f0
#define APIC_COMMAND 0x300
#define APIC_DESTINATION 0x310
#define APIC_TIMER 0x320
#define APIC_TIMER_COUNT 0x380
#define APIC_TIMER_DIVISOR 0x3e0
#define APIC_ENABLED 0x100
#define DIVIDE_BY_ONE 0xb /* QEMU's APIC timer then counts nanoseconds */
#define INIT_ALL_OTHERS 0xc4500
#define START_ALL_OTHERS 0xc4600

#define IO_APIC_ADDRESS 0xfec00000
#define IO_APIC_DATA 0x10
#define IO_APIC_ROUTE(pin) (0x10 + 2 * (pin))
#define FIRST_PIC_MASK 0x21
#define SECOND_PIC_MASK 0xa1

#define HPET_ENABLED 1
#define FEMTOSECONDS_PER_NS 1000000

#define UART_PORT 0x3f8
#define UART_PIN 4
#define FIRMWARE_SELECT_PORT 0x510
#define FIRMWARE_DATA_PORT 0x511
#define FIRMWARE_CPU_COUNT 5
#define POWER_CONTROL_PORT 0x604
#define POWER_OFF 0x2000

static volatile uint32_t *mmio32(uint32_t address)
{
    return map_mmio(address);
}

static void apic_write(unsigned offset, uint32_t value)
{
    *mmio32(APIC_ADDRESS + offset) = value;
}

void apic_init(void)
{
    apic_write(APIC_SPURIOUS, APIC_ENABLED | VECTOR_SPURIOUS);
    apic_write(APIC_TIMER_DIVISOR, DIVIDE_BY_ONE);
    apic_write(APIC_TIMER, VECTOR_TIMER);
}

void apic_end_interrupt(void)
{
    apic_write(APIC_END_OF_INTERRUPT, 0);
}

void apic_start_others(unsigned trampoline_page)
{
    apic_write(APIC_COMMAND, INIT_ALL_OTHERS);
    apic_write(APIC_COMMAND, START_ALL_OTHERS | trampoline_page);
}

void apic_send(unsigned cpu, uint32_t message)
{
    unsigned long interrupts = interrupts_save();
    apic_write(APIC_DESTINATION, cpu << 24);
    apic_write(APIC_COMMAND, message);
    interrupts_restore(interrupts);
}

void arch_interrupt_cpu(const struct cpu *cpu)
{
    apic_send(cpu->number, VECTOR_CPU);
}

void arch_timer_set(uint64_t delay_ns)
{
    apic_write(APIC_TIMER_COUNT, MIN(delay_ns, UINT32_MAX));
}

void legacy_devices_init(void)
{
    port_write8(FIRST_PIC_MASK, 0xff);
    port_write8(SECOND_PIC_MASK, 0xff);
    *mmio32(IO_APIC_ADDRESS) = IO_APIC_ROUTE(UART_PIN);
    *mmio32(IO_APIC_ADDRESS + IO_APIC_DATA) = VECTOR_UART;
    hpet[HPET_CONFIGURATION] = HPET_ENABLED;
}

/* The counter's low half is enough: it starts at boot, and is read only then. */
uint64_t arch_reference_ns(void)
{
    uint64_t period = hpet[HPET_PERIOD_FS];
    if (!period)
        panic("the machine has no HPET");
    return hpet[HPET_COUNTER] * period / FEMTOSECONDS_PER_NS;
}

unsigned arch_count_cpus(void)
{
    port_write16(FIRMWARE_SELECT_PORT, FIRMWARE_CPU_COUNT);
    return port_read8(FIRMWARE_DATA_PORT);
}

uint8_t arch_uart_read(unsigned reg)
{
    return port_read8(UART_PORT + reg);
}

void arch_uart_write(unsigned reg, uint8_t value)
{
    port_write8(UART_PORT + reg, value);
}

void arch_power_off(void)
{
    port_write16(POWER_CONTROL_PORT, POWER_OFF);
    halt_forever();
}
