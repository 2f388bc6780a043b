/* Derives a region from the binary's own segments, since not every recording has file offsets. */
#include "export/region.h"

#include "base/file.h"
#include "export/naming.h"
#include "symbols/elf.h"

#include <sys/stat.h>
#include <unistd.h>

struct sonde_region_file {
    const struct sonde_object *object;
    char *path; /* absolute; NULL if there is no plain ELF file */
};

static char *plain_path(const struct sonde_object *object)
{
    struct sonde_file file;
    const char *path = sonde_object_path(object);
    if (!sonde_object_elf(object) || !sonde_file_map(&file, path, NULL))
        return NULL;
    bool is_plain = sonde_is_elf(file.bytes, file.size);
    sonde_file_unmap(&file);
    return is_plain ? realpath(path, NULL) : NULL;
}

/* In the cache a binary is called by its build ID, and other tools would show it under that. So it
 * gets a link with its own name. Takes over `path`, and returns the link or that. */
static char *named_path(char *path, const struct sonde_elf *elf, const char *name)
{
    char identity[SONDE_BUILD_ID_TEXT_SIZE];
    sonde_elf_identity(elf, identity);
    if (strcmp(strrchr(path, '/') + 1, identity) != 0 || strchr(name, '/'))
        return path;
    char *printable = sonde_printable_copy(strcmp(name, "[kernel]") == 0 ? "kernel" : name);
    char *folder = sonde_format("%s.names", path), *target = sonde_format("../%s", identity);
    char *link = sonde_format("%s/%s", folder, printable);
    struct stat status;
    mkdir(folder, S_IRWXU);
    bool is_linked =
        symlink(target, link) == 0 || (stat(link, &status) == 0 && S_ISREG(status.st_mode));
    free(printable);
    free(folder);
    free(target);
    free(is_linked ? path : link);
    return is_linked ? link : path;
}

static const char *path_of(struct sonde_region_finder *finder, const struct sonde_object *object,
                           const char *name)
{
    for (size_t i = 0; i < finder->files.count; i++)
        if (finder->files.items[i].object == object)
            return finder->files.items[i].path;
    char *path = plain_path(object);
    if (path)
        path = named_path(path, sonde_object_elf(object), name);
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
