/* Fuzzes the readers of ELF files and of symbol listings, which the first bytes tell apart. */
#include "symbols/internal.h"
#include "target.h"

static void read_linking(const struct sonde_elf *elf)
{
    struct sonde_elf_symbol symbol;
    sonde_elf_interpreter(elf);
    sonde_elf_find_symbol(elf, "main", &symbol);
    for (size_t i = 0; i < 4; i++)
        sonde_elf_dynamic_string(elf, SONDE_DYNAMIC_NEEDED, i);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct sonde_finder *finder = sonde_finder_new();
    struct sonde_object *object = sonde_object_borrow(finder, "input", bytes, size, NULL);
    if (object && !object->is_listing)
        read_linking(&object->elf);
    for (uint64_t offset = 0; object && offset < 0x2000; offset += 0x100) {
        struct sonde_placement placement = {0x400000, 0x2000, 0, offset & 0x100};
        uint64_t address = object->code_start + offset;
        const struct sonde_symbol *symbol = sonde_object_symbol(object, address);
        if (symbol &&
            (address - symbol->address >= symbol->size || strlen(symbol->raw_name) > size + 8))
            abort();
        sonde_object_translate(object, &placement, placement.start + offset, &address);
        sonde_object_fits(object, &placement);
    }
    sonde_finder_free(finder);
    return 0;
}
