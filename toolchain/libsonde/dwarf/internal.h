/* What the parts of the DWARF reader share. Section numbers refer to the DWARF 5 standard. */
#ifndef SONDE_DWARF_INTERNAL_H
#define SONDE_DWARF_INTERNAL_H

#include "base/map.h"
#include "dwarf/dwarf.h"
#include "symbols/search.h"

enum dwarf_section {
    DWARF_INFO,
    DWARF_ABBREVIATIONS,
    DWARF_LINES,
    DWARF_STRINGS,
    DWARF_LINE_STRINGS,
    DWARF_STRING_OFFSETS,
    DWARF_ADDRESSES,
    DWARF_RANGES,
    DWARF_RANGE_LISTS,
    DWARF_SECTION_COUNT
};

/* Addresses that belong to item `owner` of some other array. */
struct dwarf_span {
    uint64_t start, end;
    size_t owner;
};

struct dwarf_spans {
    struct dwarf_span *items;
    size_t count, capacity;
};

/* An attribute as it is stored; form 0 means absent. */
struct dwarf_value {
    uint64_t form, number;
    const char *text; /* if it stands in the entry itself */
};

/* The attributes of an entry (a DIE) that matter here. */
struct dwarf_entry {
    uint64_t tag; /* 0 ends a list of children */
    bool has_children;
    struct dwarf_value name, linkage_name, origin, low_pc, high_pc, ranges, call_file, call_line;
    struct dwarf_value line_table, folder, string_base, address_base, range_base;
};

struct dwarf_row {
    uint64_t address;
    uint32_t file, line;
};

/* A function, or a call that was inlined. Its inlined calls follow it, up to `end`. */
struct dwarf_scope {
    uint64_t entry; /* its offset in .debug_info */
    size_t first_span, span_count, end;
    uint32_t call_file, call_line;
};

struct dwarf_format {
    unsigned version, offset_size, address_size;
};

struct dwarf_unit {
    uint64_t start, first_entry, end, abbreviations; /* offsets; units are searched by the first */
    struct sonde_dwarf *dwarf;
    struct dwarf_format format;
    uint64_t base_address, string_base, address_base, range_base;
    struct dwarf_value line_table;
    const char *folder;

    /* Read when an address first falls in it. */
    bool is_read;
    SONDE_ARRAY(const char *) files;
    SONDE_ARRAY(struct dwarf_row) rows;
    SONDE_ARRAY(size_t) sequence_ends; /* in `rows` */
    SONDE_ARRAY(struct dwarf_scope) scopes;
    struct dwarf_spans sequences, functions, scope_spans;
};

struct sonde_dwarf {
    struct sonde_elf_section sections[DWARF_SECTION_COUNT];
    SONDE_ARRAY(struct dwarf_unit) units;
    struct dwarf_spans unit_spans;
    struct sonde_map tables;        /* the offsets of the tables that have been read */
    struct sonde_map abbreviations; /* a table's offset and a code -> where it is described */
    struct sonde_arena arena;
    /* Entries may share tables and lists, so a small file could ask for endless work. */
    uint64_t work_left;
};

static inline bool sonde_dwarf_may_work(struct sonde_dwarf *dwarf)
{
    return dwarf->work_left > 0 && dwarf->work_left--;
}

/* A section from an offset to its end. */
static inline struct sonde_bytes sonde_dwarf_bytes(const struct sonde_dwarf *dwarf,
                                                   enum dwarf_section which, uint64_t offset)
{
    struct sonde_bytes bytes =
        sonde_bytes_of(dwarf->sections[which].bytes, dwarf->sections[which].size);
    sonde_bytes_take(&bytes, offset);
    return bytes;
}

/* A module's section, copied to the arena with its relocations applied. */
const uint8_t *sonde_dwarf_relocate(const struct sonde_elf *elf,
                                    const struct sonde_elf_section *section,
                                    struct sonde_arena *arena);

/* Steps over a unit or a line table, and gives what follows its version. */
struct sonde_bytes sonde_dwarf_take_unit(struct sonde_bytes *bytes, struct dwarf_format *format);
struct dwarf_value sonde_dwarf_take_value(struct sonde_bytes *bytes, struct dwarf_format format,
                                          uint64_t form);
bool sonde_dwarf_take_entry(const struct dwarf_unit *unit, struct sonde_bytes *bytes,
                            struct dwarf_entry *entry);

/* NULL if it is absent, or kept in another file. */
const char *sonde_dwarf_text(const struct dwarf_unit *unit, struct dwarf_value value);
uint64_t sonde_dwarf_address(const struct dwarf_unit *unit, struct dwarf_value value);
/* The offset in .debug_info that it refers to, or 0. */
uint64_t sonde_dwarf_reference(const struct dwarf_unit *unit, struct dwarf_value value);
void sonde_dwarf_add_spans(const struct dwarf_unit *unit, const struct dwarf_entry *entry,
                           size_t owner, struct dwarf_spans *spans);

void sonde_dwarf_sort_spans(struct dwarf_spans *spans);
const struct dwarf_span *sonde_dwarf_find_span(const struct dwarf_spans *spans, uint64_t address);

void sonde_dwarf_read_line_table(struct dwarf_unit *unit);
const struct dwarf_row *sonde_dwarf_find_row(const struct dwarf_unit *unit, uint64_t address);

#endif
