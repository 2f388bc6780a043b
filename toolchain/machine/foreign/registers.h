/* Turns a gdb stub's register block into registers by DWARF number. */
#ifndef MACHINE_FOREIGN_REGISTERS_H
#define MACHINE_FOREIGN_REGISTERS_H

#include "cpu/cpu.h"

enum {
    MOST_REGISTERS = 32
};

struct registers {
    uint64_t pc, stack_pointer;
    uint64_t values[MOST_REGISTERS];
    unsigned count;
};

/* False if the block is too short for that CPU. */
bool registers_decode(const struct sonde_cpu *cpu, struct sonde_bytes block,
                      struct registers *registers);

#endif
