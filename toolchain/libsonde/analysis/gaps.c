/* Tells what an incomplete stack leaves open. */
#include "analysis/gaps.h"

#include "analysis/paths.h"

static void widen(struct sonde_gap *gap, const struct sonde_function *function)
{
    const char **object = &gap->objects[function->is_kernel];
    *object = !*object || strcmp(*object, function->object) == 0 ? function->object : "";
}

struct sonde_gap sonde_leaf_gap(const struct sonde_profile *profile, uint32_t stack)
{
    if (stack == 0)
        return (struct sonde_gap){{"", ""}};
    struct sonde_gap gap = {0};
    if (!sonde_innermost_function(profile, stack)->is_resolved)
        widen(&gap, sonde_innermost_function(profile, stack));
    return gap;
}

struct sonde_gap sonde_stack_gap(const struct sonde_profile *profile, uint32_t stack)
{
    struct sonde_gap gap = sonde_leaf_gap(profile, stack);
    unsigned flags = sonde_profile_stack(profile, stack).flags;
    /* The kernel calls no user code, so a stack that begins outside it lacks none of its frames. */
    if (flags & (SONDE_STACK_IS_CUT | SONDE_STACK_IS_BROKEN))
        return (struct sonde_gap){
            {"", sonde_innermost_function(profile, stack)->is_kernel ? "" : NULL}};
    for (; sonde_profile_stack(profile, stack).flags & SONDE_STACK_IS_UNRESOLVED;
         stack = sonde_profile_stack(profile, stack).caller) {
        if (!sonde_innermost_function(profile, stack)->is_resolved)
            widen(&gap, sonde_innermost_function(profile, stack));
    }
    return gap;
}

static bool objects_meet(const char *first, const char *second)
{
    return first && second && (!*first || !*second || strcmp(first, second) == 0);
}

bool sonde_gap_may_hide(struct sonde_gap gap, const struct sonde_function *function)
{
    return objects_meet(gap.objects[function->is_kernel], function->object);
}

struct sonde_gap sonde_gap_of_pattern(const struct sonde_profile *profile, const char *pattern)
{
    struct sonde_gap gap = {0};
    for (uint32_t i = 0; i < sonde_profile_function_count(profile); i++) {
        const struct sonde_function *function = sonde_profile_function(profile, i);
        if (sonde_function_matches(pattern, function))
            widen(&gap, function);
    }
    /* A wildcard may also stand for a function of an object that has no names. */
    for (int side = 0; side < 2 && strpbrk(pattern, "*?"); side++)
        gap.objects[side] = gap.objects[side] ? "" : NULL;
    return gap;
}

bool sonde_gaps_meet(struct sonde_gap first, struct sonde_gap second)
{
    return objects_meet(first.objects[0], second.objects[0]) ||
           objects_meet(first.objects[1], second.objects[1]);
}
