/* One program, library, kernel or module: its functions, source lines and instructions.
 * Addresses here are the object's own, as nm shows them. Look up a return address minus one.
 * All is read on first use, and what is returned lives as long as the object. */
#ifndef SONDE_SYMBOLS_OBJECT_H
#define SONDE_SYMBOLS_OBJECT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct sonde_cpu;
struct sonde_elf;
struct sonde_error;
struct sonde_object;

/* An address inside an object. */
struct sonde_place {
    struct sonde_object *object;
    uint64_t address;
};

/* Where a process or kernel had (a part of) an object. */
struct sonde_placement {
    uint64_t start, size, file_offset;
    bool has_file_offset; /* without one, `start` is where the object's code begins */
};

struct sonde_symbol {
    uint64_t address, size;
    const char *raw_name;
    bool is_part; /* the compiler split it off a function, which jumps to it or calls it */
};

/* A function, to which several symbols may belong: its parts, and copies for certain callers. */
struct sonde_function_names {
    const char *name;  /* demangled, and without a suffix such as ".cold" */
    const char *label; /* the name, and what tells it from others of the object */
    const char *file;  /* its source file, if another function has the same name; else "" */
    const char *const *aliases; /* the other names of its address */
    size_t alias_count;
};

struct sonde_source_line {
    const char *function; /* demangled; NULL if unknown */
    const char *file;     /* NULL if unknown */
    uint32_t line;        /* 0 if unknown */
};

struct sonde_instruction {
    uint64_t address;
    const char *text;
};

/* The file on this machine that it was read from. */
const char *sonde_object_path(const struct sonde_object *object);
/* NULL for an nm listing. */
const struct sonde_elf *sonde_object_elf(const struct sonde_object *object);

/* Turns an address at run time into the object's own. False if none of it lies there. */
bool sonde_object_translate(const struct sonde_object *object,
                            const struct sonde_placement *placement, uint64_t address,
                            uint64_t *own_address);

/* The function or label around an address, or NULL. Equal symbols are equal pointers. */
const struct sonde_symbol *sonde_object_symbol(struct sonde_object *object, uint64_t address);
/* The function that it belongs to. Equal functions are equal pointers. */
const struct sonde_function_names *sonde_object_function(struct sonde_object *object,
                                                         const struct sonde_symbol *symbol);
/* That function's name. The first mangled name costs one run of c++filt for the whole object. */
const char *sonde_object_symbol_name(struct sonde_object *object,
                                     const struct sonde_symbol *symbol);

/* Whether a function is entered there. The cold part that gcc splits off is not a function. */
bool sonde_object_starts_function(struct sonde_object *object, uint64_t address);

/* How the object's own instructions name an address: SONDE_CALLS, and SONDE_JUMPS from another
 * function. The first use reads all its code. */
unsigned sonde_object_references(struct sonde_object *object, uint64_t address);
/* The descriptor for the instruction set that is used at an address; NULL if there is none. */
const struct sonde_cpu *sonde_object_cpu_at(struct sonde_object *object, uint64_t address);

/* Announces an address, so that one run of c++filt serves all that were announced. */
void sonde_object_want_lines(struct sonde_object *object, uint64_t address);
/* The source of an address: the innermost inlined function first, the real function last.
 * Returns how many; 0 if there is no debug information. */
size_t sonde_object_lines(struct sonde_object *object, uint64_t address,
                          const struct sonde_source_line **lines);
/* Line `number` (from 1) of a source file, without its line end; NULL if it cannot be read.
 * The text is the file's own: escape it before showing it. */
const char *sonde_object_source_text(struct sonde_object *object, const char *file,
                                     uint32_t number);

/* The instructions of a function, in order. Each new function costs one run of objdump. */
bool sonde_object_disassemble(struct sonde_object *object, const struct sonde_symbol *symbol,
                              const struct sonde_instruction **instructions, size_t *count,
                              struct sonde_error *error);

#endif
