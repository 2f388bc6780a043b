/* Physical pages and the kernel's heap. Both need the lock, and give NULL when memory runs out. */
#ifndef MEMORY_MEMORY_H
#define MEMORY_MEMORY_H

#include "arch/arch.h"

#define MAX_PAGE_ORDER 9

struct boot_info;
void pages_init(const struct boot_info *boot);
extern size_t pages_total, pages_free;

/* 2^order adjacent pages in the direct map, aligned to their size. They are not cleared. */
void *page_alloc(unsigned order);
void page_free(void *block, unsigned order);

/* How often `unit` must be doubled to hold `size` bytes. */
static inline unsigned order_for(size_t size, size_t unit)
{
    unsigned order = 0;
    while (unit << order < size)
        order++;
    return order;
}

/* Single pages are shared by counting references. page_alloc() gives the first. */
void *page_alloc_zeroed(void);
void page_share(void *page);
void page_release(void *page);
bool page_is_shared(void *page);

/* Cleared, aligned to 8 bytes, and just under 2 MiB at most. */
void *kmalloc(size_t size);
void kfree(void *pointer);
char *string_duplicate(const char *text);

/* For tests: /sys/kernel/fail_allocation makes a thread's Nth allocation from now fail. */
extern uint64_t allocations_until_failure;
bool allocation_count_down(void);

static inline bool allocation_must_fail(void)
{
    return unlikely(allocations_until_failure) && allocation_count_down();
}

#endif
