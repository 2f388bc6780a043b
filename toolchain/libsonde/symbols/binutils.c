/* Runs binutils: on an object, to expand its debug sections, and to demangle names. */
#include "base/program.h"
#include "symbols/internal.h"

#include <fcntl.h>
#include <unistd.h>

enum {
    MAX_ARGUMENTS = 16,
    TIMEOUT_SECONDS = 120
};

const char SONDE_THE_OBJECT[] = "the object";

/* The prefixes of cross binutils, most likely first. */
static const char *const *prefixes_for(uint16_t machine)
{
    static const char *const x86[] = {
        "x86_64-linux-gnu-", "x86_64-elf-", "i686-linux-gnu-", "i686-elf-", "i386-elf-", "", NULL};
    static const char *const riscv[] = {"riscv64-linux-gnu-",
                                        "riscv64-unknown-elf-",
                                        "riscv64-elf-",
                                        "riscv64-unknown-linux-gnu-",
                                        "riscv32-unknown-elf-",
                                        "riscv-none-elf-",
                                        "",
                                        NULL};
    static const char *const aarch64[] = {"aarch64-linux-gnu-", "aarch64-none-elf-", "aarch64-elf-",
                                          "", NULL};
    static const char *const arm[] = {"arm-none-eabi-", "arm-linux-gnueabihf-",
                                      "arm-linux-gnueabi-", "", NULL};
    return machine == SONDE_ELF_RISCV     ? riscv
           : machine == SONDE_ELF_AARCH64 ? aarch64
           : machine == SONDE_ELF_ARM     ? arm
                                          : x86;
}

/* Without any, the plain name makes the error message. */
static char *find_tool(const struct sonde_object *object, const char *tool)
{
    char *path = NULL;
    for (const char *const *prefix = prefixes_for(object->elf.machine); *prefix && !path;
         prefix++) {
        char *name = sonde_format("%s%s", *prefix, tool);
        path = sonde_find_program(name);
        free(name);
    }
    return path ? path : sonde_format("%s", tool);
}

/* binutils would open the paths in these sections, whatever lies there; so rename them. */
static bool hide_links(const struct sonde_elf *elf, int copy)
{
    static const char *const links[] = {".gnu_debug", ".debug_sup"};
    for (size_t i = 0; i < elf->section_count; i++) {
        const char *name = elf->sections[i].name;
        for (size_t k = 0; k < SONDE_COUNT(links); k++)
            if (strncmp(name, links[k], strlen(links[k])) == 0 &&
                pwrite(copy, "_", 1, (const uint8_t *)name - elf->bytes) != 1)
                return false;
    }
    return true;
}

/* An object from a pack or a compressed file is handed over as an open file without a name. */
static char *path_for_tools(struct sonde_object *object, struct sonde_error *error)
{
    if (object->is_plain_file)
        return sonde_format("%s%s", object->path[0] == '/' ? "" : "./", object->path);
    if (object->scratch_copy < 0) {
        int copy = sonde_open_scratch(error);
        if (copy < 0)
            return NULL;
        if (!sonde_write_all(copy, object->file.bytes, object->file.size) ||
            !hide_links(&object->elf, copy)) {
            sonde_fail_errno(error, "cannot write a temporary file");
            close(copy);
            return NULL;
        }
        fcntl(copy, F_SETFD, 0);
        object->scratch_copy = copy;
    }
    lseek(object->scratch_copy, 0, SEEK_SET);
    return sonde_format("/dev/fd/%d", object->scratch_copy);
}

bool sonde_run_binutils(struct sonde_object *object, const char *const *arguments,
                        const struct sonde_buffer *input, struct sonde_buffer *output,
                        struct sonde_error *error)
{
    char *tool = find_tool(object, arguments[0]), *path = NULL;
    const char *vector[MAX_ARGUMENTS + 1] = {tool};
    bool is_ready = true;
    for (size_t i = 1; i < MAX_ARGUMENTS && arguments[i]; i++) {
        vector[i] = arguments[i];
        if (arguments[i] == SONDE_THE_OBJECT) {
            vector[i] = path = path_for_tools(object, error);
            is_ready = path != NULL;
        }
    }
    struct sonde_program program = {
        .arguments = vector,
        .input = input ? input->items : NULL,
        .input_size = input ? input->count : 0,
        .output = output,
        .timeout_seconds = TIMEOUT_SECONDS,
    };
    bool succeeded = is_ready && sonde_run_program(&program, error);
    sonde_buffer_text(output);
    free(path);
    free(tool);
    return succeeded;
}

