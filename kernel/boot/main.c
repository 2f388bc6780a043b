/* The order in which the kernel's parts start. */
#include "boot/boot.h"
#include "devices/console.h"
#include "memory/memory.h"
#include "profiling/hooks.h"
#include "syscall/syscall.h"

extern void (*const initcalls_start[])(void), (*const initcalls_end[])(void);

static unsigned cpus_started = 1;

static void start_other_cpus(void)
{
    for (unsigned number = 1; number < cpu_count; number++) {
        void *stack = page_alloc(KERNEL_STACK_ORDER);
        if (!stack)
            panic("no memory to start CPU %u", number);
        cpu_init(number, stack);
    }
    if (cpu_count == 1)
        return;

    arch_start_other_cpus();
    interrupts_off();
    kernel_unlock();
    while (__atomic_load_n(&cpus_started, __ATOMIC_ACQUIRE) < cpu_count)
        wait_for_interrupt();
    enter_kernel();
}

void kernel_main(const struct boot_info *boot)
{
    uart_init();
    kernel_arguments_init(boot->arguments);
    unsigned cpus_present = arch_count_cpus();
    cpu_count = MIN(cpus_present, MAX_CPUS);
    pages_init(boot);
    clock_init();
    timer_interrupt();
    enter_kernel();
    syscalls_init();
    profiling_init();
    profiling_cpu_start();

    pids_init();
    files_init();
    initrd_unpack(physical_to_virtual(boot->initrd.start), boot->initrd.end - boot->initrd.start);
    for (void (*const *call)(void) = initcalls_start; call < initcalls_end; call++)
        (*call)();
    start_other_cpus();
    process_start_init();
    idle_loop();
}

void secondary_main(void)
{
    timer_interrupt();
    enter_kernel();
    profiling_cpu_start();
    __atomic_add_fetch(&cpus_started, 1, __ATOMIC_RELEASE);
    arch_interrupt_cpu(&cpus[0]);
    idle_loop();
}
