/* A port as anyone would write it: ordinary functions, in a file of their own. */
#include "machine.h"

#define TEXT(value) #value
#define STACK_TOP(size) "stack + " TEXT(size)

_Alignas(16) uintptr_t stack[STACK_SIZE / sizeof(uintptr_t)];
struct sonde_task *current_task;

#ifdef __arm__
__asm__(".pushsection .text.start, \"ax\"\n"
        ".word " STACK_TOP(STACK_SIZE) ", kernel_main\n.globl _start\n_start:\n.popsection");

uint64_t sonde_port_clock(void)
{
    return READ_COUNTER();
}

uintptr_t sonde_port_mask_interrupts(void)
{
    uintptr_t state;
    __asm__ volatile("mrs %0, primask; cpsid i" : "=r"(state) : : "memory");
    return state;
}

void sonde_port_restore_interrupts(uintptr_t state)
{
    __asm__ volatile("msr primask, %0" : : "r"(state) : "memory");
}
#else
__asm__(".pushsection .text.start, \"ax\"\n.globl _start\n"
        "_start: lla sp, " STACK_TOP(STACK_SIZE) "; li s0, 0; j kernel_main\n.popsection");

uint64_t sonde_port_clock(void)
{
    return READ_CSR("mcycle");
}

uintptr_t sonde_port_mask_interrupts(void)
{
    uintptr_t state;
    __asm__ volatile("csrrci %0, mstatus, 8" : "=r"(state) : : "memory");
    return state & 8;
}

void sonde_port_restore_interrupts(uintptr_t state)
{
    __asm__ volatile("csrs mstatus, %0" : : "r"(state) : "memory");
}
#endif

const void *sonde_port_peek(uintptr_t address, bool is_user, size_t *size)
{
    (void)is_user;
    *size = (uintptr_t)stack + STACK_SIZE - address;
    return *size - 1 < STACK_SIZE ? (const void *)address : NULL;
}

struct sonde_task *sonde_port_task(unsigned cpu)
{
    (void)cpu;
    return current_task;
}
