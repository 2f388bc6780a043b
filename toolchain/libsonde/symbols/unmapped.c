/* Places addresses that no mapping covers: a kernel's, and those of programs under a kernel that
 * records no mappings. */
#include "symbols/internal.h"

#include <inttypes.h>
#include <stdio.h>

/* From here up, an address is a kernel's on every 32-bit system, and on xv6. */
static const uint64_t LOWEST_KERNEL_ADDRESS = 0x80000000;

/* A file's code may have gaps: a higher-half kernel's boot code lies below all its programs, and
 * the segment that holds code may hold data too. */
static bool has_code_at(struct sonde_object *object, uint64_t address)
{
    return sonde_object_spans(object, address) &&
           (object->elf.section_count == 0 || sonde_elf_code_section(&object->elf, address));
}

/* A file that was given with an address may also run where it was linked, as boot code does. */
static bool covers(struct sonde_object *object, uint64_t address, struct sonde_place *place)
{
    uint64_t own;
    if (!sonde_object_unmove(object, address, &own) || !has_code_at(object, own)) {
        own = address;
        if (object->elf.type == SONDE_ELF_RELOCATABLE || !has_code_at(object, own))
            return false;
    }
    *place = (struct sonde_place){object, own};
    return true;
}

/* A kernel has been moved if its code lies wholly elsewhere, and is of the recorded size. */
static bool kernel_covers(struct sonde_object *kernel, uint64_t address, struct sonde_place *place)
{
    enum {
        SLACK = 4096
    };
    uint64_t start = kernel->finder->kernel_text, size = kernel->finder->kernel_text_size;
    bool has_size = kernel->code_end - kernel->code_start - size + SLACK <= 2 * SLACK;
    bool is_moved = size && has_size && !kernel->has_address &&
                    (kernel->code_end <= start || kernel->code_start >= start + size ||
                     kernel->elf.type == SONDE_ELF_SHARED);
    return covers(kernel, is_moved ? address - start + kernel->code_start : address, place);
}

/* The given files that cover an address. */
struct candidates {
    struct sonde_place best;
    size_t count;
};

/* A file that was named beats one from a folder, and a program beats its own debug file. */
static void add_candidate(struct candidates *candidates, struct sonde_place place)
{
    const struct sonde_object *best = candidates->best.object, *next = place.object;
    int order = !best ? 1
                : best->is_from_folder != next->is_from_folder
                    ? SONDE_COMPARE(best->is_from_folder, next->is_from_folder)
                    : SONDE_COMPARE(sonde_elf_has_code(&next->elf), sonde_elf_has_code(&best->elf));
    if (order > 0)
        *candidates = (struct candidates){place, 1};
    else if (order == 0)
        candidates->count++;
}

static bool settle_on(struct sonde_place chosen, struct sonde_place *place)
{
    *place = chosen;
    return sonde_put_to_use(chosen.object, NULL) != NULL;
}

/* Warns of a given kernel of another build. A given listing cannot be checked, and names the code.
 */
static void check_given_kernels(const struct sonde_wanted *wanted, struct sonde_object *found)
{
    struct sonde_finder *finder = wanted->finder;
    for (size_t i = 0; i < finder->offered.count && found && !found->is_given; i++) {
        struct sonde_object *object = finder->offered.items[i];
        if (!object->is_given || object->is_from_folder || object->code_start >= found->code_end ||
            object->code_end <= found->code_start)
            continue;
        if (object->is_listing)
            sonde_name_by_listing(found, object);
        else if (!sonde_has_identity(object, wanted->build_id))
            sonde_warn_of_refusal(wanted, object);
        return;
    }
}

static bool place_in_given_kernel(const struct sonde_wanted *wanted, bool is_found,
                                  uint64_t address, struct sonde_place *place)
{
    struct sonde_finder *finder = wanted->finder;
    struct candidates candidates = {0};
    for (size_t i = 0; i < finder->offered.count; i++) {
        struct sonde_object *object = finder->offered.items[i];
        struct sonde_place covering;
        if (!object->is_given || !kernel_covers(object, address, &covering))
            continue;
        /* Beside the kernel, only a file with a stated address, such as a module, runs in it. */
        bool is_stated = object->has_address && (is_found || object != finder->offered.items[0]);
        if (is_stated || (!is_found && (!*wanted->build_id || object->is_listing))) {
            add_candidate(&candidates, covering);
        } else if (!is_found && !object->is_from_folder && !finder->has_refused_kernel) {
            sonde_warn_of_refusal(wanted, object);
            finder->has_refused_kernel = true;
        }
    }
    struct sonde_object *best = candidates.best.object;
    return best && (candidates.count == 1 || !best->is_from_folder) &&
           settle_on(candidates.best, place);
}

