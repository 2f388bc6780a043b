/* What the aarch64 kernel shares with its port. */
#ifndef MACHINE_H
#define MACHINE_H

#include "../example.h"

#define READ_REGISTER(name)                                             \
    __extension__({                                                     \
        uint64_t value_;                                                \
        __asm__ volatile("mrs %0, " #name : "=r"(value_) : : "memory"); \
        value_;                                                         \
    })
#define WRITE_REGISTER(name, value) \
    __asm__ volatile("msr " #name ", %0" : : "r"((uint64_t)(value)) : "memory")

#define IRQS_MASKED 0x80 /* in daif */
#define TIMER_INTERRUPT 27
#define TIMER_HZ 62500000

/* As boot.S saves it. The interrupted stack follows. */
struct trap_frame {
    uint64_t x[30], link, pc;
};

void enable_interrupt(unsigned number);
void on_interrupt(const struct trap_frame *frame);
void on_timer(const struct trap_frame *frame);

#endif
