/* Allocation that never returns NULL, growable arrays and arenas. */
#include "base/memory.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

enum {
    FIRST_CAPACITY = 8,
    ARENA_BLOCK_SIZE = 64 * 1024,
    ARENA_ALIGNMENT = 8
};

struct sonde_arena_block {
    struct sonde_arena_block *older;
    uint64_t bytes[];
};

static void (*out_of_memory_handler)(void);
static _Thread_local sigjmp_buf *way_out;

void sonde_on_out_of_memory(void (*handler)(void))
{
    out_of_memory_handler = handler;
}

static _Noreturn void out_of_memory(void)
{
    if (out_of_memory_handler)
        out_of_memory_handler();
    if (way_out)
        siglongjmp(*way_out, 1);
    abort();
}

bool sonde_try(void (*function)(void *context), void *context)
{
    sigjmp_buf here, *outer = way_out;
    if (!out_of_memory_handler) {
        if (sigsetjmp(here, 0)) {
            way_out = outer;
            return false;
        }
        way_out = &here;
    }
    function(context);
    way_out = outer;
    return true;
}

void *sonde_allocate(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size ? size : 1);
    if (!memory)
        out_of_memory();
    return memory;
}

void *sonde_reallocate(void *memory, size_t count, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total))
        out_of_memory();
    void *moved = realloc(memory, total ? total : 1);
    if (!moved)
        out_of_memory();
    return moved;
}

char *sonde_duplicate(const void *bytes, size_t size)
{
    char *copy = sonde_allocate(size + 1, 1);
    return size ? memcpy(copy, bytes, size) : copy;
}

char *sonde_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    size_t size = length < 0 ? 1 : (size_t)length + 1;
    char *text = sonde_allocate(size, 1);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

void *sonde_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    size_t larger = SONDE_MAX(*capacity * 2, FIRST_CAPACITY);
    larger = SONDE_MAX(larger, wanted);
    items = sonde_reallocate(items, larger, item_size);
    *capacity = larger;
    return items;
}

void *sonde_extend(void *items, size_t *count, size_t *capacity, size_t wanted, size_t item_size)
{
    if (wanted > *capacity)
        items = sonde_grow(items, capacity, wanted, item_size);
    memset((char *)items + *count * item_size, 0, (wanted - *count) * item_size);
    *count = wanted;
    return items;
}

void *sonde_arena_allocate(struct sonde_arena *arena, size_t size)
{
    if (size > SIZE_MAX / 2)
        out_of_memory();
    size = (size + ARENA_ALIGNMENT - 1) & ~(size_t)(ARENA_ALIGNMENT - 1);
    if (!arena->newest || size > arena->size - arena->used) {
        size_t block_size = SONDE_MAX(size, ARENA_BLOCK_SIZE);
        struct sonde_arena_block *block = sonde_allocate(1, sizeof *block + block_size);
        block->older = arena->newest;
        *arena = (struct sonde_arena){.newest = block, .size = block_size};
    }
    arena->used += size;
    return (char *)arena->newest->bytes + (arena->used - size);
}

char *sonde_arena_copy(struct sonde_arena *arena, const void *bytes, size_t size)
{
    char *copy = sonde_arena_allocate(arena, size + 1);
    return size ? memcpy(copy, bytes, size) : copy;
}

void sonde_arena_free(struct sonde_arena *arena)
{
    while (arena->newest) {
        struct sonde_arena_block *block = arena->newest;
        arena->newest = block->older;
        free(block);
    }
    *arena = (struct sonde_arena){0};
}
