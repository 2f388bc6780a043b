/* What the i386 kernel shares with its port. */
#ifndef MACHINE_H
#define MACHINE_H

#include "../example.h"

/* As boot.S and the CPU push it. The interrupted stack follows. */
struct trap_frame {
    uint32_t edi, esi, ebp, unused, ebx, edx, ecx, eax, eip, cs, eflags;
};

void port_write(uint16_t port, uint8_t value);
void on_nmi(const struct trap_frame *frame);
void panic(void);

#endif
