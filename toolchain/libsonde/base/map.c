/* Hash tables with open addressing and linear probing. */
#include "base/map.h"

enum {
    FIRST_CAPACITY = 16
};

uint64_t sonde_hash_bytes(const void *bytes, size_t size)
{
    const uint8_t *at = bytes;
    uint64_t hash = size, word;
    for (; size >= sizeof word; size -= sizeof word, at += sizeof word) {
        memcpy(&word, at, sizeof word);
        hash = sonde_hash_number(hash + word);
    }
    for (word = 0; size > 0; size--)
        word = word << 8 | *at++;
    return sonde_hash_number(hash + word);
}

/* The key's entry, or the free one where it belongs. */
static struct sonde_map_entry *probe(const struct sonde_map *map, uint64_t key)
{
    if (key == 0)
        return &map->entries[map->capacity];
    size_t mask = map->capacity - 1, at = sonde_hash_number(key) & mask;
    while (map->entries[at].key != key && map->entries[at].key != 0)
        at = (at + 1) & mask;
    return &map->entries[at];
}

static bool is_used(const struct sonde_map *map, const struct sonde_map_entry *entry)
{
    return entry->key != 0 || (map->has_zero && entry == &map->entries[map->capacity]);
}

static void grow_map(struct sonde_map *map)
{
    struct sonde_map old = *map;
    map->capacity = SONDE_MAX(old.capacity * 2, FIRST_CAPACITY);
    map->entries = sonde_allocate(map->capacity + 1, sizeof *map->entries);
    size_t position = 0;
    for (struct sonde_map_entry *entry; (entry = sonde_map_next(&old, &position));)
        *probe(map, entry->key) = *entry;
    free(old.entries);
}

uint64_t *sonde_map_find(const struct sonde_map *map, uint64_t key)
{
    if (map->count == 0)
        return NULL;
    struct sonde_map_entry *entry = probe(map, key);
    return is_used(map, entry) ? &entry->value : NULL;
}

uint64_t *sonde_map_at(struct sonde_map *map, uint64_t key)
{
    if (map->count * 2 >= map->capacity)
        grow_map(map);
    struct sonde_map_entry *entry = probe(map, key);
    if (!is_used(map, entry)) {
        *entry = (struct sonde_map_entry){key, 0};
        map->has_zero |= key == 0;
        map->count++;
    }
    return &entry->value;
}

void sonde_map_remove(struct sonde_map *map, uint64_t key)
{
    if (!sonde_map_find(map, key))
        return;
    map->count--;
    if (key == 0) {
        map->has_zero = false;
        return;
    }
    /* Later entries of the same run move up, so that no search stops at the hole. */
    size_t mask = map->capacity - 1, hole = (size_t)(probe(map, key) - map->entries);
    for (size_t at = (hole + 1) & mask; map->entries[at].key != 0; at = (at + 1) & mask) {
        size_t home = sonde_hash_number(map->entries[at].key) & mask;
        if (((at - home) & mask) >= ((at - hole) & mask)) {
            map->entries[hole] = map->entries[at];
            hole = at;
        }
    }
    map->entries[hole].key = 0;
}

struct sonde_map_entry *sonde_map_next(const struct sonde_map *map, size_t *position)
{
    while (map->entries && *position <= map->capacity) {
        struct sonde_map_entry *entry = &map->entries[(*position)++];
        if (is_used(map, entry))
            return entry;
    }
    return NULL;
}

void sonde_map_free(struct sonde_map *map)
{
    free(map->entries);
    *map = (struct sonde_map){0};
}

static uint32_t *find_slot(const struct sonde_interner *interner, const void *bytes, size_t size,
                           uint32_t hash)
{
    size_t mask = interner->slot_count - 1, at = hash & mask;
    for (; interner->slots[at] != 0; at = (at + 1) & mask) {
        const struct sonde_interned *item = &interner->items[interner->slots[at] - 1];
        if (item->hash == hash && item->size == size && (!size || !memcmp(item->text, bytes, size)))
            break;
    }
    return &interner->slots[at];
}

static void grow_slots(struct sonde_interner *interner)
{
    size_t slot_count = SONDE_MAX(interner->slot_count * 2, FIRST_CAPACITY);
    uint32_t *slots = sonde_allocate(slot_count, sizeof *slots);
    for (size_t id = 0; id < interner->count; id++) {
        size_t at = interner->items[id].hash & (slot_count - 1);
        while (slots[at] != 0)
            at = (at + 1) & (slot_count - 1);
        slots[at] = (uint32_t)id + 1;
    }
    free(interner->slots);
    interner->slots = slots;
    interner->slot_count = slot_count;
}

uint32_t sonde_intern(struct sonde_interner *interner, const void *bytes, size_t size)
{
    if (interner->count * 2 >= interner->slot_count)
        grow_slots(interner);
    uint32_t hash = (uint32_t)sonde_hash_bytes(bytes, size);
    uint32_t *slot = find_slot(interner, bytes, size, hash);
    if (*slot == 0) {
        const char *copy = sonde_arena_copy(&interner->arena, bytes, size);
        SONDE_APPEND(*interner, (struct sonde_interned){copy, (uint32_t)size, hash});
        *slot = (uint32_t)interner->count;
    }
    return *slot - 1;
}

const char *sonde_intern_text(struct sonde_interner *interner, const char *text, size_t size)
{
    uint32_t id = sonde_intern(interner, text, size);
    return interner->items[id].text;
}

uint32_t sonde_interner_find(const struct sonde_interner *interner, const void *bytes, size_t size)
{
    if (interner->count == 0)
        return UINT32_MAX;
    return *find_slot(interner, bytes, size, (uint32_t)sonde_hash_bytes(bytes, size)) - 1;
}

void sonde_interner_free(struct sonde_interner *interner)
{
    free(interner->items);
    free(interner->slots);
    sonde_arena_free(&interner->arena);
    *interner = (struct sonde_interner){0};
}
