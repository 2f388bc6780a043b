/* Decodes entries and the values of their attributes (7.5), and their address ranges (7.25). */
#include "dwarf/internal.h"

enum form {
    FORM_ADDRESS = 0x01,
    FORM_BLOCK_2 = 0x03,
    FORM_BLOCK_4 = 0x04,
    FORM_DATA_2 = 0x05,
    FORM_DATA_4 = 0x06,
    FORM_DATA_8 = 0x07,
    FORM_STRING = 0x08,
    FORM_BLOCK = 0x09,
    FORM_BLOCK_1 = 0x0a,
    FORM_DATA_1 = 0x0b,
    FORM_FLAG = 0x0c,
    FORM_SIGNED = 0x0d,
    FORM_STRING_OFFSET = 0x0e,
    FORM_UNSIGNED = 0x0f,
    FORM_FAR_REFERENCE = 0x10,
    FORM_REFERENCE_1 = 0x11,
    FORM_REFERENCE_2 = 0x12,
    FORM_REFERENCE_4 = 0x13,
    FORM_REFERENCE_8 = 0x14,
    FORM_REFERENCE = 0x15,
    FORM_SECTION_OFFSET = 0x17,
    FORM_EXPRESSION = 0x18,
    FORM_PRESENT = 0x19,
    FORM_STRING_INDEX = 0x1a,
    FORM_ADDRESS_INDEX = 0x1b,
    FORM_SUPPLEMENT_REFERENCE_4 = 0x1c,
    FORM_SUPPLEMENT_STRING = 0x1d,
    FORM_DATA_16 = 0x1e,
    FORM_LINE_STRING_OFFSET = 0x1f,
    FORM_SIGNATURE = 0x20,
    FORM_IMPLICIT = 0x21,
    FORM_LOCATION_LIST_INDEX = 0x22,
    FORM_RANGE_LIST_INDEX = 0x23,
    FORM_SUPPLEMENT_REFERENCE_8 = 0x24,
    FORM_STRING_INDEX_1 = 0x25, /* and so on, for 2, 3 and 4 bytes */
    FORM_ADDRESS_INDEX_1 = 0x29,
    FORM_ADDRESS_INDEX_4 = 0x2c,
    FORM_GNU_SUPPLEMENT_REFERENCE = 0x1f20,
    FORM_GNU_SUPPLEMENT_STRING = 0x1f21,
};

enum attribute {
    AT_NAME = 0x03,
    AT_LINE_TABLE = 0x10,
    AT_LOW_PC = 0x11,
    AT_HIGH_PC = 0x12,
    AT_FOLDER = 0x1b,
    AT_ABSTRACT_ORIGIN = 0x31,
    AT_SPECIFICATION = 0x47,
    AT_RANGES = 0x55,
    AT_CALL_FILE = 0x58,
    AT_CALL_LINE = 0x59,
    AT_LINKAGE_NAME = 0x6e,
    AT_STRING_BASE = 0x72,
    AT_ADDRESS_BASE = 0x73,
    AT_RANGE_BASE = 0x74,
    AT_OLD_LINKAGE_NAME = 0x2007,
};

enum {
    MAX_ATTRIBUTES = 128
};

struct sonde_bytes sonde_dwarf_take_unit(struct sonde_bytes *bytes, struct dwarf_format *format)
{
    uint64_t size = sonde_bytes_integer(bytes, 4);
    format->offset_size = size == UINT32_MAX ? 8 : 4;
    if (size == UINT32_MAX)
        size = sonde_bytes_integer(bytes, 8);
    struct sonde_bytes unit = sonde_bytes_slice(bytes, 0, size);
    sonde_bytes_take(bytes, size);
    format->version = sonde_bytes_integer(&unit, 2);
    unit.failed |= format->version < 2 || format->version > 5;
    return unit;
}

