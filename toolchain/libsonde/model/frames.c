/* Turns addresses into frames, functions and source lines. */
#include "model/hiding.h"
#include "model/sum.h"
#include "unwind/unwind.h"

#include <inttypes.h>

enum {
    LONGEST_FILE_NAME = 255
};

static const char kernel_name[] = "[kernel]";

static const char *keep(struct sonde_profile *profile, const char *text)
{
    return sonde_keep_text(profile, text, strlen(text));
}

/* Within an object, each function has a label of its own. */
const struct sonde_function *sonde_adopt_function(struct sonde_profile *profile,
                                                  const struct sonde_function *wanted)
{
    const char *label = keep(profile, wanted->label), *object = keep(profile, wanted->object);
    const uintptr_t key[] = {(uintptr_t)label, (uintptr_t)object,
                             wanted->is_kernel * 2 + wanted->is_resolved};
    uint32_t index = sonde_intern(&profile->functions.keys, key, sizeof key);
    if (index < profile->functions.count)
        return profile->functions.items[index];
    struct sonde_function *function = sonde_arena_allocate(&profile->arena, sizeof *function);
    const char **aliases =
        sonde_arena_allocate(&profile->arena, (wanted->alias_count + 1) * sizeof *aliases);
    for (size_t i = 0; i < wanted->alias_count; i++)
        aliases[i] = keep(profile, wanted->aliases[i]);
    *function = *wanted;
    function->index = index;
    function->name = keep(profile, wanted->name);
    function->label = label;
    function->object = object;
    function->file = keep(profile, wanted->file);
    function->aliases = aliases;
    SONDE_APPEND(profile->functions, function);
    return function;
}

static const struct sonde_function *intern_by_name(struct sonde_profile *profile, const char *name,
                                                   const char *object, bool is_kernel,
                                                   bool is_resolved)
{
    return sonde_adopt_function(profile,
                                &(struct sonde_function){0, name, object, is_kernel, is_resolved,
                                                         .label = name, .file = ""});
}

const struct sonde_function *sonde_profile_intern_function(struct sonde_profile *profile,
                                                           const char *name, const char *object,
                                                           bool is_kernel)
{
    return intern_by_name(profile, name, object, is_kernel, true);
}

const struct sonde_function *sonde_unresolved_function(struct sonde_profile *profile,
                                                       const char *object, uint64_t address,
                                                       bool is_relative, bool is_kernel)
{
    /* Each address has a copy of the object's name, which an input may make as long as it likes. */
    bool is_whole_region = is_relative && *object == '[' && !address;
    char *name = is_whole_region ? sonde_format("%.*s", LONGEST_FILE_NAME, object)
                 : is_relative ? sonde_format("%.*s+0x%" PRIx64, LONGEST_FILE_NAME, object, address)
                               : sonde_format("0x%" PRIx64, address);
    const struct sonde_function *function = intern_by_name(profile, name, object, is_kernel, false);
    free(name);
    return function;
}

struct model_site sonde_site_of(struct sonde_profile *profile, struct model_process *process)
{
    const struct model_space *space = sonde_space_of(profile, process);
    struct sonde_object *perf_map =
        process ? sonde_finder_perf_map(profile->finder, process->shown.pid) : NULL;
    return (struct model_site){profile, space, !process, perf_map,
                               space->layout + sonde_hash_number((uintptr_t)perf_map)};
}

static bool is_generated(const struct model_site *site, uint64_t address)
{
    return site->perf_map && sonde_object_symbol(site->perf_map, address);
}

static struct model_mapping *code_mapping_at(const struct model_site *site, uint64_t address)
{
    struct model_mapping *mapping = sonde_space_find(site->space, address);
    return mapping && mapping->is_code ? mapping : NULL;
}

/* Whether an address outside every mapping may be looked for in the process's program. */
static bool may_guess_program(const struct model_site *site)
{
    return !site->is_kernel && !site->profile->maps_programs && !site->space->is_doubtful;
}

static bool is_hidden(const struct model_site *site, uint64_t address)
{
    return site->is_kernel && address == SONDE_HIDDEN_ADDRESS;
}

