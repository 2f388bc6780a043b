/* Stacks as paths of functions, whatever the addresses inside those functions. */
#ifndef SONDE_ANALYSIS_PATHS_H
#define SONDE_ANALYSIS_PATHS_H

#include "analysis/totals.h"
#include "model/model.h"

/* The stack must not be empty. */
static inline const struct sonde_function *
sonde_innermost_function(const struct sonde_profile *profile, uint32_t stack)
{
    return sonde_profile_frame(profile, sonde_profile_stack(profile, stack).frame)->function;
}

/* Whether any of its functions matches. */
bool sonde_stack_matches(const struct sonde_profile *profile, uint32_t stack, const char *pattern);

/* The stack of the code that asked for a block, without the allocator and the recording hook.
 * `type` is that of the event that the stack came from. */
uint32_t sonde_allocation_site(const struct sonde_profile *profile, uint32_t stack,
                               enum sonde_type type);

/* Remembers a number for each stack: `step` makes it from its caller's and its innermost frame.
 * The empty stack's is 0. Start with `profile`, `step` and `context` set. */
struct sonde_stack_mapper {
    struct sonde_profile *profile;
    uint32_t (*step)(void *context, uint32_t callers_number, const struct sonde_frame *frame);
    void *context;
    SONDE_ARRAY(uint32_t) known; /* by stack id, plus one */
    SONDE_ARRAY(uint32_t) pending;
};

uint32_t sonde_map_stack(struct sonde_stack_mapper *mapper, uint32_t stack);
void sonde_stack_mapper_free(struct sonde_stack_mapper *mapper);

/* Gives all the stacks that pass through the same functions one id, itself a stack's. */
struct sonde_paths;

/* With `shows_inlined`, inlined functions become frames. Walk the events before asking for any. */
struct sonde_paths *sonde_paths_new(struct sonde_profile *profile, bool shows_inlined);
uint32_t sonde_path_of(struct sonde_paths *paths, uint32_t stack);
/* Puts each stack's path in its place, and sums those that become equal. */
void sonde_merge_paths(struct sonde_paths *paths, struct sonde_totals *totals);
void sonde_paths_free(struct sonde_paths *paths);

#endif
