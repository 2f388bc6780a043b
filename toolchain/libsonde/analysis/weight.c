/* The weights, and what each event adds to them. */
#include "analysis/weight.h"

#include "analysis/heap.h"
#include "model/weights.h"

#define HEAP_TYPES (SONDE_TYPE_BIT(SONDE_TYPE_MALLOC) | SONDE_TYPE_BIT(SONDE_TYPE_KMALLOC))

#define WEIGHT(key, text, how, in, bits)                                                     \
    .name = (key), .title = (text), .measure = SONDE_MEASURE_##how, .unit = SONDE_UNIT_##in, \
    .types = (bits)

const struct sonde_weight sonde_weights[SONDE_WEIGHT_COUNT] = {
    {WEIGHT("samples", "samples", EVENTS, COUNT, SONDE_BIT_OF(SAMPLE)), .is_sampled = true},
    {WEIGHT("waiting", "time waiting", DURATION, TIME, SONDE_BIT_OF(CONTEXT_SWITCH))},
    {WEIGHT("allocated", "bytes allocated", ALLOCATED, BYTES, HEAP_TYPES)},
    {WEIGHT("live", "bytes still live", LIVE, BYTES, HEAP_TYPES)},
    {WEIGHT("faults", "page faults", EVENTS, COUNT, SONDE_BIT_OF(PAGE_FAULT))},
    {WEIGHT("syscall-time", "syscall time", DURATION, TIME, SONDE_BIT_OF(SYSCALL))},
};

const struct sonde_weight *sonde_profile_weight(const struct sonde_profile *profile, size_t index)
{
    if (index >= profile->leading_weights && index < profile->leading_weights + SONDE_WEIGHT_COUNT)
        return &sonde_weights[index - profile->leading_weights];
    index -= index < profile->leading_weights ? 0 : SONDE_WEIGHT_COUNT;
    return index < profile->weights.count ? &profile->weights.items[index]->shown : NULL;
}

const struct sonde_weight *sonde_find_weight(const struct sonde_profile *profile, const char *name)
{
    const struct sonde_weight *weight;
    for (size_t i = 0; (weight = sonde_profile_weight(profile, i)); i++)
        if (strcmp(weight->name, name) == 0)
            break;
    return weight;
}

const struct sonde_weight *sonde_own_weight(const struct sonde_profile *profile,
                                            const struct sonde_event *event)
{
    uint64_t amount;
    for (size_t i = 0; i < profile->weights.count; i++)
        if (sonde_event_weight(profile, &profile->weights.items[i]->shown, event, &amount))
            return &profile->weights.items[i]->shown;
    return NULL;
}

uint64_t sonde_event_period(const struct sonde_profile *profile, const struct sonde_event *event)
{
    const struct sonde_weight *own = sonde_own_weight(profile, event);
    if (own)
        return event->amounts[own->field];
    uint64_t period = event->type == SONDE_TYPE_SAMPLE ? profile->facts.sample_period : 0;
    return event->count * SONDE_MAX(period, 1);
}

const char *sonde_only_type_name(uint64_t types)
{
    for (int type = 0; type < SONDE_TYPE_COUNT; type++) {
        if (types == SONDE_TYPE_BIT(type))
            return sonde_type_names[type];
    }
    return NULL;
}

struct sonde_weight sonde_weight_of_types(const struct sonde_profile *profile, uint64_t types)
{
    const struct sonde_weight *weight;
    for (size_t i = 0; (weight = sonde_profile_weight(profile, i)); i++) {
        if (weight->types == types &&
            (weight->measure == SONDE_MEASURE_EVENTS || weight->measure == SONDE_MEASURE_AMOUNT))
            return *weight;
    }
    const char *name = sonde_only_type_name(types);
    return (struct sonde_weight){WEIGHT(name ? name : "events", "events", EVENTS, COUNT, types)};
}

bool sonde_has_weight(const struct sonde_profile *profile, const struct sonde_weight *weight)
{
    for (int type = 0; type < SONDE_TYPE_COUNT; type++) {
        if (weight->types & SONDE_TYPE_BIT(type) && sonde_profile_facts(profile)->events[type])
            return true;
    }
    return false;
}

static bool wait_weight(const struct sonde_profile *profile, const struct sonde_event *event,
                        uint64_t *amount)
{
    if (event->thread->is_idle)
        return false;
    if (event->has_duration) {
        *amount = event->duration_ns;
        return true;
    }
    uint64_t end_ns = sonde_end_of_part(profile, event->process);
    *amount = end_ns - SONDE_MIN(event->time_ns, end_ns);
    return event->context_switch.is_blocked && event->thread->end_ns <= event->time_ns &&
           !event->process->has_exited;
}

bool sonde_event_weight(const struct sonde_profile *profile, const struct sonde_weight *weight,
                        const struct sonde_event *event, uint64_t *amount)
{
    if (!(weight->types & SONDE_TYPE_BIT(event->type)) || event->type == SONDE_TYPE_LOST)
        return false;
    switch (weight->measure) {
    case SONDE_MEASURE_EVENTS:
        *amount = event->count;
        return true;
    case SONDE_MEASURE_DURATION:
        if (event->type == SONDE_TYPE_CONTEXT_SWITCH)
            return wait_weight(profile, event, amount);
        *amount = event->duration_ns;
        return event->has_duration;
    case SONDE_MEASURE_AMOUNT:
        *amount = weight->field < event->amount_count ? event->amounts[weight->field] : 0;
        return *amount != 0;
    default:
        *amount = event->memory.size;
        return event->memory.address != 0;
    }
}

struct block_list {
    struct sonde_block *items;
    size_t count, capacity;
};

static int compare_blocks(const void *first, const void *second)
{
    const struct sonde_block *a = first, *b = second;
    return SONDE_COMPARE(a->serial, b->serial);
}

static void keep_if_live(void *context, const struct sonde_block *block)
{
    struct block_list *live = context;
    if (block->fate != SONDE_FATE_FREED)
        SONDE_APPEND(*live, *block);
}

static void weigh_live_blocks(struct sonde_profile *profile, uint64_t types,
                              sonde_weight_visitor *visit, void *context)
{
    struct block_list live = {0};
    sonde_walk_heap(profile, types, &(struct sonde_heap_visitor){NULL, keep_if_live, &live});
    SONDE_SORT(live, compare_blocks);
    for (size_t i = 0; i < live.count; i++) {
        const struct sonde_block *block = &live.items[i];
        struct sonde_event event = {
            .type = block->type,
            .cpu = block->cpu,
            .time_ns = block->time_ns,
            .process = block->thread->process,
            .thread = block->thread,
            .command = block->command,
            .stack = block->stack,
            .is_selected = true,
            .count = 1,
            .memory = {block->address, block->size},
        };
        visit(context, &event, block->size);
    }
    free(live.items);
}

void sonde_weigh(struct sonde_profile *profile, const struct sonde_weight *weight,
                 sonde_weight_visitor *visit, void *context)
{
    if (weight->measure == SONDE_MEASURE_LIVE) {
        weigh_live_blocks(profile, weight->types, visit, context);
        return;
    }
    sonde_profile_rewind(profile, weight->types);
    uint64_t amount;
    for (const struct sonde_event *event; (event = sonde_profile_next(profile));) {
        if (sonde_event_weight(profile, weight, event, &amount))
            visit(context, event, amount);
    }
}
