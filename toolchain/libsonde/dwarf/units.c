/* Finds the unit, the function and the inlined calls around an address. */
#include "dwarf/internal.h"

enum {
    TAG_INLINED_CALL = 0x1d,
    TAG_FUNCTION = 0x2e
};
enum {
    UNIT_COMPILED = 1,
    UNIT_PARTIAL = 3,
    UNIT_SKELETON = 4
};
enum {
    MAX_NESTING = 512,
    MAX_ORIGINS = 8,
    WORK_PER_BYTE = 8
};

static int compare_spans(const void *left, const void *right)
{
    const struct dwarf_span *a = left, *b = right;
    return a->start != b->start ? SONDE_COMPARE(a->start, b->start)
                                : SONDE_COMPARE(b->owner, a->owner);
}

void sonde_dwarf_sort_spans(struct dwarf_spans *spans)
{
    SONDE_SORT(*spans, compare_spans);
}

const struct dwarf_span *sonde_dwarf_find_span(const struct dwarf_spans *spans, uint64_t address)
{
    const struct dwarf_span *span = SONDE_FIND_BY_ADDRESS(*spans, address);
    return span && address < span->end ? span : NULL;
}

static uint64_t offset_of(const struct sonde_dwarf *dwarf, const uint8_t *position)
{
    return (uint64_t)(position - dwarf->sections[DWARF_INFO].bytes);
}

static struct sonde_bytes entries_at(const struct dwarf_unit *unit, uint64_t offset)
{
    struct sonde_bytes section = sonde_dwarf_bytes(unit->dwarf, DWARF_INFO, 0);
    return sonde_bytes_slice(&section, offset, unit->end - offset);
}

static bool read_unit_header(struct dwarf_unit *unit, struct sonde_bytes *section)
{
    struct dwarf_format *format = &unit->format;
    unit->start = offset_of(unit->dwarf, section->at);
    struct sonde_bytes bytes = sonde_dwarf_take_unit(section, format);
    unsigned type = format->version >= 5 ? sonde_bytes_integer(&bytes, 1) : UNIT_COMPILED;
    if (format->version >= 5)
        format->address_size = sonde_bytes_integer(&bytes, 1);
    unit->abbreviations = sonde_bytes_integer(&bytes, format->offset_size);
    if (format->version < 5)
        format->address_size = sonde_bytes_integer(&bytes, 1);
    if (type == UNIT_SKELETON)
        sonde_bytes_take(&bytes, 8); /* the ID of its other half */
    unit->first_entry = offset_of(unit->dwarf, bytes.at);
    unit->end = offset_of(unit->dwarf, bytes.end);
    return !bytes.failed && (format->address_size == 4 || format->address_size == 8) &&
           (type == UNIT_COMPILED || type == UNIT_PARTIAL || type == UNIT_SKELETON);
}

static void add_unit(struct sonde_dwarf *dwarf, struct sonde_bytes *section)
{
    struct dwarf_unit unit = {.dwarf = dwarf};
    struct dwarf_entry root;
    if (!read_unit_header(&unit, section))
        return;
    struct sonde_bytes entries = entries_at(&unit, unit.first_entry);
    if (!sonde_dwarf_take_entry(&unit, &entries, &root))
        return;
    unit.string_base = root.string_base.number;
    unit.address_base = root.address_base.number;
    unit.range_base = root.range_base.number;
    unit.base_address = sonde_dwarf_address(&unit, root.low_pc);
    unit.folder = sonde_dwarf_text(&unit, root.folder);
    unit.line_table = root.line_table;
    sonde_dwarf_add_spans(&unit, &root, dwarf->units.count, &dwarf->unit_spans);
    SONDE_APPEND(dwarf->units, unit);
}

struct sonde_dwarf *sonde_dwarf_open(const struct sonde_elf *elf)
{
    static const char *const names[DWARF_SECTION_COUNT] = {
        ".debug_info",        ".debug_abbrev", ".debug_line",   ".debug_str",     ".debug_line_str",
        ".debug_str_offsets", ".debug_addr",   ".debug_ranges", ".debug_rnglists"};
    struct sonde_dwarf *dwarf = sonde_allocate(1, sizeof *dwarf);
    for (size_t i = 0; i < DWARF_SECTION_COUNT; i++) {
        const struct sonde_elf_section *section = sonde_elf_section(elf, names[i]);
        if (!section || !section->bytes)
            continue;
        dwarf->sections[i] = *section;
        dwarf->work_left += WORK_PER_BYTE * section->size;
        if (elf->type == SONDE_ELF_RELOCATABLE)
            dwarf->sections[i].bytes = sonde_dwarf_relocate(elf, section, &dwarf->arena);
    }
    for (struct sonde_bytes section = sonde_dwarf_bytes(dwarf, DWARF_INFO, 0);
         sonde_bytes_left(&section);)
        add_unit(dwarf, &section);
    sonde_dwarf_sort_spans(&dwarf->unit_spans);
    return dwarf;
}

void sonde_dwarf_close(struct sonde_dwarf *dwarf)
{
    if (!dwarf)
        return;
    for (size_t i = 0; i < dwarf->units.count; i++) {
        struct dwarf_unit *unit = &dwarf->units.items[i];
        free((void *)unit->files.items);
        free(unit->rows.items);
        free(unit->sequence_ends.items);
        free(unit->scopes.items);
        free(unit->sequences.items);
        free(unit->functions.items);
        free(unit->scope_spans.items);
    }
    free(dwarf->units.items);
    free(dwarf->unit_spans.items);
    sonde_map_free(&dwarf->tables);
    sonde_map_free(&dwarf->abbreviations);
    sonde_arena_free(&dwarf->arena);
    free(dwarf);
}

