/* What stands behind a function: the text of its source, and its instructions from objdump. */
#include "symbols/internal.h"

#include <inttypes.h>
#include <sys/stat.h>

enum {
    MAX_SOURCE_SIZE = 64 << 20,
    MAX_FUNCTION_SIZE = 16 << 20
};

struct disassembly {
    size_t count;
    struct sonde_instruction items[];
};

static void warn_if_newer(struct sonde_object *object, const char *path)
{
    struct stat source, binary;
    if (!object->is_packed && stat(path, &source) == 0 && stat(object->path, &binary) == 0 &&
        source.st_mtime > binary.st_mtime)
        sonde_finder_warn(object->finder, "%s is newer than %s, so its lines may have moved.", path,
                          sonde_base_name(object->name));
}

static bool read_source(struct sonde_object *object, const char *path,
                        struct sonde_source_file *source)
{
    struct sonde_file file;
    if (!sonde_file_map(&file, path, NULL))
        return false;
    if (file.size <= MAX_SOURCE_SIZE)
        sonde_buffer_append(&source->text, file.bytes, file.size);
    sonde_file_unmap(&file);
    char *rest = sonde_buffer_text(&source->text);
    for (char *line; (line = sonde_cut_line(&rest));) {
        line[strcspn(line, "\r")] = '\0';
        SONDE_APPEND(source->lines, line);
    }
    warn_if_newer(object, path);
    return true;
}

const char *sonde_object_source_text(struct sonde_object *object, const char *file, uint32_t number)
{
    struct sonde_finder *finder = object->finder;
    if (!file)
        return NULL;
    uint32_t id = sonde_intern(&finder->source_paths, file, strlen(file));
    bool is_new = id >= finder->sources.count;
    struct sonde_source_file *source = SONDE_AT(finder->sources, id);
    if (is_new) {
        char *rooted = finder->sysroot ? sonde_format("%s/%s", finder->sysroot, file) : NULL;
        if (!rooted || !read_source(object, rooted, source))
            read_source(object, file, source);
        free(rooted);
    }
    return number >= 1 && number <= source->lines.count ? source->lines.items[number - 1] : NULL;
}

/* An instruction's line is "  ADDRESS:<tab>TEXT". */
static const struct disassembly *parse_disassembly(struct sonde_object *object, char *rest,
                                                   uint64_t bias)
{
    SONDE_ARRAY(struct sonde_instruction) found = {0};
    for (char *line, *text; (line = sonde_cut_line(&rest));) {
        uint64_t address = strtoull(line, &text, 16);
        if (text == line || strncmp(text, ":\t", 2) != 0)
            continue;
        text += 2;
        for (char *tab = text; (tab = strchr(tab, '\t'));)
            *tab = ' ';
        size_t length = strlen(text);
        while (length && text[length - 1] == ' ')
            length--;
        *SONDE_PUSH(found) = (struct sonde_instruction){
            address + bias, sonde_arena_copy(&object->arena, text, length)};
    }
    size_t size = found.count * sizeof *found.items;
    struct disassembly *disassembly =
        sonde_arena_allocate(&object->arena, sizeof *disassembly + size);
    disassembly->count = found.count;
    if (size)
        memcpy(disassembly->items, found.items, size);
    free(found.items);
    return disassembly;
}

static const struct disassembly *run_objdump(struct sonde_object *object,
                                             const struct sonde_symbol *symbol,
                                             struct sonde_error *error)
{
    const struct sonde_elf_section *section = sonde_elf_code_section(&object->elf, symbol->address);
    if (!section || !section->bytes) {
        sonde_fail(error, "%s has names but no instructions; give the binary itself with --elf",
                   object->path);
        return NULL;
    }
    uint64_t bias = object->elf.type == SONDE_ELF_RELOCATABLE ? section->address : 0;
    uint64_t start = symbol->address - bias;
    char *choice = sonde_format("--section=%s", section->name);
    char *from = sonde_format("--start-address=0x%" PRIx64, start);
    char *to = sonde_format("--stop-address=0x%" PRIx64,
                            start + SONDE_MIN(symbol->size, MAX_FUNCTION_SIZE));
    const char *const arguments[] = {"objdump", "-dCz", "--no-show-raw-insn", choice,
                                     from,      to,     SONDE_THE_OBJECT,     NULL};
    struct sonde_buffer output = {0};
    const struct disassembly *disassembly = NULL;
    if (sonde_run_binutils(object, arguments, NULL, &output, error))
        disassembly = parse_disassembly(object, (char *)output.items, bias);
    else
        sonde_fail_within(error, "cannot disassemble %s code", sonde_elf_cpu_name(&object->elf));
    sonde_buffer_free(&output);
    free(choice);
    free(from);
    free(to);
    return disassembly;
}

bool sonde_object_disassemble(struct sonde_object *object, const struct sonde_symbol *symbol,
                              const struct sonde_instruction **instructions, size_t *count,
                              struct sonde_error *error)
{
    uint64_t *known = sonde_map_at(&object->disassemblies, symbol->address);
    if (!*known)
        *known = (uintptr_t)run_objdump(object, symbol, error);
    const struct disassembly *disassembly = (const struct disassembly *)(uintptr_t)*known;
    *instructions = disassembly ? disassembly->items : NULL;
    *count = disassembly ? disassembly->count : 0;
    return disassembly != NULL;
}
