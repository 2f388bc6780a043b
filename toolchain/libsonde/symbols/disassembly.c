/* Has objdump disassemble a function. */
#include "base/text.h"
#include "symbols/internal.h"

#include <inttypes.h>
#include <unistd.h>

enum {
    MAX_FUNCTION_SIZE = 16 << 20
};

struct disassembly {
    size_t count;
    struct sonde_instruction items[];
};

/* Debug links and split DWARF hold paths, which objdump would open whatever lies there, even a
 * pipe. It finds them by their sections' names, so those are spoilt in the copy. */
static bool hide_debug_sections(const struct sonde_elf *elf, int copy)
{
    static const char *const prefixes[] = {".gnu_debug", ".debug", ".zdebug"};
    for (size_t i = 0; i < elf->section_count; i++) {
        const char *name = elf->sections[i].name;
        for (size_t k = 0; k < SONDE_COUNT(prefixes); k++)
            if (sonde_starts_with(name, prefixes[k]) &&
                pwrite(copy, "_", 1, (const uint8_t *)name - elf->bytes) != 1)
                return false;
    }
    return true;
}

static bool make_copy(struct sonde_object *object, struct sonde_error *error)
{
    if (object->objdump_copy >= 0)
        return true;
    int copy = sonde_scratch_copy(object->file.bytes, object->file.size, error);
    if (copy < 0)
        return false;
    if (!hide_debug_sections(&object->elf, copy)) {
        sonde_fail_errno(error, "cannot write a temporary file");
        close(copy);
        return false;
    }
    object->objdump_copy = copy;
    return true;
}

/* An instruction's line is "  ADDRESS:<tab>TEXT". */
static const struct disassembly *parse_disassembly(struct sonde_object *object, char *rest,
                                                   uint64_t bias)
{
    SONDE_ARRAY(struct sonde_instruction) found = {0};
    for (char *line, *text; (line = sonde_cut_line(&rest));) {
        uint64_t address = strtoull(line, &text, 16);
        if (text == line || !sonde_starts_with(text, ":\t"))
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
    /* objdump may still make out the names in a damaged table, and those could not be hidden. */
    if (!section->name[0]) {
        sonde_fail(error, "the names of the sections of %s are damaged", object->path);
        return NULL;
    }
    uint64_t bias = object->elf.type == SONDE_ELF_RELOCATABLE ? section->address : 0;
    uint64_t start = symbol->address - bias;
    char *choice = sonde_format("--section=%s", section->name);
    char *from = sonde_format("--start-address=0x%" PRIx64, start);
    char *to = sonde_format("--stop-address=0x%" PRIx64,
                            start + SONDE_MIN(symbol->size, MAX_FUNCTION_SIZE));
    const char *arguments[] = {"objdump", "-dCz", "--no-show-raw-insn", choice,
                               from,      to,     SONDE_STANDARD_INPUT, NULL};
    struct sonde_buffer output = {0};
    const struct disassembly *disassembly = NULL;
    if (make_copy(object, error) &&
        sonde_run_binutils(object, arguments, object->objdump_copy, &output, error))
        disassembly = parse_disassembly(object, sonde_buffer_text(&output), bias);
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
