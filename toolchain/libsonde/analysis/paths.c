/* Matches, trims and merges stacks by their functions. */
#include "analysis/paths.h"

#include "base/text.h"
#include "model/model.h"

bool sonde_stack_matches(const struct sonde_profile *profile, uint32_t stack, const char *pattern)
{
    for (; stack != 0; stack = sonde_profile_stack(profile, stack).caller) {
        if (sonde_function_matches(pattern, sonde_innermost_function(profile, stack)))
            return true;
    }
    return false;
}

static bool is_allocator(const struct sonde_function *function)
{
    static const char *const allocators[] = {
        "malloc",  "calloc",  "realloc",  "free",    "cfree",  "aligned_alloc", "posix_memalign",
        "kmalloc", "kcalloc", "krealloc", "kzalloc", "kalloc", "kfree",
    };
    const char *name = function->name;
    if (sonde_starts_with(name, "__libc_"))
        name += strlen("__libc_");
    for (size_t i = 0; i < SONDE_COUNT(allocators); i++) {
        if (strcmp(name, allocators[i]) == 0)
            return true;
    }
    return sonde_starts_with(name, "operator new") || sonde_starts_with(name, "operator delete");
}

uint32_t sonde_allocation_site(const struct sonde_profile *profile, uint32_t stack,
                               enum sonde_type type)
{
    uint32_t site = stack;
    for (uint32_t id = stack, caller; id != 0; id = caller) {
        const struct sonde_function *function = sonde_innermost_function(profile, id);
        caller = sonde_profile_stack(profile, id).caller;
        if (type == SONDE_TYPE_KMALLOC && !function->is_kernel)
            break;
        /* A program reports its blocks by a syscall, whose kernel frames say nothing. */
        bool is_the_way_in = type == SONDE_TYPE_MALLOC && function->is_kernel && caller != 0 &&
                             !sonde_innermost_function(profile, caller)->is_kernel;
        if (caller != 0 && (is_the_way_in || is_allocator(function)))
            site = caller;
    }
    return site;
}

uint32_t sonde_map_stack(struct sonde_stack_mapper *mapper, uint32_t stack)
{
    (void)SONDE_AT(mapper->known, stack);
    uint32_t *known = mapper->known.items;
    for (; stack != 0 && !known[stack]; stack = sonde_profile_stack(mapper->profile, stack).caller)
        SONDE_APPEND(mapper->pending, stack);

    uint32_t number = stack ? known[stack] - 1 : 0;
    while (mapper->pending.count > 0) {
        stack = mapper->pending.items[--mapper->pending.count];
        uint32_t frame = sonde_profile_stack(mapper->profile, stack).frame;
        number = mapper->step(mapper->context, number, sonde_profile_frame(mapper->profile, frame));
        known[stack] = number + 1;
    }
    return number;
}

void sonde_stack_mapper_free(struct sonde_stack_mapper *mapper)
{
    free(mapper->known.items);
    free(mapper->pending.items);
}

struct sonde_paths {
    struct sonde_stack_mapper mapper;
    bool shows_inlined;
    SONDE_ARRAY(const struct sonde_frame *) frames; /* the one that stands for each function */
};

static uint32_t push_function(struct sonde_paths *paths, uint32_t caller,
                              const struct sonde_function *function,
                              const struct sonde_frame *frame)
{
    struct sonde_profile *profile = paths->mapper.profile;
    const struct sonde_frame **chosen = SONDE_AT(paths->frames, function->index);
    if (!*chosen && function == frame->function)
        *chosen = frame;
    if (!*chosen)
        *chosen = sonde_frame_of_function(profile, function);
    return sonde_profile_push_frame(profile, caller, *chosen);
}

static uint32_t extend_path(void *context, uint32_t path, const struct sonde_frame *frame)
{
    struct sonde_paths *paths = context;
    if (!paths->shows_inlined)
        return push_function(paths, path, frame->function, frame);
    const struct sonde_line *lines;
    for (size_t i = sonde_profile_lines(paths->mapper.profile, frame, &lines); i-- > 0;)
        path = push_function(paths, path, lines[i].function, frame);
    return path;
}

struct sonde_paths *sonde_paths_new(struct sonde_profile *profile, bool shows_inlined)
{
    struct sonde_paths *paths = sonde_allocate(1, sizeof *paths);
    paths->mapper =
        (struct sonde_stack_mapper){.profile = profile, .step = extend_path, .context = paths};
    paths->shows_inlined = shows_inlined;
    return paths;
}

uint32_t sonde_path_of(struct sonde_paths *paths, uint32_t stack)
{
    return sonde_map_stack(&paths->mapper, stack);
}

void sonde_merge_paths(struct sonde_paths *paths, struct sonde_totals *totals)
{
    struct sonde_summing summing = {.grouping = SONDE_BY_STACK};
    for (size_t i = 0; i < totals->count; i++) {
        const struct sonde_stack_total *total = &totals->items[i];
        struct sonde_event merged = {.thread = total->thread,
                                     .command = total->command,
                                     .stack = sonde_path_of(paths, total->stack),
                                     .count = total->events};
        sonde_sum_event(&summing, &merged, total->amount);
    }
    free(totals->items);
    *totals = sonde_finish_summing(&summing);
}

void sonde_paths_free(struct sonde_paths *paths)
{
    sonde_stack_mapper_free(&paths->mapper);
    free(paths->frames.items);
    free(paths);
}
