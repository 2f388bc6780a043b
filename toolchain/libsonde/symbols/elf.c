/* Parses an ELF file's headers, segments, sections and build ID. */
#include "symbols/elf.h"

#include "base/text.h"

#include <stdio.h>

enum {
    IDENTIFICATION_SIZE = 16,
    CLASS_32 = 1,
    CLASS_64 = 2,
    DATA_LITTLE_ENDIAN = 1,
    NOTE_BUILD_ID = 3,
    COUNT_IS_IN_SECTION_ZERO = 0xffff,
    MAX_SEGMENTS = 0xffff,
    MAX_SECTIONS = 1 << 20,
    MAX_ALIGNMENT = 1 << 21,
};

struct table {
    uint64_t offset, entry_size, count;
};

static struct sonde_bytes range_of(const struct sonde_elf *elf, uint64_t offset, uint64_t size)
{
    struct sonde_bytes file = sonde_bytes_of(elf->bytes, elf->size);
    return sonde_bytes_slice(&file, offset, size);
}

static struct sonde_bytes entry_of(const struct sonde_elf *elf, struct table table, size_t index)
{
    return range_of(elf, table.offset + index * table.entry_size, table.entry_size);
}

static bool table_fits(const struct sonde_elf *elf, struct table table, uint64_t most)
{
    enum {
        SMALLEST_ENTRY = 32
    };
    return table.count == 0 ||
           (table.count <= most && table.entry_size >= SMALLEST_ENTRY &&
            !range_of(elf, table.offset, table.count * table.entry_size).failed);
}

static struct sonde_elf_segment read_segment(const struct sonde_elf *elf, struct sonde_bytes entry)
{
    unsigned word = elf->word_size;
    struct sonde_elf_segment segment = {.type = sonde_bytes_integer(&entry, 4)};
    if (word == 8)
        segment.flags = sonde_bytes_integer(&entry, 4);
    segment.offset = sonde_bytes_integer(&entry, word);
    segment.address = sonde_bytes_integer(&entry, word);
    sonde_bytes_take(&entry, word); /* its physical address */
    uint64_t file_size = sonde_bytes_integer(&entry, word);
    segment.memory_size = sonde_bytes_integer(&entry, word);
    if (word == 4)
        segment.flags = sonde_bytes_integer(&entry, 4);
    uint64_t offset = SONDE_MIN(segment.offset, elf->size);
    segment.bytes = elf->bytes + offset;
    segment.file_size = SONDE_MIN(file_size, elf->size - offset);
    return segment;
}

struct section_header {
    struct sonde_elf_section section;
    uint64_t name, alignment;
};

static struct section_header read_section(const struct sonde_elf *elf, struct sonde_bytes entry)
{
    unsigned word = elf->word_size;
    struct section_header header = {.name = sonde_bytes_integer(&entry, 4)};
    struct sonde_elf_section *section = &header.section;
    section->type = sonde_bytes_integer(&entry, 4);
    section->flags = sonde_bytes_integer(&entry, word);
    section->address = sonde_bytes_integer(&entry, word);
    uint64_t offset = sonde_bytes_integer(&entry, word);
    section->size = sonde_bytes_integer(&entry, word);
    section->link = sonde_bytes_integer(&entry, 4);
    section->info = sonde_bytes_integer(&entry, 4);
    header.alignment = sonde_bytes_integer(&entry, word);
    struct sonde_bytes contents = range_of(elf, offset, section->size);
    if (section->type && section->type != SONDE_SECTION_NO_BYTES && !contents.failed)
        section->bytes = contents.at;
    return header;
}

const char *sonde_elf_string(const struct sonde_elf_section *strings, uint64_t offset)
{
    /* A table that ends in a NUL needs no search for each string's end. */
    bool is_sound = strings->bytes && offset < strings->size && !strings->bytes[strings->size - 1];
    return is_sound ? (const char *)strings->bytes + offset : "";
}

/* As Linux and most small kernels do: in file order, with start-up code last. */
static void lay_out_module(struct sonde_elf *elf, struct table table)
{
    uint64_t next = 0;
    for (int wants_startup = 0; wants_startup <= 1; wants_startup++) {
        for (size_t i = 0; i < elf->section_count; i++) {
            struct sonde_elf_section *section = &elf->sections[i];
            if (!(section->flags & SONDE_SECTION_IS_CODE) ||
                sonde_starts_with(section->name, ".init") != wants_startup)
                continue;
            uint64_t alignment = read_section(elf, entry_of(elf, table, i)).alignment;
            alignment = SONDE_MAX(SONDE_MIN(alignment, MAX_ALIGNMENT), 1);
            section->address = (next + alignment - 1) / alignment * alignment;
            next = section->address + section->size;
        }
    }
}

