/* The reading half's memory, containers and slices. */
#ifndef SONDE_READ_SUPPORT_H
#define SONDE_READ_SUPPORT_H

#include "../format/freestanding.h"
#include "sonde_read.h"

/* Remembers a failure, so that callers need only give up on the item in hand. */
struct sonde_heap {
    struct sonde_read_memory memory;
    bool has_failed;
};

/* Zeroed, or NULL. */
void *sonde_heap_take(struct sonde_heap *heap, size_t size);
void sonde_heap_give(struct sonde_heap *heap, void *memory, size_t size);
/* A zeroed object that begins with its own heap, or NULL. */
void *sonde_heap_new(const struct sonde_read_memory *memory, size_t size);

/* A growable array, empty when zeroed. An item's size is in whole words. */
struct sonde_vector {
    void *items;
    size_t count;
    size_t room; /* in bytes */
};

bool sonde_vector_reserve(struct sonde_heap *heap, struct sonde_vector *vector, size_t size);
/* Item `index`, after adding zeroed items up to it; or NULL. */
void *sonde_vector_at(struct sonde_heap *heap, struct sonde_vector *vector, size_t index,
                      size_t item_size);
void sonde_vector_free(struct sonde_heap *heap, struct sonde_vector *vector);

/* Gives each distinct key an item, in order of arrival. Empty when zeroed. */
struct sonde_lookup {
    struct sonde_lookup_slot *slots;
    size_t slot_count;
    struct sonde_vector items;
};

/* The key's item, or NULL. With a heap, a missing one is added, zeroed. */
void *sonde_lookup_item(struct sonde_heap *heap, struct sonde_lookup *lookup, uint64_t key,
                        size_t item_size);
void sonde_lookup_free(struct sonde_heap *heap, struct sonde_lookup *lookup);

static inline struct sonde_slice sonde_slice_of(const void *bytes, size_t size)
{
    struct sonde_slice slice = {(const uint8_t *)bytes, size};
    return slice;
}

/* Takes `size` bytes off the front, or as many as there are. */
static inline struct sonde_slice sonde_slice_take(struct sonde_slice *from, uint64_t size)
{
    struct sonde_slice front = {from->bytes, size < from->size ? (size_t)size : from->size};
    if (front.size > 0)
        from->bytes += front.size;
    from->size -= front.size;
    return front;
}

static inline uint64_t sonde_later(uint64_t one, uint64_t other)
{
    return one > other ? one : other;
}

static inline uint64_t sonde_word_mask(unsigned word_size)
{
    return word_size == 4 ? 0xffffffffu : ~(uint64_t)0;
}

#endif
