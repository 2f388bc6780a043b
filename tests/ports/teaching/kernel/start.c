/* From machine mode to main. As in xv6, the tick comes from machine mode until 2024. */
#include "types.h"

#include "memlayout.h"
#include "param.h"
#include "riscv.h"
#include "spinlock.h"

#include "defs.h"
#include "proc.h"

#define SUPERVISOR_MODE (1UL << 11)
#define SUPERVISOR_INTERRUPTS 0x222
#define MACHINE_TIMER (1 << 7)

void start(void)
{
    WRITE_CSR(mstatus, SUPERVISOR_MODE);
    WRITE_CSR(mepc, main);
    WRITE_CSR(medeleg, 0xffff);
    WRITE_CSR(mideleg, SUPERVISOR_INTERRUPTS);
    WRITE_CSR(sie, SUPERVISOR_INTERRUPTS);
    WRITE_CSR(pmpaddr0, -1);
    WRITE_CSR(pmpcfg0, 0xf);
#ifdef OF_2022
    static uint64 scratch[5];
    WRITE_CSR(mscratch, scratch);
    WRITE_CSR(mtvec, timervec);
    WRITE_CSR(mie, READ_CSR(mie) | MACHINE_TIMER);
#else
    WRITE_CSR(menvcfg, 1UL << 63);
    WRITE_CSR(mcounteren, 2);
    WRITE_CSR(stimecmp, TICK);
#endif
    asm volatile("csrr tp, mhartid; mret");
}