static bool locate_in_mapping(struct sonde_finder *finder, struct model_mapping *mapping,
                              uint64_t address, struct sonde_place *place)
{
    const struct sonde_profile_mapping *shown = &mapping->shown;
    struct sonde_placement placement = {shown->start, shown->size, shown->file_offset,
                                        shown->has_file_offset};
    if (!mapping->was_sought && (*shown->name || *shown->build_id))
        mapping->object = sonde_finder_object(finder, shown->name, shown->build_id, &placement);
    mapping->was_sought = true;
    place->object = mapping->object;
    return place->object &&
           sonde_object_translate(place->object, &placement, address, &place->address);
}

bool sonde_locate(const struct model_site *site, uint64_t address, struct sonde_place *place)
{
    struct sonde_profile *profile = site->profile;
    struct model_mapping *mapping = code_mapping_at(site, address);
    if (is_generated(site, address)) {
        *place = (struct sonde_place){site->perf_map, address};
        return true;
    }
    if (mapping)
        return locate_in_mapping(profile->finder, mapping, address, place);
    if (may_guess_program(site)) {
        const char *executable = site->space->executable;
        return sonde_finder_place_unmapped(
            profile->finder, executable && *executable ? executable : NULL, address, place);
    }
    const char *build_id = profile->facts.kernel_build_id;
    return site->is_kernel && !is_hidden(site, address) &&
           sonde_finder_place_kernel(profile->finder, *build_id ? build_id : NULL, address, place);
}

static const char *object_name(const struct model_site *site, const struct model_frame *frame)
{
    struct sonde_profile *profile = site->profile;
    if (frame->shown.mapping && !(site->perf_map && frame->place.object == site->perf_map)) {
        /* SerenityOS names a mapping "/usr/lib/libc.so: .text". */
        const char *name = frame->shown.mapping->name, *section = strstr(name, ": .");
        return sonde_file_name(
            profile, section ? sonde_keep_text(profile, name, (size_t)(section - name)) : name);
    }
    if (site->is_kernel)
        return kernel_name;
    return frame->place.object ? sonde_file_name(profile, sonde_object_path(frame->place.object))
                               : "";
}

static const struct sonde_function *find_function(const struct model_site *site,
                                                  struct model_frame *frame)
{
    struct sonde_profile *profile = site->profile;
    const struct sonde_profile_mapping *mapping = frame->shown.mapping;
    const char *object = object_name(site, frame);
    uint64_t address = frame->shown.address;
    if (is_hidden(site, address))
        return sonde_profile_intern_function(profile, kernel_name, kernel_name, true);
    const struct sonde_symbol *symbol =
        frame->place.object ? sonde_object_symbol(frame->place.object, frame->place.address) : NULL;
    if (symbol) {
        const struct sonde_function_names *names =
            sonde_object_function(frame->place.object, symbol);
        frame->is_in_part = symbol->is_part;
        return sonde_adopt_function(
            profile,
            &(struct sonde_function){0, names->name, object, site->is_kernel, true, names->label,
                                     names->file, names->aliases, names->alias_count});
    }
    /* In a stripped binary, the addresses of one function are named after its start. */
    uint64_t offset = frame->place.object ? sonde_offset_in_function(frame->place) : 0;
    if (offset > 0)
        address -= offset + frame->shown.is_return;
    else if (profile->facts.events[SONDE_COUNTED_STACK])
        address -= frame->shown.is_return; /* a trace's frames are the starts of functions */
    bool is_relative = mapping && *object;
    if (is_relative)
        address = address - mapping->start + mapping->file_offset;
    return sonde_unresolved_function(profile, object, address, is_relative, site->is_kernel);
}

struct model_frame *sonde_intern_frame(struct sonde_profile *profile, const void *key, size_t size)
{
    uint32_t index = sonde_intern(&profile->frames.keys, key, size);
    if (index == profile->frames.count) {
        struct model_frame *frame = sonde_arena_allocate(&profile->arena, sizeof *frame);
        frame->shown.index = index;
        SONDE_APPEND(profile->frames, frame);
    }
    return profile->frames.items[index];
}

