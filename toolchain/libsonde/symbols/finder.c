/* Decides which file on this machine stands for each object that a recording names. */
#include "symbols/internal.h"

#include <inttypes.h>

struct sonde_finder *sonde_finder_new(void)
{
    return sonde_allocate(1, sizeof(struct sonde_finder));
}

void sonde_finder_free(struct sonde_finder *finder)
{
    if (!finder)
        return;
    for (size_t i = 0; i < finder->objects.count; i++)
        sonde_object_free(finder->objects.items[i]);
    for (size_t i = 0; i < finder->sources.count; i++) {
        sonde_buffer_free(&finder->sources.items[i].text);
        free(finder->sources.items[i].lines.items);
    }
    sonde_interner_free(&finder->lookups);
    sonde_interner_free(&finder->warnings);
    sonde_interner_free(&finder->texts);
    sonde_interner_free(&finder->source_paths);
    free(finder->objects.items);
    free(finder->offered.items);
    free(finder->perf_maps.items);
    sonde_map_free(&finder->perf_map_of_pid);
    free(finder->results.items);
    free(finder->sources.items);
    sonde_given_files_free(&finder->unopened);
    free(finder->sysroot);
    free(finder);
}

/* The user did not name a folder's files, so a bad one among them gets a warning and no error. */
static bool offer(struct sonde_finder *finder, const struct sonde_given_file *file,
                  struct sonde_error *error)
{
    struct sonde_error cause;
    struct sonde_object *object = sonde_object_open(finder, file->path, &cause);
    if (!object && !file->is_from_folder)
        return sonde_fail(error, "%s", cause.message);
    if (!object) {
        sonde_finder_warn(finder, "A file was passed over: %s.", cause.message);
        return true;
    }
    object->is_given = true;
    object->is_from_folder = file->is_from_folder;
    object->has_address = file->has_address;
    object->address = file->address;
    sonde_finder_offer(finder, object);
    return true;
}

void sonde_finder_offer(struct sonde_finder *finder, struct sonde_object *object)
{
    if (object->is_perf_map)
        SONDE_APPEND(finder->perf_maps, object);
    else
        SONDE_APPEND(finder->offered, object);
}

bool sonde_finder_add_file(struct sonde_finder *finder, const char *argument,
                           struct sonde_error *error)
{
    struct sonde_given_files files = {0};
    bool is_well = sonde_expand_given(&argument, 1, &files, error);
    for (size_t i = 0; i < files.count && is_well; i++) {
        /* A distribution has thousands, and each takes a program to expand. */
        if (files.items[i].is_from_folder && sonde_is_compressed_module(files.items[i].path)) {
            SONDE_APPEND(finder->unopened, files.items[i]);
            files.items[i].path = NULL;
        } else {
            is_well = offer(finder, &files.items[i], error);
        }
    }
    sonde_given_files_free(&files);
    return is_well;
}

bool sonde_finder_has_given(const struct sonde_finder *finder)
{
    for (size_t i = 0; i < finder->offered.count; i++)
        if (finder->offered.items[i]->is_given)
            return true;
    return finder->unopened.count > 0;
}

static struct sonde_object *find_perf_map(struct sonde_finder *finder, int64_t pid)
{
    for (size_t i = 0; i < finder->perf_maps.count; i++)
        if (finder->perf_maps.items[i]->pid == pid)
            return finder->perf_maps.items[i];
    char *path =
        sonde_format("%s/tmp/perf-%" PRId64 ".map", finder->sysroot ? finder->sysroot : "", pid);
    struct sonde_object *map = finder->sysroot ? sonde_object_open(finder, path, NULL) : NULL;
    free(path);
    return map;
}

struct sonde_object *sonde_finder_perf_map(struct sonde_finder *finder, int64_t pid)
{
    if (!finder->perf_maps.count && !finder->sysroot)
        return NULL;
    if (!sonde_map_find(&finder->perf_map_of_pid, (uint64_t)pid))
        *sonde_map_at(&finder->perf_map_of_pid, (uint64_t)pid) =
            (uintptr_t)sonde_put_to_use(find_perf_map(finder, pid), NULL);
    return (struct sonde_object *)(uintptr_t)*sonde_map_at(&finder->perf_map_of_pid, (uint64_t)pid);
}

void sonde_finder_set_sysroot(struct sonde_finder *finder, const char *folder)
{
    free(finder->sysroot);
    finder->sysroot = folder ? sonde_format("%s", folder) : NULL;
}

