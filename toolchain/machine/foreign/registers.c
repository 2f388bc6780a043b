/* Reads the reply to gdb's "g" by the layout in the CPU's descriptor. */
#include "machine/foreign/registers.h"

static uint64_t read_slot(const struct sonde_cpu *cpu, const struct sonde_gdb_layout *layout,
                          const struct sonde_bytes *block, unsigned slot)
{
    struct sonde_bytes value = sonde_bytes_slice(block, slot * layout->slot_size, cpu->word_size);
    return sonde_bytes_integer(&value, cpu->word_size);
}

bool registers_decode(const struct sonde_cpu *cpu, struct sonde_bytes block,
                      struct registers *registers)
{
    const struct sonde_gdb_layout *layout = cpu->gdb_layouts;
    while (sonde_bytes_left(&block) < layout->least_size)
        layout++;
    if (!layout->slot_size || sonde_bytes_left(&block) < (layout->pc_slot + 1u) * layout->slot_size)
        return false;
    *registers = (struct registers){0};
    for (unsigned i = 0; i < cpu->register_count; i++)
        registers_set(registers, i,
                      read_slot(cpu, layout, &block, layout->slots ? layout->slots[i] : i));
    registers->pc = read_slot(cpu, layout, &block, layout->pc_slot);
    return true;
}
