/* The tree of distinct stacks. Most stacks come straight after their caller's, where they are found
 * without a search, so only the others are in the hash table. */
#include "model/profile.h"

enum {
    FIRST_SLOT_COUNT = 1024,
    MOST_STACKS = 1 << 26
};

static bool are_equal(struct sonde_stack one, struct sonde_stack other)
{
    return one.caller == other.caller && one.frame == other.frame && one.flags == other.flags;
}

static uint32_t *find_slot(const struct sonde_profile *profile, struct sonde_stack wanted)
{
    size_t mask = profile->stack_slot_count - 1;
    size_t at = sonde_hash_number(sonde_key_pair(wanted.frame, wanted.caller)) & mask;
    for (uint32_t id; (id = profile->stack_slots[at]) != 0; at = (at + 1) & mask)
        if (are_equal(profile->stacks.items[id], wanted))
            break;
    return &profile->stack_slots[at];
}

static void grow_slots(struct sonde_profile *profile)
{
    size_t count = SONDE_MAX(profile->stack_slot_count * 2, FIRST_SLOT_COUNT);
    uint32_t *slots = sonde_allocate(count, sizeof *slots);
    free(profile->stack_slots);
    profile->stack_slots = slots;
    profile->stack_slot_count = count;

    for (uint32_t id = 1; id < profile->stacks.count; id++) {
        const struct sonde_stack *stack = &profile->stacks.items[id];
        if (stack->caller != id - 1)
            *find_slot(profile, *stack) = id;
    }
}

uint32_t sonde_push_flagged_frame(struct sonde_profile *profile, uint32_t caller,
                                  const struct sonde_frame *frame, unsigned flags)
{
    struct sonde_stack outer = profile->stacks.items[caller];
    if (outer.depth == SONDE_DEEPEST_STACK ||
        !sonde_has_room(profile, profile->stacks.count, MOST_STACKS, "frames in distinct stacks"))
        return caller;
    if (!frame->function->is_resolved)
        flags |= SONDE_STACK_IS_UNRESOLVED;
    struct sonde_stack stack = {caller, frame->index, outer.depth + 1, outer.flags | flags};
    if (caller + 1 == profile->stacks.count)
        SONDE_APPEND(profile->stacks, stack);
    if (are_equal(profile->stacks.items[caller + 1], stack))
        return caller + 1;

    if (profile->hashed_stacks * 2 >= profile->stack_slot_count)
        grow_slots(profile);
    uint32_t *slot = find_slot(profile, stack);
    if (*slot == 0) {
        SONDE_APPEND(profile->stacks, stack);
        *slot = (uint32_t)profile->stacks.count - 1;
        profile->hashed_stacks++;
    }
    return *slot;
}

uint32_t sonde_profile_push_frame(struct sonde_profile *profile, uint32_t caller,
                                  const struct sonde_frame *frame)
{
    return sonde_push_flagged_frame(profile, caller, frame, 0);
}

size_t sonde_profile_stack_count(const struct sonde_profile *profile)
{
    return profile->stacks.count;
}

struct sonde_stack sonde_profile_stack(const struct sonde_profile *profile, uint32_t id)
{
    return profile->stacks.items[id];
}

size_t sonde_profile_frames(struct sonde_profile *profile, uint32_t stack,
                            const struct sonde_frame *const **frames)
{
    size_t depth = profile->stacks.items[stack].depth;
    SONDE_RESERVE(profile->listed_frames, depth + 1);
    for (size_t i = 0; i < depth; i++, stack = profile->stacks.items[stack].caller)
        profile->listed_frames.items[i] =
            &profile->frames.items[profile->stacks.items[stack].frame]->shown;
    *frames = profile->listed_frames.items;
    return depth;
}
