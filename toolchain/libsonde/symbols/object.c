/* Opens an object, and relates its addresses to those at run time. */
#include "dwarf/dwarf.h"
#include "symbols/internal.h"

#include <sys/stat.h>
#include <unistd.h>

enum {
    PAGE_SIZE_4K = 4096
};

static uint64_t page_start(uint64_t address)
{
    return address & -(uint64_t)PAGE_SIZE_4K;
}

static bool is_code(const struct sonde_elf_segment *segment)
{
    return segment->type == SONDE_SEGMENT_LOAD && segment->flags & SONDE_SEGMENT_IS_CODE;
}

static void include_code(struct sonde_object *object, uint64_t address, uint64_t size)
{
    if (size == 0)
        return;
    object->code_start = object->code_end ? SONDE_MIN(object->code_start, address) : address;
    object->code_end = SONDE_MAX(object->code_end, address + size);
}

static bool read_contents(struct sonde_object *object, struct sonde_error *error)
{
    const struct sonde_elf *elf = &object->elf;
    object->is_listing = !sonde_is_elf(object->file.bytes, object->file.size);
    object->is_perf_map = object->is_listing && sonde_is_perf_map(object->path, &object->pid);
    if (object->is_listing)
        return sonde_read_listing(object, error);
    if (!sonde_elf_parse(&object->elf, object->file.bytes, object->file.size, error))
        return false;
    for (size_t i = 0; i < elf->segment_count; i++)
        if (is_code(&elf->segments[i]))
            include_code(object, elf->segments[i].address, elf->segments[i].memory_size);
    for (size_t i = 0; i < elf->section_count; i++)
        if (elf->sections[i].flags & SONDE_SECTION_IS_CODE)
            include_code(object, elf->sections[i].address, elf->sections[i].size);
    return true;
}

static struct sonde_object *adopt(struct sonde_finder *finder, const char *path,
                                  struct sonde_file file, bool owns_file, struct sonde_error *error)
{
    struct sonde_object *object = sonde_allocate(1, sizeof *object);
    *object = (struct sonde_object){
        .finder = finder,
        .path = sonde_format("%s", path),
        .name = sonde_format("%s", path),
        .file = file,
        .owns_file = owns_file,
        .objdump_copy = -1,
    };
    if (!read_contents(object, error)) {
        sonde_object_free(object);
        sonde_fail_within(error, "%s", path);
        return NULL;
    }
    SONDE_APPEND(finder->objects, object);
    return object;
}

static struct sonde_object *adopt_mapped(struct sonde_finder *finder, const char *path,
                                         struct sonde_file file, bool is_plain,
                                         struct sonde_error *error)
{
    struct sonde_object *object = adopt(finder, path, file, true, error);
    if (object)
        object->is_plain_file = is_plain;
    return object;
}

struct sonde_object *sonde_object_open(struct sonde_finder *finder, const char *path,
                                       struct sonde_error *error)
{
    struct sonde_file file;
    bool is_plain;
    if (!sonde_map_binary(&file, path, &is_plain, error))
        return NULL;
    return adopt_mapped(finder, path, file, is_plain, error);
}

struct sonde_object *sonde_object_borrow(struct sonde_finder *finder, const char *name,
                                         const void *bytes, size_t size, struct sonde_error *error)
{
    return adopt(finder, name, (struct sonde_file){bytes, size}, false, error);
}

/* Nothing is wrong if there is no such file, or if it is of another kind. */
static bool open_if_elf(struct sonde_finder *finder, const char *path, struct sonde_object **object,
                        struct sonde_error *error)
{
    struct stat status;
    struct sonde_file file;
    bool is_plain;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0)
        return true;
    if (!sonde_map_binary(&file, path, &is_plain, error))
        return false;
    if (!sonde_is_elf(file.bytes, file.size)) {
        sonde_file_unmap(&file);
        return true;
    }
    *object = adopt_mapped(finder, path, file, is_plain, error);
    return *object != NULL;
}

struct sonde_object *sonde_object_try(struct sonde_finder *finder, char *path)
{
    struct sonde_object *object = NULL;
    struct sonde_error error;
    if (path && !open_if_elf(finder, path, &object, &error))
        sonde_finder_warn(finder, "A file was passed over: %s.", error.message);
    free(path);
    return object;
}

void sonde_object_free(struct sonde_object *object)
{
    if (object->sites)
        object->free_sites(object->sites);
    if (object->objdump_copy >= 0)
        close(object->objdump_copy);
    if (object->owns_file)
        sonde_file_unmap(&object->file);
    sonde_dwarf_close(object->dwarf);
    sonde_elf_close(&object->expanded);
    sonde_elf_close(&object->embedded);
    sonde_elf_close(&object->elf);
    sonde_map_free(&object->references);
    free(object->modes.items);
    sonde_map_free(&object->lines);
    sonde_map_free(&object->disassemblies);
    sonde_arena_free(&object->arena);
    free(object->wanted_lines.items);
    free(object->symbols.items);
    free(object->name);
    free(object->path);
    free(object);
}

