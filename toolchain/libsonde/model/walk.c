/* Walks the events: follows each record, and completes those that are asked for. */
#include "model/hiding.h"
#include "model/sum.h"

#include "base/text.h"

#define IS_NUMBERED_ALIKE(name) ((int)SONDE_TYPE_##name == (int)SONDE_##name)
_Static_assert(IS_NUMBERED_ALIKE(AUX) && IS_NUMBERED_ALIKE(LOCK) && IS_NUMBERED_ALIKE(PRIORITY) &&
                   (int)SONDE_TYPE_LOST == (int)SONDE_RECORD_LOST &&
                   SONDE_TYPE_COUNT == SONDE_TYPE_LIMIT,
               "the public types are numbered like the table's");

/* Those asked for, and those that the filter must see. */
static uint64_t needed_types(const struct sonde_profile *profile)
{
    return profile->walk.types | (profile->filter.span ? SONDE_TYPE_BIT(SONDE_TYPE_SIGNPOST) : 0);
}

void sonde_profile_rewind(struct sonde_profile *profile, uint64_t types)
{
    struct model_walk *walk = &profile->walk;
    walk->types = types;
    walk->next_imported = 0;
    memset(walk->quality, 0, sizeof walk->quality);
    sonde_reset_tasks(profile);
    if (profile->sum)
        sonde_rewind_sum(profile, needed_types(profile));
    if (profile->source)
        profile->source->rewind(
            profile->source, (needed_types(profile) & SONDE_SET_OF_EVENTS) | SONDE_MASK_STATE |
                                 SONDE_SET_OF(SONDE_RECORD_LOST) | SONDE_SET_OF(SONDE_RECORD_NAME));
}

/* Of the marks, the public walk has only the losses of events. */
static bool is_public(const struct sonde_record *record)
{
    return sonde_is_event_type(record->type == SONDE_RECORD_LOST
                                   ? (uint32_t)sonde_field(record, SONDE_AT_LOST_TYPE)
                                   : record->type);
}

/* Thumb code has no frame records, so there an event's stack starts inside the core's hook. */
static uint32_t leave_hook(const struct sonde_profile *profile, uint32_t stack)
{
    while (stack != 0) {
        struct sonde_stack top = profile->stacks.items[stack];
        const char *name = sonde_profile_frame(profile, top.frame)->function->name;
        if (!top.caller ||
            !(sonde_starts_with(name, "sonde_emit_") || sonde_starts_with(name, "sonde_record_")))
            break;
        stack = top.caller;
    }
    return stack;
}

bool sonde_take_record(struct sonde_profile *profile, const struct sonde_record *record,
                       bool wants_stack, struct sonde_event *event)
{
    struct model_thread *thread = sonde_follow_record(profile, record);
    enum sonde_type type = (enum sonde_type)record->type;
    if (!thread || !(needed_types(profile) & SONDE_TYPE_BIT(type)) || !is_public(record))
        return false;
    struct model_process *process = model_process_of(thread);
    /* A sample sets only the fields below, so after one the event need not be zeroed. */
    if (event->type != SONDE_TYPE_SAMPLE)
        *event = (struct sonde_event){0};
    event->count = 1;
    event->type = type;
    event->cpu = record->cpu;
    event->time_ns = record->time_ns;
    event->process = &process->shown;
    event->thread = &thread->shown;
    event->command = process->now.command ? process->now.command : process->shown.name;
    event->stack = wants_stack ? sonde_repair_stack(profile, process, record) : 0;
    if (type == SONDE_TYPE_SAMPLE)
        return true;
    if (event->stack && sonde_type_row(type)->mask &&
        strcmp(profile->facts.architecture, "arm") == 0)
        event->stack = leave_hook(profile, event->stack);
    sonde_translate_record(profile, record, event);
    return true;
}

static bool next_recorded(struct sonde_profile *profile, struct sonde_event *event)
{
    for (const struct sonde_record *record; (record = profile->source->next(profile->source));)
        if (sonde_take_record(profile, record, true, event))
            return true;
    return false;
}

static void judge_stack(struct sonde_profile *profile, const struct sonde_event *event)
{
    struct sonde_stack_quality *quality = &profile->walk.quality[event->type];
    struct sonde_stack stack = profile->stacks.items[event->stack];
    /* A trace's stacks count by their instructions. */
    bool is_counted =
        event->amount_count && (event->type == (enum sonde_type)SONDE_COUNTED_STACK ||
                                event->type == (enum sonde_type)SONDE_COUNTED_INSTRUCTION);
    uint64_t count = is_counted ? event->amounts[0] : event->count;
    quality->stacks += count;
    if (stack.flags & SONDE_STACK_IS_CUT)
        quality->cut += count;
    if (stack.flags & SONDE_STACK_IS_BROKEN)
        quality->broken += count;
    if (stack.flags & SONDE_STACK_IS_UNRESOLVED) {
        quality->unresolved += count;
        if (!sonde_profile_frame(profile, stack.frame)->function->is_resolved)
            quality->unresolved_leaf += count;
    }
}

/* Leaves the walk's event with no thread at the end. */
static void step(void *context)
{
    struct sonde_profile *profile = context;
    struct sonde_event *event = &profile->walk.event;
    while (profile->source ? next_recorded(profile, event)
           : profile->sum  ? sonde_next_summed(profile, event)
                           : sonde_next_imported(profile, event)) {
        event->is_selected = !profile->has_filter || sonde_filter_selects(profile, event);
        if (!(profile->walk.types & SONDE_TYPE_BIT(event->type)))
            continue;
        if (event->is_selected && event->stack != 0)
            judge_stack(profile, event);
        if (profile->hiding)
            sonde_hide_frames(profile, event);
        return;
    }
    event->thread = NULL;
}

const struct sonde_event *sonde_profile_next_unfiltered(struct sonde_profile *profile)
{
    if (!*profile->failure.message && !sonde_try(step, profile))
        sonde_profile_fail(profile, "out of memory");
    return profile->walk.event.thread && !*profile->failure.message ? &profile->walk.event : NULL;
}

const struct sonde_event *sonde_profile_next(struct sonde_profile *profile)
{
    const struct sonde_event *event;
    do
        event = sonde_profile_next_unfiltered(profile);
    while (event && !event->is_selected);
    return event;
}

const struct sonde_stack_quality *sonde_profile_stack_quality(const struct sonde_profile *profile,
                                                              enum sonde_type type)
{
    return &profile->walk.quality[type];
}
