/* Reads the source files that debug information names. */
#include "symbols/internal.h"

#include <sys/stat.h>

enum {
    MAX_SOURCE_SIZE = 64 << 20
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
