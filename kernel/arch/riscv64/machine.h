/* The riscv64 types and inline functions behind arch/arch.h. */
#ifndef ARCH_MACHINE_H
#define ARCH_MACHINE_H

#include "layout.h"
#include "lib/base.h"
#include "scheduler/offsets.h"

#define MACHINE_NAME "riscv64"
#define MACHINE_ELF EM_RISCV
#define MACHINE_CAPABILITIES 0x112d /* a bit for each letter of IMAFDC */

#define CSR_READ(name)                                     \
    ({                                                     \
        uint64_t value_;                                   \
        __asm__ volatile("csrr %0, " name : "=r"(value_)); \
        value_;                                            \
    })
#define CSR_WRITE(name, value) __asm__ volatile("csrw " name ", %0" ::"rK"(value) : "memory")
#define CSR_SET(name, bits) __asm__ volatile("csrs " name ", %0" ::"rK"(bits) : "memory")
#define CSR_CLEAR(name, bits) __asm__ volatile("csrc " name ", %0" ::"rK"(bits) : "memory")

/* It begins as Linux's struct user_regs_struct does. */
struct trap_frame {
    uint64_t pc, ra, sp, gp, tp, t0, t1, t2, s0, s1, a0, a1, a2, a3, a4, a5, a6, a7;
    uint64_t s2, s3, s4, s5, s6, s7, s8, s9, s10, s11, t3, t4, t5, t6;
    uint64_t status;
    uint64_t enabled;        /* the ordinary interrupts to turn on again */
    uint64_t first_argument; /* of a syscall, whose result replaces it */
    uint64_t padding;
};

struct arch_thread {
    uintptr_t stack_pointer;
};

struct arch_cpu {
    unsigned hart;
    /* The two users of the one timer. Their deadlines are values of the `time` register. */
    uint64_t timer_time, sample_time, counter_time;
    volatile bool timer_is_due, sample_is_due;
};

/* Trap frames. */

static inline bool frame_is_user(const struct trap_frame *frame)
{
    return !(frame->status & STATUS_FROM_KERNEL);
}

static inline uintptr_t frame_pc(const struct trap_frame *frame)
{
    return frame->pc;
}

static inline uintptr_t frame_sp(const struct trap_frame *frame)
{
    return frame->sp;
}

static inline uintptr_t frame_fp(const struct trap_frame *frame)
{
    return frame->s0;
}

static inline uintptr_t frame_link(const struct trap_frame *frame)
{
    return frame->ra;
}

/* Where a frame pointer's saved frame pointer and return address lie, in words. */
#define FRAME_RECORD_OFFSET (-2)

#define SYSCALL_NUMBER(frame) ((frame)->a7)
#define SYSCALL_RESULT(frame) ((frame)->a0)
#define SYSCALL_ARGUMENTS(frame) \
    (frame)->a0, (frame)->a1, (frame)->a2, (frame)->a3, (frame)->a4, (frame)->a5
#define ECALL_SIZE 4

static inline void frame_repeat_syscall(struct trap_frame *frame, unsigned long number)
{
    frame->a7 = number;
    frame->a0 = frame->first_argument;
    frame->pc -= ECALL_SIZE;
}

/* The processor. */

static inline struct cpu *this_cpu(void)
{
    struct cpu *cpu;
    __asm__ volatile("mv %0, tp" : "=r"(cpu));
    return cpu;
}

static inline struct thread *current_thread(void)
{
    struct thread *thread;
    __asm__ volatile("ld %0, %1(tp)" : "=r"(thread) : "i"(CPU_THREAD));
    return thread;
}

static inline uint64_t clock_ticks(void)
{
    return CSR_READ("cycle");
}

static inline void interrupts_on(void)
{
    CSR_SET("sie", ORDINARY_INTERRUPTS);
}

static inline void interrupts_off(void)
{
    CSR_CLEAR("sie", ORDINARY_INTERRUPTS);
}

/* Turns interrupts off, and returns what interrupts_restore() needs. */
static inline unsigned long interrupts_save(void)
{
    unsigned long enabled;
    __asm__ volatile("csrrc %0, sie, %1" : "=r"(enabled) : "r"(ORDINARY_INTERRUPTS) : "memory");
    return enabled;
}

static inline void interrupts_restore(unsigned long enabled)
{
    CSR_SET("sie", enabled);
}

/* Called with interrupts off, so none is missed. Returns with them off, after serving one. */
static inline void wait_for_interrupt(void)
{
    CSR_CLEAR("sstatus", STATUS_INTERRUPTS);
    interrupts_on();
    __asm__ volatile("wfi");
    CSR_SET("sstatus", STATUS_INTERRUPTS);
    interrupts_off();
}

static inline _Noreturn void halt_forever(void)
{
    CSR_WRITE("sie", 0);
    for (;;)
        __asm__ volatile("wfi");
}

/* Page tables. */

#define PAGE_TABLE_LEVELS 3
#define PTE_PRESENT 0x01UL
#define PTE_WRITE 0x04UL
#define PTE_EXECUTE 0x08UL
#define PTE_USER 0x10UL
#define PTE_TABLE PTE_PRESENT
#define PTE_PAGE (PTE_PRESENT | 0xc2) /* readable; accessed and dirty already */
#define PTE_NO_EXECUTE 0UL
#define PTE_FLAG_BITS 10

static inline uint64_t pte_make(uintptr_t physical, uint64_t flags)
{
    return physical >> (PAGE_SHIFT - PTE_FLAG_BITS) | flags;
}

static inline uintptr_t pte_physical(uint64_t entry)
{
    return entry >> PTE_FLAG_BITS << PAGE_SHIFT;
}

static inline void tlb_flush_page(uintptr_t address)
{
    __asm__ volatile("sfence.vma %0" ::"r"(address) : "memory");
}

static inline void tlb_flush_all(void)
{
    __asm__ volatile("sfence.vma" ::: "memory");
}

static inline void page_table_load(uintptr_t root)
{
    CSR_WRITE("satp", SATP_SV39 | root >> PAGE_SHIFT);
    tlb_flush_all();
}

#endif