/* 0 for a form whose size is not fixed. */
static unsigned size_of(uint64_t form, struct dwarf_format format)
{
    static const uint8_t sizes[] = {[FORM_DATA_1] = 1,
                                    [FORM_DATA_2] = 2,
                                    [FORM_DATA_4] = 4,
                                    [FORM_DATA_8] = 8,
                                    [FORM_FLAG] = 1,
                                    [FORM_REFERENCE_1] = 1,
                                    [FORM_REFERENCE_2] = 2,
                                    [FORM_REFERENCE_4] = 4,
                                    [FORM_REFERENCE_8] = 8,
                                    [FORM_SUPPLEMENT_REFERENCE_4] = 4,
                                    [FORM_SUPPLEMENT_REFERENCE_8] = 8,
                                    [FORM_SIGNATURE] = 8,
                                    [FORM_DATA_16] = 16,
                                    [FORM_STRING_INDEX_1] = 1,
                                    2,
                                    3,
                                    4,
                                    [FORM_ADDRESS_INDEX_1] = 1,
                                    2,
                                    3,
                                    4};
    switch (form) {
    case FORM_ADDRESS:
        return format.address_size;
    case FORM_FAR_REFERENCE:
        return format.version == 2 ? format.address_size : format.offset_size;
    case FORM_STRING_OFFSET:
    case FORM_LINE_STRING_OFFSET:
    case FORM_SECTION_OFFSET:
    case FORM_SUPPLEMENT_STRING:
    case FORM_GNU_SUPPLEMENT_REFERENCE:
    case FORM_GNU_SUPPLEMENT_STRING:
        return format.offset_size;
    default:
        return form < sizeof sizes ? sizes[form] : 0;
    }
}

struct dwarf_value sonde_dwarf_take_value(struct sonde_bytes *bytes, struct dwarf_format format,
                                          uint64_t form)
{
    struct dwarf_value value = {.form = form};
    unsigned size = size_of(form, format);
    switch (form) {
    case FORM_STRING:
        value.text = sonde_bytes_string(bytes);
        break;
    case FORM_BLOCK:
    case FORM_EXPRESSION:
        sonde_bytes_take(bytes, sonde_bytes_uleb(bytes));
        break;
    case FORM_BLOCK_1:
    case FORM_BLOCK_2:
    case FORM_BLOCK_4:
        size = form == FORM_BLOCK_1 ? 1 : form == FORM_BLOCK_2 ? 2 : 4;
        sonde_bytes_take(bytes, sonde_bytes_integer(bytes, size));
        break;
    case FORM_SIGNED:
        value.number = sonde_bytes_sleb(bytes);
        break;
    case FORM_UNSIGNED:
    case FORM_REFERENCE:
    case FORM_STRING_INDEX:
    case FORM_ADDRESS_INDEX:
    case FORM_LOCATION_LIST_INDEX:
    case FORM_RANGE_LIST_INDEX:
        value.number = sonde_bytes_uleb(bytes);
        break;
    case FORM_PRESENT:
    case FORM_IMPLICIT:
        break;
    default:
        value.number = sonde_bytes_integer(bytes, size);
        bytes->failed |= size == 0;
    }
    return value;
}

struct specification {
    uint64_t attribute, form, implicit_value;
};

/* False at the end of an abbreviation's list. */
static bool take_specification(struct sonde_bytes *bytes, struct specification *specification)
{
    specification->attribute = sonde_bytes_uleb(bytes);
    specification->form = sonde_bytes_uleb(bytes);
    specification->implicit_value =
        specification->form == FORM_IMPLICIT ? sonde_bytes_sleb(bytes) : 0;
    return specification->form != 0;
}

static void index_abbreviations(struct sonde_dwarf *dwarf, uint64_t table)
{
    struct sonde_bytes bytes = sonde_dwarf_bytes(dwarf, DWARF_ABBREVIATIONS, table);
    for (uint64_t code; (code = sonde_bytes_uleb(&bytes)) && sonde_dwarf_may_work(dwarf);) {
        *sonde_map_at(&dwarf->abbreviations, sonde_key_pair(table, code)) =
            (uint64_t)(bytes.at - dwarf->sections[DWARF_ABBREVIATIONS].bytes);
        sonde_bytes_uleb(&bytes);
        sonde_bytes_take(&bytes, 1);
        for (struct specification skipped;
             take_specification(&bytes, &skipped) && sonde_dwarf_may_work(dwarf);)
            continue;
    }
}

