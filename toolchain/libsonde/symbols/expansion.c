/* Expands what an object holds compressed: debug sections, and a table of symbols. */
#include "symbols/internal.h"

#include <fcntl.h>
#include <unistd.h>

/* The older way, which some linkers still take. */
static bool is_compressed_by_name(const struct sonde_elf_section *section)
{
    return sonde_starts_with(section->name, ".zdebug_");
}

/* Tools leave a section as it is if it would not shrink, so any one may be the only one. */
static bool has_compressed_sections(const struct sonde_elf *elf)
{
    for (size_t i = 0; i < elf->section_count; i++)
        if (elf->sections[i].flags & SONDE_SECTION_IS_COMPRESSED ||
            is_compressed_by_name(&elf->sections[i]))
            return true;
    return false;
}

static bool run_objcopy(const struct sonde_object *object, int result, struct sonde_error *error)
{
    int copy = sonde_scratch_copy(object->file.bytes, object->file.size, error);
    if (copy < 0)
        return false;
    fcntl(result, F_SETFD, 0); /* objcopy inherits it */
    char *path = sonde_format("/dev/fd/%d", result);
    const char *arguments[] = {"objcopy", "--decompress-debug-sections", SONDE_STANDARD_INPUT, path,
                               NULL};
    bool succeeded = sonde_run_binutils(object, arguments, copy, NULL, error);
    free(path);
    close(copy);
    return succeeded;
}

static bool expand(struct sonde_object *object, struct sonde_error *error)
{
    int scratch = sonde_open_scratch(error);
    if (scratch < 0)
        return false;
    struct sonde_file file = {0};
    bool is_expanded = run_objcopy(object, scratch, error) &&
                       sonde_file_map_descriptor(&file, scratch, error) &&
                       sonde_elf_parse(&object->expanded, file.bytes, file.size, error);
    object->expanded.owned = file;
    close(scratch);
    return is_expanded;
}

/* Each compressed section begins with a header that gives its full size. */
static uint64_t full_size(const struct sonde_elf *elf, const struct sonde_elf_section *section)
{
    struct sonde_bytes header = sonde_bytes_of(section->bytes, section->bytes ? section->size : 0);
    if (section->flags & SONDE_SECTION_IS_COMPRESSED) {
        sonde_bytes_take(&header, elf->word_size);
        return sonde_bytes_integer(&header, elf->word_size);
    }
    sonde_bytes_take(&header, strlen("ZLIB"));
    return is_compressed_by_name(section) ? __builtin_bswap64(sonde_bytes_integer(&header, 8)) : 0;
}

static bool is_small_enough(const struct sonde_elf *elf, struct sonde_error *error)
{
    uint64_t total = 0;
    for (size_t i = 0; i < elf->section_count; i++) {
        uint64_t size = full_size(elf, &elf->sections[i]);
        total += SONDE_MIN(size, SONDE_MAX_BINARY_SIZE);
    }
    return total < SONDE_MAX_BINARY_SIZE ||
           sonde_fail(error, "they expand past the limit of 2 GiB");
}

const struct sonde_elf *sonde_expanded_elf(struct sonde_object *object)
{
    if (!has_compressed_sections(&object->elf))
        return &object->elf;
    struct sonde_error error;
    if (!object->has_expanded && !(is_small_enough(&object->elf, &error) && expand(object, &error)))
        sonde_finder_warn(object->finder, "Cannot read the compressed debug sections of %s: %s.",
                          object->path, error.message);
    object->has_expanded = true;
    return &object->expanded;
}

static bool expand_embedded(struct sonde_object *object, const struct sonde_elf_section *section,
                            struct sonde_error *error)
{
    int copy = sonde_scratch_copy(section->bytes, section->size, error);
    if (copy < 0 || (copy = sonde_expand(copy, SONDE_MAX_BINARY_SIZE, NULL, error)) < 0)
        return false;
    struct sonde_file file = {0};
    bool is_expanded = sonde_file_map_descriptor(&file, copy, error) &&
                       sonde_elf_parse(&object->embedded, file.bytes, file.size, error);
    object->embedded.owned = file;
    close(copy);
    return is_expanded;
}

const struct sonde_elf *sonde_embedded_elf(struct sonde_object *object)
{
    const struct sonde_elf_section *section = sonde_elf_section(&object->elf, ".gnu_debugdata");
    struct sonde_error error;
    if (section && section->bytes && !expand_embedded(object, section, &error))
        sonde_finder_warn(object->finder, "Cannot read the names in .gnu_debugdata of %s: %s.",
                          object->path, error.message);
    return &object->embedded;
}
