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

const struct sonde_symbol *sonde_object_symbol(struct sonde_object *object, uint64_t address)
{
    if (!object->has_read_symbols) {
        add_elf_symbols(object, &object->elf);
        if (object->debug)
            add_elf_symbols(object, &object->debug->elf);
        sonde_settle_symbols(object);
        sonde_add_stub_symbols(object);
        sonde_settle_symbols(object);
    }
    const struct sonde_symbol *symbol = SONDE_FIND_BY_ADDRESS(object->symbols, address);
    return symbol && address - symbol->address < symbol->size ? symbol : NULL;
}

bool sonde_object_starts_function(struct sonde_object *object, uint64_t address)
{
    const struct sonde_symbol *symbol = sonde_object_symbol(object, address);
    return symbol && symbol->address == address && !strstr(symbol->raw_name, ".cold");
}
