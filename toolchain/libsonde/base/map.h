/* Hash tables: from a number to a number, and from bytes to a dense id. Zeroed means empty. */
#ifndef SONDE_BASE_MAP_H
#define SONDE_BASE_MAP_H

#include "base/memory.h"

struct sonde_map_entry {
    uint64_t key, value;
};

struct sonde_map {
    struct sonde_map_entry *entries; /* key 0 marks a free one; key 0's own entry is the last */
    size_t count, capacity;
    bool has_zero;
};

static inline uint64_t sonde_key_pair(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

static inline uint64_t sonde_hash_number(uint64_t number)
{
    number = (number ^ number >> 32) * 0x9e3779b97f4a7c15;
    return number ^ number >> 29;
}

uint64_t sonde_hash_bytes(const void *bytes, size_t size);

/* A pointer to a value holds until the map next changes. `find` gives NULL for a missing key;
 * `at` adds it, with the value 0. */
uint64_t *sonde_map_find(const struct sonde_map *map, uint64_t key);
uint64_t *sonde_map_at(struct sonde_map *map, uint64_t key);
void sonde_map_remove(struct sonde_map *map, uint64_t key);
/* Walks the entries in no useful order. Start with *position = 0; NULL ends. */
struct sonde_map_entry *sonde_map_next(const struct sonde_map *map, size_t *position);
void sonde_map_free(struct sonde_map *map);

/* Gives equal strings, or other keys without padding, one id: 0, 1, 2... in order of arrival. */
struct sonde_interned {
    const char *text; /* NUL-terminated, aligned to 8 bytes, and never moved */
    uint32_t size, hash;
};

struct sonde_interner {
    struct sonde_interned *items; /* by id */
    size_t count, capacity;
    uint32_t *slots; /* id + 1 */
    size_t slot_count;
    struct sonde_arena arena;
};

uint32_t sonde_intern(struct sonde_interner *interner, const void *bytes, size_t size);
/* The lasting copy, so that equal strings are equal pointers. */
const char *sonde_intern_text(struct sonde_interner *interner, const char *text, size_t size);
/* The id, or UINT32_MAX. */
uint32_t sonde_interner_find(const struct sonde_interner *interner, const void *bytes, size_t size);
void sonde_interner_free(struct sonde_interner *interner);

#endif
