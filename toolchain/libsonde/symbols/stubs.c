/* Names the stubs through which libraries are called, which have no symbols of their own. */
#include "symbols/internal.h"

/* Maps each slot of the global offset table to the name of the function that will fill it. */
static void name_slots(struct sonde_object *object, const struct sonde_elf_section *table,
                       struct sonde_map *names)
{
    enum {
        RELOCATION_TO_CHOSEN_FUNCTION = 37
    };
    const struct sonde_elf *elf = &object->elf;
    struct sonde_bytes entries = sonde_bytes_of(table->bytes, table->bytes ? table->size : 0);
    while (sonde_bytes_left(&entries) && table->link < elf->section_count) {
        uint64_t slot = sonde_bytes_integer(&entries, 8), type = sonde_bytes_integer(&entries, 4);
        uint64_t index = sonde_bytes_integer(&entries, 4),
                 addend = sonde_bytes_integer(&entries, 8);
        struct sonde_elf_symbol named;
        const struct sonde_symbol *chooser =
            type == RELOCATION_TO_CHOSEN_FUNCTION ? sonde_object_symbol(object, addend) : NULL;
        if (chooser)
            *sonde_map_at(names, slot) = (uintptr_t)chooser->raw_name;
        else if (index && sonde_elf_symbol_in(elf, &elf->sections[table->link], index, &named))
            *sonde_map_at(names, slot) = (uintptr_t)named.name;
    }
}

/* An x86-64 stub is an aligned `jmp *slot(%rip)`, perhaps after endbr64 and a prefix. */
static void name_stubs(struct sonde_object *object, const struct sonde_elf_section *section,
                       const struct sonde_map *names)
{
    enum {
        STUB_ALIGNMENT = 8,
        JUMP_SIZE = 6,
        JUMP_OPCODE = 0x25ff,
        BOUNDS_PREFIX = 0xf2,
        MAX_STUB_NAME = 1024
    };
    for (uint64_t offset = 0; offset + JUMP_SIZE <= section->size; offset += STUB_ALIGNMENT) {
        struct sonde_bytes stub = sonde_bytes_of(section->bytes + offset, section->size - offset);
        if (memcmp(stub.at, "\xf3\x0f\x1e\xfa", 4) == 0)
            sonde_bytes_take(&stub, stub.at[4] == BOUNDS_PREFIX ? 5 : 4);
        bool is_jump = sonde_bytes_integer(&stub, 2) == JUMP_OPCODE;
        int32_t distance = (int32_t)sonde_bytes_integer(&stub, 4);
        uint64_t slot = section->address + (uint64_t)(stub.at - section->bytes) + distance;
        const uint64_t *name = is_jump ? sonde_map_find(names, slot) : NULL;
        if (!name)
            continue;
        char *text = sonde_format("%.*s@plt", MAX_STUB_NAME, (const char *)(uintptr_t)*name);
        struct sonde_elf_symbol symbol = {.name =
                                              sonde_arena_copy(&object->arena, text, strlen(text)),
                                          .address = section->address + offset,
                                          .is_function = true};
        sonde_add_symbol(object, &symbol, section->address + section->size, NULL);
        free(text);
    }
}

void sonde_add_stub_symbols(struct sonde_object *object)
{
    static const char *const tables[] = {".rela.plt", ".rela.dyn"};
    static const char *const stubs[] = {".plt", ".plt.got", ".plt.sec", ".iplt"};
    const struct sonde_elf *elf = &object->elf;
    const struct sonde_elf_section *section;
    struct sonde_map names = {0};
    for (size_t i = 0; i < SONDE_COUNT(tables) && elf->cpu == &sonde_cpu_x86_64; i++)
        if ((section = sonde_elf_section(elf, tables[i])))
            name_slots(object, section, &names);
    for (size_t i = 0; i < SONDE_COUNT(stubs); i++) {
        if (!(section = sonde_elf_section(elf, stubs[i])) || !section->bytes)
            continue;
        struct sonde_elf_symbol whole = {
            .name = stubs[i], .address = section->address, .is_global = true};
        sonde_add_symbol(object, &whole, section->address + section->size, NULL);
        name_stubs(object, section, &names);
    }
    sonde_map_free(&names);
}
