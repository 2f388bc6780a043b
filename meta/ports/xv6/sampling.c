#include "types.h"
#include "param.h"
#include "memlayout.h"
#include "riscv.h"
#include "spinlock.h"
#include "proc.h"
#include "defs.h"
#include "sonde.h"

enum { RATE_HZ = 2000, TICKS_PER_SECOND = 10000000 };
#define ALARMS ((volatile uint64 *)0x2004000) /* each CPU's machine-mode timer */
extern pagetable_t kernel_pagetable;
extern char samplevec[], trampoline[];

uint64_t sonde_port_clock(void) { return r_time(); }
unsigned sonde_port_cpu(void) { return cpuid(); }
uintptr_t sonde_port_mask_interrupts(void) { return intr_get() ? (intr_off(), 1) : 0; }
void sonde_port_restore_interrupts(uintptr_t were_on) { were_on ? intr_on() : intr_off(); }
static void put_char(char character) { consputc(character); }

/* Gives a physical address, which is good in machine mode and in the kernel alike. */
const void *sonde_port_peek(uintptr_t address, bool is_user, size_t *size) {
    pagetable_t table = is_user && mycpu()->proc ? mycpu()->proc->pagetable : kernel_pagetable;
    pte_t *entry = address < MAXVA ? walk(table, address, 0) : 0;
    pte_t needed = PTE_V | PTE_R | (is_user ? PTE_U : 0);
    if (!entry || (*entry & needed) != needed || PTE2PA(*entry) < KERNBASE)
        return 0;
    *size = PGSIZE - address % PGSIZE;
    return (char *)PTE2PA(*entry) + address % PGSIZE;
}

/* In machine mode, from samplevec.S. x holds the interrupted registers, by number. */
void profile_sample(const uint64 *x, uint64 pc, uint64 sp) {
    static uint32_t seeds[NCPU];
    struct sonde_registers interrupted = {pc, sp, x[8], x[1], 0, !(r_mstatus() & MSTATUS_MPP_MASK)};
    if (pc >= TRAMPOLINE) /* which has names only at its address among the kernel's code */
        interrupted = (struct sonde_registers){pc - TRAMPOLINE + (uint64)trampoline};
    if (mycpu()->proc || ticks == 0) /* once booted, an idle CPU would only fill the buffer */
        sonde_sample(&interrupted);
    ALARMS[cpuid()] = r_time() + sonde_jitter(TICKS_PER_SECOND / RATE_HZ, &seeds[cpuid()]);
}

void profile_start_cpu(int id) {
    static _Alignas(16) char stacks[NCPU][4096]; /* samplevec saves x in the top 256 bytes */
    asm volatile("csrw mscratch, %0" : : "r"(stacks[id] + 4096 - 256));
    asm volatile("csrw mtvec, %0; csrs mie, %1" : : "r"(samplevec), "r"(1 << 7 /* the timer */));
}

void profile_init(void) {
    static const struct sonde_machine machine = {TICKS_PER_SECOND, SONDE_CLOCK_WALL,
                                                 SONDE_SAMPLING_NMI, RATE_HZ, NCPU};
    static const struct sonde_options options = {.event_mask = SONDE_MASK(SONDE_SAMPLE)};
    static uint64 memory[1 << 17];
    struct sonde_recording *recording;
    sonde_init(&machine);
#if SONDE_TASKS
    sonde_task_create(&idle_task, 0, 0, "idle");
#endif
    if (sonde_open_in(&recording, &options, memory, sizeof memory))
        panic("profile_init");
    sonde_start(recording);
    sonde_self_check(put_char);
    if (SONDE_SYSCALLS) /* from step 3 on, programs make their own recordings */
        sonde_close(recording);
}
