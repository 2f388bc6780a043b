/* Setting up each riscv64 hart. The one that OpenSBI boots is CPU 0. */
#include "process/process.h"
#include "profiling/counters.h"
#include "riscv.h"

extern char boot_stack[];
uintptr_t boot_stack_pointers[MAX_CPUS]; /* by hart */

static void processor_init(struct cpu *cpu, unsigned hart)
{
    __asm__ volatile("mv tp, %0" ::"r"(cpu) : "memory");
    cpu->arch.hart = hart;
    cpu->arch.timer_time = cpu->arch.sample_time = cpu->arch.counter_time = NEVER;
    timer_program(&cpu->arch);
    CSR_WRITE("stvec", trap_entry);
    CSR_WRITE("sscratch", 0);
    pmu_allow(false);
    CSR_WRITE("sie", TIMER_INTERRUPT);
    CSR_SET("sstatus", STATUS_FPU_ON | STATUS_INTERRUPTS);
}

void boot_first_cpu(unsigned hart, uintptr_t device_tree)
{
    cpu_init(0, boot_stack);
    processor_init(&cpus[0], hart);
    external_interrupts_init();
    struct boot_info boot = {.arguments = ""};
    device_tree_read(physical_to_virtual(device_tree), &boot);
    kernel_main(&boot);
}

unsigned arch_count_cpus(void)
{
    return hart_count;
}

void arch_start_other_cpus(void)
{
    for (unsigned number = 1; number < cpu_count; number++) {
        unsigned hart = number <= cpus[0].arch.hart ? number - 1 : number;
        boot_stack_pointers[hart] = (uintptr_t)user_frame(cpus[number].idle);
        hart_start(hart, virtual_to_physical(boot_entry));
    }
}

void boot_other_cpu(unsigned hart)
{
    processor_init(&cpus[hart < cpus[0].arch.hart ? hart + 1 : hart], hart);
    secondary_main();
}
