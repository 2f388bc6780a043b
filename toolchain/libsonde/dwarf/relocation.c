/* Applies a module's relocations to its debug sections, which mean nothing without them. */
#include "dwarf/internal.h"

enum {
    SECTION_WITH_ADDENDS = 4,
    SECTION_WITHOUT_ADDENDS = 9
};

static const struct sonde_relocation *kind_of(const struct sonde_elf *elf, uint64_t type)
{
    for (size_t i = 0; elf->cpu && elf->cpu->relocations[i].bits; i++)
        if (elf->cpu->relocations[i].type == type)
            return &elf->cpu->relocations[i];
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
        const struct sonde_relocation *kind =
            kind_of(elf, sonde_bytes_integer(&entries, type_size));
        uint64_t index = sonde_bytes_integer(&entries, word - type_size);
        uint64_t addend = has_addends ? sonde_bytes_integer(&entries, word) : 0;
        struct sonde_elf_symbol symbol;
        if (!kind || offset > size || size - offset < kind->bits / 8 ||
            !sonde_elf_symbol_in(elf, &elf->sections[table->link], index, &symbol))
            continue;
        struct sonde_bytes place = sonde_bytes_of(bytes + offset, kind->bits / 8);
        uint64_t old = kind->operation == SONDE_RELOCATION_SETS && has_addends
                           ? 0
                           : sonde_bytes_integer(&place, kind->bits / 8);
        uint64_t value = kind->operation == SONDE_RELOCATION_SUBTRACTS
                             ? old - symbol.address - addend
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
