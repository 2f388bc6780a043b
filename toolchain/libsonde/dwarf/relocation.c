/* Applies a module's relocations to its debug sections, which mean nothing without them. */
#include "dwarf/internal.h"

enum {
    SECTION_WITH_ADDENDS = 4,
    SECTION_WITHOUT_ADDENDS = 9
};

enum operation {
    SET,
    ADD,
    SUBTRACT
};

/* riscv's linker shortens code, so there even distances are left to it. */
static const struct kind {
    uint16_t machine, type;
    uint8_t bits, operation;
} kinds[] = {
    {SONDE_ELF_X86_64, 1, 64, SET},      {SONDE_ELF_X86_64, 10, 32, SET},
    {SONDE_ELF_I386, 1, 32, SET},        {SONDE_ELF_AARCH64, 257, 64, SET},
    {SONDE_ELF_AARCH64, 258, 32, SET},   {SONDE_ELF_ARM, 2, 32, SET},
    {SONDE_ELF_RISCV, 1, 32, SET},       {SONDE_ELF_RISCV, 2, 64, SET},
    {SONDE_ELF_RISCV, 33, 8, ADD},       {SONDE_ELF_RISCV, 34, 16, ADD},
    {SONDE_ELF_RISCV, 35, 32, ADD},      {SONDE_ELF_RISCV, 36, 64, ADD},
    {SONDE_ELF_RISCV, 37, 8, SUBTRACT},  {SONDE_ELF_RISCV, 38, 16, SUBTRACT},
    {SONDE_ELF_RISCV, 39, 32, SUBTRACT}, {SONDE_ELF_RISCV, 40, 64, SUBTRACT},
};

static const struct kind *kind_of(const struct sonde_elf *elf, uint64_t type)
{
    for (size_t i = 0; i < SONDE_COUNT(kinds); i++)
        if (kinds[i].machine == elf->machine && kinds[i].type == type)
            return &kinds[i];
    return NULL;
}

static void apply(const struct sonde_elf *elf, const struct sonde_elf_section *table,
                  uint8_t *bytes, uint64_t size)
{
    bool has_addends = table->type == SECTION_WITH_ADDENDS;
    unsigned word = elf->word_size, type_size = word == 8 ? 4 : 1;
    for (struct sonde_bytes entries = sonde_bytes_of(table->bytes, table->size);
         sonde_bytes_left(&entries);) {
        uint64_t offset = sonde_bytes_integer(&entries, word);
        const struct kind *kind = kind_of(elf, sonde_bytes_integer(&entries, type_size));
        uint64_t index = sonde_bytes_integer(&entries, word - type_size);
        uint64_t addend = has_addends ? sonde_bytes_integer(&entries, word) : 0;
        struct sonde_elf_symbol symbol;
        if (!kind || offset > size || size - offset < kind->bits / 8 ||
            !sonde_elf_symbol_in(elf, &elf->sections[table->link], index, &symbol))
            continue;
        struct sonde_bytes place = sonde_bytes_of(bytes + offset, kind->bits / 8);
        uint64_t old =
            kind->operation == SET && has_addends ? 0 : sonde_bytes_integer(&place, kind->bits / 8);
        uint64_t value = kind->operation == SUBTRACT ? old - symbol.address - addend
                                                     : old + symbol.address + addend;
        for (unsigned shift = 0; shift < kind->bits; shift += 8)
            bytes[offset++] = (uint8_t)(value >> shift);
    }
}

const uint8_t *sonde_dwarf_relocate(const struct sonde_elf *elf,
                                    const struct sonde_elf_section *section,
                                    struct sonde_arena *arena)
{
    uint8_t *copy = (uint8_t *)sonde_arena_copy(arena, section->bytes, section->size);
    for (size_t i = 0; i < elf->section_count; i++) {
        const struct sonde_elf_section *table = &elf->sections[i];
        if ((table->type == SECTION_WITH_ADDENDS || table->type == SECTION_WITHOUT_ADDENDS) &&
            table->info == (size_t)(section - elf->sections) && table->bytes &&
            table->link < elf->section_count) {
            apply(elf, table, copy, section->size);
            break;
        }
    }
    return copy;
}
