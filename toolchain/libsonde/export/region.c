/* Derives a region from the binary's own segments, since not every recording has file offsets. */
#include "export/region.h"

#include "export/naming.h"
#include "symbols/cache.h"
#include "symbols/elf.h"

struct sonde_region_file {
    const struct sonde_object *object;
    char *path; /* absolute; NULL if there is no plain ELF file */
};

static const char *path_of(struct sonde_region_finder *finder, struct sonde_object *object,
                           const char *name)
{
    for (size_t i = 0; i < finder->files.count; i++)
        if (finder->files.items[i].object == object)
            return finder->files.items[i].path;
    char *printable = sonde_printable_copy(strcmp(name, "[kernel]") == 0 ? "kernel" : name);
    char *path = sonde_path_for_other_tools(object, printable);
    free(printable);
    SONDE_APPEND(finder->files, (struct sonde_region_file){object, path});
    return path;
}

struct sonde_region sonde_find_region(struct sonde_region_finder *finder,
                                      const struct sonde_frame *frame)
{
    struct sonde_place place = sonde_profile_place(finder->profile, frame);
    const char *path = place.object ? path_of(finder, place.object, frame->function->object) : NULL;
    const struct sonde_elf *elf = path ? sonde_object_elf(place.object) : NULL;
    for (size_t i = 0; elf && i < elf->segment_count; i++) {
        const struct sonde_elf_segment *segment = &elf->segments[i];
        uint64_t distance = place.address - segment->address;
        if (segment->type == SONDE_SEGMENT_LOAD && distance < segment->memory_size)
            return (struct sonde_region){sonde_lookup_address(frame) - distance,
                                         segment->memory_size,
                                         segment->offset,
                                         path,
                                         elf->build_id,
                                         elf};
    }
    const struct sonde_profile_mapping *mapping = frame->mapping;
    if (!mapping)
        return (struct sonde_region){.path = frame->function->object, .build_id = ""};
    return (struct sonde_region){mapping->start, mapping->size,     mapping->file_offset,
                                 mapping->name,  mapping->build_id, NULL};
}

void sonde_region_finder_free(struct sonde_region_finder *finder)
{
    for (size_t i = 0; i < finder->files.count; i++)
        free(finder->files.items[i].path);
    free(finder->files.items);
}
