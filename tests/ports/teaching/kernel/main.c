/* The way to the scheduler, and the small things that everything uses. */
#include "types.h"

#include "memlayout.h"
#include "param.h"
#include "riscv.h"
#include "spinlock.h"

#include "defs.h"
#include "proc.h"

#define POWER_OFF 0x5555

void consputc(int character)
{
    *(volatile char *)(DEVICES + UART) = character;
}

void power_off(void)
{
    *(volatile uint *)(DEVICES + POWER_SWITCH) = POWER_OFF;
}

void panic(char *why)
{
    for (const char *text = "panic: "; *text; text++)
        consputc(*text);
    while (*why)
        consputc(*why++);
    consputc('\n');
    for (;;)
        continue;
}

void *memset(void *to, int value, uint size)
{
    while (size--)
        ((char *)to)[size] = value;
    return to;
}

void *memmove(void *to, const void *from, uint size)
{
    for (uint i = 0; i < size; i++)
        ((char *)to)[i] = ((const char *)from)[i];
    return to;
}

void main(void)
{
    memory_init();
    userinit();
    scheduler();
}
