/* The two boards of the plain port: QEMU's mps2-an385 with `-icount shift=7`, and its riscv virt.
 */
#ifndef PLAIN_PORT_MACHINE_H
#define PLAIN_PORT_MACHINE_H

#include "sonde.h"

#define DEVICE(address) (*(volatile uint32_t *)(address))
#define BUFFER_SIZE ((size_t)16 << 20)
#define STACK_SIZE 4096

#ifdef __arm__
#define BUFFER ((void *)0x21000000)
#define COUNTDOWN DEVICE(0x40000004)
#define CONSOLE DEVICE(0x40004000)
#define READ_COUNTER() (~COUNTDOWN)
#define INSTRUCTIONS(counts) (((counts)*5 + 8) / 16) /* 40 ns a count, and 128 an instruction */
#define PASS_TIME(ticks) (COUNTDOWN -= (ticks))
#define READ_SP(sp) __asm__ volatile("mov %0, sp" : "=r"(sp))
#define START_DEVICES() \
    (DEVICE(0x40004008) = 1, COUNTDOWN = DEVICE(0x40000008) = UINT32_MAX, DEVICE(0x40000000) = 1)
#define POWER_OFF() (DEVICE(0xe000ed0c) = 0x05fa0004)
#else
#define BUFFER ((void *)0x81000000)
#define CONSOLE (*(volatile uint8_t *)0x10000000)
#define READ_CSR(name)                                                 \
    __extension__({                                                    \
        uintptr_t value;                                               \
        __asm__ volatile("csrr %0, " name : "=r"(value) : : "memory"); \
        value;                                                         \
    })
#define READ_COUNTER() READ_CSR("minstret")
#define INSTRUCTIONS(counts) (counts)
#define PASS_TIME(ticks) __asm__ volatile("csrw mcycle, %0" : : "r"(READ_CSR("mcycle") + (ticks)))
#define READ_SP(sp) __asm__ volatile("mv %0, sp" : "=r"(sp))
#define START_DEVICES() ((void)0)
#define POWER_OFF() (DEVICE(0x100000) = 0x5555)
#endif

extern uintptr_t stack[STACK_SIZE / sizeof(uintptr_t)];
extern struct sonde_task *current_task;

void kernel_main(void);

#endif
