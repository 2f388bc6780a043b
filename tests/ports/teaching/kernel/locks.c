/* Both kinds of lock, and the interrupt controller. */
#include "types.h"

#include "memlayout.h"
#include "param.h"
#include "riscv.h"
#include "spinlock.h"

#include "defs.h"
#include "proc.h"
#include "sleeplock.h"

int pending_irq;

void acquire(struct spinlock *lock)
{
    if (lock->locked++)
        panic("a lock was taken twice");
}

void release(struct spinlock *lock)
{
    lock->locked = 0;
}

void acquiresleep(struct sleeplock *lock)
{
    while (lock->locked)
        sleep(lock);
    lock->locked = 1;
}

void releasesleep(struct sleeplock *lock)
{
    lock->locked = 0;
    wakeup(lock);
}

int plic_claim(void)
{
    return pending_irq;
}

void plic_complete(int irq)
{
    pending_irq = 0;
}
