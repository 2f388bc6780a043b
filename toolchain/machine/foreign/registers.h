/* A CPU's registers by DWARF number, with its special registers after them. */
#ifndef MACHINE_FOREIGN_REGISTERS_H
#define MACHINE_FOREIGN_REGISTERS_H

#include "cpu/cpu.h"

struct registers {
    uint64_t pc;
    uint64_t values[SONDE_REGISTER_COUNT + SONDE_MOST_SPECIAL_REGISTERS];
    uint64_t valid; /* bit N stands for values[N] */
};

static inline void registers_set(struct registers *registers, unsigned number, uint64_t value)
{
    registers->values[number] = value;
    registers->valid |= UINT64_C(1) << number;
}

/* Reads a gdb stub's block of them. False if it is too short for that CPU. */
bool registers_decode(const struct sonde_cpu *cpu, struct sonde_bytes block,
                      struct registers *registers);

#endif