void sonde_finder_set_kernel_text(struct sonde_finder *finder, uint64_t start, uint64_t size)
{
    finder->kernel_text = start;
    finder->kernel_text_size = size;
}

void sonde_finder_keep_warning(struct sonde_finder *finder, char *text)
{
    sonde_intern(&finder->warnings, text, strlen(text));
    free(text);
}

const char *sonde_finder_warning(struct sonde_finder *finder, size_t index)
{
    if (index >= finder->warnings.count)
        sonde_explain_kernel_miss(finder);
    return index < finder->warnings.count ? finder->warnings.items[index].text : NULL;
}

/* "_cat", "cat.elf" and "cat.nm" all stand for "cat"; xv6's build makes the first. */
static bool stands_for(const char *file, const char *path)
{
    const char *own = sonde_base_name(file), *name = sonde_base_name(path);
    size_t length = strlen(name);
    own += own[0] == '_' && name[0] != '_';
    return length && strncmp(own, name, length) == 0 && (!own[length] || own[length] == '.');
}

/* Of two files that stand for a path, one that was chosen is best, then one with code, and then
 * one of its very name. */
static unsigned merit(const struct sonde_object *object, const char *path)
{
    bool has_name = strcmp(sonde_base_name(object->name), sonde_base_name(path)) == 0;
    return 4 * !object->is_from_folder + 2 * sonde_elf_has_code(&object->elf) + has_name;
}

struct sonde_object *sonde_better_named(struct sonde_object *best, struct sonde_object *next,
                                        const char *path)
{
    bool is_better =
        stands_for(next->name, path) && (!best || merit(next, path) > merit(best, path));
    return is_better ? next : best;
}

bool sonde_has_identity(struct sonde_object *object, const char *build_id)
{
    return strcmp(sonde_object_identity(object), build_id) == 0;
}

/* Passes a candidate on, unless its build ID shows it to be another build. */
static struct sonde_object *check(struct sonde_wanted *wanted, struct sonde_object *candidate)
{
    if (!candidate || !*wanted->build_id || sonde_has_identity(candidate, wanted->build_id))
        return candidate;
    wanted->refused = wanted->refused ? wanted->refused : candidate;
    return NULL;
}

void sonde_warn_of_refusal(const struct sonde_wanted *wanted, struct sonde_object *object)
{
    sonde_finder_warn(wanted->finder,
                      "Refused %s: its build ID %s does not match the recording's %s for %s.",
                      object->path, sonde_object_identity(object), wanted->build_id,
                      wanted->path ? wanted->path : "the kernel");
}

static struct sonde_object *offered_by_identity(const struct sonde_wanted *wanted, bool needs_code)
{
    for (size_t i = 0; i < wanted->finder->offered.count && *wanted->build_id; i++) {
        struct sonde_object *object = wanted->finder->offered.items[i];
        if (sonde_has_identity(object, wanted->build_id) &&
            (!needs_code || sonde_elf_has_code(&object->elf)))
            return object;
    }
    return NULL;
}

/* The exact path is best. With a build ID to go by, only listings are taken by name. */
static struct sonde_object *offered_by_name(const struct sonde_wanted *wanted)
{
    struct sonde_object *best = NULL;
    for (size_t i = 0; i < wanted->finder->offered.count; i++) {
        struct sonde_object *object = wanted->finder->offered.items[i];
        if (*wanted->build_id && !object->is_listing)
            continue;
        if (strcmp(object->name, wanted->path) == 0)
            return object;
        if (object->is_given)
            best = sonde_better_named(best, object, wanted->path);
    }
    return best;
}

/* FILE@ADDRESS says what lies there, whatever its name. */
static struct sonde_object *offered_by_address(const struct sonde_wanted *wanted)
{
    const struct sonde_placement *placement = wanted->placement;
    for (size_t i = 0; i < wanted->finder->offered.count && placement; i++) {
        struct sonde_object *object = wanted->finder->offered.items[i];
        uint64_t own;
        if (object->has_address && (object->is_listing || !*wanted->build_id) &&
            (object->address - placement->start < placement->size ||
             sonde_object_unmove(object, placement->start, &own) ||
             sonde_object_unmove(object, placement->start + placement->size - 1, &own) ||
             (object->address < placement->start && placement->has_file_offset &&
              placement->start - object->address == placement->file_offset)))
            return object;
    }
    return NULL;
}

