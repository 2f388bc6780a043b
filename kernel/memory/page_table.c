/* Building, searching and freeing page tables, in the same way on every CPU. */
#include "memory/page_table.h"
#include "memory/memory.h"

#include <linux/mman.h>

#define TOP_LEVEL (PAGE_TABLE_LEVELS - 1)
#define USER_ENTRIES (TABLE_ENTRIES / 2) /* of the top table */

uint64_t *page_table_create(void)
{
    uint64_t *root = page_alloc(0);
    return root ? memcpy(root, kernel_page_table, PAGE_SIZE) : NULL;
}

static void destroy(uint64_t *table, size_t entries, int level)
{
    for (const uint64_t *entry = table; entry < table + entries; entry++) {
        if (likely(!*entry))
            continue;
        if (level > 0)
            destroy(pte_page(*entry), TABLE_ENTRIES, level - 1);
        else
            page_release(pte_page(*entry));
    }
    page_free(table, 0);
}

void page_table_destroy(uint64_t *root)
{
    destroy(root, USER_ENTRIES, TOP_LEVEL);
}

uint64_t *page_table_slot(uint64_t *root, uintptr_t address)
{
    uint64_t *table = root;
#pragma GCC unroll 4
    for (int level = TOP_LEVEL; level > 0; level--) {
        uint64_t *slot = &table[table_index(address, level)];
        if (unlikely(!*slot)) {
            void *lower = page_alloc_zeroed();
            if (!lower)
                return NULL;
            __atomic_store_n(slot, pte_make(virtual_to_physical(lower), PTE_TABLE),
                             __ATOMIC_RELEASE);
        }
        table = pte_page(*slot);
    }
    return &table[table_index(address, 0)];
}

static uint64_t *next_entry(uint64_t *table, int level, uintptr_t *address, uintptr_t end)
{
    uintptr_t span = PAGE_SIZE << (TABLE_SHIFT * level), next = *address;
    for (unsigned index = table_index(next, level); index < TABLE_ENTRIES && next < end; index++) {
        if (table[index]) {
            *address = next;
            uint64_t *found = level == 0
                                  ? &table[index]
                                  : next_entry(pte_page(table[index]), level - 1, address, end);
            if (found)
                return found;
        }
        next = ALIGN_DOWN(next, span) + span;
    }
    return NULL;
}

uint64_t *page_table_next(uint64_t *root, uintptr_t *address, uintptr_t end)
{
    return next_entry(root, TOP_LEVEL, address, end);
}

/* A PROT_NONE page stays present, for the kernel only. */
uint64_t pte_for_page(void *page, int protection)
{
    uint64_t flags = PTE_PAGE | (protection & PROT_EXEC ? PTE_EXECUTE : PTE_NO_EXECUTE);
    if (protection != PROT_NONE)
        flags |= PTE_USER;
    if (protection & PROT_WRITE)
        flags |= PTE_WRITE;
    return pte_make((uintptr_t)page - DIRECT_MAP, flags);
}
