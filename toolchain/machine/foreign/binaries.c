/* Opens the given files, and recognizes their code in the guest's memory. */
#include "machine/foreign/binaries.h"

#include "symbols/given.h"
#include "symbols/internal.h"

enum {
    /* Programs that share a library differ in where it lies, or in what comes before it. */
    COMPARED_SIZE = 512,
    SOUGHT_SIZE = 16,
    LONGEST_FUNCTION = 64 * 1024,
};

static bool add_binary(struct binaries *binaries, const struct sonde_given_file *file,
                       struct sonde_error *error)
{
    bool is_added = sonde_finder_add_file(binaries->finder, file->path, error);
    struct sonde_object *object =
        is_added ? sonde_finder_object(binaries->finder, file->path, NULL, NULL) : NULL;
    if (!object)
        return file->is_from_folder || (is_added && sonde_fail(error, "cannot use %s", file->path));
    const struct sonde_elf *elf = sonde_object_elf(object);
    uint64_t first = elf ? sonde_elf_first_address(elf) : object->code_start;
    SONDE_APPEND(binaries->files,
                 (struct binary){object, elf, object->code_start, object->code_end,
                                 file->has_address ? file->address - first : 0, file->has_address});
    return true;
}

bool binaries_open(struct binaries *binaries, const char *const *arguments, size_t count,
                   struct sonde_error *error)
{
    struct sonde_given_files files = {0};
    binaries->finder = sonde_finder_new();
    bool is_well = sonde_expand_given(arguments, count, &files, error) &&
                   ((files.count > 0 && !files.items[0].is_from_folder) ||
                    sonde_fail(error, "the first --elf must be the kernel, and not a folder"));
    for (size_t i = 0; is_well && i < files.count; i++)
        if (!files.items[i].is_from_folder || !sonde_is_compressed_module(files.items[i].path))
            is_well = add_binary(binaries, &files.items[i], error);
    sonde_given_files_free(&files);
    return is_well;
}

void binaries_close(struct binaries *binaries)
{
    sonde_finder_free(binaries->finder);
    free(binaries->files.items);
}

uint64_t binaries_pid_of(const struct binaries *binaries, const struct binary *program)
{
    return 1 + (program ? (size_t)(program - binaries->files.items) : binaries->files.count);
}

bool binary_holds(const struct binary *binary, uint64_t address)
{
    address -= binary->slide;
    if (binary->elf)
        return sonde_elf_code_section(binary->elf, address);
    /* In a listing a function seems to reach to the next, across any gap. */
    const struct sonde_symbol *symbol = sonde_object_symbol(binary->object, address);
    return symbol && address - symbol->address < LONGEST_FUNCTION;
}

const struct binary *binaries_in_kernel(const struct binaries *binaries, uint64_t address)
{
    for (size_t i = 0; i < binaries->files.count; i++) {
        const struct binary *binary = &binaries->files.items[i];
        if ((i == 0 || binary->has_address) && binary_holds(binary, address))
            return binary;
    }
    return NULL;
}

struct window {
    uint64_t address;
    struct sonde_buffer bytes;
};

/* It is aligned, and so lies in the page that the CPU has just run. */
static struct window read_window(struct debuggee *debuggee, uint64_t pc)
{
    struct window window = {.address = pc - pc % COMPARED_SIZE};
    debuggee_read_memory(debuggee, window.address, COMPARED_SIZE, &window.bytes);
    return window;
}

/* How many of the window's bytes the code section around `pc` accounts for; 0 if any differs. */
static size_t count_matching(const struct sonde_elf *elf, uint64_t slide, uint64_t pc,
                             const struct window *window)
{
    const struct sonde_elf_section *code = sonde_elf_code_section(elf, pc - slide);
    if (!code || !code->bytes)
        return 0;
    uint64_t place = window->address - slide - code->address;
    size_t count = 0;
    for (size_t i = 0; i < window->bytes.count; i++, place++) {
        if (place < code->size && code->bytes[place] != window->bytes.items[i])
            return 0;
        count += place < code->size;
    }
    return count;
}

const struct binary *binaries_identify(const struct binaries *binaries, struct debuggee *debuggee,
                                       uint64_t pc)
{
    const struct binary *best = NULL;
    size_t most = 0;
    struct window window = {0};
    for (size_t i = 0; i < binaries->files.count; i++) {
        const struct binary *binary = &binaries->files.items[i];
        if (!binary_holds(binary, pc))
            continue;
        if (binary->elf && !window.bytes.count)
            window = read_window(debuggee, pc);
        /* A listing has no bytes, and a stated address needs no proof. */
        size_t count = binary->elf ? count_matching(binary->elf, binary->slide, pc, &window) : 0;
        count += binary->has_address || (!binary->elf && i > 0);
        if (count > most) {
            most = count;
            best = binary;
        }
    }
    sonde_buffer_free(&window.bytes);
    return best;
}

bool binaries_find_kernel(const struct binaries *binaries, struct debuggee *debuggee, uint64_t pc,
                          uint64_t *slide)
{
    const struct binary *kernel = &binaries->files.items[0];
    if (!kernel->elf || kernel->has_address)
        return false;
    struct window window = read_window(debuggee, pc);
    size_t offset = SONDE_MIN(pc - window.address, COMPARED_SIZE - SOUGHT_SIZE), matches = 0;
    /* The pc may be near the end of the code, where nothing that follows is in the file. */
    offset -= SONDE_MIN(offset, SOUGHT_SIZE - 1);
    for (size_t i = 0; i < kernel->elf->section_count && window.bytes.count == COMPARED_SIZE; i++) {
        const struct sonde_elf_section *code = &kernel->elf->sections[i];
        if (!(code->flags & SONDE_SECTION_IS_CODE) || !code->bytes)
            continue;
        const uint8_t *at = code->bytes, *end = at + code->size;
        for (; matches < 2 &&
               (at = sonde_find_bytes(at, end - at, window.bytes.items + offset, SOUGHT_SIZE));
             at++) {
            uint64_t candidate = window.address + offset - code->address - (at - code->bytes);
            if (count_matching(kernel->elf, candidate, pc, &window) > 2 * SOUGHT_SIZE) {
                *slide = candidate;
                matches++;
            }
        }
    }
    sonde_buffer_free(&window.bytes);
    return matches == 1;
}
