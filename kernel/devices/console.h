/* The console, on a 16550 UART. */
#ifndef DEVICES_CONSOLE_H
#define DEVICES_CONSOLE_H

#include "arch/arch.h"

void uart_init(void);
void uart_put(char byte);
/* Ends lines with CR LF. */
void uart_write(const char *text, size_t size);
/* The next byte received, or -1. */
int uart_read(void);
void uart_interrupt(void);
/* Takes in what the UART has received. */
void console_receive(void);

#endif