static bool has_same_code(const struct sonde_object *one, const struct sonde_object *other)
{
    bool has_code = false;
    for (size_t i = 0; i < one->elf.section_count; i++) {
        const struct sonde_elf_section *section = &one->elf.sections[i];
        if (!(section->flags & SONDE_SECTION_IS_CODE) || !section->bytes)
            continue;
        struct sonde_bytes code = sonde_object_code(other, section->address, section->size);
        if (sonde_bytes_left(&code) != section->size ||
            memcmp(code.at, section->bytes, section->size) != 0)
            return false;
        has_code = true;
    }
    return has_code && one->code_start == other->code_start && one->code_end == other->code_end;
}

/* A hash changes when a file is stripped. A given file with the very same code is still the same
 * build, and wins over the one that was found. */
static struct sonde_object *given_with_same_code(const struct sonde_wanted *wanted,
                                                 struct sonde_object *found)
{
    for (size_t i = 0; i < wanted->finder->offered.count && found && !found->is_given; i++) {
        struct sonde_object *object = wanted->finder->offered.items[i];
        if (object->is_given && !object->elf.build_id[0] && !found->elf.build_id[0] &&
            has_same_code(object, found)) {
            memcpy(object->identity, sonde_object_identity(found), sizeof object->identity);
            return object;
        }
    }
    return found;
}

static void open_modules_for(const struct sonde_wanted *wanted)
{
    struct sonde_given_files *files = &wanted->finder->unopened;
    for (size_t i = files->count; i-- > 0;) {
        if (!stands_for(files->items[i].path, wanted->path))
            continue;
        offer(wanted->finder, &files->items[i], NULL);
        free(files->items[i].path);
        files->items[i] = files->items[--files->count];
    }
}

static struct sonde_object *in_sysroot(struct sonde_wanted *wanted)
{
    /* SerenityOS names some libraries without their folder. */
    static const char *const folders[] = {"", "usr/lib/", "lib/"};
    static const char *const endings[] = {"", ".xz", ".gz", ".zst"};
    const char *sysroot = wanted->finder->sysroot, *path = wanted->path;
    struct sonde_object *found = NULL;
    if (!sysroot || !path || strstr(path, "../"))
        return NULL;
    for (size_t i = 0; i < (strchr(path, '/') ? 1 : SONDE_COUNT(folders)); i++)
        for (size_t k = 0; k < SONDE_COUNT(endings) && !found; k++)
            found =
                check(wanted, sonde_object_try(wanted->finder,
                                               sonde_format("%s/%s%s%s", sysroot, folders[i],
                                                            path + (*path == '/'), endings[k])));
    return found;
}

/* A file that only shares a path or a cache entry with the guest's needs the right build ID. */
static struct sonde_object *proven(struct sonde_wanted *wanted, char *path)
{
    if (*wanted->build_id)
        return check(wanted, sonde_object_try(wanted->finder, path));
    free(path);
    return NULL;
}

/* A kernel that ran with only a listing is known by that. */
static struct sonde_object *cached_listing(struct sonde_wanted *wanted)
{
    char *path = strlen(wanted->build_id) == SONDE_LISTING_ID_LENGTH
                     ? sonde_cache_path(wanted->build_id, false)
                     : NULL;
    struct sonde_object *object = path ? sonde_object_open(wanted->finder, path, NULL) : NULL;
    free(path);
    return check(wanted, object);
}

static struct sonde_object *search(struct sonde_wanted *wanted)
{
    const char *id = wanted->build_id, *path = wanted->path;
    struct sonde_object *found = offered_by_identity(wanted, true);
    if (!found && path && !*id)
        found = offered_by_name(wanted);
    if (!found && !*id)
        found = offered_by_address(wanted);
    found = found ? found : proven(wanted, sonde_cache_path(id, false));
    found = found ? found : in_sysroot(wanted);
    if (!found && path && *path == '/')
        found = proven(wanted, sonde_format("%s", path));
    found = found ? found : offered_by_identity(wanted, false);
    found = found ? found : proven(wanted, sonde_cache_path(id, true));
    found = found ? found : proven(wanted, sonde_system_debug_path(wanted->finder->sysroot, id));
    found = found ? found : proven(wanted, sonde_system_debug_path("", id));
    return found ? given_with_same_code(wanted, found) : cached_listing(wanted);
}

