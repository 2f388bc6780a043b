/* Allocation, growable arrays and arenas.
 *
 * No allocation here returns NULL: when memory runs out, control goes to the handler given to
 * sonde_on_out_of_memory(). So bound every size that comes from a file before allocating it.
 * Release with free(). */
#ifndef SONDE_BASE_MEMORY_H
#define SONDE_BASE_MEMORY_H

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

#define SONDE_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define SONDE_MIN(a, b) ((a) < (b) ? (a) : (b))
#define SONDE_MAX(a, b) ((a) > (b) ? (a) : (b))
/* -1, 0 or 1, for qsort. */
#define SONDE_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Zeroed. */
void *sonde_allocate(size_t count, size_t size) __attribute__((returns_nonnull));
void *sonde_reallocate(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));
/* A copy with a NUL after it. */
char *sonde_duplicate(const void *bytes, size_t size);
/* A new string. */
char *sonde_format(const char *format, ...) SONDE_PRINTF(1, 2);

/* Runs the function, and is false if memory ran out in it and there is no handler. */
bool sonde_try(void (*function)(void *context), void *context);

/* A growable array, empty when zeroed. Growing moves the items; free(array.items) ends it.
 * The macros take the array itself, and evaluate it more than once. */
#define SONDE_ARRAY(type)       \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }

#define SONDE_RESERVE(array, wanted)                                                               \
    ((wanted) > (array).capacity                                                                   \
         ? (void)((array).items =                                                                  \
                      sonde_grow((array).items, &(array).capacity, wanted, sizeof *(array).items)) \
         : (void)0)

/* Adds a value, which must not itself change or count the array. */
#define SONDE_APPEND(array, ...) \
    (SONDE_RESERVE(array, (array).count + 1), (void)((array).items[(array).count++] = __VA_ARGS__))

/* Adds a zeroed item, and gives its address. */
#define SONDE_PUSH(array)                                             \
    (SONDE_RESERVE(array, (array).count + 1),                         \
     memset(&(array).items[(array).count], 0, sizeof *(array).items), \
     &(array).items[(array).count++])

/* The address of item `index`, first adding zeroed items up to it: for tables indexed by an id. */
#define SONDE_AT(array, index)                                                                   \
    ((size_t)(index) >= (array).count                                                            \
         ? (void)((array).items = sonde_extend((array).items, &(array).count, &(array).capacity, \
                                               (size_t)(index) + 1, sizeof *(array).items))      \
         : (void)0,                                                                              \
     &(array).items[index])

#define SONDE_SORT(array, compare) \
    ((array).count ? qsort((array).items, (array).count, sizeof *(array).items, compare) : (void)0)

void *sonde_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
    __attribute__((returns_nonnull));
void *sonde_extend(void *items, size_t *count, size_t *capacity, size_t wanted, size_t item_size)
    __attribute__((returns_nonnull));

/* Many small objects that never move and are freed together. Empty when zeroed. */
struct sonde_arena {
    struct sonde_arena_block *newest;
    size_t used, size;
};

/* Zeroed, and aligned for pointers and 64-bit numbers. */
void *sonde_arena_allocate(struct sonde_arena *arena, size_t size) __attribute__((returns_nonnull));
/* A copy with a NUL after it. */
char *sonde_arena_copy(struct sonde_arena *arena, const void *bytes, size_t size);
void sonde_arena_free(struct sonde_arena *arena);

#endif
