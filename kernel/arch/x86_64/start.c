/* Setting up each x86-64 processor: segments, interrupt gates, syscalls and the FPU. */
#include "boot/boot.h"
#include "process/process.h"
#include "x86.h"

#include <cpuid.h>

#define E820_RAM 1
#define TRAMPOLINE_PAGE 8
#define FIXED_SEGMENTS 5 /* those before the task state's */
#define AVAILABLE_TASK 0x89UL
#define KERNEL_GATE 0x8e
#define USER_GATE 0xee
#define CR4_XSAVE (1UL << 18)
/* Trap, interrupt, direction, I/O level, nested task and alignment check. */
#define FLAGS_CLEARED_BY_SYSCALL 0x47700
#define NMI_STACK_SIZE 16384
#define FAULT_STACK_SIZE 8192

enum interrupt_stack {
    SAME_STACK,
    NMI_STACK,
    DOUBLE_FAULT_STACK
};

struct pvh_start_info {
    uint32_t magic, version, flags, module_count;
    uint64_t modules, command_line, acpi_root, memory_map;
    uint32_t memory_map_count;
};

struct pvh_module {
    uint64_t address, size;
};

struct pvh_memory {
    uint64_t address, size;
    uint32_t type, reserved;
};

struct gate {
    uint16_t low, segment;
    uint8_t stack, type;
    uint16_t middle;
    uint64_t high;
};

struct table_pointer {
    uint16_t limit;
    const void *base;
} __attribute__((packed));

extern char boot_stack[], trap_stubs[], trampoline[], trampoline_end[];
extern const uint64_t boot_segments[FIXED_SEGMENTS];

uintptr_t boot_stack_pointers[MAX_CPUS];
static char nmi_stacks[MAX_CPUS][NMI_STACK_SIZE] __attribute__((aligned(16)));
static char double_fault_stack[FAULT_STACK_SIZE] __attribute__((aligned(16)));
static struct gate gates[VECTOR_COUNT];

static void set_gate(int vector, uintptr_t entry, uint8_t type, enum interrupt_stack stack)
{
    gates[vector] = (struct gate){entry, KERNEL_CODE, stack, type, entry >> 16, entry >> 32};
}

static void make_gates(void)
{
    for (int vector = 0; vector < VECTOR_COUNT; vector++)
        set_gate(vector, (uintptr_t)trap_stubs + vector * VECTOR_STUB_SIZE,
                 vector == VECTOR_BREAKPOINT ? USER_GATE : KERNEL_GATE,
                 vector == VECTOR_DOUBLE_FAULT ? DOUBLE_FAULT_STACK : SAME_STACK);
    set_gate(VECTOR_NMI, (uintptr_t)nmi_entry, KERNEL_GATE, NMI_STACK);
}

static void load_tables(struct cpu *cpu)
{
    struct task_state *task = &cpu->arch.task;
    task->interrupt_stacks[NMI_STACK - 1] = (uintptr_t)nmi_stacks[cpu->number] + NMI_STACK_SIZE;
    task->interrupt_stacks[DOUBLE_FAULT_STACK - 1] =
        (uintptr_t)double_fault_stack + FAULT_STACK_SIZE;
    task->io_map = sizeof *task;

    uint64_t *segments = cpu->arch.segments, base = (uintptr_t)task;
    memcpy(segments, boot_segments, sizeof boot_segments);
    segments[FIXED_SEGMENTS] = (sizeof *task - 1) | (base & 0xffffff) << 16 | AVAILABLE_TASK << 40 |
                               (base >> 24 & 0xff) << 56;
    segments[FIXED_SEGMENTS + 1] = base >> 32;

    struct table_pointer segment_table = {sizeof cpu->arch.segments - 1, segments};
    struct table_pointer gate_table = {sizeof gates - 1, gates};
    __asm__ volatile("lgdt %0; lidt %1; ltr %w2" ::"m"(segment_table), "m"(gate_table),
                     "r"(TASK_SELECTOR)
                     : "memory");
}

static void enable_xsave(void)
{
    unsigned eax, ebx, ecx, edx;
    __cpuid(1, eax, ebx, ecx, edx);
    has_xsave = (ecx & bit_XSAVE) && (ecx & bit_AVX);
    if (!has_xsave)
        return;
    uint64_t control;
    __asm__ volatile("mov %%cr4, %0" : "=r"(control));
    __asm__ volatile("mov %0, %%cr4" ::"r"(control | CR4_XSAVE));
    __asm__ volatile("xsetbv" ::"c"(0), "a"(FPU_COMPONENTS), "d"(0));
}

static void processor_init(struct cpu *cpu)
{
    msr_write(MSR_GS_BASE, (uintptr_t)cpu);
    load_tables(cpu);
    space_load(&kernel_space);
    msr_write(MSR_STAR, (uint64_t)KERNEL_CODE << 32);
    msr_write(MSR_LSTAR, (uintptr_t)syscall_entry);
    msr_write(MSR_SYSCALL_MASK, FLAGS_CLEARED_BY_SYSCALL);
    enable_xsave();
    apic_init();
}

static void read_start_info(const struct pvh_start_info *info, struct boot_info *boot)
{
    boot->arguments = info->command_line ? physical_to_virtual(info->command_line) : "";
    if (info->module_count) {
        const struct pvh_module *initrd = physical_to_virtual(info->modules);
        boot->initrd = (struct range){initrd->address, initrd->address + initrd->size};
    }
    const struct pvh_memory *map = physical_to_virtual(info->memory_map);
    for (unsigned i = 0; i < info->memory_map_count && boot->ram_count < MAX_RAM_RANGES; i++) {
        if (map[i].type == E820_RAM)
            boot->ram[boot->ram_count++] =
                (struct range){map[i].address, map[i].address + map[i].size};
    }
}

void boot_first_cpu(uint32_t start_info)
{
    make_gates();
    cpu_init(0, boot_stack);
    processor_init(&cpus[0]);
    legacy_devices_init();
    struct boot_info boot = {0};
    read_start_info(physical_to_virtual(start_info), &boot);
    kernel_main(&boot);
}

void arch_start_other_cpus(void)
{
    for (unsigned number = 1; number < cpu_count; number++)
        boot_stack_pointers[number] = (uintptr_t)user_frame(cpus[number].idle);
    memcpy(physical_to_virtual(TRAMPOLINE_PAGE * PAGE_SIZE), trampoline,
           trampoline_end - trampoline);
    apic_start_others(TRAMPOLINE_PAGE);
}

void boot_other_cpu(unsigned number)
{
    processor_init(&cpus[number]);
    secondary_main();
}
