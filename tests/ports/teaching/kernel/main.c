/* From machine mode to the scheduler, and the small things that everything uses. */
#include "types.h"

#include "memlayout.h"
#include "param.h"
#include "riscv.h"
#include "spinlock.h"

#include "defs.h"
#include "proc.h"

#define SUPERVISOR_MODE (1UL << 11)
#define SUPERVISOR_INTERRUPTS 0x222
#define SUPERVISOR_TIMER 0x20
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
    for (;;)
        power_off();
}

void acquire(struct spinlock *lock)
{
    int were_on = intr_get();
    intr_off();
    if (lock->is_held++)
        panic("a lock was taken twice");
    lock->were_interrupts_on = were_on;
}

void release(struct spinlock *lock)
{
    lock->is_held = 0;
    if (lock->were_interrupts_on)
        intr_on();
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

static void supervisor_main(void)
{
    memory_init();
    profile_init();
    userinit();
    scheduler();
}

void start(void)
{
    WRITE_CSR(mstatus, SUPERVISOR_MODE);
    WRITE_CSR(mepc, supervisor_main);
    WRITE_CSR(medeleg, 0xffff);
    WRITE_CSR(mideleg, SUPERVISOR_INTERRUPTS);
    WRITE_CSR(sie, SUPERVISOR_TIMER);
    WRITE_CSR(stvec, TRAMPOLINE);
    WRITE_CSR(pmpaddr0, -1);
    WRITE_CSR(pmpcfg0, 0xf);
    WRITE_CSR(menvcfg, 1UL << 63); /* the supervisor has a timer of its own */
    WRITE_CSR(mcounteren, 2);
    int id = READ_CSR(mhartid);
    profile_start_cpu(id);
    asm volatile("mv tp, %0; mret" : : "r"(id));
}