static void add_scope(struct dwarf_unit *unit, const struct dwarf_entry *entry, uint64_t offset)
{
    size_t index = unit->scopes.count, first_span = unit->scope_spans.count;
    bool is_inlined = entry->tag == TAG_INLINED_CALL;
    sonde_dwarf_add_spans(unit, entry, index, is_inlined ? &unit->scope_spans : &unit->functions);
    *SONDE_PUSH(unit->scopes) = (struct dwarf_scope){
        .entry = offset,
        .first_span = first_span,
        .span_count = unit->scope_spans.count - first_span,
        .end = index + 1,
        .call_file = entry->call_file.number,
        .call_line = entry->call_line.number,
    };
}

static void read_scopes(struct dwarf_unit *unit)
{
    const size_t not_a_scope = SIZE_MAX;
    size_t open[MAX_NESTING], depth = 0;
    struct sonde_bytes entries = entries_at(unit, unit->first_entry);
    struct dwarf_entry entry;
    while (depth < MAX_NESTING) {
        uint64_t offset = offset_of(unit->dwarf, entries.at);
        if (!sonde_dwarf_take_entry(unit, &entries, &entry) || (!entry.tag && !depth))
            break;
        bool is_scope = entry.tag == TAG_FUNCTION || entry.tag == TAG_INLINED_CALL;
        if (is_scope)
            add_scope(unit, &entry, offset);
        if (entry.has_children)
            open[depth++] = is_scope ? unit->scopes.count - 1 : not_a_scope;
        else if (!entry.tag && open[--depth] != not_a_scope)
            unit->scopes.items[open[depth]].end = unit->scopes.count;
    }
    sonde_dwarf_sort_spans(&unit->functions);
}

/* An inlined call is named by the function that it is a copy of, perhaps in another unit. */
static const char *name_of(const struct sonde_dwarf *dwarf, uint64_t offset)
{
    const char *name = NULL;
    for (int i = 0; i < MAX_ORIGINS && offset; i++) {
        const struct dwarf_unit *unit = SONDE_FIND_BY_ADDRESS(dwarf->units, offset);
        if (!unit)
            break;
        struct sonde_bytes bytes = entries_at(unit, offset);
        struct dwarf_entry entry;
        if (!sonde_dwarf_take_entry(unit, &bytes, &entry))
            break;
        const char *linkage_name = sonde_dwarf_text(unit, entry.linkage_name);
        if (linkage_name)
            return linkage_name;
        name = name ? name : sonde_dwarf_text(unit, entry.name);
        offset = sonde_dwarf_reference(unit, entry.origin);
    }
    return name;
}

static bool contains(const struct dwarf_unit *unit, const struct dwarf_scope *scope,
                     uint64_t address)
{
    for (size_t i = 0; i < scope->span_count; i++) {
        const struct dwarf_span *span = &unit->scope_spans.items[scope->first_span + i];
        if (address >= span->start && address < span->end)
            return true;
    }
    return false;
}

/* The function around an address, and then each inlined call inside the one before. */
static size_t find_scopes(const struct dwarf_unit *unit, uint64_t address,
                          const struct dwarf_scope *found[SONDE_MAX_INLINE_DEPTH])
{
    const struct dwarf_span *function = sonde_dwarf_find_span(&unit->functions, address);
    if (!function)
        return 0;
    size_t count = 0;
    found[count++] = &unit->scopes.items[function->owner];
    for (size_t i = function->owner + 1;
         i < found[count - 1]->end && count < SONDE_MAX_INLINE_DEPTH;) {
        const struct dwarf_scope *scope = &unit->scopes.items[i];
        bool is_inside = contains(unit, scope, address);
        if (is_inside)
            found[count++] = scope;
        i = is_inside ? i + 1 : scope->end;
    }
    return count;
}

static struct sonde_source_line line_in(const struct dwarf_unit *unit, uint32_t file, uint32_t line)
{
    return (struct sonde_source_line){
        .file = file < unit->files.count ? unit->files.items[file] : NULL, .line = line};
}

size_t sonde_dwarf_lines(struct sonde_dwarf *dwarf, uint64_t address,
                         struct sonde_source_line lines[SONDE_MAX_INLINE_DEPTH])
{
    const struct dwarf_span *span = sonde_dwarf_find_span(&dwarf->unit_spans, address);
    if (!span)
        return 0;
    struct dwarf_unit *unit = &dwarf->units.items[span->owner];
    if (!unit->is_read) {
        unit->is_read = true;
        sonde_dwarf_read_line_table(unit);
        read_scopes(unit);
    }
    const struct dwarf_row *row = sonde_dwarf_find_row(unit, address);
    if (!row)
        return 0;
    const struct dwarf_scope *scopes[SONDE_MAX_INLINE_DEPTH];
    size_t count = find_scopes(unit, address, scopes);
    lines[0] = line_in(unit, row->file, row->line);
    for (size_t i = 0; i < count; i++) {
        const struct dwarf_scope *scope = scopes[count - 1 - i];
        lines[i].function = name_of(dwarf, scope->entry);
        if (i + 1 < count)
            lines[i + 1] = line_in(unit, scope->call_file, scope->call_line);
    }
    return SONDE_MAX(count, 1);
}