void sonde_name_by_listing(struct sonde_object *object, struct sonde_object *listing)
{
    if (!object->has_read_symbols && listing->code_start < object->code_end &&
        object->code_start < listing->code_end)
        object->listing = sonde_put_to_use(listing, NULL);
}

struct sonde_object *sonde_search_for(struct sonde_wanted *wanted)
{
    if (wanted->path)
        open_modules_for(wanted);
    struct sonde_object *found = search(wanted), *listing = NULL;
    if (wanted->path && *wanted->build_id && !(found && found->is_given) &&
        !(listing = offered_by_name(wanted)))
        listing = offered_by_address(wanted);
    if (found && listing)
        sonde_name_by_listing(found, listing);
    return sonde_put_to_use(found ? found : listing, wanted->path ? wanted->path : "kernel");
}

struct sonde_object *sonde_put_to_use(struct sonde_object *object, const char *guest_path)
{
    if (!object || object->is_used)
        return object;
    object->is_used = true;
    if (guest_path && !object->is_given && !object->is_packed) {
        free(object->name);
        object->name = sonde_format("%s", guest_path);
    }
    sonde_find_debug_file(object);
    return object;
}

/* Warns of each given file that has this object's name and another build ID. */
static bool refuse_given_files(const struct sonde_wanted *wanted)
{
    bool has_refused = false;
    if (!*wanted->build_id || offered_by_identity(wanted, false))
        return false;
    for (size_t i = 0; i < wanted->finder->offered.count; i++) {
        struct sonde_object *object = wanted->finder->offered.items[i];
        if (object->is_given && !object->is_listing && stands_for(object->name, wanted->path)) {
            sonde_warn_of_refusal(wanted, object);
            has_refused = true;
        }
    }
    return has_refused;
}

void sonde_warn_of_mismatch(const struct sonde_object *object, const char *program)
{
    sonde_finder_warn(object->finder,
                      "%s was not used for %s: no build ID shows that they are the same, and their "
                      "names differ. If they are, rename it, or give it as %s@ADDRESS.",
                      object->path, program, object->path);
}

/* A file under another name may have been meant too, if nothing else turned up. */
static void explain_absence(struct sonde_wanted *wanted)
{
    const char *id = wanted->build_id;
    for (size_t i = 0; i < wanted->finder->offered.count; i++) {
        struct sonde_object *object = wanted->finder->offered.items[i];
        if (object->is_given && !object->is_from_folder && !object->is_used &&
            sonde_object_fits(object, wanted->placement))
            wanted->refused = object;
    }
    if (wanted->refused && *id && !wanted->refused->is_listing)
        sonde_warn_of_refusal(wanted, wanted->refused);
    else if (wanted->refused)
        sonde_warn_of_mismatch(wanted->refused, wanted->path);
    else
        sonde_finder_warn(wanted->finder, "No symbols for %s%s%s%s: %s.", wanted->path,
                          *id ? " (build ID " : "", id, *id ? ")" : "",
                          sonde_finder_has_given(wanted->finder)
                              ? "it is none of the files that were given"
                              : "give it with --elf or --sysroot");
}

struct sonde_object **sonde_lookup_result(const struct sonde_wanted *wanted, bool *is_new)
{
    struct sonde_finder *finder = wanted->finder;
    char *key = sonde_format("%s %s", wanted->build_id, wanted->path ? wanted->path : "");
    uint32_t id = sonde_intern(&finder->lookups, key, strlen(key));
    free(key);
    *is_new = id >= finder->results.count;
    return SONDE_AT(finder->results, id);
}

struct sonde_object *sonde_finder_object(struct sonde_finder *finder, const char *guest_path,
                                         const char *build_id,
                                         const struct sonde_placement *placement)
{
    const char *region = strstr(guest_path, ": .");
    char *path =
        sonde_duplicate(guest_path, region ? (size_t)(region - guest_path) : strlen(guest_path));
    struct sonde_wanted wanted = {finder, path, build_id ? build_id : "", placement, NULL};
    bool is_new;
    struct sonde_object **answer = sonde_lookup_result(&wanted, &is_new);
    bool names_a_file = *path && *path != '['; /* unlike "[vdso]" */
    if (is_new && (names_a_file || *wanted.build_id)) {
        *answer = sonde_search_for(&wanted);
        if (!refuse_given_files(&wanted) && !*answer)
            explain_absence(&wanted);
    }
    free(path);
    return *answer;
}
