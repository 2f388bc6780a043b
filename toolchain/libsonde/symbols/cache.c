/* Keeps binaries in the user's cache folder, each named by its build ID. */
#include "symbols/cache.h"

#include "base/output.h"
#include "symbols/internal.h"

#include <sys/stat.h>
#include <unistd.h>

char *sonde_cache_path(const char *identity, bool is_debug_file)
{
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    const char *suffix = is_debug_file ? ".debug" : "";
    if (!*identity || identity[strspn(identity, "0123456789abcdef")])
        return NULL;
    if (cache && *cache)
        return sonde_format("%s/sonde/binaries/%s%s", cache, identity, suffix);
    return home && *home ? sonde_format("%s/.cache/sonde/binaries/%s%s", home, identity, suffix)
                         : NULL;
}

/* A failure shows when the file itself is written. */
static void make_folders_above(char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
}

/* Stripping keeps the build ID, so of two files the larger knows more, and stays. Patching and
 * damage keep it too, so one of the same size stays only if it is the same. */
static bool is_as_good(const char *path, const struct sonde_file *file)
{
    struct sonde_file kept;
    if (!sonde_file_map(&kept, path, NULL))
        return false;
    bool is_good = kept.size > file->size ||
                   (kept.size == file->size && memcmp(kept.bytes, file->bytes, file->size) == 0);
    sonde_file_unmap(&kept);
    return is_good;
}

static bool keep(const char *identity, const struct sonde_object *object, bool is_debug_file,
                 struct sonde_error *error)
{
    char *path = sonde_cache_path(identity, is_debug_file);
    if (!path)
        return sonde_fail(error, "there is no cache folder: set HOME or XDG_CACHE_HOME");
    bool is_kept = is_as_good(path, &object->file);
    struct sonde_output output;
    if (!is_kept) {
        make_folders_above(path);
        if (sonde_output_open(&output, path, error)) {
            sonde_put_bytes(&output, object->file.bytes, object->file.size);
            is_kept = sonde_output_close(&output, error);
        }
    }
    free(path);
    return is_kept;
}

bool sonde_cache_store(const char *path, struct sonde_error *error)
{
    struct sonde_file file;
    if (!sonde_file_map(&file, path, error))
        return false;
    bool is_elf = sonde_is_elf(file.bytes, file.size);
    sonde_file_unmap(&file);
    if (!is_elf)
        return true;

    struct sonde_finder *finder = sonde_finder_new();
    struct sonde_object *object = sonde_object_open(finder, path, error);
    bool is_kept = object && keep(sonde_object_identity(object), object,
                                  !sonde_elf_has_code(&object->elf), error);
    if (is_kept)
        sonde_find_debug_file(object);
    if (is_kept && object->debug && !sonde_elf_has_code(&object->debug->elf))
        is_kept = keep(sonde_object_identity(object), object->debug, true, error);
    sonde_finder_free(finder);
    return is_kept;
}

static bool is_in_cache(struct sonde_object *object)
{
    char *path = sonde_cache_path(sonde_object_identity(object), false);
    bool is_there = path && strcmp(path, object->path) == 0;
    free(path);
    return is_there;
}

/* Makes PATH.names/NAME lead to the file, and returns that link; or NULL. */
static char *link_under_name(const char *path, const char *name)
{
    char *link = sonde_format("%s.names/%s", path, name);
    char *target = sonde_format("../%s", sonde_base_name(path));
    struct stat status;
    make_folders_above(link);
    if (symlink(target, link) != 0 && (stat(link, &status) != 0 || !S_ISREG(status.st_mode))) {
        free(link);
        link = NULL;
    }
    free(target);
    return link;
}

char *sonde_path_for_other_tools(struct sonde_object *object, const char *name)
{
    char *path = object->is_plain_file ? realpath(object->path, NULL) : NULL;
    if (!path || !is_in_cache(object) || strchr(name, '/'))
        return path;
    char *link = link_under_name(path, name);
    if (!link)
        return path;
    free(path);
    return link;
}

bool sonde_cache_store_listing(const char *path, char identity[SONDE_BUILD_ID_TEXT_SIZE],
                               struct sonde_error *error)
{
    struct sonde_finder *finder = sonde_finder_new();
    struct sonde_object *object = sonde_object_open(finder, path, error);
    bool is_read = object != NULL;
    *identity = '\0';
    if (is_read && keep(sonde_object_identity(object), object, false, NULL))
        memcpy(identity, object->identity, sizeof object->identity);
    sonde_finder_free(finder);
    return is_read;
}
