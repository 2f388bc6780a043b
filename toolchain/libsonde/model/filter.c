/* Decides which events the filter selects. Each string and stack is matched only once. */
#include "model/profile.h"

#include <fnmatch.h>

enum {
    UNJUDGED,
    REJECTED,
    SELECTED
};

/* A name such as `operator[]` is a poor pattern for itself. */
bool sonde_name_matches(const char *pattern, const char *name)
{
    return strcmp(pattern, name) == 0 || fnmatch(pattern, name, 0) == 0;
}

bool sonde_function_matches(const char *pattern, const struct sonde_function *function)
{
    for (size_t i = 0; i < function->alias_count; i++)
        if (sonde_name_matches(pattern, function->aliases[i]))
            return true;
    return sonde_name_matches(pattern, function->name) ||
           (function->label != function->name && sonde_name_matches(pattern, function->label));
}

static bool is_wanted_function(struct sonde_profile *profile, const struct sonde_function *function)
{
    uint64_t *verdict = sonde_map_at(&profile->function_verdicts, function->index);
    if (*verdict == UNJUDGED)
        *verdict = sonde_function_matches(profile->filter.function, function) ? SELECTED : REJECTED;
    return *verdict == SELECTED;
}

static bool matches_interned(struct sonde_map *verdicts, const char *pattern, const char *text)
{
    uint64_t *verdict = sonde_map_at(verdicts, (uintptr_t)text);
    if (*verdict == UNJUDGED)
        *verdict = sonde_name_matches(pattern, text) ? SELECTED : REJECTED;
    return *verdict == SELECTED;
}

static bool is_listed(const uint64_t *ids, size_t count, int64_t id)
{
    for (size_t i = 0; i < count; i++)
        if (ids[i] == (uint64_t)id)
            return true;
    return count == 0;
}

static bool has_listed_ids(const struct sonde_filter *filter,
                           const struct sonde_profile_thread *thread)
{
    return is_listed(filter->pids, filter->pid_count, thread->process->pid) &&
           is_listed(filter->tids, filter->tid_count, thread->tid);
}

bool sonde_selects_thread(const struct sonde_profile *profile,
                          const struct sonde_profile_thread *thread)
{
    const struct sonde_filter *filter = &profile->filter;
    return has_listed_ids(filter, thread) &&
           (!filter->name || sonde_name_matches(filter->name, thread->name) ||
            sonde_name_matches(filter->name, thread->process->name));
}

/* The depth of the innermost frame that is the wanted function, or 0. A caller's id is smaller, so
 * judging stacks in order needs one step for each. */
static unsigned depth_of_function(struct sonde_profile *profile, uint32_t stack)
{
    for (size_t id = profile->stack_verdicts.count; id <= stack; id++) {
        struct sonde_stack inner = profile->stacks.items[id];
        uint16_t depth = id > 0 ? profile->stack_verdicts.items[inner.caller] : 0;
        if (id > 0 &&
            is_wanted_function(profile, sonde_profile_frame(profile, inner.frame)->function))
            depth = inner.depth;
        SONDE_APPEND(profile->stack_verdicts, depth);
    }
    return profile->stack_verdicts.items[stack];
}

/* In a trace, an interrupt is no part of the function that it struck. */
static bool is_under_function(struct sonde_profile *profile, const struct sonde_event *event)
{
    enum {
        AT_INTERRUPT_DEPTH = 2
    };
    bool is_counted = event->type == (enum sonde_type)SONDE_COUNTED_STACK &&
                      event->amount_count > AT_INTERRUPT_DEPTH;
    unsigned depth = depth_of_function(profile, event->stack);
    return depth > 0 && (!is_counted || depth >= event->amounts[AT_INTERRUPT_DEPTH]);
}

/* A span's own begin and end are inside it. */
static bool is_inside_span(struct sonde_profile *profile, const struct sonde_event *event)
{
    uint64_t *open = &profile->threads.items[event->thread->index]->now.selected_spans;
    if (event->type != SONDE_TYPE_SIGNPOST || event->signpost.phase == SONDE_PHASE_INSTANT ||
        !matches_interned(&profile->span_verdicts, profile->filter.span, event->signpost.name))
        return *open > 0;
    if (event->signpost.phase == SONDE_PHASE_BEGIN)
        return ++*open;
    return *open > 0 && (*open)--;
}

static bool is_on_side(const struct sonde_profile *profile, uint32_t stack)
{
    return stack != 0 &&
           sonde_profile_frame(profile, profile->stacks.items[stack].frame)->is_kernel ==
               (profile->filter.side == SONDE_SIDE_KERNEL);
}

bool sonde_filter_selects(struct sonde_profile *profile, const struct sonde_event *event)
{
    const struct sonde_filter *filter = &profile->filter;
    uint64_t time_ns = event->time_ns - profile->facts.start_ns;
    bool is_early_enough = !filter->to_ns || time_ns < filter->to_ns;
    if (event->type == SONDE_TYPE_LOST)
        return is_early_enough && time_ns + event->duration_ns >= filter->from_ns;
    /* A trace's counts are sums over the whole run. */
    if (SONDE_TYPE_BIT(event->type) & SONDE_SET_OF_COUNTS && (filter->from_ns || filter->to_ns))
        return false;
    if (filter->span && !is_inside_span(profile, event))
        return false;
    if (filter->name && !matches_interned(&profile->name_verdicts, filter->name, event->command) &&
        (event->thread->name == event->process->name ||
         !matches_interned(&profile->name_verdicts, filter->name, event->thread->name)))
        return false;
    return is_early_enough && time_ns >= filter->from_ns && has_listed_ids(filter, event->thread) &&
           (filter->side == SONDE_SIDE_BOTH || is_on_side(profile, event->stack)) &&
           (!filter->function || is_under_function(profile, event));
}

void sonde_profile_set_filter(struct sonde_profile *profile, const struct sonde_filter *filter)
{
    profile->filter = filter ? *filter : (struct sonde_filter){0};
    filter = &profile->filter;
    profile->has_filter = filter->pid_count || filter->tid_count || filter->name ||
                          filter->function || filter->span || filter->from_ns || filter->to_ns ||
                          filter->side != SONDE_SIDE_BOTH;
    sonde_map_free(&profile->name_verdicts);
    sonde_map_free(&profile->span_verdicts);
    sonde_map_free(&profile->function_verdicts);
    profile->stack_verdicts.count = 0;
    sonde_profile_rewind(profile, SONDE_EVERY_TYPE);
}

const struct sonde_filter *sonde_profile_filter(const struct sonde_profile *profile)
{
    return profile->has_filter ? &profile->filter : NULL;
}
