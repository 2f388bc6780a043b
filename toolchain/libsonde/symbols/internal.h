/* The insides of objects and the finder, shared by this folder and the unwinder. */
#ifndef SONDE_SYMBOLS_INTERNAL_H
#define SONDE_SYMBOLS_INTERNAL_H

#include "base/map.h"
#include "base/text.h"
#include "symbols/elf.h"
#include "symbols/finder.h"
#include "symbols/given.h"

enum {
    /* No build ID or hash of a binary has so many digits, so a recording shows which it holds. */
    SONDE_LISTING_ID_LENGTH = 14
};

struct sonde_alias {
    struct sonde_alias *next;
    const char *name;
    bool is_peer; /* as good a name for the function as the one that is shown */
};

struct sonde_symbol_entry {
    struct sonde_symbol symbol; /* first, so that a symbol leads back to its entry */
    const char *stem;           /* the raw name, without a compiler's suffix */
    const char *name;           /* that, demangled */
    const char *file;           /* of a local symbol, if the table names it; else NULL */
    struct sonde_alias *aliases;
    const struct sonde_function_names *function; /* NULL until it is asked for */
    uint64_t limit;                              /* where a label must end at the latest */
    uint32_t outer;                              /* the entry that it lies within, plus one */
    uint32_t namesake;                           /* the next entry of the same name, in a ring */
    uint8_t rank; /* of several at one address, the lowest is shown */
    bool is_function, is_local, is_weak, has_size;
};

/* A label has none, and runs up to the next symbol. */
static inline bool sonde_symbol_has_size(const struct sonde_symbol *symbol)
{
    return ((const struct sonde_symbol_entry *)symbol)->has_size;
}

/* From an address on, the code is in this instruction set. */
struct sonde_code_mode {
    uint64_t address;
    bool has_mode_bits;
};

struct sonde_object {
    struct sonde_finder *finder;
    char *path;
    char *name; /* the path by which a recording may know it */
    struct sonde_file file;
    bool owns_file;
    bool is_plain_file; /* an uncompressed ELF file at `path`, which other tools can read */
    bool is_listing;
    bool is_given; /* by --elf, so that its name or its addresses may choose it */
    bool is_from_folder, has_address;
    uint64_t address; /* where its first loaded segment runs, by FILE@ADDRESS */
    bool is_perf_map;
    int64_t pid; /* of a perf map */
    bool is_packed, is_used;
    struct sonde_elf elf;
    char identity[SONDE_BUILD_ID_TEXT_SIZE];
    uint64_t code_start, code_end;
    struct sonde_object *debug;   /* its separate debug file */
    struct sonde_object *listing; /* a given one, whose names replace its own */

    struct sonde_arena arena;
    SONDE_ARRAY(struct sonde_symbol_entry) symbols;
    SONDE_ARRAY(struct sonde_code_mode) modes;
    bool has_read_symbols, has_demangled, has_found_namesakes, has_found_references;
    struct sonde_map references; /* by address */
    struct sonde_elf embedded;   /* the symbols in .gnu_debugdata */
    struct sonde_elf expanded;   /* with its debug sections decompressed */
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
    struct sonde_given_files unopened;          /* compressed modules from folders */
    char *sysroot;
    SONDE_ARRAY(struct sonde_object *) perf_maps; /* offered too */
    struct sonde_map perf_map_of_pid;
    struct sonde_object *kernel; /* the file that kernel addresses were first found in */
    char kernel_id[SONDE_BUILD_ID_TEXT_SIZE];
    bool has_kernel_miss, has_refused_kernel;
    uint64_t kernel_miss; /* the first kernel frame that lay in no file */
    uint64_t kernel_text, kernel_text_size;
    struct sonde_interner lookups, warnings;
    struct sonde_interner texts;                /* the files of source lines */
    SONDE_ARRAY(struct sonde_object *) results; /* by lookup */
    struct sonde_interner source_paths;
    SONDE_ARRAY(struct sonde_source_file) sources; /* by path */
};

void sonde_finder_offer(struct sonde_finder *finder, struct sonde_object *object);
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
/* Undoes FILE@ADDRESS. False if it has none, or if the address then lies outside its code. */
bool sonde_object_unmove(const struct sonde_object *object, uint64_t address,
                         uint64_t *own_address);
/* The object's code from an address on, up to `most` bytes. */
struct sonde_bytes sonde_object_code(const struct sonde_object *object, uint64_t address,
                                     uint64_t most);

static inline bool sonde_object_spans(const struct sonde_object *object, uint64_t address)
{
    return address >= object->code_start && address < object->code_end;
}

bool sonde_read_listing(struct sonde_object *object, struct sonde_error *error);
/* Adds a symbol, and once all are added, orders them and gives labels their sizes. `file` may be
 * NULL. */
void sonde_add_symbol(struct sonde_object *object, const struct sonde_elf_symbol *symbol,
                      uint64_t limit, const char *file);
void sonde_settle_symbols(struct sonde_object *object);
/* Takes the labels that lie inside functions out of the ordered symbols. */
void sonde_drop_inner_labels(struct sonde_object *object);
/* The other symbols must be settled before, and all of them again afterwards. */
void sonde_add_stub_symbols(struct sonde_object *object);

/* What a recording says of an object. */
struct sonde_wanted {
    struct sonde_finder *finder;
    const char *path;     /* NULL for the kernel */
    const char *build_id; /* "" if it is not known */
    const struct sonde_placement *placement;
    struct sonde_object *refused;
};

/* Looks everywhere, and readies what it finds; NULL if there is nothing. */
struct sonde_object *sonde_search_for(struct sonde_wanted *wanted);
/* Where the result of a lookup is kept. The pointer holds until the next lookup. */
struct sonde_object **sonde_lookup_result(const struct sonde_wanted *wanted, bool *is_new);
/* Readies an object that has been chosen. Both may be NULL. */
struct sonde_object *sonde_put_to_use(struct sonde_object *object, const char *guest_path);
/* Of two objects, the first of which may be NULL, the one whose name better stands for a path. */
struct sonde_object *sonde_better_named(struct sonde_object *best, struct sonde_object *next,
                                        const char *path);
bool sonde_has_identity(struct sonde_object *object, const char *build_id);
void sonde_warn_of_refusal(const struct sonde_wanted *wanted, struct sonde_object *object);
/* That a given file was not used for a program, since its name is another. */
void sonde_warn_of_mismatch(const struct sonde_object *object, const char *program);
/* Lets a listing name the code of a binary that was not given. */
void sonde_name_by_listing(struct sonde_object *object, struct sonde_object *listing);
/* Says why kernel frames lay in no file, if any did. */
void sonde_explain_kernel_miss(struct sonde_finder *finder);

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

/* The file in its .gnu_debugdata section; an empty one if there is none. */
const struct sonde_elf *sonde_embedded_elf(struct sonde_object *object);
struct sonde_dwarf *sonde_object_dwarf(struct sonde_object *object);

/* The places of names, any of which may be NULL. */
struct sonde_names {
    const char ***items;
    size_t count, capacity;
};

bool sonde_is_mangled(const char *name);
/* Replaces those that are mangled, in one run of c++filt. */
void sonde_demangle(struct sonde_object *object, const struct sonde_names *names);

#endif
