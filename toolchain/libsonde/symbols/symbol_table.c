/* Gives each address of an object at most one symbol. */
#include "symbols/internal.h"
#include "symbols/search.h"

#include <ctype.h>

/* Of several names for one function, people know the plainest: malloc, not __libc_malloc. */
static unsigned rank_of(const struct sonde_elf_symbol *symbol)
{
    size_t underscores = SONDE_MIN(strspn(symbol->name, "_"), 3);
    unsigned binding = symbol->is_global ? 0 : symbol->is_weak ? 1 : 2;
    return !symbol->size << 5 | !symbol->is_function << 4 | underscores << 2 | binding;
}

/* The length of a name without what compilers append to their parts and copies of a function. */
static size_t stem_length(const char *name, bool *is_part)
{
    enum {
        PART_SUFFIXES = 2
    };
    static const char *const suffixes[] = {".cold",      ".part",       ".isra",
                                           ".constprop", ".localalias", ".specialized"};
    for (const char *dot = name; *dot && (dot = strchr(dot + 1, '.'));) {
        const char *rest = dot;
        bool has_part = false;
        for (size_t i = 0; i < SONDE_COUNT(suffixes); i++) {
            if (!sonde_starts_with(rest, suffixes[i]))
                continue;
            has_part |= i < PART_SUFFIXES;
            rest += strlen(suffixes[i]);
            if (rest[0] == '.' && isdigit((unsigned char)rest[1]))
                rest += 1 + strspn(rest + 1, "0123456789");
            i = SIZE_MAX; /* another may follow */
        }
        if (!*rest) {
            *is_part = has_part;
            return (size_t)(dot - name);
        }
        dot = SONDE_MAX(dot, rest - 1);
    }
    return strlen(name);
}

