/* The kernel's heap. Small blocks share pages by size; a page is freed as soon as it is empty. */
#include "memory/memory.h"
#include "profiling/hooks.h"

#define SIZE_CLASSES 6
#define SMALLEST_SLOT 32UL
#define LARGEST_SLOT (SMALLEST_SLOT << (SIZE_CLASSES - 1))

struct block {
    union {
        size_t size; /* as asked for */
        struct block *next_free;
    };
    char data[];
};

/* The start of a page of equal slots. */
struct slab {
    struct list link; /* in slabs_with_room, unless it is full */
    struct block *free;
    unsigned used;
    unsigned fresh; /* the offset of the first slot that was never used */
};

static struct list slabs_with_room[SIZE_CLASSES] = {
    LIST_INIT(slabs_with_room[0]), LIST_INIT(slabs_with_room[1]), LIST_INIT(slabs_with_room[2]),
    LIST_INIT(slabs_with_room[3]), LIST_INIT(slabs_with_room[4]), LIST_INIT(slabs_with_room[5]),
};

static unsigned block_order(size_t size, size_t unit)
{
    return order_for(sizeof(struct block) + size, unit);
}

static bool is_small(size_t size)
{
    return size <= LARGEST_SLOT - sizeof(struct block);
}

static struct block *slot_alloc(unsigned class)
{
    struct list *slabs = &slabs_with_room[class];
    if (list_is_empty(slabs)) {
        struct slab *slab = page_alloc(0);
        if (!slab)
            return NULL;
        *slab = (struct slab){.fresh = sizeof *slab};
        list_insert_before(slabs, &slab->link);
    }

    struct slab *slab = LIST_ITEM(slabs->next, struct slab, link);
    size_t slot_size = SMALLEST_SLOT << class;
    struct block *block = slab->free;
    if (block) {
        slab->free = block->next_free;
    } else {
        block = (struct block *)((char *)slab + slab->fresh);
        slab->fresh += slot_size;
    }
    slab->used++;
    if (!slab->free && slab->fresh + slot_size > PAGE_SIZE)
        list_remove(&slab->link);
    return block;
}

static void slot_free(struct block *block, unsigned class)
{
    struct slab *slab = (struct slab *)ALIGN_DOWN((uintptr_t)block, PAGE_SIZE);
    block->next_free = slab->free;
    slab->free = block;
    if (--slab->used == 0) {
        list_remove(&slab->link);
        page_free(slab, 0);
    } else if (list_is_empty(&slab->link)) {
        list_insert_before(&slabs_with_room[class], &slab->link);
    }
}

void *kmalloc(size_t size)
{
    if (size >= PAGE_SIZE << MAX_PAGE_ORDER || allocation_must_fail())
        return NULL;
    struct block *block = is_small(size) ? slot_alloc(block_order(size, SMALLEST_SLOT))
                                         : page_alloc(block_order(size, PAGE_SIZE));
    if (!block)
        return NULL;
    block->size = size;
    profiling_kmalloc(block->data, size);
    return memset(block->data, 0, size);
}

void kfree(void *pointer)
{
    if (!pointer)
        return;
    struct block *block = (struct block *)pointer - 1;
    size_t size = block->size;
    profiling_kfree(pointer, size);
    if (is_small(size))
        slot_free(block, block_order(size, SMALLEST_SLOT));
    else
        page_free(block, block_order(size, PAGE_SIZE));
}

char *string_duplicate(const char *text)
{
    size_t size = strlen(text) + 1;
    char *copy = kmalloc(size);
    return copy ? memcpy(copy, text, size) : NULL;
}
