/* The 16550 UART. Output is polled; input raises an interrupt. */
#include "devices/console.h"
#include "scheduler/cpu.h"

enum {
    DATA = 0,
    INTERRUPT_ENABLE = 1,
    LINE_CONTROL = 3,
    MODEM_CONTROL = 4,
    LINE_STATUS = 5
};

#define EIGHT_BITS 0x03
#define READY_WITH_INTERRUPTS 0x0b
#define ON_RECEIVE 0x01
#define HAS_DATA 0x01
#define CAN_SEND 0x20
#define MOST_POLLS 1000000000 /* a minute or more */

/* The FIFO is left alone: switching it on would drop a byte that is already there. */
void uart_init(void)
{
    arch_uart_write(LINE_CONTROL, EIGHT_BITS);
    arch_uart_write(MODEM_CONTROL, READY_WITH_INTERRUPTS);
    work_request(this_cpu(), WORK_CONSOLE);
}

/* A line that stays blocked loses bytes until it is free again, and the kernel goes on. */
void uart_put(char byte)
{
    static unsigned polls;
    for (; !(arch_uart_read(LINE_STATUS) & CAN_SEND); polls++)
        if (polls == MOST_POLLS)
            return;
    polls = 0;
    arch_uart_write(DATA, byte);
}

void uart_write(const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '\n')
            uart_put('\r');
        uart_put(text[i]);
    }
}

/* The interrupt stays off until uart_read() has emptied the receiver. */
void uart_interrupt(void)
{
    arch_uart_write(INTERRUPT_ENABLE, 0);
    work_request(this_cpu(), WORK_CONSOLE);
}

int uart_read(void)
{
    if (arch_uart_read(LINE_STATUS) & HAS_DATA)
        return arch_uart_read(DATA);
    arch_uart_write(INTERRUPT_ENABLE, ON_RECEIVE);
    return -1;
}
