/* Indexes the entries of .eh_frame and .debug_frame by address. */
#include "symbols/search.h"
#include "unwind/cfi.h"

/* How .eh_frame stores a pointer: the low bits give its form, the high bits its base. */
enum {
    POINTER_WORD = 0x00,
    POINTER_ULEB = 0x01,
    POINTER_2 = 0x02,
    POINTER_4 = 0x03,
    POINTER_8 = 0x04,
    POINTER_IS_SIGNED = 0x08,
    POINTER_FORM = 0x0f,
    POINTER_FROM_ITSELF = 0x10,
};

struct sonde_cfi_index {
    uint64_t start, offset;
    const struct sonde_elf_section *section;
    unsigned word_size;
};

struct record {
    struct sonde_bytes body;
    uint64_t end;         /* offsets in the section */
    uint64_t common_part; /* of an FDE's CIE */
    bool is_common_part;
};

struct layout {
    unsigned word_size, pointer_encoding;
    bool has_extra_data;
};

static struct record read_record(const struct sonde_elf_section *section, uint64_t offset)
{
    struct sonde_bytes rest = sonde_bytes_of(section->bytes, section->size);
    sonde_bytes_take(&rest, offset);
    uint64_t length = sonde_bytes_integer(&rest, 4);
    bool is_wide = length == UINT32_MAX, is_debug_frame = section->name[1] == 'd';
    if (is_wide)
        length = sonde_bytes_integer(&rest, 8);
    uint64_t body_offset = (uint64_t)(rest.at - section->bytes);
    struct record record = {.body = sonde_bytes_slice(&rest, 0, length)};
    record.end = record.body.failed ? section->size : body_offset + length;
    unsigned id_size = is_wide && is_debug_frame ? 8 : 4;
    uint64_t id = sonde_bytes_integer(&record.body, id_size);
    record.is_common_part = is_debug_frame ? sonde_sign_extend(id, 8 * id_size) == -1 : id == 0;
    record.common_part = is_debug_frame ? id : body_offset - id;
    return record;
}

static uint64_t take_number(struct sonde_bytes *bytes, unsigned encoding, unsigned word_size)
{
    bool is_signed = encoding & POINTER_IS_SIGNED;
    unsigned form = encoding & POINTER_FORM & ~POINTER_IS_SIGNED;
    if (form == POINTER_ULEB)
        return is_signed ? (uint64_t)sonde_bytes_sleb(bytes) : sonde_bytes_uleb(bytes);
    if (form > POINTER_8) {
        bytes->failed = true;
        return 0;
    }
    unsigned size = form == POINTER_WORD ? word_size
                    : form == POINTER_2  ? 2
                    : form == POINTER_4  ? 4
                                         : 8;
    return is_signed ? (uint64_t)sonde_bytes_signed(bytes, size) : sonde_bytes_integer(bytes, size);
}

static void read_extra_data(struct sonde_bytes *body, const char *letters, struct layout *layout,
                            struct sonde_cfi_entry *entry)
{
    uint64_t size = sonde_bytes_uleb(body);
    struct sonde_bytes data = sonde_bytes_slice(body, 0, size);
    sonde_bytes_take(body, size);
    for (; *letters; letters++) {
        if (*letters == 'R')
            layout->pointer_encoding = sonde_bytes_integer(&data, 1);
        else if (*letters == 'S')
            entry->is_signal_frame = true;
        else if (*letters == 'L')
            sonde_bytes_take(&data, 1);
        else if (*letters == 'P')
            take_number(&data, sonde_bytes_integer(&data, 1), layout->word_size);
    }
}

static bool read_common_part(struct record record, struct layout *layout,
                             struct sonde_cfi_entry *entry)
{
    enum {
        MAX_LETTERS = 8,
        FIRST_VERSION_WITH_SIZES = 4
    };
    struct sonde_bytes *body = &record.body;
    unsigned version = sonde_bytes_integer(body, 1);
    if (!memchr(body->at, 0, SONDE_MIN(sonde_bytes_left(body), MAX_LETTERS)))
        return false;
    const char *letters = sonde_bytes_string(body);
    if (version >= FIRST_VERSION_WITH_SIZES)
        layout->word_size = sonde_bytes_integer(body, 2) == 4 ? 4 : 8;
    entry->code_factor = sonde_bytes_uleb(body);
    entry->data_factor = sonde_bytes_sleb(body);
    uint64_t return_register = version == 1 ? sonde_bytes_integer(body, 1) : sonde_bytes_uleb(body);
    entry->return_register = return_register;
    layout->has_extra_data = letters[0] == 'z';
    if (layout->has_extra_data)
        read_extra_data(body, letters + 1, layout, entry);
    entry->initial_program = *body;
    return record.is_common_part && !body->failed && return_register < SONDE_REGISTER_COUNT &&
           (layout->has_extra_data || !letters[0]);
}

static bool read_entry(const struct sonde_cfi_index *index, struct sonde_cfi_entry *entry)
{
    const struct sonde_elf_section *section = index->section;
    struct record record = read_record(section, index->offset);
    struct layout layout = {.word_size = index->word_size};
    struct sonde_bytes *body = &record.body;
    *entry = (struct sonde_cfi_entry){0};
    if (body->failed || record.is_common_part ||
        !read_common_part(read_record(section, record.common_part), &layout, entry))
        return false;
    unsigned base = layout.pointer_encoding & ~POINTER_FORM;
    if (base == POINTER_FROM_ITSELF)
        entry->start = section->address + (uint64_t)(body->at - section->bytes);
    entry->start += take_number(body, layout.pointer_encoding, layout.word_size);
    entry->size = take_number(body, layout.pointer_encoding, layout.word_size);
    if (index->word_size == 4)
        entry->start = (uint32_t)entry->start;
    if (layout.has_extra_data)
        sonde_bytes_take(body, sonde_bytes_uleb(body));
    entry->program = *body;
    return !body->failed && entry->size > 0 && (base == 0 || base == POINTER_FROM_ITSELF);
}

static void add_section(struct sonde_cfi_table *table, const struct sonde_elf *elf,
                        const char *name)
{
    const struct sonde_elf_section *section = sonde_elf_section(elf, name);
    if (!section || !section->bytes || section->flags & SONDE_SECTION_IS_COMPRESSED)
        return;
    struct sonde_cfi_index index = {.section = section, .word_size = elf->word_size};
    for (; index.offset < section->size; index.offset = read_record(section, index.offset).end) {
        struct sonde_cfi_entry entry;
        if (!read_entry(&index, &entry))
            continue;
        index.start = entry.start;
        SONDE_APPEND(*table, index);
    }
}

static int compare_starts(const void *left, const void *right)
{
    const struct sonde_cfi_index *a = left, *b = right;
    return a->start != b->start ? SONDE_COMPARE(a->start, b->start)
                                : SONDE_COMPARE(a->offset, b->offset);
}

void sonde_cfi_add(struct sonde_cfi_table *table, const struct sonde_elf *elf)
{
    /* A module's entries hold no addresses until they are relocated. */
    if (elf->type == SONDE_ELF_RELOCATABLE)
        return;
    add_section(table, elf, ".eh_frame");
    add_section(table, elf, ".debug_frame");
    SONDE_SORT(*table, compare_starts);
}

bool sonde_cfi_find(const struct sonde_cfi_table *table, uint64_t address,
                    struct sonde_cfi_entry *entry)
{
    const struct sonde_cfi_index *index = SONDE_FIND_BY_ADDRESS(*table, address);
    return index && read_entry(index, entry) && address - entry->start < entry->size;
}
