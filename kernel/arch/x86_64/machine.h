/* The x86-64 types and inline functions behind arch/arch.h. */
#ifndef ARCH_MACHINE_H
#define ARCH_MACHINE_H

#include "layout.h"
#include "lib/base.h"
#include "scheduler/offsets.h"

#define MACHINE_NAME "x86_64"
#define MACHINE_ELF EM_X86_64
#define MACHINE_CAPABILITIES 0

struct trap_frame {
    uint64_t r15, r14, r13, r12, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rbx, rax, rbp;
    uint64_t vector, error;
    uint64_t rip, cs, rflags, rsp, ss;
};

struct arch_thread {
    uintptr_t stack_pointer;
    uintptr_t tls;
};

struct task_state {
    uint32_t reserved;
    uint64_t kernel_stack, unused[3], interrupt_stacks[7], reserved_too;
    uint16_t reserved_last, io_map;
} __attribute__((packed));

struct arch_cpu {
    struct task_state task;
    uint64_t segments[7];
};

/* Trap frames. */

static inline bool frame_is_user(const struct trap_frame *frame)
{
    return frame->cs & 3;
}

static inline uintptr_t frame_pc(const struct trap_frame *frame)
{
    return frame->rip;
}

static inline uintptr_t frame_sp(const struct trap_frame *frame)
{
    return frame->rsp;
}

static inline uintptr_t frame_fp(const struct trap_frame *frame)
{
    return frame->rbp;
}

/* The link register, which x86-64 lacks. */
static inline uintptr_t frame_link(const struct trap_frame *frame)
{
    (void)frame;
    return 0;
}

/* Where a frame pointer's saved frame pointer and return address lie, in words. */
#define FRAME_RECORD_OFFSET 0

#define SYSCALL_NUMBER(frame) ((frame)->rax)
#define SYSCALL_RESULT(frame) ((frame)->rax)
#define SYSCALL_ARGUMENTS(frame) \
    (frame)->rdi, (frame)->rsi, (frame)->rdx, (frame)->r10, (frame)->r8, (frame)->r9
#define SYSCALL_SIZE 2

static inline void frame_repeat_syscall(struct trap_frame *frame, unsigned long number)
{
    frame->rax = number;
    frame->rip -= SYSCALL_SIZE;
}

/* The processor. */

static inline struct cpu *this_cpu(void)
{
    struct cpu *cpu;
    __asm__ volatile("mov %%gs:%c1, %0" : "=r"(cpu) : "i"(CPU_SELF));
    return cpu;
}

static inline struct thread *current_thread(void)
{
    struct thread *thread;
    __asm__ volatile("mov %%gs:%c1, %0" : "=r"(thread) : "i"(CPU_THREAD));
    return thread;
}

static inline uint64_t clock_ticks(void)
{
    uint64_t low, high;
    __asm__ volatile("rdtsc" : "=a"(low), "=d"(high));
    return high << 32 | low;
}

static inline void interrupts_on(void)
{
    __asm__ volatile("sti" ::: "memory");
}

static inline void interrupts_off(void)
{
    __asm__ volatile("cli" ::: "memory");
}

/* Turns interrupts off, and returns what interrupts_restore() needs. */
static inline unsigned long interrupts_save(void)
{
    unsigned long flags;
    __asm__ volatile("pushf; pop %0; cli" : "=r"(flags)::"memory");
    return flags;
}

static inline void interrupts_restore(unsigned long flags)
{
    __asm__ volatile("push %0; popf" ::"r"(flags) : "memory", "cc");
}

/* Called with interrupts off, so none is missed. Returns with them off, after serving one. */
static inline void wait_for_interrupt(void)
{
    __asm__ volatile("sti; hlt; cli" ::: "memory");
}

static inline _Noreturn void halt_forever(void)
{
    for (;;)
        __asm__ volatile("cli; hlt");
}

/* Page tables. */

#define PAGE_TABLE_LEVELS 4
#define PTE_PRESENT 0x1UL
#define PTE_WRITE 0x2UL
#define PTE_USER 0x4UL
#define PTE_TABLE (PTE_PRESENT | PTE_WRITE | PTE_USER)
#define PTE_PAGE (PTE_PRESENT | 0x60) /* accessed and dirty already */
#define PTE_EXECUTE 0UL
#define PTE_NO_EXECUTE (1UL << 63)

static inline uint64_t pte_make(uintptr_t physical, uint64_t flags)
{
    return physical | flags;
}

static inline uintptr_t pte_physical(uint64_t entry)
{
    return entry & 0x000ffffffffff000;
}

static inline void page_table_load(uintptr_t root)
{
    __asm__ volatile("mov %0, %%cr3" ::"r"(root) : "memory");
}

static inline void tlb_flush_page(uintptr_t address)
{
    __asm__ volatile("invlpg (%0)" ::"r"(address) : "memory");
}

static inline void tlb_flush_all(void)
{
    uintptr_t root;
    __asm__ volatile("mov %%cr3, %0" : "=r"(root));
    page_table_load(root);
}

#endif
