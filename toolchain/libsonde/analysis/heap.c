/* Follows every block from its allocation to its end. */
#include "analysis/heap.h"

#include "base/map.h"
#include "model/model.h"

struct heap_walk {
    const struct sonde_heap_visitor *visitor;
    /* Each heap maps an address to a place in `blocks`. */
    struct sonde_map kernel_heap;
    SONDE_ARRAY(struct sonde_map) process_heaps;
    SONDE_ARRAY(struct sonde_block) blocks;
    SONDE_ARRAY(size_t) vacant_places;
    uint64_t next_serial;
    unsigned part; /* of a sum: each has a kernel of its own */
};

static void end_block(struct heap_walk *walk, size_t place, enum sonde_fate fate, uint64_t time_ns)
{
    struct sonde_block *block = SONDE_AT(walk->blocks, place);
    block->fate = fate;
    block->end_ns = time_ns;
    if (walk->visitor->ends)
        walk->visitor->ends(walk->visitor->context, block);
    SONDE_APPEND(walk->vacant_places, place);
}

static void end_heap(struct heap_walk *walk, struct sonde_map *heap, enum sonde_fate fate,
                     uint64_t time_ns)
{
    size_t position = 0;
    for (struct sonde_map_entry *entry; (entry = sonde_map_next(heap, &position));)
        end_block(walk, entry->value, fate, time_ns);
    sonde_map_free(heap);
    *heap = (struct sonde_map){0};
}

static void release(struct heap_walk *walk, struct sonde_map *heap, const struct sonde_event *event)
{
    const uint64_t *place = sonde_map_find(heap, event->memory.address);
    if (!place)
        return;
    end_block(walk, *place, SONDE_FATE_FREED, event->time_ns);
    sonde_map_remove(heap, event->memory.address);
}

static void allocate(struct heap_walk *walk, struct sonde_map *heap,
                     const struct sonde_event *event)
{
    /* An address that is given out again was freed, even if that event was lost. */
    release(walk, heap, event);
    if (!event->is_selected || event->memory.address == 0)
        return;
    size_t place = walk->vacant_places.count
                       ? walk->vacant_places.items[--walk->vacant_places.count]
                       : walk->blocks.count;
    struct sonde_block *block = SONDE_AT(walk->blocks, place);
    *block = (struct sonde_block){
        .serial = walk->next_serial++,
        .type = event->type,
        .address = event->memory.address,
        .size = event->memory.size,
        .time_ns = event->time_ns,
        .thread = event->thread,
        .command = event->command,
        .stack = event->stack,
        .cpu = event->cpu,
    };
    *sonde_map_at(heap, block->address) = place;
    if (walk->visitor->begins)
        walk->visitor->begins(walk->visitor->context, block);
}

static void apply(struct heap_walk *walk, const struct sonde_event *event)
{
    struct sonde_map *process_heap = SONDE_AT(walk->process_heaps, event->process->index);
    if (sonde_part_of(event->process) != walk->part)
        end_heap(walk, &walk->kernel_heap, SONDE_FATE_ABANDONED, event->time_ns);
    walk->part = sonde_part_of(event->process);
    switch (event->type) {
    case SONDE_TYPE_KMALLOC:
        allocate(walk, &walk->kernel_heap, event);
        break;
    case SONDE_TYPE_KFREE:
        release(walk, &walk->kernel_heap, event);
        break;
    case SONDE_TYPE_MALLOC:
        allocate(walk, process_heap, event);
        break;
    case SONDE_TYPE_FREE:
        release(walk, process_heap, event);
        break;
    case SONDE_TYPE_PROCESS_EXEC:
        end_heap(walk, process_heap, SONDE_FATE_FREED, event->time_ns);
        break;
    case SONDE_TYPE_PROCESS_EXIT:
        end_heap(walk, process_heap, SONDE_FATE_ABANDONED, event->time_ns);
        break;
    default:
        break;
    }
}

void sonde_walk_heap(struct sonde_profile *profile, uint64_t types,
                     const struct sonde_heap_visitor *visitor)
{
    if (types & SONDE_TYPE_BIT(SONDE_TYPE_KMALLOC))
        types |= SONDE_TYPE_BIT(SONDE_TYPE_KFREE);
    if (types & SONDE_TYPE_BIT(SONDE_TYPE_MALLOC))
        types |= SONDE_TYPE_BIT(SONDE_TYPE_FREE) | SONDE_TYPE_BIT(SONDE_TYPE_PROCESS_EXEC) |
                 SONDE_TYPE_BIT(SONDE_TYPE_PROCESS_EXIT);

    struct heap_walk walk = {.visitor = visitor};
    sonde_profile_rewind(profile, types);
    for (const struct sonde_event *event; (event = sonde_profile_next_unfiltered(profile));)
        apply(&walk, event);

    uint64_t end_ns = sonde_profile_facts(profile)->end_ns;
    end_heap(&walk, &walk.kernel_heap, SONDE_FATE_IN_USE, end_ns);
    for (size_t i = 0; i < walk.process_heaps.count; i++)
        end_heap(&walk, &walk.process_heaps.items[i], SONDE_FATE_IN_USE, end_ns);
    free(walk.process_heaps.items);
    free(walk.blocks.items);
    free(walk.vacant_places.items);
}

struct heap_sizes {
    sonde_heap_size_visitor *visit;
    void *context;
    SONDE_ARRAY(uint64_t) sizes;
};

static void change_size(struct heap_sizes *heaps, const struct sonde_block *block, uint64_t time_ns,
                        uint64_t change)
{
    size_t heap = block->type == SONDE_TYPE_KMALLOC ? 0 : block->thread->process->index + 1;
    uint64_t size = *SONDE_AT(heaps->sizes, heap) += change;
    heaps->visit(heaps->context, block, heap, time_ns, size);
}

static void grow(void *context, const struct sonde_block *block)
{
    change_size(context, block, block->time_ns, block->size);
}

static void shrink(void *context, const struct sonde_block *block)
{
    if (block->fate != SONDE_FATE_IN_USE)
        change_size(context, block, block->end_ns, -block->size);
}

void sonde_walk_heap_sizes(struct sonde_profile *profile, uint64_t types,
                           sonde_heap_size_visitor *visit, void *context)
{
    struct heap_sizes heaps = {.visit = visit, .context = context};
    sonde_walk_heap(profile, types, &(struct sonde_heap_visitor){grow, shrink, &heaps});
    free(heaps.sizes.items);
}
