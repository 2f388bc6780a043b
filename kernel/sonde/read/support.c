/* Memory, containers and arithmetic for the reading half. */
#include "support.h"

#define SONDE_LEAST_ROOM 64
#define SONDE_LEAST_SLOTS 16

struct sonde_lookup_slot {
    uint64_t key;
    size_t number; /* of its item, from 1 */
};

void *sonde_heap_take(struct sonde_heap *heap, size_t size)
{
    void *memory = heap->memory.allocate(heap->memory.context, size);
    if (memory)
        sonde_clear(memory, size);
    else
        heap->has_failed = true;
    return memory;
}

void sonde_heap_give(struct sonde_heap *heap, void *memory, size_t size)
{
    if (memory)
        heap->memory.release(heap->memory.context, memory, size);
}

void *sonde_heap_new(const struct sonde_read_memory *memory, size_t size)
{
    void *object = memory->allocate(memory->context, size);
    if (object) {
        sonde_clear(object, size);
        sonde_copy(&((struct sonde_heap *)object)->memory, memory, sizeof *memory);
    }
    return object;
}

bool sonde_vector_reserve(struct sonde_heap *heap, struct sonde_vector *vector, size_t size)
{
    if (size <= vector->room && vector->items)
        return true;
    size_t room = (size_t)sonde_later(sonde_later(size, vector->room * 2), SONDE_LEAST_ROOM);
    void *items = heap->memory.allocate(heap->memory.context, room);
    if (!items) {
        heap->has_failed = true;
        return false;
    }
    if (vector->items)
        sonde_copy(items, vector->items, vector->room);
    sonde_heap_give(heap, vector->items, vector->room);
    vector->items = items;
    vector->room = room;
    return true;
}

void *sonde_vector_at(struct sonde_heap *heap, struct sonde_vector *vector, size_t index,
                      size_t item_size)
{
    if (index >= vector->count) {
        if (!sonde_vector_reserve(heap, vector, (index + 1) * item_size))
            return NULL;
        sonde_clear((uint8_t *)vector->items + vector->count * item_size,
                    (index + 1 - vector->count) * item_size);
        vector->count = index + 1;
    }
    return (uint8_t *)vector->items + index * item_size;
}

void sonde_vector_free(struct sonde_heap *heap, struct sonde_vector *vector)
{
    sonde_heap_give(heap, vector->items, vector->room);
    sonde_clear(vector, sizeof *vector);
}

static struct sonde_lookup_slot *sonde_lookup_probe(struct sonde_lookup_slot *slots, size_t count,
                                                    uint64_t key)
{
    size_t at = sonde_checksum_step(sonde_checksum_step(0, (uint32_t)(key >> 32)), (uint32_t)key);
    for (at &= count - 1; slots[at].number && slots[at].key != key;)
        at = (at + 1) & (count - 1);
    return &slots[at];
}

static bool sonde_lookup_grow(struct sonde_heap *heap, struct sonde_lookup *lookup)
{
    size_t count = lookup->slot_count ? lookup->slot_count * 2 : SONDE_LEAST_SLOTS;
    struct sonde_lookup_slot *old = lookup->slots;
    struct sonde_lookup_slot *slots =
        (struct sonde_lookup_slot *)sonde_heap_take(heap, count * sizeof *slots);
    if (!slots)
        return false;
    for (size_t i = 0; i < lookup->slot_count; i++)
        if (old[i].number)
            sonde_copy(sonde_lookup_probe(slots, count, old[i].key), &old[i], sizeof *old);
    sonde_heap_give(heap, old, lookup->slot_count * sizeof *old);
    lookup->slots = slots;
    lookup->slot_count = count;
    return true;
}

void *sonde_lookup_item(struct sonde_heap *heap, struct sonde_lookup *lookup, uint64_t key,
                        size_t item_size)
{
    if (heap && lookup->items.count * 2 >= lookup->slot_count && !sonde_lookup_grow(heap, lookup))
        return NULL;
    if (!lookup->slots)
        return NULL;
    struct sonde_lookup_slot *slot = sonde_lookup_probe(lookup->slots, lookup->slot_count, key);
    if (!slot->number) {
        if (!heap || !sonde_vector_at(heap, &lookup->items, lookup->items.count, item_size))
            return NULL;
        slot->key = key;
        slot->number = lookup->items.count;
    }
    return (uint8_t *)lookup->items.items + (slot->number - 1) * item_size;
}

void sonde_lookup_free(struct sonde_heap *heap, struct sonde_lookup *lookup)
{
    sonde_heap_give(heap, lookup->slots, lookup->slot_count * sizeof *lookup->slots);
    sonde_vector_free(heap, &lookup->items);
    sonde_clear(lookup, sizeof *lookup);
}

uint64_t sonde_scale(uint64_t value, uint64_t multiplier, uint64_t divisor)
{
    if (multiplier == divisor || multiplier == 0 || divisor == 0)
        return value;
    uint64_t whole = sonde_quotient(value, divisor), rest = value - whole * divisor;
    /* Times must stay in order even where a corrupt one is centuries away. */
    if ((whole | multiplier) >> 31 && whole >= sonde_quotient(~(uint64_t)0, multiplier))
        return ~(uint64_t)0;
    whole *= multiplier;
    /* A billion times this fits in 64 bits. Only clocks above 17 GHz lose any precision. */
    while ((multiplier | divisor) >> 34 && divisor > 1) {
        multiplier >>= 1;
        divisor >>= 1;
    }
    return whole + sonde_quotient(rest * multiplier, divisor);
}
