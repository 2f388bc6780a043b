/* The registers in what QEMU prints of a CPU's state. */
#ifndef MACHINE_FOREIGN_CPU_DUMP_H
#define MACHINE_FOREIGN_CPU_DUMP_H

#include "machine/foreign/registers.h"

/* Takes in those that stand in one line, for any of the CPUs. True if the pc was among them. */
bool cpu_dump_read_line(struct registers *registers, const char *line);

#endif