char *sonde_cut_line(char **rest)
{
    char *line = *rest;
    if (!*line)
        return NULL;
    *rest += strcspn(line, "\n");
    if (**rest)
        *(*rest)++ = '\0';
    return line;
}

static bool has_compressed(const struct sonde_elf *elf, const char *name)
{
    const struct sonde_elf_section *section = sonde_elf_section(elf, name);
    return section && section->flags & SONDE_SECTION_IS_COMPRESSED;
}

static bool expand(struct sonde_object *object, struct sonde_error *error)
{
    int scratch = sonde_open_scratch(error);
    if (scratch < 0)
        return false;
    fcntl(scratch, F_SETFD, 0);
    char *path = sonde_format("/dev/fd/%d", scratch);
    const char *const arguments[] = {"objcopy", "--decompress-debug-sections", SONDE_THE_OBJECT,
                                     path, NULL};
    struct sonde_buffer output = {0};
    struct sonde_file file = {0};
    bool is_expanded = sonde_run_binutils(object, arguments, NULL, &output, error) &&
                       sonde_file_map_descriptor(&file, scratch, error) &&
                       sonde_elf_parse(&object->expanded, file.bytes, file.size, error);
    object->expanded.owned = file;
    sonde_buffer_free(&output);
    free(path);
    close(scratch);
    return is_expanded;
}

/* Each compressed section begins with a header that gives its full size. */
static bool is_small_enough(const struct sonde_elf *elf, struct sonde_error *error)
{
    uint64_t total = 0;
    for (size_t i = 0; i < elf->section_count; i++) {
        const struct sonde_elf_section *section = &elf->sections[i];
        if (!section->bytes || !(section->flags & SONDE_SECTION_IS_COMPRESSED))
            continue;
        struct sonde_bytes header = sonde_bytes_of(section->bytes, section->size);
        sonde_bytes_take(&header, elf->word_size);
        uint64_t size = sonde_bytes_integer(&header, elf->word_size);
        total += SONDE_MIN(size, SONDE_MAX_BINARY_SIZE);
    }
    return total < SONDE_MAX_BINARY_SIZE ||
           sonde_fail(error, "they expand past the limit of 2 GiB");
}

const struct sonde_elf *sonde_expanded_elf(struct sonde_object *object)
{
    if (!has_compressed(&object->elf, ".debug_info"))
        return &object->elf;
    struct sonde_error error;
    if (!object->has_expanded && !(is_small_enough(&object->elf, &error) && expand(object, &error)))
        sonde_finder_warn(object->finder, "Cannot read the compressed debug sections of %s: %s.",
                          object->path, error.message);
    object->has_expanded = true;
    return &object->expanded;
}

static bool is_mangled(const char *name)
{
    return name && name[0] == '_' && (name[1] == 'Z' || name[1] == 'R') && !strchr(name, '\n');
}

void sonde_demangle(struct sonde_object *object, const struct sonde_names *names)
{
    struct sonde_buffer input = {0}, output = {0};
    for (size_t i = 0; i < names->count; i++) {
        const char *name = *names->items[i];
        if (is_mangled(name)) {
            sonde_buffer_append(&input, name, strlen(name));
            sonde_buffer_append(&input, "\n", 1);
        }
    }
    if (input.count == 0)
        return;
    struct sonde_error error;
    const char *const arguments[] = {"c++filt", "--no-verbose", "--no-strip-underscore", NULL};
    if (sonde_run_binutils(object, arguments, &input, &output, &error)) {
        char *rest = sonde_arena_copy(&object->arena, output.items, output.count);
        for (size_t i = 0; i < names->count && *rest; i++)
            if (is_mangled(*names->items[i]))
                *names->items[i] = sonde_cut_line(&rest);
    } else {
        sonde_finder_warn(object->finder, "C++ and Rust names stay mangled: %s.", error.message);
    }
    sonde_buffer_free(&input);
    sonde_buffer_free(&output);
}

const char *sonde_object_symbol_name(struct sonde_object *object, const struct sonde_symbol *symbol)
{
    if (!object->has_demangled && is_mangled(symbol->raw_name)) {
        struct sonde_names names = {0};
        for (size_t i = 0; i < object->symbols.count; i++)
            SONDE_APPEND(names, &object->symbols.items[i].name);
        sonde_demangle(object, &names);
        object->has_demangled = true;
        free((void *)names.items);
    }
    return ((const struct sonde_symbol_entry *)symbol)->name;
}
