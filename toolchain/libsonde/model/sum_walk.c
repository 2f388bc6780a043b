/* Walks a sum's parts in turn, and gives what their events refer to one place in its tables. */
#include "model/sum.h"

#include "symbols/elf.h"

const struct sonde_profile_mapping *
sonde_summed_mapping(struct sonde_profile *profile, const struct sonde_profile_mapping *mapping)
{
    if (!mapping)
        return NULL;
    const uint64_t key[] = {mapping->start,           mapping->size,
                            mapping->file_offset,     mapping->has_file_offset,
                            (uintptr_t)mapping->name, (uintptr_t)mapping->build_id};
    uint32_t index = sonde_intern(&profile->mappings.keys, key, sizeof key);
    if (index == profile->mappings.count) {
        struct model_mapping copy = {.shown = *mapping};
        copy.shown.index = index;
        SONDE_APPEND(profile->mappings,
                     (void *)sonde_arena_copy(&profile->arena, &copy, sizeof copy));
    }
    return &profile->mappings.items[index]->shown;
}

const struct sonde_description *
sonde_summed_description(struct sonde_profile *profile, const struct sonde_description *description)
{
    uint64_t key[] = {(uintptr_t)description->provider, (uintptr_t)description->name, 0};
    for (size_t i = 0; i < description->field_count; i++)
        key[2] = sonde_hash_number(key[2] + (uintptr_t)description->fields[i].name) +
                 description->fields[i].kind;
    uint32_t index = sonde_intern(&profile->descriptions.keys, key, sizeof key);
    if (index == profile->descriptions.count) {
        struct sonde_description copy = *description;
        copy.index = index;
        SONDE_APPEND(profile->descriptions,
                     (void *)sonde_arena_copy(&profile->arena, &copy, sizeof copy));
    }
    return profile->descriptions.items[index];
}

/* Each part opens its own copy of a binary. The sum uses the first, so that frames compare equal.
 */
static struct sonde_object *summed_object(struct sonde_sum *sum, struct sonde_object *object)
{
    const struct sonde_elf *elf = object ? sonde_object_elf(object) : NULL;
    if (!elf)
        return object;
    const char *name = *elf->build_id ? elf->build_id : sonde_object_path(object);
    uint64_t *first = sonde_map_at(&sum->objects, sonde_hash_bytes(name, strlen(name)) + elf->size);
    *first = *first ? *first : (uintptr_t)object;
    return (struct sonde_object *)(uintptr_t)*first;
}

static const struct sonde_frame *summed_frame(struct sonde_profile *profile,
                                              struct sonde_sum_part *part, uint32_t index)
{
    const struct sonde_frame **known = SONDE_AT(part->frames, index);
    if (*known)
        return *known;
    struct model_frame copy = *part->profile->frames.items[index];
    struct sonde_line line = copy.place.object || !copy.lines
                                 ? (struct sonde_line){.file = profile->empty}
                                 : *copy.lines;
    line.function = copy.shown.function = sonde_adopt_function(profile, copy.shown.function);
    copy.shown.mapping = sonde_summed_mapping(profile, copy.shown.mapping);
    copy.place.object = summed_object(profile->sum, copy.place.object);
    const uint64_t key[] = {
        (uintptr_t)copy.shown.function, (uintptr_t)copy.shown.mapping,
        (uintptr_t)copy.place.object,   copy.shown.address,
        (uintptr_t)line.file,           sonde_key_pair(line.line, copy.shown.is_return)};
    struct model_frame *frame = sonde_intern_frame(profile, key, sizeof key);
    if (!frame->shown.function) {
        copy.shown.index = frame->shown.index;
        copy.line_count = 1;
        copy.lines = copy.place.object
                         ? NULL
                         : (void *)sonde_arena_copy(&profile->arena, &line, sizeof line);
        *frame = copy;
    }
    return *known = &frame->shown;
}

/* A caller's id is smaller, so taking stacks in order needs one step for each. */
static uint32_t summed_stack(struct sonde_profile *profile, struct sonde_sum_part *part,
                             uint32_t id)
{
    while (part->stacks.count <= id) {
        struct sonde_stack stack = part->profile->stacks.items[part->stacks.count];
        uint32_t summed =
            stack.depth == 0
                ? 0
                : sonde_push_flagged_frame(profile, part->stacks.items[stack.caller],
                                           summed_frame(profile, part, stack.frame), stack.flags);
        SONDE_APPEND(part->stacks, summed);
    }
    return part->stacks.items[id];
}

static void weigh_sample(struct sonde_sum *sum, const struct sonde_sum_part *part,
                         struct sonde_event *event)
{
    sum->amounts.count = 0;
    for (size_t i = 0; i < part->amounts.count; i++) {
        const struct sonde_sum_amount *amount = &part->amounts.items[i];
        uint64_t own = event->count;
        if (amount->own)
            sonde_event_weight(part->profile, amount->own, event, &own);
        SONDE_APPEND(sum->amounts, own * amount->factor);
    }
    event->amounts = sum->amounts.items;
    event->amount_count = sum->amounts.count;
}

static void adopt_event(struct sonde_profile *profile, struct sonde_sum_part *part,
                        struct sonde_event *event)
{
    if (event->type == SONDE_TYPE_SAMPLE)
        weigh_sample(profile->sum, part, event);
    else if (event->type == SONDE_TYPE_MMAP)
        event->mmap.mapping = sonde_summed_mapping(profile, event->mmap.mapping);
    else if (event->type == SONDE_TYPE_PAGE_FAULT)
        event->page_fault.mapping = sonde_summed_mapping(profile, event->page_fault.mapping);
    else if (event->type == SONDE_TYPE_PROVIDER)
        event->provider.description =
            sonde_summed_description(profile, event->provider.description);
    event->time_ns = profile->facts.has_time ? event->time_ns + part->shift_ns : 0;
    event->thread = sonde_profile_thread(profile, part->first_thread + event->thread->index);
    event->process = event->thread->process;
    event->stack = summed_stack(profile, part, event->stack);
}

void sonde_rewind_sum(struct sonde_profile *profile, uint64_t types)
{
    profile->sum->current = 0;
    profile->sum->types = types;
    sonde_profile_rewind(profile->sum->parts.items[0].profile, types);
}

bool sonde_next_summed(struct sonde_profile *profile, struct sonde_event *event)
{
    struct sonde_sum *sum = profile->sum;
    for (struct sonde_error error;;
         sonde_profile_rewind(sum->parts.items[++sum->current].profile, sum->types)) {
        struct sonde_sum_part *part = &sum->parts.items[sum->current];
        const struct sonde_event *next = sonde_profile_next(part->profile);
        if (next) {
            *event = *next;
            adopt_event(profile, part, event);
            return true;
        }
        sonde_take_warnings(profile, part);
        if (sonde_profile_failed(part->profile, &error))
            sonde_profile_fail(profile, "%s: %s", part->name, error.message);
        if (*profile->failure.message || sum->current + 1 == sum->parts.count)
            return false;
    }
}

const struct sonde_frame *sonde_resolve_in_sum(struct sonde_profile *profile,
                                               const struct sonde_profile_process *process,
                                               uint64_t address, bool is_kernel)
{
    struct sonde_sum_part *part = &profile->sum->parts.items[sonde_part_of(process)];
    const struct sonde_profile_process *own =
        sonde_profile_process(part->profile, process->index - part->first_process);
    return summed_frame(profile, part,
                        sonde_profile_resolve(part->profile, own, address, is_kernel)->index);
}
