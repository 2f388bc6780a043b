/* The user half of a page table. Its tables are freed only with the whole address space. */
#ifndef MEMORY_PAGE_TABLE_H
#define MEMORY_PAGE_TABLE_H

#include "arch/arch.h"

#define TABLE_SHIFT 9
#define TABLE_ENTRIES (1UL << TABLE_SHIFT)
#define TABLE_SPAN (TABLE_ENTRIES * PAGE_SIZE) /* of a last-level table */

static inline unsigned table_index(uintptr_t address, int level)
{
    return (address >> (PAGE_SHIFT + TABLE_SHIFT * level)) % TABLE_ENTRIES;
}

static inline void *pte_page(uint64_t entry)
{
    return physical_to_virtual(pte_physical(entry));
}

static inline void *pte_alias(uint64_t entry, uintptr_t address)
{
    return entry & PTE_USER ? (char *)pte_page(entry) + address % PAGE_SIZE : NULL;
}

/* The entry for an address below USER_END, or 0. */
static inline uint64_t page_table_get(const uint64_t *table, uintptr_t address)
{
#pragma GCC unroll 4
    for (int level = PAGE_TABLE_LEVELS - 1; level > 0; level--) {
        uint64_t entry = __atomic_load_n(&table[table_index(address, level)], __ATOMIC_RELAXED);
        if (!(entry & PTE_PRESENT))
            return 0;
        table = pte_page(entry);
    }
    return __atomic_load_n(&table[table_index(address, 0)], __ATOMIC_RELAXED);
}

/*
 * The direct map's alias of any address that user mode can read now, else NULL. It is good to the
 * end of the page. For the table that this CPU has loaded it needs no lock, even in an NMI.
 */
static inline void *page_table_peek(const uint64_t *root, uintptr_t address)
{
    return address < USER_END ? pte_alias(page_table_get(root, address), address) : NULL;
}

/* The kernel's own table: the CPU's boot code fills its upper half, which every other copies. */
extern uint64_t kernel_page_table[TABLE_ENTRIES];

uint64_t *page_table_create(void);
void page_table_destroy(uint64_t *root);
/* Where an address's entry is, making tables as needed. NULL when memory runs out. */
uint64_t *page_table_slot(uint64_t *root, uintptr_t address);
/* The first entry in use from *address up to `end`, or NULL. Moves *address to its page. */
uint64_t *page_table_next(uint64_t *root, uintptr_t *address, uintptr_t end);
uint64_t pte_for_page(void *page, int protection);

#endif
