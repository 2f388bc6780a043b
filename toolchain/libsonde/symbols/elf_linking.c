/* Reads what a linker leaves in an ELF file: symbols, the loader's path and needed libraries. */
#include "symbols/elf.h"

enum {
    TYPE_NONE = 0,
    TYPE_FUNCTION = 2,
    TYPE_FILE = 4,
    TYPE_INDIRECT_FUNCTION = 10,
    BINDING_GLOBAL = 1,
    BINDING_WEAK = 2,
    FIRST_RESERVED_SECTION = 0xff00,
    DYNAMIC_END = 0,
    DYNAMIC_STRINGS = 5,
};

static size_t symbol_size(const struct sonde_elf *elf)
{
    return elf->word_size == 8 ? 24 : 16;
}

static void take_extent(const struct sonde_elf *elf, struct sonde_bytes *entry,
                        struct sonde_elf_symbol *symbol)
{
    symbol->address = sonde_bytes_integer(entry, elf->word_size);
    symbol->size = sonde_bytes_integer(entry, elf->word_size);
}

bool sonde_elf_symbol_in(const struct sonde_elf *elf, const struct sonde_elf_section *table,
                         uint64_t index, struct sonde_elf_symbol *symbol)
{
    if (!table->bytes || table->link >= elf->section_count ||
        index >= table->size / symbol_size(elf))
        return false;
    struct sonde_bytes entry =
        sonde_bytes_of(table->bytes + index * symbol_size(elf), symbol_size(elf));
    *symbol = (struct sonde_elf_symbol){
        .name = sonde_elf_string(&elf->sections[table->link], sonde_bytes_integer(&entry, 4))};
    /* The address and size come last in ELF64, and next in ELF32. */
    if (elf->word_size == 4)
        take_extent(elf, &entry, symbol);
    unsigned info = sonde_bytes_integer(&entry, 1);
    sonde_bytes_take(&entry, 1); /* its visibility */
    unsigned section = sonde_bytes_integer(&entry, 2);
    if (elf->word_size == 8)
        take_extent(elf, &entry, symbol);

    unsigned type = info & 0xf, binding = info >> 4;
    symbol->is_function = type == TYPE_FUNCTION || type == TYPE_INDIRECT_FUNCTION;
    symbol->is_label = type == TYPE_NONE;
    symbol->is_file = type == TYPE_FILE;
    symbol->is_global = binding == BINDING_GLOBAL;
    symbol->is_weak = binding == BINDING_WEAK;
    if (section && section < SONDE_MIN(elf->section_count, FIRST_RESERVED_SECTION))
        symbol->section = &elf->sections[section];
    if (symbol->section && elf->type == SONDE_ELF_RELOCATABLE)
        symbol->address += symbol->section->address;
    uint64_t code = sonde_cpu_code_address(elf->cpu, symbol->address);
    symbol->has_mode_bits = symbol->is_function && code != symbol->address;
    if (symbol->has_mode_bits)
        symbol->address = code;
    return true;
}

bool sonde_elf_next_symbol(const struct sonde_elf *elf, size_t *position,
                           struct sonde_elf_symbol *symbol)
{
    size_t passed = 0;
    for (size_t i = 0; i < SONDE_COUNT(elf->symbol_tables); i++) {
        const struct sonde_elf_section *table = elf->symbol_tables[i];
        if (!table || !table->bytes)
            continue;
        while (sonde_elf_symbol_in(elf, table, *position - passed, symbol)) {
            ++*position;
            if (symbol->section && symbol->name[0])
                return true;
        }
        passed += table->size / symbol_size(elf);
    }
    return false;
}

bool sonde_elf_find_symbol(const struct sonde_elf *elf, const char *name,
                           struct sonde_elf_symbol *symbol)
{
    for (size_t position = 0; sonde_elf_next_symbol(elf, &position, symbol);)
        if (strcmp(symbol->name, name) == 0)
            return true;
    return false;
}

static struct sonde_bytes segment_of_type(const struct sonde_elf *elf, uint32_t type)
{
    for (size_t i = 0; i < elf->segment_count; i++)
        if (elf->segments[i].type == type)
            return sonde_bytes_of(elf->segments[i].bytes, elf->segments[i].file_size);
    return sonde_bytes_of(NULL, 0);
}

const char *sonde_elf_interpreter(const struct sonde_elf *elf)
{
    struct sonde_bytes segment = segment_of_type(elf, SONDE_SEGMENT_INTERPRETER);
    const char *path = sonde_bytes_string(&segment);
    return *path ? path : NULL;
}

static bool find_dynamic_value(const struct sonde_elf *elf, uint64_t tag, size_t index,
                               uint64_t *value)
{
    struct sonde_bytes entries = segment_of_type(elf, SONDE_SEGMENT_DYNAMIC);
    for (uint64_t found; (found = sonde_bytes_integer(&entries, elf->word_size)) != DYNAMIC_END;) {
        *value = sonde_bytes_integer(&entries, elf->word_size);
        if (found == tag && index-- == 0)
            return !entries.failed;
    }
    return false;
}

const char *sonde_elf_dynamic_string(const struct sonde_elf *elf, uint64_t tag, size_t index)
{
    uint64_t strings, offset;
    if (!find_dynamic_value(elf, DYNAMIC_STRINGS, 0, &strings) ||
        !find_dynamic_value(elf, tag, index, &offset))
        return NULL;
    size_t size = 0;
    const uint8_t *start = sonde_elf_bytes_at(elf, strings + offset, &size);
    struct sonde_bytes text = sonde_bytes_of(start, size);
    return sonde_bytes_string(&text);
}