void sonde_add_symbol(struct sonde_object *object, const struct sonde_elf_symbol *symbol,
                      uint64_t limit, const char *file)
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
    bool is_part = false, is_local = !symbol->is_global && !symbol->is_weak;
    length = stem_length(name, &is_part);
    const char *stem = name[length] ? sonde_arena_copy(&object->arena, name, length) : name;
    *SONDE_PUSH(object->symbols) = (struct sonde_symbol_entry){
        .symbol = {symbol->address, SONDE_MIN(symbol->size, limit - symbol->address), name,
                   is_part},
        .stem = stem,
        .name = stem,
        .file = is_local ? file : NULL,
        .limit = limit,
        .rank = rank_of(symbol),
        .is_function = symbol->is_function,
        .is_local = is_local,
        .is_weak = symbol->is_weak,
        .has_size = symbol->size > 0,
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

/* A label at a function's start, such as _stext, only marks the place. */
static void add_alias(struct sonde_object *object, struct sonde_symbol_entry *shown,
                      const struct sonde_symbol_entry *other)
{
    if (shown->is_function > other->is_function ||
        shown->is_local < (other->is_local && !other->is_function))
        return;
    struct sonde_alias *alias = sonde_arena_allocate(&object->arena, sizeof *alias);
    *alias = (struct sonde_alias){shown->aliases, other->stem,
                                  other->is_function && other->is_weak == shown->is_weak};
    shown->aliases = alias;
}

static bool holds(const struct sonde_symbol_entry *entry, uint64_t address)
{
    return address - entry->symbol.address < entry->symbol.size;
}

/* The innermost entry around an address, given the last that starts at or before it. */
static struct sonde_symbol_entry *around(struct sonde_symbol_entry *entries,
                                         struct sonde_symbol_entry *entry, uint64_t address)
{
    while (entry && !holds(entry, address))
        entry = entry->outer ? &entries[entry->outer - 1] : NULL;
    return entry;
}

/* Keeps one symbol for each address. Hand-written code may have functions within functions, as
 * libgcc's __aeabi_fadd lies within __aeabi_frsub; other symbols there are dropped. */
static void merge_symbols(struct sonde_object *object)
{
    enum {
        DEEPEST_NESTING = 16
    };
    struct sonde_symbol_entry *entries = object->symbols.items;
    size_t kept = 0;
    for (size_t i = 0; i < object->symbols.count; i++) {
        struct sonde_symbol_entry entry = entries[i], *last = kept ? &entries[kept - 1] : NULL;
        if (last && last->symbol.address == entry.symbol.address) {
            add_alias(object, last, &entry);
            continue;
        }
        const struct sonde_symbol_entry *outer = around(entries, last, entry.symbol.address);
        entry.outer = outer ? (uint32_t)(outer - entries) + 1 : 0;
        unsigned depth = 0;
        for (uint32_t next = entry.outer; next; next = entries[next - 1].outer)
            depth++;
        if (outer && (!entry.is_function || depth > DEEPEST_NESTING))
            continue;
        if (outer)
            entry.limit = outer->symbol.address + outer->symbol.size;
        entries[kept++] = entry;
    }
    object->symbols.count = kept;
}

static void give_labels_sizes(struct sonde_object *object)
{
    struct sonde_symbol_entry *entries = object->symbols.items;
    for (size_t i = 0; i < object->symbols.count; i++) {
        uint64_t next = i + 1 < object->symbols.count ? entries[i + 1].symbol.address : UINT64_MAX;
        if (!entries[i].has_size)
            entries[i].symbol.size = SONDE_MIN(next, entries[i].limit) - entries[i].symbol.address;
    }
}

void sonde_settle_symbols(struct sonde_object *object)
{
    for (size_t i = 0; i < object->symbols.count; i++)
        if (!object->symbols.items[i].has_size)
            object->symbols.items[i].symbol.size = 0;
    object->has_read_symbols = true;
    SONDE_SORT(object->symbols, compare_symbols);
    merge_symbols(object);
    give_labels_sizes(object);
    sonde_drop_inner_labels(object);
    merge_symbols(object);
    give_labels_sizes(object);
}

/* Arm's assemblers mark each run of code with $a or $t. */
static void note_mode(struct sonde_object *object, const struct sonde_elf_symbol *symbol)
{
    bool is_mark = sonde_starts_with(symbol->name, "$a") || sonde_starts_with(symbol->name, "$t");
    if (object->elf.cpu && object->elf.cpu->without_mode_bits && (is_mark || symbol->is_function))
        SONDE_APPEND(object->modes,
                     (struct sonde_code_mode){symbol->address, is_mark ? symbol->name[1] == 't'
                                                                       : symbol->has_mode_bits});
}

static void add_elf_symbols(struct sonde_object *object, const struct sonde_elf *elf)
{
    for (size_t i = 0; i < SONDE_COUNT(elf->symbol_tables); i++) {
        const struct sonde_elf_section *table = elf->symbol_tables[i];
        const char *file = NULL;
        struct sonde_elf_symbol symbol;
        for (size_t index = 0; table && sonde_elf_symbol_in(elf, table, index, &symbol); index++) {
            const struct sonde_elf_section *section = symbol.section;
            if (symbol.is_file)
                file = *symbol.name ? symbol.name : NULL;
            if (!section || !*symbol.name ||
                !(symbol.is_function ||
                  (symbol.is_label && section->flags & SONDE_SECTION_IS_CODE)))
                continue;
            note_mode(object, &symbol);
            sonde_add_symbol(object, &symbol, section->address + section->size, file);
        }
    }
}

static int compare_modes(const void *left, const void *right)
{
    const struct sonde_code_mode *a = left, *b = right;
    return SONDE_COMPARE(a->address, b->address);
}

static void read_symbols(struct sonde_object *object)
{
    add_elf_symbols(object, &object->elf);
    if (object->debug)
        add_elf_symbols(object, &object->debug->elf);
    else if (!object->elf.symbol_tables[0])
        add_elf_symbols(object, sonde_embedded_elf(object));
    SONDE_SORT(object->modes, compare_modes);
    if (object->listing) {
        object->symbols.count = 0;
        for (size_t i = 0; i < object->listing->symbols.count; i++)
            SONDE_APPEND(object->symbols, object->listing->symbols.items[i]);
    }
    sonde_settle_symbols(object);
    size_t count = object->symbols.count;
    sonde_add_stub_symbols(object);
    if (object->symbols.count > count)
        sonde_settle_symbols(object);
}

const struct sonde_symbol *sonde_object_symbol(struct sonde_object *object, uint64_t address)
{
    if (!object->has_read_symbols)
        read_symbols(object);
    struct sonde_symbol_entry *entry = around(
        object->symbols.items, (void *)SONDE_FIND_BY_ADDRESS(object->symbols, address), address);
    return entry ? &entry->symbol : NULL;
}

bool sonde_object_starts_function(struct sonde_object *object, uint64_t address)
{
    const struct sonde_symbol *symbol = sonde_object_symbol(object, address);
    return symbol && symbol->address == address && !strstr(symbol->raw_name, ".cold");
}

const struct sonde_cpu *sonde_object_cpu_at(struct sonde_object *object, uint64_t address)
{
    if (!object->has_read_symbols)
        read_symbols(object);
    const struct sonde_code_mode *mode = SONDE_FIND_BY_ADDRESS(object->modes, address);
    return mode && !mode->has_mode_bits ? object->elf.cpu->without_mode_bits : object->elf.cpu;
}
