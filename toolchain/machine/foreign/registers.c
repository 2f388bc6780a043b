/* Where each CPU's registers lie in the reply to gdb's "g". */
#include "machine/foreign/registers.h"

/* QEMU's block is 344 bytes for a 32-bit x86 CPU, and 608 for a 64-bit one in any mode. */
#define LEAST_X86_64_BLOCK 500

struct layout {
    const char *cpu;
    size_t least_block_size;
    unsigned slot_size, word_size;
    unsigned count, stack_pointer; /* by DWARF number */
    unsigned pc_slot;
    const uint8_t *slots; /* by DWARF number; NULL where the two agree */
};

static const uint8_t x86_64_slots[] = {0, 3, 2, 1, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
static const uint8_t i386_in_x86_64_slots[] = {0, 2, 3, 1, 7, 6, 4, 5};

/* The first that fits is taken. */
static const struct layout layouts[] = {
    {"x86_64", LEAST_X86_64_BLOCK, 8, 8, 16, 7, 16, x86_64_slots},
    {"i386", LEAST_X86_64_BLOCK, 8, 4, 8, 4, 16, i386_in_x86_64_slots},
    {"i386", 0, 4, 4, 8, 4, 8, NULL},
    {"riscv64", 0, 8, 8, 32, 2, 32, NULL},
    {"riscv32", 0, 4, 4, 32, 2, 32, NULL},
    {"aarch64", 0, 8, 8, 32, 31, 32, NULL},
    {"arm", 0, 4, 4, 15, 13, 15, NULL},
};

static const struct layout *find_layout(const char *cpu, size_t block_size)
{
    for (size_t i = 0; i < SONDE_COUNT(layouts); i++)
        if (strcmp(layouts[i].cpu, cpu) == 0 && block_size >= layouts[i].least_block_size)
            return &layouts[i];
    return NULL;
}

bool registers_are_known(const char *cpu)
{
    return find_layout(cpu, SIZE_MAX);
}

static uint64_t read_slot(const struct layout *layout, const struct sonde_bytes *block,
                          unsigned slot)
{
    struct sonde_bytes value =
        sonde_bytes_slice(block, slot * layout->slot_size, layout->word_size);
    return sonde_bytes_integer(&value, layout->word_size);
}

bool registers_decode(const char *cpu, struct sonde_bytes block, struct registers *registers)
{
    const struct layout *layout = find_layout(cpu, sonde_bytes_left(&block));
    if (!layout || sonde_bytes_left(&block) < (layout->pc_slot + 1) * layout->slot_size)
        return false;
    registers->count = layout->count;
    for (unsigned i = 0; i < layout->count; i++)
        registers->values[i] = read_slot(layout, &block, layout->slots ? layout->slots[i] : i);
    registers->pc = read_slot(layout, &block, layout->pc_slot);
    registers->stack_pointer = registers->values[layout->stack_pointer];
    return true;
}
