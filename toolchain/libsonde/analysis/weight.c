/* The weights, and what each event adds to them. */
#include "analysis/weight.h"

#include "analysis/heap.h"
#include "base/memory.h"

#define HEAP_TYPES (SONDE_TYPE_BIT(SONDE_TYPE_MALLOC) | SONDE_TYPE_BIT(SONDE_TYPE_KMALLOC))

const struct sonde_weight sonde_weights[SONDE_WEIGHT_COUNT] = {
    {"samples", "samples", SONDE_MEASURE_EVENTS, SONDE_UNIT_COUNT,
     SONDE_TYPE_BIT(SONDE_TYPE_SAMPLE)},
    {"waiting", "time waiting", SONDE_MEASURE_DURATION, SONDE_UNIT_TIME,
     SONDE_TYPE_BIT(SONDE_TYPE_CONTEXT_SWITCH)},
    {"allocated", "bytes allocated", SONDE_MEASURE_ALLOCATED, SONDE_UNIT_BYTES, HEAP_TYPES},
    {"live", "bytes still live", SONDE_MEASURE_LIVE, SONDE_UNIT_BYTES, HEAP_TYPES},
    {"faults", "page faults", SONDE_MEASURE_EVENTS, SONDE_UNIT_COUNT,
     SONDE_TYPE_BIT(SONDE_TYPE_PAGE_FAULT)},
    {"syscall-time", "syscall time", SONDE_MEASURE_DURATION, SONDE_UNIT_TIME,
     SONDE_TYPE_BIT(SONDE_TYPE_SYSCALL)},
};

const char *const sonde_weight_names[] = {
    "samples", "waiting", "allocated", "live", "faults", "syscall-time", NULL,
};

const char *sonde_only_type_name(uint64_t types)
{
    for (int type = 0; type < SONDE_TYPE_COUNT; type++) {
        if (types == SONDE_TYPE_BIT(type))
            return sonde_type_names[type];
    }
    return NULL;
}

struct sonde_weight sonde_weight_of_types(uint64_t types)
{
    for (size_t i = 0; i < SONDE_WEIGHT_COUNT; i++) {
        if (sonde_weights[i].measure == SONDE_MEASURE_EVENTS && sonde_weights[i].types == types)
            return sonde_weights[i];
    }
    const char *name = sonde_only_type_name(types);
    return (struct sonde_weight){name ? name : "events", "events", SONDE_MEASURE_EVENTS,
                                 SONDE_UNIT_COUNT, types};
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
    uint64_t end_ns = sonde_profile_facts(profile)->end_ns;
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
