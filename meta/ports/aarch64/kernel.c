/* A kernel for QEMU's virt board that works, and powers off. */
#include "machine.h"

#define UART_DATA DEVICE(0x09000000)
#define GIC_DISTRIBUTOR_ON DEVICE(0x08000000)
#define GIC_ENABLE DEVICE(0x08000100)
#define GIC_CPU_ON DEVICE(0x08010000)
#define GIC_PRIORITY_MASK DEVICE(0x08010004)
#define GIC_ACKNOWLEDGE DEVICE(0x0801000c)
#define GIC_END DEVICE(0x08010010)
#define PSCI_POWER_OFF 0x84000008

void console_put(char character)
{
    UART_DATA = character;
}

void on_interrupt(const struct trap_frame *frame)
{
    uint32_t number = GIC_ACKNOWLEDGE;
    if (number == TIMER_INTERRUPT)
        on_timer(frame);
    GIC_END = number;
}

void enable_interrupt(unsigned number)
{
    GIC_ENABLE = 1 << number;
}

static void start_interrupts(void)
{
    GIC_DISTRIBUTOR_ON = GIC_CPU_ON = 1;
    GIC_PRIORITY_MASK = 0xff;
    WRITE_REGISTER(daif, 0);
}

void kernel_main(void)
{
    start_interrupts();
    if (profile_start()) {
        for (int round = 0; round < ROUNDS; round++) {
            handle_requests();
            flush_log();
        }
        profile_stop();
    }
    __asm__ volatile("mov x0, %0; hvc 0" : : "r"((uint64_t)PSCI_POWER_OFF) : "x0", "memory");
}