const char *sonde_object_path(const struct sonde_object *object)
{
    return object->path;
}

const struct sonde_elf *sonde_object_elf(const struct sonde_object *object)
{
    return object->is_listing ? NULL : &object->elf;
}

const char *sonde_object_identity(struct sonde_object *object)
{
    struct sonde_elf text = {.bytes = object->file.bytes, .size = object->file.size};
    if (!object->identity[0])
        sonde_elf_identity(object->is_listing ? &text : &object->elf, object->identity);
    if (object->is_listing)
        object->identity[SONDE_LISTING_ID_LENGTH] = '\0';
    return object->identity;
}

struct sonde_bytes sonde_object_code(const struct sonde_object *object, uint64_t address,
                                     uint64_t most)
{
    size_t size = 0;
    const uint8_t *bytes = sonde_elf_bytes_at(&object->elf, address, &size);
    return sonde_bytes_of(bytes, SONDE_MIN(size, most));
}

bool sonde_object_unmove(const struct sonde_object *object, uint64_t address, uint64_t *own_address)
{
    if (!object->has_address)
        return false;
    uint64_t first =
        object->is_listing ? object->code_start : sonde_elf_first_address(&object->elf);
    *own_address = address - object->address + first;
    return sonde_object_spans(object, *own_address);
}

static bool runs_where_linked(const struct sonde_object *object,
                              const struct sonde_placement *placement)
{
    return (object->is_listing || object->elf.type == SONDE_ELF_EXECUTABLE) &&
           object->code_end > placement->start &&
           (object->code_start <= placement->start ||
            object->code_start - placement->start < placement->size);
}

static bool translate_file_offset(const struct sonde_elf *elf, uint64_t offset, uint64_t *address)
{
    for (size_t i = 0; i < elf->segment_count; i++) {
        const struct sonde_elf_segment *segment = &elf->segments[i];
        if (is_code(segment) && offset - segment->offset < segment->file_size) {
            *address = segment->address + (offset - segment->offset);
            return true;
        }
    }
    return false;
}

/* Whether a mapping is large enough to be the whole image, headers and data too. */
static bool is_whole_image(const struct sonde_elf *elf, const struct sonde_placement *placement)
{
    for (size_t i = 0; i < elf->segment_count; i++) {
        const struct sonde_elf_segment *segment = &elf->segments[i];
        if (segment->type == SONDE_SEGMENT_LOAD &&
            segment->address + segment->file_size > placement->size)
            return false;
    }
    return elf->segment_count > 0;
}

/* Where a mapping begins among the object's own addresses, when its segments cannot say. */
static uint64_t own_start(const struct sonde_object *object,
                          const struct sonde_placement *placement)
{
    if (runs_where_linked(object, placement))
        return placement->start;
    if (object->elf.type == SONDE_ELF_RELOCATABLE || is_whole_image(&object->elf, placement))
        return 0;
    if (object->is_listing && placement->has_file_offset)
        return placement->file_offset;
    return page_start(object->code_start);
}

bool sonde_object_translate(const struct sonde_object *object,
                            const struct sonde_placement *placement, uint64_t address,
                            uint64_t *own_address)
{
    const struct sonde_elf *elf = &object->elf;
    uint64_t distance = address - placement->start;
    if (sonde_object_unmove(object, address, own_address))
        return true;
    /* A kernel that loads programs as flat images gives the offset 0, which means nothing. */
    bool is_linked = runs_where_linked(object, placement);
    if (placement->has_file_offset && elf->segment_count &&
        (placement->file_offset || !is_linked)) {
        if (translate_file_offset(elf, placement->file_offset + distance, own_address))
            return true;
        if (!is_linked && sonde_elf_has_code(elf))
            return false;
    }
    *own_address = own_start(object, placement) + distance;
    return sonde_object_spans(object, *own_address);
}

bool sonde_object_fits(const struct sonde_object *object, const struct sonde_placement *placement)
{
    uint64_t size = object->code_end - object->code_start;
    bool is_fixed = object->elf.type == SONDE_ELF_EXECUTABLE;
    return placement && (!is_fixed || runs_where_linked(object, placement)) &&
           page_start(size) <= placement->size &&
           (is_fixed || placement->size - page_start(size) <= 2 * PAGE_SIZE_4K ||
            runs_where_linked(object, placement));
}