static bool read_sections(struct sonde_elf *elf, struct table table, uint64_t names_index)
{
    if (!table.offset)
        return true;
    struct sonde_elf_section first = read_section(elf, entry_of(elf, table, 0)).section;
    table.count = table.count ? table.count : first.size;
    names_index = names_index == COUNT_IS_IN_SECTION_ZERO ? first.link : names_index;
    if (!table_fits(elf, table, MAX_SECTIONS))
        return false;
    struct sonde_elf_section names = read_section(elf, entry_of(elf, table, names_index)).section;
    elf->sections = sonde_allocate(table.count, sizeof *elf->sections);
    elf->section_count = table.count;
    for (size_t i = 0; i < table.count; i++) {
        struct section_header header = read_section(elf, entry_of(elf, table, i));
        elf->sections[i] = header.section;
        elf->sections[i].name = sonde_elf_string(&names, header.name);
        uint32_t type = header.section.type;
        if (type == SONDE_SECTION_SYMBOLS || type == SONDE_SECTION_DYNAMIC_SYMBOLS)
            elf->symbol_tables[type == SONDE_SECTION_DYNAMIC_SYMBOLS] = &elf->sections[i];
    }
    if (elf->type == SONDE_ELF_RELOCATABLE)
        lay_out_module(elf, table);
    return true;
}

static void write_hex(char *text, const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        snprintf(text + 2 * i, 3, "%02x", bytes[i]);
}

static void find_build_id(struct sonde_elf *elf, const uint8_t *bytes, size_t size)
{
    enum {
        MAX_NOTES = 64
    };
    struct sonde_bytes notes = sonde_bytes_of(bytes, bytes ? size : 0);
    for (int i = 0; i < MAX_NOTES && !notes.failed && !elf->build_id[0]; i++) {
        uint64_t name_size = sonde_bytes_integer(&notes, 4);
        uint64_t id_size = sonde_bytes_integer(&notes, 4), type = sonde_bytes_integer(&notes, 4);
        const uint8_t *name = sonde_bytes_take(&notes, (name_size + 3) & ~(uint64_t)3);
        const uint8_t *id = sonde_bytes_take(&notes, id_size);
        if (name && id && type == NOTE_BUILD_ID && name_size == sizeof "GNU" &&
            memcmp(name, "GNU", name_size) == 0 && 2 * id_size < sizeof elf->build_id)
            write_hex(elf->build_id, id, id_size);
        sonde_bytes_take(&notes, -id_size & 3);
    }
}

static void read_build_id(struct sonde_elf *elf)
{
    for (size_t i = 0; i < elf->section_count; i++)
        if (elf->sections[i].type == SONDE_SECTION_NOTE)
            find_build_id(elf, elf->sections[i].bytes, elf->sections[i].size);
    for (size_t i = 0; i < elf->segment_count; i++)
        if (elf->segments[i].type == SONDE_SEGMENT_NOTE)
            find_build_id(elf, elf->segments[i].bytes, elf->segments[i].file_size);
}

bool sonde_is_elf(const void *bytes, size_t size)
{
    return size >= IDENTIFICATION_SIZE && memcmp(bytes, "\177ELF", 4) == 0;
}

bool sonde_elf_parse(struct sonde_elf *elf, const void *bytes, size_t size,
                     struct sonde_error *error)
{
    *elf = (struct sonde_elf){.bytes = bytes, .size = size};
    if (!sonde_is_elf(bytes, size))
        return sonde_fail(error, "not an ELF file");
    unsigned class = elf->bytes[4];
    if ((class != CLASS_32 && class != CLASS_64) || elf->bytes[5] != DATA_LITTLE_ENDIAN)
        return sonde_fail(error, "only little-endian ELF32 and ELF64 files can be read");
    elf->word_size = class == CLASS_64 ? 8 : 4;

    struct sonde_bytes header = range_of(elf, IDENTIFICATION_SIZE, size - IDENTIFICATION_SIZE);
    struct table segments, sections;
    elf->type = sonde_bytes_integer(&header, 2);
    elf->machine = sonde_bytes_integer(&header, 2);
    elf->cpu = sonde_cpu_for_machine(elf->machine, elf->word_size);
    sonde_bytes_take(&header, 4); /* version */
    elf->entry = sonde_bytes_integer(&header, elf->word_size);
    segments.offset = sonde_bytes_integer(&header, elf->word_size);
    sections.offset = sonde_bytes_integer(&header, elf->word_size);
    sonde_bytes_take(&header, 6); /* flags, and this header's size */
    segments.entry_size = sonde_bytes_integer(&header, 2);
    segments.count = sonde_bytes_integer(&header, 2);
    sections.entry_size = sonde_bytes_integer(&header, 2);
    sections.count = sonde_bytes_integer(&header, 2);
    uint64_t names_index = sonde_bytes_integer(&header, 2);
    /* A core is useful even when its end is missing. */
    if (header.failed || !table_fits(elf, segments, MAX_SEGMENTS) ||
        (elf->type != SONDE_ELF_CORE && !read_sections(elf, sections, names_index)))
        return sonde_fail(error, "the ELF file is cut short or damaged");

