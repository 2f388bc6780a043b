/* Remembers the source lines of an object's addresses, and demangles their functions together. */
#include "dwarf/dwarf.h"
#include "symbols/internal.h"

struct lines {
    size_t count;
    struct sonde_source_line items[];
};

struct sonde_dwarf *sonde_object_dwarf(struct sonde_object *object)
{
    if (!object->dwarf)
        object->dwarf =
            sonde_dwarf_open(sonde_expanded_elf(object->debug ? object->debug : object));
    return object->dwarf;
}

/* Equal files are equal pointers. */
static const char *keep_path(struct sonde_object *object, const char *path)
{
    return path && *path ? sonde_intern_text(&object->finder->texts, path, strlen(path)) : NULL;
}

static struct lines *look_up(struct sonde_object *object, uint64_t address,
                             struct sonde_names *names)
{
    struct sonde_source_line found[SONDE_MAX_INLINE_DEPTH];
    size_t count = sonde_dwarf_lines(sonde_object_dwarf(object), address, found);
    struct lines *lines =
        sonde_arena_allocate(&object->arena, sizeof *lines + count * sizeof *found);
    lines->count = count;
    for (size_t i = 0; i < count; i++) {
        lines->items[i] = found[i];
        lines->items[i].file = keep_path(object, found[i].file);
        SONDE_APPEND(*names, &lines->items[i].function);
    }
    return lines;
}

static void answer_wanted(struct sonde_object *object)
{
    struct sonde_names names = {0};
    for (size_t i = 0; i < object->wanted_lines.count; i++) {
        uint64_t address = object->wanted_lines.items[i];
        *sonde_map_at(&object->lines, address) = (uintptr_t)look_up(object, address, &names);
    }
    object->wanted_lines.count = 0;
    sonde_demangle(object, &names);
    free((void *)names.items);
}

void sonde_object_want_lines(struct sonde_object *object, uint64_t address)
{
    if (sonde_map_find(&object->lines, address))
        return;
    sonde_map_at(&object->lines, address);
    SONDE_APPEND(object->wanted_lines, address);
}

size_t sonde_object_lines(struct sonde_object *object, uint64_t address,
                          const struct sonde_source_line **lines)
{
    sonde_object_want_lines(object, address);
    if (!*sonde_map_at(&object->lines, address))
        answer_wanted(object);
    const struct lines *found =
        (const struct lines *)(uintptr_t)*sonde_map_at(&object->lines, address);
    *lines = found->items;
    return found->count;
}