const struct sonde_frame *sonde_frame_at(const struct model_site *site, uint64_t address,
                                         bool is_return)
{
    struct model_mapping *mapping = code_mapping_at(site, address - is_return);
    bool may_guess = !mapping && may_guess_program(site);
    const void *owner = is_generated(site, address - is_return) ? (const void *)site->perf_map
                        : may_guess ? (const void *)site->space->executable
                                    : mapping;
    const uint64_t key[] = {address, (uintptr_t)owner,
                            may_guess * 4 + site->is_kernel * 2 + is_return};
    struct model_frame *frame = sonde_intern_frame(site->profile, key, sizeof key);
    if (frame->shown.function)
        return &frame->shown;
    frame->shown.address = address;
    frame->shown.is_kernel = site->is_kernel;
    frame->shown.is_return = is_return;
    frame->shown.mapping = mapping ? &mapping->shown : NULL;
    if (!sonde_locate(site, address - is_return, &frame->place))
        frame->place = (struct sonde_place){0};
    if (!frame->place.object && !mapping && site->is_kernel && !is_hidden(site, address))
        sonde_finder_note_kernel_miss(site->profile->finder, address);
    frame->shown.function = find_function(site, frame);
    return &frame->shown;
}

const struct sonde_frame *sonde_frame_of_function(struct sonde_profile *profile,
                                                  const struct sonde_function *function)
{
    struct model_frame *frame =
        sonde_intern_frame(profile, &function->index, sizeof function->index);
    frame->shown.function = function;
    frame->shown.is_kernel = function->is_kernel;
    return &frame->shown;
}

const struct sonde_frame *sonde_profile_resolve(struct sonde_profile *profile,
                                                const struct sonde_profile_process *process,
                                                uint64_t address, bool is_kernel)
{
    if (profile->sum)
        return sonde_resolve_in_sum(profile, process, address, is_kernel);
    struct model_process *owner = is_kernel ? NULL : profile->processes.items[process->index];
    struct model_site site = sonde_site_of(profile, owner);
    return sonde_frame_at(&site, address, false);
}

static void find_lines(struct sonde_profile *profile, struct model_frame *frame)
{
    for (size_t *next = &profile->frames_with_lines_wanted; *next < profile->frames.count;
         ++*next) {
        struct sonde_place place = profile->frames.items[*next]->place;
        if (place.object)
            sonde_object_want_lines(place.object, place.address);
    }
    const struct sonde_function *real = frame->shown.function;
    const struct sonde_source_line *found = NULL;
    size_t count = frame->place.object
                       ? sonde_object_lines(frame->place.object, frame->place.address, &found)
                       : 0;
    struct sonde_line *lines =
        sonde_arena_allocate(&profile->arena, SONDE_MAX(count, 1) * sizeof *lines);
    lines[0] = (struct sonde_line){real, profile->empty, 0};
    for (size_t i = 0; i < count; i++) {
        const char *name = found[i].function, *file = found[i].file ? found[i].file : "";
        lines[i].function =
            i + 1 < count && name
                ? sonde_profile_intern_function(profile, name, real->object, real->is_kernel)
                : real;
        lines[i].file = sonde_keep_text(profile, file, strlen(file));
        lines[i].line = found[i].line;
    }
    frame->lines = lines;
    frame->line_count = 0;
    for (size_t i = 0; i < SONDE_MAX(count, 1); i++)
        if (i + 1 >= count || !sonde_is_hidden(profile, lines[i].function))
            lines[frame->line_count++] = lines[i];
}

size_t sonde_profile_lines(struct sonde_profile *profile, const struct sonde_frame *shown,
                           const struct sonde_line **lines)
{
    struct model_frame *frame = profile->frames.items[shown->index];
    if (!frame->lines)
        find_lines(profile, frame);
    *lines = frame->lines;
    return frame->line_count;
}

struct sonde_place sonde_profile_place(const struct sonde_profile *profile,
                                       const struct sonde_frame *frame)
{
    return profile->frames.items[frame->index]->place;
}

size_t sonde_profile_frame_count(const struct sonde_profile *profile)
{
    return profile->frames.count;
}

size_t sonde_profile_function_count(const struct sonde_profile *profile)
{
    return profile->functions.count;
}

const struct sonde_frame *sonde_profile_frame(const struct sonde_profile *profile, uint32_t index)
{
    return &profile->frames.items[index]->shown;
}

const struct sonde_function *sonde_profile_function(const struct sonde_profile *profile,
                                                    uint32_t index)
{
    return profile->functions.items[index];
}
