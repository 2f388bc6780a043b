/* Tells which CPU runs. When several take turns on one thread, QEMU 10.0 and 11.1 give a callback
 * the index of the CPU that translated its block. But translated code always keeps the address of
 * its CPU's state in one register of the host's, which calls preserve. */
#include "plugin/plugin.h"

#if defined(__x86_64__)
#define CPU_STATE(state) ((state) = *(const uintptr_t *)__builtin_frame_address(0)) /* rbp */
#elif defined(__aarch64__)
#define CPU_STATE(state) __asm__ volatile("mov %0, x19" : "=r"(state))
#else
#define CPU_STATE(state) ((state) = 0)
#endif

static uintptr_t states[TRACE_MAX_CPUS];
static unsigned cpu_count, last_cpu;

void expect_cpus(unsigned count)
{
    cpu_count = count;
}

/* A CPU's first block is its own translation, or one of a CPU that started before it. */
static __attribute__((noinline)) void change_cpu(uintptr_t state, unsigned index)
{
    unsigned cpu = 0;
    while (cpu < cpu_count && states[cpu] != state)
        cpu++;
    if (cpu == cpu_count)
        for (cpu = states[index] ? 0 : index; cpu < cpu_count && states[cpu];)
            cpu++;
    if (cpu == cpu_count || !state)
        trace->mixes_cpus = true;
    else
        states[last_cpu = cpu] = state;
}

void on_shared_block(unsigned index, void *block)
{
    uintptr_t state;
    CPU_STATE(state);
    if (state != states[last_cpu] || !state)
        change_cpu(state, index);
    on_block(last_cpu, block);
}