static struct dwarf_value *place_for(struct dwarf_entry *entry, uint64_t attribute)
{
    switch (attribute) {
    case AT_NAME:
        return &entry->name;
    case AT_LINKAGE_NAME:
    case AT_OLD_LINKAGE_NAME:
        return &entry->linkage_name;
    case AT_ABSTRACT_ORIGIN:
    case AT_SPECIFICATION:
        return &entry->origin;
    case AT_LOW_PC:
        return &entry->low_pc;
    case AT_HIGH_PC:
        return &entry->high_pc;
    case AT_RANGES:
        return &entry->ranges;
    case AT_CALL_FILE:
        return &entry->call_file;
    case AT_CALL_LINE:
        return &entry->call_line;
    case AT_LINE_TABLE:
        return &entry->line_table;
    case AT_FOLDER:
        return &entry->folder;
    case AT_STRING_BASE:
        return &entry->string_base;
    case AT_ADDRESS_BASE:
        return &entry->address_base;
    case AT_RANGE_BASE:
        return &entry->range_base;
    default:
        return NULL;
    }
}

bool sonde_dwarf_take_entry(const struct dwarf_unit *unit, struct sonde_bytes *bytes,
                            struct dwarf_entry *entry)
{
    struct sonde_dwarf *dwarf = unit->dwarf;
    uint64_t code = sonde_bytes_uleb(bytes);
    *entry = (struct dwarf_entry){0};
    if (code == 0)
        return !bytes->failed;
    if ((*sonde_map_at(&dwarf->tables, unit->abbreviations))++ == 0)
        index_abbreviations(dwarf, unit->abbreviations);
    const uint64_t *offset =
        sonde_map_find(&dwarf->abbreviations, sonde_key_pair(unit->abbreviations, code));
    if (!offset)
        return false;
    struct sonde_bytes description = sonde_dwarf_bytes(dwarf, DWARF_ABBREVIATIONS, *offset);
    entry->tag = sonde_bytes_uleb(&description);
    entry->has_children = sonde_bytes_integer(&description, 1);
    struct specification specification;
    for (int count = 0; count < MAX_ATTRIBUTES; count++) {
        if (!take_specification(&description, &specification))
            return !bytes->failed;
        struct dwarf_value value = sonde_dwarf_take_value(bytes, unit->format, specification.form);
        struct dwarf_value *place = place_for(entry, specification.attribute);
        value.number += specification.implicit_value;
        if (place)
            *place = value;
    }
    return false;
}

static uint64_t table_item(const struct dwarf_unit *unit, enum dwarf_section section, uint64_t base,
                           uint64_t index, unsigned size)
{
    struct sonde_bytes item = sonde_dwarf_bytes(unit->dwarf, section, base + index * size);
    return sonde_bytes_integer(&item, size);
}

const char *sonde_dwarf_text(const struct dwarf_unit *unit, struct dwarf_value value)
{
    enum dwarf_section section =
        value.form == FORM_LINE_STRING_OFFSET ? DWARF_LINE_STRINGS : DWARF_STRINGS;
    if (value.form == FORM_STRING_INDEX ||
        (value.form >= FORM_STRING_INDEX_1 && value.form < FORM_ADDRESS_INDEX_1))
        value.number = table_item(unit, DWARF_STRING_OFFSETS, unit->string_base, value.number,
                                  unit->format.offset_size);
    else if (value.form != FORM_STRING_OFFSET && value.form != FORM_LINE_STRING_OFFSET)
        return value.text;
    return sonde_elf_string(&unit->dwarf->sections[section], value.number);
}

static bool is_address_index(uint64_t form)
{
    return form == FORM_ADDRESS_INDEX ||
           (form >= FORM_ADDRESS_INDEX_1 && form <= FORM_ADDRESS_INDEX_4);
}

static uint64_t indexed_address(const struct dwarf_unit *unit, uint64_t index)
{
    return table_item(unit, DWARF_ADDRESSES, unit->address_base, index, unit->format.address_size);
}

uint64_t sonde_dwarf_address(const struct dwarf_unit *unit, struct dwarf_value value)
{
    return is_address_index(value.form) ? indexed_address(unit, value.number) : value.number;
}

