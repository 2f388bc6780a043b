/* Reads the functions of an ELF file, and the libraries that it needs. It trusts no byte. */
#include "symbols.h"
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct elf_header {
    char identity[16];
    uint16_t type, machine;
    uint32_t version;
    uint64_t entry, segments, sections;
    uint32_t flags;
    uint16_t size, segment_size, segment_count, section_size, section_count, section_names;
};

struct elf_section {
    uint32_t name, type;
    uint64_t flags, address, offset, size;
    uint32_t link, info;
    uint64_t alignment, entry_size;
};

struct elf_symbol {
    uint32_t name;
    uint8_t info, other;
    uint16_t section;
    uint64_t value, size;
};

struct elf_dynamic {
    uint64_t tag, value;
};

enum {
    SECTION_SYMBOLS = 2,
    SECTION_DYNAMIC = 6,
    SECTION_NO_BYTES = 8,
    SECTION_DYNAMIC_SYMBOLS = 11,
    SECTION_IS_CODE = 4,
    SYMBOL_FUNCTION = 2,
    SYMBOL_FILE = 4,
    SYMBOL_INDIRECT = 10,
    DYNAMIC_NEEDED = 1,
};

static const char elf64_identity[] = "\177ELF\2\1";

static const void *bytes_at(const struct binary *binary, uint64_t offset, uint64_t size)
{
    return offset <= binary->size && size <= binary->size - offset ? binary->bytes + offset : NULL;
}

static bool is_aligned(uint64_t offset)
{
    return offset % sizeof(uint64_t) == 0;
}

static const struct elf_section *section_at(const struct binary *binary, size_t index)
{
    const struct elf_header *header = bytes_at(binary, 0, sizeof *header);
    if (index >= header->section_count || header->sections > binary->size ||
        !is_aligned(header->sections))
        return NULL;
    return bytes_at(binary, header->sections + index * sizeof(struct elf_section),
                    sizeof(struct elf_section));
}

/* Its size is 0 if it is missing, or not within the file. */
static const void *contents_of(const struct binary *binary, const struct elf_section *section,
                               size_t *size)
{
    const void *bytes = section && section->type != SECTION_NO_BYTES
                            ? bytes_at(binary, section->offset, section->size)
                            : NULL;
    *size = bytes ? section->size : 0;
    return bytes;
}

static const void *table_in(const struct binary *binary, const struct elf_section *section,
                            size_t *size)
{
    return contents_of(binary, section && is_aligned(section->offset) ? section : NULL, size);
}

static const char *string_at(const struct binary *binary, size_t section, uint64_t offset)
{
    size_t size;
    const char *strings = contents_of(binary, section_at(binary, section), &size);
    return offset < size && !strings[size - 1] ? strings + offset : "";
}

static const struct elf_section *section_of_type(const struct binary *binary, uint32_t type)
{
    const struct elf_section *section;
    for (size_t i = 0; (section = section_at(binary, i)) && section->type != type; i++)
        continue;
    return section;
}

bool read_functions(struct binary *binary)
{
    if (binary->size < sizeof(struct elf_header) ||
        memcmp(binary->bytes, elf64_identity, strlen(elf64_identity)) != 0)
        return false;
    const struct elf_section *table = section_of_type(binary, SECTION_SYMBOLS);
    binary->is_stripped = !table;
    if (!table)
        table = section_of_type(binary, SECTION_DYNAMIC_SYMBOLS);

    size_t size;
    const struct elf_symbol *symbols = table_in(binary, table, &size);
    const char *source = "";
    binary->functions = calloc(size / sizeof *symbols + 1, sizeof *binary->functions);
    for (size_t i = 0; binary->functions && i < size / sizeof *symbols; i++) {
        const struct elf_symbol *symbol = &symbols[i];
        const struct elf_section *code = section_at(binary, symbol->section);
        const char *name = string_at(binary, table->link, symbol->name);
        unsigned type = symbol->info & 0xf;
        if (type == SYMBOL_FILE)
            source = name;
        if ((type == SYMBOL_FUNCTION || type == SYMBOL_INDIRECT) && code &&
            (code->flags & SECTION_IS_CODE))
            binary->functions[binary->function_count++] = (struct function){
                .name = name,
                .source = symbol->info >> 4 ? "" : source,
                .address = symbol->value,
                .offset = symbol->value - code->address + code->offset,
                .is_indirect = type == SYMBOL_INDIRECT,
            };
    }
    return binary->functions;
}

bool open_binary(struct binary *binary, const char *path)
{
    struct stat status;
    *binary = (struct binary){.fd = open(path, O_RDONLY | O_CLOEXEC)};
    if (binary->fd < 0)
        return false;
    binary->size = fstat(binary->fd, &status) == 0 ? status.st_size : 0;
    binary->bytes = mmap(NULL, binary->size, PROT_READ, MAP_PRIVATE, binary->fd, 0);
    if (binary->bytes != MAP_FAILED && read_functions(binary) && (binary->path = strdup(path)))
        return true;
    close(binary->fd);
    return false;
}

const char *needed_library(const struct binary *binary, size_t index)
{
    size_t size;
    const struct elf_section *section = section_of_type(binary, SECTION_DYNAMIC);
    const struct elf_dynamic *entries = table_in(binary, section, &size);
    for (size_t i = 0; i < size / sizeof *entries; i++)
        if (entries[i].tag == DYNAMIC_NEEDED && index-- == 0)
            return string_at(binary, section->link, entries[i].value);
    return NULL;
}

bool debug_information_names(const struct binary *binary, const char *name)
{
    const struct elf_header *header = bytes_at(binary, 0, sizeof *header);
    const struct elf_section *section;
    for (size_t i = 0; (section = section_at(binary, i)); i++)
        if (strcmp(string_at(binary, header->section_names, section->name), ".debug_str") == 0)
            break;

    size_t size, length = strlen(name);
    const char *strings = contents_of(binary, section, &size);
    for (size_t at = 0; at + length < size; at += strnlen(strings + at, size - at) + 1)
        if (memcmp(strings + at, name, length + 1) == 0)
            return true;
    return false;
}
