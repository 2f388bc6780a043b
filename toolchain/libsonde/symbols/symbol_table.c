/* Gives each address of an object at most one function. */
#include "symbols/internal.h"
#include "symbols/search.h"

/* Of several names for one function, people know the plainest: malloc, not __libc_malloc. */
static unsigned rank_of(const struct sonde_elf_symbol *symbol)
{
    size_t underscores = SONDE_MIN(strspn(symbol->name, "_"), 3);
    unsigned binding = symbol->is_global ? 0 : symbol->is_weak ? 1 : 2;
    return !symbol->size << 5 | !symbol->is_function << 4 | underscores << 2 | binding;
}

void sonde_add_symbol(struct sonde_object *object, const struct sonde_elf_symbol *symbol,
                      uint64_t limit)
{
    enum {
        MAX_NAME_LENGTH = 16384
    };
    const char *name = symbol->name;
    size_t length = strnlen(name, MAX_NAME_LENGTH);
    /* Assemblers leave marks like $x and .L5; linkers, like _etext, past the end. */
    if (name[0] == '$' || sonde_starts_with(name, ".L") || length == MAX_NAME_LENGTH ||
        symbol->address >= limit)
        return;
    const char *version = memchr(name, '@', length);
    if (version && version != name && strcmp(version, "@plt") != 0)
        name = sonde_arena_copy(&object->arena, name, (size_t)(version - name));
    *SONDE_PUSH(object->symbols) = (struct sonde_symbol_entry){
        .symbol = {symbol->address, SONDE_MIN(symbol->size, limit - symbol->address), name},
        .name = name,
        .limit = limit,
        .rank = rank_of(symbol),
    };
}

static int compare_symbols(const void *left, const void *right)
{
    const struct sonde_symbol_entry *a = left, *b = right;
    if (a->symbol.address != b->symbol.address)
        return SONDE_COMPARE(a->symbol.address, b->symbol.address);
    if (a->rank != b->rank)
        return SONDE_COMPARE(a->rank, b->rank);
    size_t a_length = strlen(a->symbol.raw_name), b_length = strlen(b->symbol.raw_name);
    return a_length != b_length ? SONDE_COMPARE(a_length, b_length)
                                : strcmp(a->symbol.raw_name, b->symbol.raw_name);
}

void sonde_settle_symbols(struct sonde_object *object)
{
    SONDE_SORT(object->symbols, compare_symbols);
    struct sonde_symbol_entry *entries = object->symbols.items;
    size_t kept = 0;
    for (size_t i = 0; i < object->symbols.count; i++) {
        const struct sonde_symbol *last = kept ? &entries[kept - 1].symbol : NULL;
        if (!last || entries[i].symbol.address - last->address >= SONDE_MAX(last->size, 1))
            entries[kept++] = entries[i];
    }
    for (size_t i = 0; i < kept; i++) {
        uint64_t next = i + 1 < kept ? entries[i + 1].symbol.address : UINT64_MAX;
        if (!entries[i].symbol.size)
            entries[i].symbol.size = SONDE_MIN(next, entries[i].limit) - entries[i].symbol.address;
    }
    object->symbols.count = kept;
    object->has_read_symbols = true;
}

static void add_elf_symbols(struct sonde_object *object, const struct sonde_elf *elf)
{
    struct sonde_elf_symbol symbol;
    for (size_t position = 0; sonde_elf_next_symbol(elf, &position, &symbol);) {
        const struct sonde_elf_section *section = symbol.section;
        if (symbol.is_function || (symbol.is_label && section->flags & SONDE_SECTION_IS_CODE))
            sonde_add_symbol(object, &symbol, section->address + section->size);
    }
}

static const struct sonde_symbol *search(const struct sonde_object *object, uint64_t address)
{
    const struct sonde_symbol *symbol = SONDE_FIND_BY_ADDRESS(object->symbols, address);
    return symbol && address - symbol->address < symbol->size ? symbol : NULL;
}

/* Maps each slot of the global offset table to the name of the function that will fill it. */
static void name_slots(const struct sonde_object *object, const struct sonde_elf_section *table,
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
            type == RELOCATION_TO_CHOSEN_FUNCTION ? search(object, addend) : NULL;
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
        sonde_add_symbol(object, &symbol, section->address + section->size);
        free(text);
    }
}

/* The stubs through which libraries are called have no symbols of their own. */
static void add_stub_symbols(struct sonde_object *object)
{
    static const char *const tables[] = {".rela.plt", ".rela.dyn"};
    static const char *const stubs[] = {".plt", ".plt.got", ".plt.sec", ".iplt"};
    const struct sonde_elf *elf = &object->elf;
    const struct sonde_elf_section *section;
    struct sonde_map names = {0};
    for (size_t i = 0; i < SONDE_COUNT(tables) && elf->machine == SONDE_ELF_X86_64; i++)
        if ((section = sonde_elf_section(elf, tables[i])))
            name_slots(object, section, &names);
    for (size_t i = 0; i < SONDE_COUNT(stubs); i++) {
        if (!(section = sonde_elf_section(elf, stubs[i])) || !section->bytes)
            continue;
        struct sonde_elf_symbol whole = {.name = stubs[i], .address = section->address};
        sonde_add_symbol(object, &whole, section->address + section->size);
        name_stubs(object, section, &names);
    }
    sonde_map_free(&names);
}

const struct sonde_symbol *sonde_object_symbol(struct sonde_object *object, uint64_t address)
{
    if (!object->has_read_symbols) {
        add_elf_symbols(object, &object->elf);
        if (object->debug)
            add_elf_symbols(object, &object->debug->elf);
        sonde_settle_symbols(object);
        add_stub_symbols(object);
        sonde_settle_symbols(object);
    }
    return search(object, address);
}

bool sonde_object_starts_function(struct sonde_object *object, uint64_t address)
{
    const struct sonde_symbol *symbol = sonde_object_symbol(object, address);
    return symbol && symbol->address == address && !strstr(symbol->raw_name, ".cold");
}
