/* Pages, and tables of them. Every table has the kernel in it too, for the kernel alone. */
#include "types.h"

#include "memlayout.h"
#include "param.h"
#include "riscv.h"
#include "spinlock.h"

#include "defs.h"
#include "proc.h"

#define ENTRY_FOR(page) ((uint64)(page) >> 12 << 10)
#define THREE_LEVELS (8UL << 60)

extern char stack_top[];
pagetable_t kernel_pagetable;
static void *free_pages;

void kfree(void *page)
{
    *(void **)page = free_pages;
    free_pages = page;
}

void *kalloc(void)
{
    void *page = free_pages;
    if (page)
        free_pages = *(void **)page;
    return page;
}

int count_free_pages(void)
{
    int count = 0;
    for (void **page = free_pages; page; page = *page)
        count++;
    return count;
}

pte_t *walk(pagetable_t table, uint64 address, int allocates)
{
    if (address >= MAXVA)
        panic("walk");
    for (int shift = 30; shift > 12; shift -= 9) {
        pte_t *entry = &table[address >> shift & 511];
        if (!*entry && !allocates)
            return 0;
        if (!*entry)
            *entry = ENTRY_FOR(memset(kalloc(), 0, PGSIZE)) | PTE_V;
        table = (pagetable_t)PTE2PA(*entry);
    }
    return &table[address >> 12 & 511];
}

void use_table(pagetable_t table)
{
    WRITE_CSR(satp, THREE_LEVELS | (uint64)table >> 12);
    asm volatile("sfence.vma; fence.i");
}

void memory_init(void)
{
    for (uint64 page = PHYSTOP - PGSIZE; page >= (uint64)stack_top; page -= PGSIZE)
        kfree((void *)page);
    pagetable_t table = kernel_pagetable = memset(kalloc(), 0, PGSIZE);
    for (uint64 page = KERNBASE; page < DISK + DISK_SIZE; page += PGSIZE)
        *walk(table, page, 1) = ENTRY_FOR(page) | PTE_ANY_ACCESS;
    for (int i = 0; i < NPROC; i++)
        *walk(table, KSTACK(i), 1) = ENTRY_FOR(kalloc()) | PTE_ANY_ACCESS;
    *walk(table, TRAMPOLINE, 1) = ENTRY_FOR(trampoline) | PTE_ANY_ACCESS;
    *walk(table, DEVICES + UART, 1) = ENTRY_FOR(UART) | PTE_ANY_ACCESS;
    *walk(table, DEVICES + POWER_SWITCH, 1) = ENTRY_FOR(POWER_SWITCH) | PTE_ANY_ACCESS;
    use_table(table);
}

pagetable_t new_user_memory(void)
{
    pagetable_t table = memmove(kalloc(), kernel_pagetable, PGSIZE);
    for (uint64 page = 0; page < USER_PAGES; page++)
        *walk(table, page * PGSIZE, 1) =
            ENTRY_FOR(memset(kalloc(), 0, PGSIZE)) | PTE_ANY_ACCESS | PTE_U;
    return table;
}

void free_user_memory(pagetable_t table)
{
    pagetable_t middle = (pagetable_t)PTE2PA(table[0]), last = (pagetable_t)PTE2PA(middle[0]);
    for (int page = 0; page < USER_PAGES; page++)
        kfree((void *)PTE2PA(last[page]));
    kfree(last);
    kfree(middle);
    kfree(table);
}

static char *user_byte(pagetable_t table, uint64 address)
{
    return (char *)PTE2PA(*walk(table, address, 0)) + address % PGSIZE;
}

static int is_user_range(uint64 address, uint64 size)
{
    return address <= USER_PAGES * PGSIZE && size <= USER_PAGES * PGSIZE - address;
}

int copyin(pagetable_t table, char *to, uint64 from, uint64 size)
{
    for (uint64 i = 0; i < size && is_user_range(from, size); i++)
        to[i] = *user_byte(table, from + i);
    return is_user_range(from, size) ? 0 : -1;
}

int copyout(pagetable_t table, uint64 to, char *from, uint64 size)
{
    for (uint64 i = 0; i < size && is_user_range(to, size); i++)
        *user_byte(table, to + i) = from[i];
    return is_user_range(to, size) ? 0 : -1;
}
