/* Traps from a program, and the one kind that the kernel lets in. */
#include "types.h"

#include "memlayout.h"
#include "param.h"
#include "riscv.h"
#include "spinlock.h"

#include "defs.h"
#include "proc.h"

#include "work.h"

#define FROM_SYSCALL 8

uint ticks;

struct trapframe *prepare_return(void)
{
    WRITE_CSR(sstatus, 0);
    WRITE_CSR(stvec, TRAMPOLINE);
    myproc()->trapframe->kernel_trap = (uint64)usertrap;
    return myproc()->trapframe;
}

struct trapframe *usertrap(void)
{
    struct trapframe *frame = myproc()->trapframe;
    long cause = READ_CSR(scause);

    WRITE_CSR(stvec, kernelvec);
    frame->epc = READ_CSR(sepc);
    if (cause == FROM_SYSCALL) {
        frame->epc += 4;
        syscall();
    } else if (cause < 0) {
#ifndef OF_2022
        WRITE_CSR(stimecmp, r_time() + TICK);
#endif
        WRITE_CSR(sip, 0);
        ticks++;
        wakeup(&ticks);
        leave_cpu(RUNNABLE);
    } else {
        panic("an unexpected trap");
    }
    return prepare_return();
}

__attribute__((noinline)) static void slow_handler(void)
{
    SPEND(3);
}

void kerneltrap(void)
{
    if ((long)READ_CSR(scause) >= 0)
        panic("kerneltrap");
    int irq = plic_claim();
    slow_handler();
    plic_complete(irq);
    WRITE_CSR(sip, 0);
}
