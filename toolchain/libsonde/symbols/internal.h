/* The insides of objects and the finder, shared by this folder and the unwinder. */
#ifndef SONDE_SYMBOLS_INTERNAL_H
#define SONDE_SYMBOLS_INTERNAL_H

#include "base/map.h"
#include "base/text.h"
#include "symbols/elf.h"
#include "symbols/finder.h"

struct sonde_symbol_entry {
    struct sonde_symbol symbol; /* first, so that a symbol leads back to its entry */
    const char *name;           /* demangled */
    uint64_t limit;             /* where a label must end at the latest */
    unsigned rank;              /* of several at one address, the lowest is shown */
};

struct sonde_object {
    struct sonde_finder *finder;
    char *path;
    char *name; /* the path by which a recording may know it */
    struct sonde_file file;
    bool owns_file;
    bool is_plain_file; /* an uncompressed ELF file at `path`, which other tools can read */
    bool is_listing;
    bool is_given; /* by --elf, so that its addresses alone may choose it */
    bool is_packed, is_used, is_kernel;
    struct sonde_elf elf;
    char identity[SONDE_BUILD_ID_TEXT_SIZE];
    uint64_t code_start, code_end;
    struct sonde_object *debug; /* its separate debug file */

    struct sonde_arena arena;
    SONDE_ARRAY(struct sonde_symbol_entry) symbols;
    bool has_read_symbols, has_demangled;
    struct sonde_elf expanded; /* with its debug sections decompressed */
    bool has_expanded;
    struct sonde_dwarf *dwarf;
    struct sonde_map lines; /* address -> its lines; 0 while they are only wanted */
    SONDE_ARRAY(uint64_t) wanted_lines;
    struct sonde_map disassemblies; /* by function address */
    int objdump_copy;               /* an open scratch file; or -1 */

    void *sites; /* the unwinder's */
    void (*free_sites)(void *sites);
};

struct sonde_source_file {
    struct sonde_buffer text;
    SONDE_ARRAY(const char *) lines;
};

struct sonde_finder {
    SONDE_ARRAY(struct sonde_object *) objects; /* all that it has read */
    SONDE_ARRAY(struct sonde_object *) offered; /* those from --elf or a pack */
    char *sysroot;
    uint64_t kernel_text, kernel_text_size;
    struct sonde_interner questions, warnings;
    struct sonde_interner texts;                /* the files of source lines */
    SONDE_ARRAY(struct sonde_object *) answers; /* by question */
    struct sonde_interner source_paths;
    SONDE_ARRAY(struct sonde_source_file) sources; /* by path */
};

/* Equal warnings are kept once. */
#define sonde_finder_warn(finder, ...) sonde_finder_keep_warning(finder, sonde_format(__VA_ARGS__))
void sonde_finder_keep_warning(struct sonde_finder *finder, char *text);

/* These make an object that the finder owns, from an ELF file or a listing; or give NULL. */
struct sonde_object *sonde_object_open(struct sonde_finder *finder, const char *path,
                                       struct sonde_error *error);
struct sonde_object *sonde_object_borrow(struct sonde_finder *finder, const char *name,
                                         const void *bytes, size_t size, struct sonde_error *error);
/* The object, if the path is an ELF file; a damaged one gets a warning. Frees the path, which may
 * be NULL. */
struct sonde_object *sonde_object_try(struct sonde_finder *finder, char *path);
void sonde_object_free(struct sonde_object *object);
const char *sonde_object_identity(struct sonde_object *object);
/* Whether a mapping has the place and size that the object's code would have. */
bool sonde_object_fits(const struct sonde_object *object, const struct sonde_placement *placement);

static inline bool sonde_object_spans(const struct sonde_object *object, uint64_t address)
{
    return address >= object->code_start && address < object->code_end;
}

bool sonde_read_listing(struct sonde_object *object, struct sonde_error *error);
/* Adds a symbol, and once all are added, orders them and gives labels their sizes. */
void sonde_add_symbol(struct sonde_object *object, const struct sonde_elf_symbol *symbol,
                      uint64_t limit);
void sonde_settle_symbols(struct sonde_object *object);
/* The other symbols must be settled before, and all of them again afterwards. */
void sonde_add_stub_symbols(struct sonde_object *object);

/* Sets object->debug, if it needs a separate debug file and one can be found. */
void sonde_find_debug_file(struct sonde_object *object);
/* The place of a file in the cache, to be freed; NULL if there is no cache or no such ID. */
char *sonde_cache_path(const char *identity, bool is_debug_file);
/* Where a system rooted at `root` keeps a build ID's debug file, to be freed; or NULL. */
char *sonde_system_debug_path(const char *root, const char *build_id);

/* Runs one of the binutils that knows the object's CPU, with the open file `input` as its standard
 * input. It uses up arguments[0], the tool's plain name. `output` may be NULL. */
bool sonde_run_binutils(const struct sonde_object *object, const char **arguments, int input,
                        struct sonde_buffer *output, struct sonde_error *error);
#define SONDE_STANDARD_INPUT "/dev/fd/0"
/* An open scratch file that holds these bytes; or -1. */
int sonde_scratch_copy(const void *bytes, size_t size, struct sonde_error *error);
/* Ends the next line of a text with a NUL, and returns it; NULL after the last. */
char *sonde_cut_line(char **rest);

/* The object's file with its debug sections readable; an empty one if they cannot be made so. */
const struct sonde_elf *sonde_expanded_elf(struct sonde_object *object);

/* The places of names, any of which may be NULL. */
struct sonde_names {
    const char ***items;
    size_t count, capacity;
};

/* Replaces those that are mangled, in one run of c++filt. */
void sonde_demangle(struct sonde_object *object, const struct sonde_names *names);

#endif
