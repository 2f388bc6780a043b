/* ELF32 and ELF64 files, little-endian, parsed from memory without trusting a byte. */
#ifndef SONDE_SYMBOLS_ELF_H
#define SONDE_SYMBOLS_ELF_H

#include "base/file.h"
#include "cpu/cpu.h"

/* The format's numbers, spelled out because not every host has <elf.h>. */
enum {
    SONDE_ELF_RELOCATABLE = 1,
    SONDE_ELF_EXECUTABLE = 2,
    SONDE_ELF_SHARED = 3,
    SONDE_ELF_CORE = 4,
};

enum {
    SONDE_SEGMENT_LOAD = 1,
    SONDE_SEGMENT_DYNAMIC = 2,
    SONDE_SEGMENT_INTERPRETER = 3,
    SONDE_SEGMENT_NOTE = 4,
};

enum {
    SONDE_SECTION_SYMBOLS = 2,
    SONDE_SECTION_NOTE = 7,
    SONDE_SECTION_NO_BYTES = 8,
    SONDE_SECTION_DYNAMIC_SYMBOLS = 11,
};

enum {
    SONDE_SEGMENT_IS_CODE = 0x1,
    SONDE_SECTION_IS_CODE = 0x4,
    SONDE_SECTION_IS_COMPRESSED = 0x800,
};

enum {
    SONDE_DYNAMIC_NEEDED = 1,
    SONDE_DYNAMIC_RPATH = 15,
    SONDE_DYNAMIC_RUNPATH = 29
};

/* The most that a compressed binary may expand to. */
#define SONDE_MAX_BINARY_SIZE ((uint64_t)2 << 30)

/* A build ID is always lower-case hex text; this holds the longest, with its NUL. */
enum {
    SONDE_BUILD_ID_TEXT_SIZE = 2 * 64 + 1
};

struct sonde_elf_segment {
    uint32_t type, flags;
    uint64_t offset, address, memory_size;
    const uint8_t *bytes;
    uint64_t file_size; /* of `bytes`: clipped to what the file really holds */
};

struct sonde_elf_section {
    const char *name;
    uint32_t type, link, info;
    uint64_t flags, size;
    uint64_t address;     /* in a relocatable object, as if its code were laid out from 0 */
    const uint8_t *bytes; /* `size` of them, or NULL if the file does not hold them */
};

struct sonde_elf {
    const uint8_t *bytes;
    size_t size;
    unsigned word_size; /* 4 or 8 */
    uint16_t type, machine;
    const struct sonde_cpu *cpu; /* NULL if the machine has no descriptor */
    uint64_t entry;
    char build_id[SONDE_BUILD_ID_TEXT_SIZE]; /* "" if it has none */
    struct sonde_elf_segment *segments;
    struct sonde_elf_section *sections;
    size_t segment_count, section_count;
    const struct sonde_elf_section *symbol_tables[2]; /* .symtab and .dynsym, or NULL */
    struct sonde_file owned;                          /* what sonde_elf_open read */
};

struct sonde_elf_symbol {
    const char *name;
    uint64_t address, size; /* a Thumb function's address has bit 0 cleared */
    const struct sonde_elf_section *section;
    bool is_function, is_label, is_global, is_weak;
    bool is_file;       /* it names the source of the local symbols that follow */
    bool has_mode_bits; /* a Thumb function */
};

bool sonde_is_elf(const void *bytes, size_t size);

/* The bytes must outlive `elf`. After a failure there is nothing to close. */
bool sonde_elf_parse(struct sonde_elf *elf, const void *bytes, size_t size,
                     struct sonde_error *error);
/* Maps a file that may be compressed. `is_plain` tells whether it is ELF just as it lies there. */
bool sonde_map_binary(struct sonde_file *file, const char *path, bool *is_plain,
                      struct sonde_error *error);
/* Opens a regular file, which may be compressed with xz, gzip or zstd. */
bool sonde_elf_open(struct sonde_elf *elf, const char *path, struct sonde_error *error);
void sonde_elf_close(struct sonde_elf *elf);

/* Its CPU's name, or "unknown". */
const char *sonde_elf_cpu_name(const struct sonde_elf *elf);
/* NULL if there is no such section. */
const struct sonde_elf_section *sonde_elf_section(const struct sonde_elf *elf, const char *name);
const struct sonde_elf_section *sonde_elf_code_section(const struct sonde_elf *elf,
                                                       uint64_t address);
/* A string in a string table; "" if it is out of range. */
const char *sonde_elf_string(const struct sonde_elf_section *strings, uint64_t offset);
/* What is loaded at an address, and how many bytes follow; NULL if the file holds none. */
const uint8_t *sonde_elf_bytes_at(const struct sonde_elf *elf, uint64_t address, size_t *size);

/* The dynamic loader's path, or NULL for a static program. */
const char *sonde_elf_interpreter(const struct sonde_elf *elf);
/* The string of the index-th entry with a SONDE_DYNAMIC_ tag, or NULL after the last. */
const char *sonde_elf_dynamic_string(const struct sonde_elf *elf, uint64_t tag, size_t index);

/* Steps through the defined symbols of .symtab and .dynsym. `position` starts at 0. */
bool sonde_elf_next_symbol(const struct sonde_elf *elf, size_t *position,
                           struct sonde_elf_symbol *symbol);
/* Entry `index` of a symbol table, defined or not. */
bool sonde_elf_symbol_in(const struct sonde_elf *elf, const struct sonde_elf_section *table,
                         uint64_t index, struct sonde_elf_symbol *symbol);
/* Finds a function, label or variable by its raw name. */
bool sonde_elf_find_symbol(const struct sonde_elf *elf, const char *name,
                           struct sonde_elf_symbol *symbol);

/* Where its first loaded segment was linked to run; 0 for a module. */
uint64_t sonde_elf_first_address(const struct sonde_elf *elf);
/* False for a separate debug file, which describes code that it does not hold. */
bool sonde_elf_has_code(const struct sonde_elf *elf);

/* The hash that stands in for a missing build ID; recorders compute it too. */
uint64_t sonde_hash_contents(const void *bytes, size_t size);
/* The build ID, or for a file without one a hash of its bytes, as recordings give it. */
void sonde_elf_identity(const struct sonde_elf *elf, char identity[SONDE_BUILD_ID_TEXT_SIZE]);

#endif
