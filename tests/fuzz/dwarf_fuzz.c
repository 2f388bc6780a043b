/* Fuzzes the reader of source lines and inlined frames. The input is an ELF file. */
#include "dwarf/dwarf.h"
#include "target.h"

enum {
    ADDRESSES = 32
};

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct sonde_elf elf;
    if (!sonde_elf_parse(&elf, bytes, size, NULL))
        return 0;
    struct sonde_dwarf *dwarf = sonde_dwarf_open(&elf);
    const struct sonde_elf_section *text = sonde_elf_section(&elf, ".text");
    for (uint64_t i = 0; text && i < ADDRESSES; i++) {
        struct sonde_source_line lines[SONDE_MAX_INLINE_DEPTH];
        size_t count = sonde_dwarf_lines(dwarf, text->address + text->size / ADDRESSES * i, lines);
        while (count-- > 0)
            if (lines[count].function && strlen(lines[count].function) > size)
                abort();
    }
    sonde_dwarf_close(dwarf);
    sonde_elf_close(&elf);
    return 0;
}
