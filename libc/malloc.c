/* The allocator: a free list for each power of two, and a mapping for each large block. */
#include "report.h"
#include <errno.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    SMALLEST_ORDER = 5,
    LARGEST_ORDER = 16,
    LARGEST_BLOCK = 1 << LARGEST_ORDER,
    ARENA_SIZE = 1 << 20,
};

/* Stands before the caller's memory, and keeps it aligned to 16 bytes. */
struct block {
    size_t size; /* with this header */
    struct block *next_free;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the three below */
static struct block *free_lists[LARGEST_ORDER + 1];
static char *arena;
static size_t arena_left;

static void *map(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

static int order_for(size_t size)
{
    int order = SMALLEST_ORDER;
    while ((size_t)1 << order < size)
        order++;
    return order;
}

static struct block *cut_from_arena(size_t size)
{
    if (arena_left < size) {
        char *fresh = map(ARENA_SIZE);
        if (!fresh)
            return NULL;
        arena = fresh;
        arena_left = ARENA_SIZE;
    }
    arena_left -= size;
    return (struct block *)(arena + arena_left);
}

static struct block *take_small(int order)
{
    pthread_mutex_lock(&lock);
    struct block *block = free_lists[order];
    if (block)
        free_lists[order] = block->next_free;
    else
        block = cut_from_arena((size_t)1 << order);
    pthread_mutex_unlock(&lock);
    return block;
}

void *malloc(size_t size)
{
    struct block *block = NULL;
    size_t total = size + sizeof *block;
    if (size <= LARGEST_BLOCK - sizeof *block) {
        int order = order_for(total);
        total = (size_t)1 << order;
        block = take_small(order);
    } else if (total > size) {
        block = map(total);
    }
    if (!block) {
        errno = ENOMEM;
        return NULL;
    }
    block->size = total;
    report(PERF_EVENT_MALLOC, size, (uintptr_t)(block + 1));
    return block + 1;
}

void free(void *memory)
{
    if (!memory)
        return;
    report(PERF_EVENT_FREE, (uintptr_t)memory, 0);
    struct block *block = (struct block *)memory - 1;
    if (block->size > LARGEST_BLOCK) {
        munmap(block, block->size);
        return;
    }
    int order = order_for(block->size);
    pthread_mutex_lock(&lock);
    block->next_free = free_lists[order];
    free_lists[order] = block;
    pthread_mutex_unlock(&lock);
}

void *calloc(size_t count, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total))
        total = SIZE_MAX;
    void *memory = malloc(total);
    /* A large block is a fresh mapping, which is zero already. */
    if (memory && total <= LARGEST_BLOCK)
        memset(memory, 0, total);
    return memory;
}

/* Always moves, so that a profile sees the old size freed and the new one allocated. */
void *realloc(void *memory, size_t size)
{
    void *moved = malloc(size);
    if (moved && memory) {
        size_t held = ((struct block *)memory - 1)->size - sizeof(struct block);
        memcpy(moved, memory, held < size ? held : size);
        free(memory);
    }
    return moved;
}