uint64_t sonde_dwarf_reference(const struct dwarf_unit *unit, struct dwarf_value value)
{
    if (value.form >= FORM_REFERENCE_1 && value.form <= FORM_REFERENCE)
        return unit->start + value.number;
    return value.form == FORM_FAR_REFERENCE ? value.number : 0;
}

static void add_span(struct dwarf_spans *spans, struct dwarf_span span)
{
    if (span.start < span.end)
        SONDE_APPEND(*spans, span);
}

static void add_old_ranges(const struct dwarf_unit *unit, uint64_t offset, size_t owner,
                           struct dwarf_spans *spans)
{
    struct sonde_bytes list = sonde_dwarf_bytes(unit->dwarf, DWARF_RANGES, offset);
    unsigned size = unit->format.address_size;
    uint64_t base = unit->base_address, sets_base = size == 4 ? UINT32_MAX : UINT64_MAX;
    while (sonde_dwarf_may_work(unit->dwarf)) {
        uint64_t start = sonde_bytes_integer(&list, size), end = sonde_bytes_integer(&list, size);
        if (!start && !end)
            return;
        if (start == sets_base)
            base = end;
        else
            add_span(spans, (struct dwarf_span){base + start, base + end, owner});
    }
}

enum range_kind {
    RANGE_END,
    RANGE_INDEXED_BASE,
    RANGE_INDEXED_PAIR,
    RANGE_INDEXED_LENGTH,
    RANGE_OFFSETS,
    RANGE_BASE,
    RANGE_PAIR,
    RANGE_LENGTH
};

/* An address that stands in the list itself, or else its index in .debug_addr. */
static uint64_t take_address(const struct dwarf_unit *unit, struct sonde_bytes *list,
                             enum range_kind kind)
{
    return kind >= RANGE_BASE ? sonde_bytes_integer(list, unit->format.address_size)
                              : indexed_address(unit, sonde_bytes_uleb(list));
}

static void add_range_list(const struct dwarf_unit *unit, uint64_t offset, size_t owner,
                           struct dwarf_spans *spans)
{
    struct sonde_bytes list = sonde_dwarf_bytes(unit->dwarf, DWARF_RANGE_LISTS, offset);
    uint64_t base = unit->base_address;
    while (sonde_dwarf_may_work(unit->dwarf)) {
        unsigned kind = sonde_bytes_integer(&list, 1);
        struct dwarf_span span = {.owner = owner};
        switch (kind) {
        case RANGE_BASE:
        case RANGE_INDEXED_BASE:
            base = take_address(unit, &list, kind);
            continue;
        case RANGE_OFFSETS:
            span.start = base + sonde_bytes_uleb(&list);
            span.end = base + sonde_bytes_uleb(&list);
            break;
        case RANGE_PAIR:
        case RANGE_INDEXED_PAIR:
            span.start = take_address(unit, &list, kind);
            span.end = take_address(unit, &list, kind);
            break;
        case RANGE_LENGTH:
        case RANGE_INDEXED_LENGTH:
            span.start = take_address(unit, &list, kind);
            span.end = span.start + sonde_bytes_uleb(&list);
            break;
        default:
            return;
        }
        add_span(spans, span);
    }
}

void sonde_dwarf_add_spans(const struct dwarf_unit *unit, const struct dwarf_entry *entry,
                           size_t owner, struct dwarf_spans *spans)
{
    uint64_t offset = entry->ranges.number;
    if (entry->ranges.form == FORM_RANGE_LIST_INDEX)
        offset = unit->range_base + table_item(unit, DWARF_RANGE_LISTS, unit->range_base, offset,
                                               unit->format.offset_size);
    if (entry->ranges.form) {
        (unit->format.version < 5 ? add_old_ranges : add_range_list)(unit, offset, owner, spans);
        return;
    }
    uint64_t start = sonde_dwarf_address(unit, entry->low_pc),
             end = sonde_dwarf_address(unit, entry->high_pc);
    bool is_length = entry->high_pc.form != FORM_ADDRESS && !is_address_index(entry->high_pc.form);
    add_span(spans, (struct dwarf_span){start, is_length ? start + end : end, owner});
}