    elf->segments = sonde_allocate(segments.count, sizeof *elf->segments);
    elf->segment_count = segments.count;
    for (size_t i = 0; i < segments.count; i++)
        elf->segments[i] = read_segment(elf, entry_of(elf, segments, i));
    read_build_id(elf);
    return true;
}

bool sonde_map_binary(struct sonde_file *file, const char *path, bool *is_plain,
                      struct sonde_error *error)
{
    if (!sonde_file_map(file, path, error))
        return false;
    *is_plain = sonde_is_elf(file->bytes, file->size);
    if (*is_plain)
        return true;
    sonde_file_unmap(file);
    return sonde_file_map_expanded(file, path, SONDE_MAX_BINARY_SIZE, error);
}

bool sonde_elf_open(struct sonde_elf *elf, const char *path, struct sonde_error *error)
{
    struct sonde_file file;
    bool is_plain;
    if (!sonde_map_binary(&file, path, &is_plain, error))
        return false;
    if (!sonde_elf_parse(elf, file.bytes, file.size, error)) {
        sonde_file_unmap(&file);
        return sonde_fail_within(error, "%s", path);
    }
    elf->owned = file;
    return true;
}

void sonde_elf_close(struct sonde_elf *elf)
{
    free(elf->segments);
    free(elf->sections);
    sonde_file_unmap(&elf->owned);
    *elf = (struct sonde_elf){0};
}

const char *sonde_elf_cpu_name(const struct sonde_elf *elf)
{
    return elf->cpu ? elf->cpu->name : "unknown";
}

const struct sonde_elf_section *sonde_elf_section(const struct sonde_elf *elf, const char *name)
{
    for (size_t i = 0; i < elf->section_count; i++)
        if (strcmp(elf->sections[i].name, name) == 0)
            return &elf->sections[i];
    return NULL;
}

const struct sonde_elf_section *sonde_elf_code_section(const struct sonde_elf *elf,
                                                       uint64_t address)
{
    for (size_t i = 0; i < elf->section_count; i++) {
        const struct sonde_elf_section *section = &elf->sections[i];
        if (section->flags & SONDE_SECTION_IS_CODE && address - section->address < section->size)
            return section;
    }
    return NULL;
}

const uint8_t *sonde_elf_bytes_at(const struct sonde_elf *elf, uint64_t address, size_t *size)
{
    for (size_t i = 0; i < elf->segment_count; i++) {
        const struct sonde_elf_segment *segment = &elf->segments[i];
        uint64_t offset = address - segment->address;
        if (segment->type == SONDE_SEGMENT_LOAD && offset < segment->file_size) {
            *size = segment->file_size - offset;
            return segment->bytes + offset;
        }
    }
    const struct sonde_elf_section *section = sonde_elf_code_section(elf, address);
    if (!section || !section->bytes)
        return NULL;
    *size = section->size - (address - section->address);
    return section->bytes + (address - section->address);
}

uint64_t sonde_elf_first_address(const struct sonde_elf *elf)
{
    for (size_t i = 0; i < elf->segment_count; i++)
        if (elf->segments[i].type == SONDE_SEGMENT_LOAD && elf->segments[i].memory_size)
            return elf->segments[i].address;
    return 0;
}

bool sonde_elf_has_code(const struct sonde_elf *elf)
{
    const struct sonde_elf_section *text = sonde_elf_section(elf, ".text");
    return !text || text->type != SONDE_SECTION_NO_BYTES;
}

uint64_t sonde_hash_contents(const void *bytes, size_t size)
{
    struct sonde_bytes rest = sonde_bytes_of(bytes, size);
    uint64_t hash = size;
    for (size_t left = size; left > 0; left = sonde_bytes_left(&rest)) {
        hash = (hash ^ sonde_bytes_integer(&rest, SONDE_MIN(left, 8))) * 0x9e3779b97f4a7c15;
        hash ^= hash >> 32;
    }
    return hash;
}

void sonde_elf_identity(const struct sonde_elf *elf, char identity[SONDE_BUILD_ID_TEXT_SIZE])
{
    memcpy(identity, elf->build_id, sizeof elf->build_id);
    if (identity[0])
        return;
    uint64_t hash = sonde_hash_contents(elf->bytes, elf->size);
    uint8_t bytes[sizeof hash];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)(hash >> 8 * i);
    write_hex(identity, bytes, sizeof bytes);
}
