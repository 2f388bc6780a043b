/* The page allocator: a buddy system that touches RAM only when it is first needed. */
#include "boot/boot.h"
#include "memory/memory.h"
#include "process/process.h"

#define LARGEST_BLOCK (PAGE_SIZE << MAX_PAGE_ORDER)
#define FREE 0x80000000U
/* Pages that only init may take, so that the system outlives a program that takes the rest. */
#define RESERVED_PAGES 256

size_t pages_total, pages_free;

/* A word per page, valid for the first of each block: FREE plus its order, or its references. */
static uint32_t *states;
static uintptr_t first_page;

static struct list free_blocks[MAX_PAGE_ORDER + 1];
static struct range untouched[MAX_RAM_RANGES + 1]; /* the initrd cuts one range in two */
static unsigned untouched_count;

static uint32_t *state_of(const void *page)
{
    return &states[((uintptr_t)page - first_page) >> PAGE_SHIFT];
}

static void add_untouched(uintptr_t start, uintptr_t end)
{
    start = ALIGN_UP(start, LARGEST_BLOCK);
    end = ALIGN_DOWN(end, LARGEST_BLOCK);
    if (start >= end)
        return;
    untouched[untouched_count++] = (struct range){start, end};
    pages_total += (end - start) / PAGE_SIZE;
}

void pages_init(const struct boot_info *boot)
{
    uintptr_t lowest = ALIGN_DOWN(boot->ram[0].start, PAGE_SIZE);
    size_t count = (boot->ram[boot->ram_count - 1].end - lowest) / PAGE_SIZE;
    first_page = (uintptr_t)physical_to_virtual(lowest);
    states = physical_to_virtual(ALIGN_UP(virtual_to_physical(kernel_image_end), PAGE_SIZE));
    uintptr_t floor = virtual_to_physical(states + count);

    struct range initrd = boot->initrd;
    if (initrd.start < floor && initrd.end > initrd.start)
        panic("too little memory for the initrd");
    for (unsigned i = 0; i < boot->ram_count; i++) {
        uintptr_t start = MAX(boot->ram[i].start, floor), end = boot->ram[i].end;
        add_untouched(start, MIN(end, initrd.start));
        add_untouched(MAX(start, initrd.end), end);
    }
    pages_free = pages_total;

    /* Programs map the initrd's pages in place. This reference keeps them from being freed. */
    for (uintptr_t address = initrd.start; address < initrd.end; address += PAGE_SIZE)
        *state_of(physical_to_virtual(address)) = 1;
    for (unsigned order = 0; order <= MAX_PAGE_ORDER; order++)
        list_init(&free_blocks[order]);
}

static void add_free_block(void *block, unsigned order)
{
    *state_of(block) = FREE + order;
    list_insert_before(free_blocks[order].next, block);
}

static bool add_untouched_block(void)
{
    if (!untouched_count)
        return false;
    struct range *range = &untouched[untouched_count - 1];
    range->end -= LARGEST_BLOCK;
    add_free_block(physical_to_virtual(range->end), MAX_PAGE_ORDER);
    if (range->start == range->end)
        untouched_count--;
    return true;
}

void *page_alloc(unsigned order)
{
    if (order > MAX_PAGE_ORDER || allocation_must_fail())
        return NULL;
    if (unlikely(pages_free < RESERVED_PAGES + (1UL << order)) && current_process()->pid > INIT_PID)
        return NULL;
    unsigned found = order;
    while (found < MAX_PAGE_ORDER && list_is_empty(&free_blocks[found]))
        found++;
    if (list_is_empty(&free_blocks[found]) && !add_untouched_block())
        return NULL;

    struct list *block = free_blocks[found].next;
    list_remove(block);
    while (found-- > order)
        add_free_block((char *)block + (PAGE_SIZE << found), found);
    *state_of(block) = 1;
    pages_free -= 1UL << order;
    return block;
}

void page_free(void *block, unsigned order)
{
    if (*state_of(block) & FREE)
        panic("a page was freed twice");
    pages_free += 1UL << order;
    for (; order < MAX_PAGE_ORDER; order++) {
        void *buddy = (void *)((uintptr_t)block ^ (PAGE_SIZE << order));
        if (*state_of(buddy) != FREE + order)
            break;
        list_remove(buddy);
        block = MIN(block, buddy);
    }
    add_free_block(block, order);
}

void *page_alloc_zeroed(void)
{
    void *page = page_alloc(0);
    return page ? memset(page, 0, PAGE_SIZE) : NULL;
}

void page_share(void *page)
{
    ++*state_of(page);
}

void page_release(void *page)
{
    if (--*state_of(page) == 0)
        page_free(page, 0);
}

bool page_is_shared(void *page)
{
    return *state_of(page) > 1;
}
