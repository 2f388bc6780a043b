/* What the i386 kernel shares with its port. */
#ifndef MACHINE_H
#define MACHINE_H

#include "../example.h"

#define TIMER_HZ 1193182

/* As boot.S and the CPU push it. The interrupted stack follows. */
struct trap_frame {
    uint32_t edi, esi, ebp, unused, ebx, edx, ecx, eax, eip, cs, eflags;
};

/* One NMI, that many of the timer's ticks from now. */
void timer_set(uint16_t ticks);
void on_nmi(const struct trap_frame *frame);
void panic(void);

#endif
