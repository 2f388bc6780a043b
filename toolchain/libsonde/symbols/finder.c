/* Decides which file on this machine stands for each object that a recording names. */
#include "format.h"
#include "symbols/internal.h"

/* From here up, an address is a kernel's on every 32-bit system, and on xv6. */
static const uint64_t KERNEL_TERRITORY = 0x80000000;

/* What a recording says of an object. */
struct wanted {
    struct sonde_finder *finder;
    const char *path;     /* NULL for the kernel */
    const char *build_id; /* "" if it is not known */
    const struct sonde_placement *placement;
    struct sonde_object *refused;
};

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
    sonde_interner_free(&finder->questions);
    sonde_interner_free(&finder->warnings);
    sonde_interner_free(&finder->texts);
    sonde_interner_free(&finder->source_paths);
    free(finder->objects.items);
    free(finder->offered.items);
    free(finder->answers.items);
    free(finder->sources.items);
    free(finder->sysroot);
    free(finder);
}

bool sonde_finder_add_file(struct sonde_finder *finder, const char *path, struct sonde_error *error)
{
    struct sonde_object *object = sonde_object_open(finder, path, error);
    if (!object)
        return false;
    object->is_given = true;
    SONDE_APPEND(finder->offered, object);
    return true;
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

const char *sonde_finder_warning(const struct sonde_finder *finder, size_t index)
{
    return index < finder->warnings.count ? finder->warnings.items[index].text : NULL;
}

/* "_cat", "cat.elf" and "cat.nm" all stand for "cat"; xv6's build makes the first. */
static bool stands_for(const struct sonde_object *object, const char *path)
{
    const char *own = sonde_base_name(object->name), *name = sonde_base_name(path);
    size_t length = strlen(name);
    own += own[0] == '_' && name[0] != '_';
    return length && strncmp(own, name, length) == 0 && (!own[length] || own[length] == '.');
}

/* Of two files that stand for a path, one with code is better, and then one of its very name. */
static unsigned merit(const struct sonde_object *object, const char *path)
{
    bool has_name = strcmp(sonde_base_name(object->name), sonde_base_name(path)) == 0;
    return 2 * sonde_elf_has_code(&object->elf) + has_name;
}

static struct sonde_object *better_named(struct sonde_object *best, struct sonde_object *next,
                                         const char *path)
{
    bool is_better = stands_for(next, path) && (!best || merit(next, path) > merit(best, path));
    return is_better ? next : best;
}

static bool has_identity(struct sonde_object *object, const char *build_id)
{
    return !object->is_listing && strcmp(sonde_object_identity(object), build_id) == 0;
}

/* Passes a candidate on, unless its build ID shows it to be another build. */
static struct sonde_object *check(struct wanted *wanted, struct sonde_object *candidate)
{
    if (!candidate || !*wanted->build_id || has_identity(candidate, wanted->build_id))
        return candidate;
    wanted->refused = wanted->refused ? wanted->refused : candidate;
    return NULL;
}

static void warn_of_refusal(const struct wanted *wanted, struct sonde_object *object)
{
    sonde_finder_warn(wanted->finder,
                      "Refused %s: its build ID %s does not match the recording's %s for %s.",
                      object->path, sonde_object_identity(object), wanted->build_id,
                      wanted->path ? wanted->path : "the kernel");
}

static struct sonde_object *offered_by_identity(const struct wanted *wanted, bool needs_code)
{
    for (size_t i = 0; i < wanted->finder->offered.count && *wanted->build_id; i++) {
        struct sonde_object *object = wanted->finder->offered.items[i];
        if (has_identity(object, wanted->build_id) &&
            (!needs_code || sonde_elf_has_code(&object->elf)))
            return object;
    }
    return NULL;
}

/* The exact path is best. With a build ID to go by, only listings are taken by name. */
static struct sonde_object *offered_by_name(const struct wanted *wanted)
{
    struct sonde_object *best = NULL;
    for (size_t i = 0; i < wanted->finder->offered.count; i++) {
        struct sonde_object *object = wanted->finder->offered.items[i];
        if (*wanted->build_id && !object->is_listing)
            continue;
        if (strcmp(object->name, wanted->path) == 0)
            return object;
        if (object->is_given)
            best = better_named(best, object, wanted->path);
    }
    return best;
}

static struct sonde_object *offered_by_extent(const struct wanted *wanted)
{
    for (size_t i = 0; i < wanted->finder->offered.count; i++) {
        struct sonde_object *object = wanted->finder->offered.items[i];
        if (object->is_given && !object->is_used && (object->is_listing || !*wanted->build_id) &&
            sonde_object_fits(object, wanted->placement)) {
            sonde_finder_warn(wanted->finder, "Took %s for %s, by its size and place alone.",
                              object->path, wanted->path);
            return object;
        }
    }
    return NULL;
}

static struct sonde_object *in_sysroot(struct wanted *wanted)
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

/* A file that only shares a path or a cache entry with the guest's must prove itself. */
static struct sonde_object *proven(struct wanted *wanted, char *path)
{
    if (*wanted->build_id)
        return check(wanted, sonde_object_try(wanted->finder, path));
    free(path);
    return NULL;
}

static struct sonde_object *search(struct wanted *wanted)
{
    const char *id = wanted->build_id, *path = wanted->path;
    struct sonde_object *found = offered_by_identity(wanted, true);
    if (!found && path && !*id)
        found = offered_by_name(wanted);
    found = found ? found : proven(wanted, sonde_cache_path(id, false));
    found = found ? found : in_sysroot(wanted);
    if (!found && path && *path == '/')
        found = proven(wanted, sonde_format("%s", path));
    found = found ? found : offered_by_identity(wanted, false);
    found = found ? found : proven(wanted, sonde_cache_path(id, true));
    found = found ? found : proven(wanted, sonde_system_debug_path(wanted->finder->sysroot, id));
    found = found ? found : proven(wanted, sonde_system_debug_path("", id));
    if (!found && path)
        found = offered_by_name(wanted);
    return found || !path ? found : offered_by_extent(wanted);
}

static struct sonde_object *put_to_use(struct sonde_object *object, const char *guest_path)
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

/* Whoever gave a file for this object must hear that it was not used. */
static bool refuse_given_files(const struct wanted *wanted)
{
    bool has_refused = false;
    if (!*wanted->build_id || offered_by_identity(wanted, false))
        return false;
    for (size_t i = 0; i < wanted->finder->offered.count; i++) {
        struct sonde_object *object = wanted->finder->offered.items[i];
        if (object->is_given && !object->is_listing && stands_for(object, wanted->path)) {
            warn_of_refusal(wanted, object);
            has_refused = true;
        }
    }
    return has_refused;
}

static void warn_of_absence(const struct wanted *wanted)
{
    const char *id = wanted->build_id;
    sonde_finder_warn(wanted->finder, "No symbols for %s%s%s%s: give it with --elf%s.",
                      wanted->path ? wanted->path : "the kernel", *id ? " (build ID " : "", id,
                      *id ? ")" : "", wanted->path ? " or --sysroot" : "");
}

/* A file under another name may have been meant too, if nothing else turned up. */
static void explain_absence(struct wanted *wanted)
{
    for (size_t i = 0; i < wanted->finder->offered.count && *wanted->build_id; i++) {
        struct sonde_object *object = wanted->finder->offered.items[i];
        if (object->is_given && !object->is_listing && !object->is_used &&
            sonde_object_fits(object, wanted->placement))
            wanted->refused = object;
    }
    if (wanted->refused)
        warn_of_refusal(wanted, wanted->refused);
    else
        warn_of_absence(wanted);
}

/* Where the answer to a question is kept. The pointer holds until the next question. */
static struct sonde_object **answer_to(const struct wanted *wanted, bool *is_new)
{
    struct sonde_finder *finder = wanted->finder;
    char *question = sonde_format("%s %s", wanted->build_id, wanted->path ? wanted->path : "");
    uint32_t id = sonde_intern(&finder->questions, question, strlen(question));
    free(question);
    *is_new = id >= finder->answers.count;
    return SONDE_AT(finder->answers, id);
}

struct sonde_object *sonde_finder_object(struct sonde_finder *finder, const char *guest_path,
                                         const char *build_id,
                                         const struct sonde_placement *placement)
{
    const char *region = strstr(guest_path, ": .");
    char *path =
        sonde_duplicate(guest_path, region ? (size_t)(region - guest_path) : strlen(guest_path));
    struct wanted wanted = {finder, path, build_id ? build_id : "", placement, NULL};
    bool is_new;
    struct sonde_object **answer = answer_to(&wanted, &is_new);
    bool names_a_file = *path && *path != '['; /* unlike "[vdso]" */
    if (is_new && (names_a_file || *wanted.build_id)) {
        bool has_refused = refuse_given_files(&wanted);
        *answer = put_to_use(search(&wanted), path);
        if (!*answer && !has_refused)
            explain_absence(&wanted);
    }
    free(path);
    return *answer;
}

static bool covers(const struct sonde_object *object, uint64_t address)
{
    return object->elf.type != SONDE_ELF_RELOCATABLE && sonde_object_spans(object, address);
}

static bool place_in(struct sonde_object *object, uint64_t address, struct sonde_place *place)
{
    *place = (struct sonde_place){put_to_use(object, NULL), address};
    return object != NULL;
}

/* A kernel has been moved if its code lies wholly elsewhere, and is of the recorded size. */
static uint64_t kernel_address(const struct sonde_object *kernel, uint64_t address)
{
    enum {
        SLACK = 4096
    };
    uint64_t start = kernel->finder->kernel_text, size = kernel->finder->kernel_text_size;
    bool has_size = kernel->code_end - kernel->code_start - size + SLACK <= 2 * SLACK;
    bool is_moved = size && has_size &&
                    (kernel->code_end <= start || kernel->code_start >= start + size ||
                     kernel->elf.type == SONDE_ELF_SHARED);
    return is_moved ? address - start + kernel->code_start : address;
}

/* Warns of a given kernel that is another build; and takes one that cannot be checked. */
static struct sonde_object *given_kernel(const struct wanted *wanted, uint64_t address,
                                         bool is_found)
{
    struct sonde_object *best = NULL;
    for (size_t i = 0; i < wanted->finder->offered.count; i++) {
        struct sonde_object *object = wanted->finder->offered.items[i];
        if (!object->is_given || !covers(object, kernel_address(object, address)))
            continue;
        if (*wanted->build_id && !object->is_listing) {
            if (!has_identity(object, wanted->build_id))
                warn_of_refusal(wanted, object);
        } else if (!is_found && (!best || !sonde_elf_has_code(&best->elf))) {
            best = object;
        }
    }
    return best;
}

bool sonde_finder_place_kernel(struct sonde_finder *finder, const char *build_id, uint64_t address,
                               struct sonde_place *place)
{
    struct wanted wanted = {.finder = finder, .build_id = build_id ? build_id : ""};
    bool is_new;
    struct sonde_object **answer = answer_to(&wanted, &is_new);
    if (is_new)
        *answer = put_to_use(search(&wanted), "kernel");
    bool is_found = *answer && covers(*answer, kernel_address(*answer, address));
    struct sonde_object *given = given_kernel(&wanted, address, is_found);
    struct sonde_object *kernel = is_found ? *answer : given;
    if (kernel)
        kernel->is_kernel = true;
    else if (is_new && !*answer && address != SONDE_HIDDEN_ADDRESS)
        warn_of_absence(&wanted);
    return place_in(kernel, kernel ? kernel_address(kernel, address) : address, place);
}

bool sonde_finder_place_unmapped(struct sonde_finder *finder, const char *executable,
                                 uint64_t address, struct sonde_place *place)
{
    struct sonde_object *named = NULL, *only = NULL;
    size_t covering = 0;
    for (size_t i = 0; i < finder->offered.count; i++) {
        struct sonde_object *object = finder->offered.items[i];
        if (!object->is_given || !covers(object, address))
            continue;
        if (executable)
            named = better_named(named, object, executable);
        /* A debug file is only its program over again. */
        if (!only || sonde_elf_has_code(&object->elf)) {
            covering += !only || sonde_elf_has_code(&only->elf);
            only = object;
        }
    }
    if (named)
        return place_in(named, address, place);
    if (covering != 1)
        return false;
    if (executable && *executable && !only->is_kernel && only->code_start < KERNEL_TERRITORY)
        sonde_finder_warn(finder, "Took %s for %s, by its addresses alone.", only->path,
                          executable);
    return place_in(only, address, place);
}