bool sonde_finder_place_kernel(struct sonde_finder *finder, const char *build_id, uint64_t address,
                               struct sonde_place *place)
{
    struct sonde_wanted wanted = {.finder = finder, .build_id = build_id ? build_id : ""};
    /* No file can be checked against a listing, so a given one wins. */
    if (strlen(wanted.build_id) == SONDE_LISTING_ID_LENGTH &&
        place_in_given_kernel(&(struct sonde_wanted){.finder = finder, .build_id = ""}, false,
                              address, place)) {
        finder->kernel = place->object;
        return true;
    }
    bool is_new;
    struct sonde_object **answer = sonde_lookup_result(&wanted, &is_new);
    if (is_new) {
        snprintf(finder->kernel_id, sizeof finder->kernel_id, "%s", wanted.build_id);
        *answer = sonde_search_for(&wanted);
        check_given_kernels(&wanted, *answer);
    }
    if (!(*answer && kernel_covers(*answer, address, place)) &&
        !place_in_given_kernel(&wanted, *answer && (*answer)->is_given, address, place))
        return false;
    if (!finder->kernel)
        finder->kernel = place->object;
    return true;
}

void sonde_finder_note_kernel_miss(struct sonde_finder *finder, uint64_t address)
{
    if (!finder->has_kernel_miss)
        finder->kernel_miss = address;
    finder->has_kernel_miss = true;
}

void sonde_explain_kernel_miss(struct sonde_finder *finder)
{
    if (!finder->has_kernel_miss || finder->kernel || finder->has_refused_kernel)
        return;
    const char *id = finder->kernel_id;
    const struct sonde_object *first = finder->offered.count ? finder->offered.items[0] : NULL;
    for (size_t i = 0; i < finder->results.count && first && first->is_used; i++)
        if (finder->results.items[i] == first &&
            !(*id && sonde_has_identity(finder->results.items[i], id)))
            first = NULL; /* it is a program */
    if (first && first->is_given && !first->is_from_folder)
        sonde_finder_warn(finder,
                          "The kernel ran at addresses such as 0x%" PRIx64
                          ", which lie outside %s. "
                          "If that is the kernel, say where it was loaded, as %s@ADDRESS.",
                          finder->kernel_miss, first->path, first->path);
    else
        sonde_finder_warn(finder, "No symbols for the kernel%s%s%s: %s.", *id ? " (build ID " : "",
                          id, *id ? ")" : "",
                          sonde_finder_has_given(finder) ? "it is none of the files that were given"
                                                         : "give it with --elf");
}

static bool is_a_kernel(const struct sonde_object *object)
{
    const char *name = sonde_base_name(object->name);
    return object == object->finder->kernel || object->code_start >= LOWEST_KERNEL_ADDRESS ||
           sonde_starts_with(name, "System.map") || sonde_starts_with(name, "kallsyms");
}

/* Nothing but its name, or an address that was stated, ties a program to a process with a name. */
static bool may_serve(const struct sonde_object *object, const char *executable)
{
    return !executable || object->has_address || is_a_kernel(object);
}

bool sonde_finder_place_unmapped(struct sonde_finder *finder, const char *executable,
                                 uint64_t address, struct sonde_place *place)
{
    struct candidates candidates = {0};
    struct sonde_object *named = NULL, *other_program = NULL;
    struct sonde_place covering;
    for (size_t i = 0; i < finder->offered.count; i++) {
        struct sonde_object *object = finder->offered.items[i];
        if (!object->is_given)
            continue;
        if (executable)
            named = sonde_better_named(named, object, executable);
        if (!covers(object, address, &covering))
            continue;
        if (may_serve(object, executable))
            add_candidate(&candidates, covering);
        else if (!object->is_from_folder && !object->is_used)
            other_program = object;
    }
    if (named && covers(named, address, &covering))
        return settle_on(covering, place);
    if (candidates.count == 1)
        return settle_on(candidates.best, place);
    if (other_program && !named)
        sonde_warn_of_mismatch(other_program, executable);
    return false;
}
