/*
 * The pages behind mappings: demand paging and copy-on-write.
 * In a private mapping, a page is writable only while nothing else refers to it.
 */
#include "memory/memory.h"
#include "profiling/hooks.h"

#define FOR_EACH_PAGE(slot, address, space, end)                                 \
    for ((slot) = page_table_next((space)->page_table, &(address), end); (slot); \
         (slot) = slot_after(slot, space, &(address), end))

KERNEL_EVENT(paged_in, "Kernel-Memory/PageIn:2:5 address:x page:x path:s");
KERNEL_EVENT(copied, "Kernel-Memory/CopyOnWrite:2:5 from:x to:x");
KERNEL_EVENT(refused, "Kernel-Memory/BadAccess:2:2 address:x error:i");

/* Most often it is the very next entry. */
static inline uint64_t *slot_after(uint64_t *slot, struct address_space *space, uintptr_t *address,
                                   uintptr_t end)
{
    *address += PAGE_SIZE;
    if (*address >= end)
        return NULL;
    if (table_index(*address, 0) && slot[1])
        return slot + 1;
    return page_table_next(space->page_table, address, end);
}

void space_flush(struct address_space *space)
{
    if (space == this_cpu()->space)
        tlb_flush_all();
    cpus_flush_tlb(space);
}

static bool must_copy_to_write(const struct mapping *mapping, void *page)
{
    return !mapping->is_shared && page_is_shared(page);
}

static uint64_t entry_for(const struct mapping *mapping, void *page)
{
    uint64_t entry = pte_for_page(page, mapping->protection);
    return must_copy_to_write(mapping, page) ? entry & ~PTE_WRITE : entry;
}

/* No CPU may still reach a page when it is freed, so it takes two passes. */
void space_drop_pages(struct address_space *space, uintptr_t start, uintptr_t end)
{
    uint64_t *slot;
    uintptr_t address = start;
    if (!page_table_next(space->page_table, &address, end))
        return;
    start = address;
    FOR_EACH_PAGE(slot, address, space, end)
        *slot &= ~(PTE_PRESENT | PTE_USER);
    space_flush(space);
    FOR_EACH_PAGE(slot, start, space, end) {
        page_release(pte_page(*slot));
        *slot = 0;
    }
}

/* The caller flushes the TLBs. */
void space_protect_pages(struct address_space *space, const struct mapping *mapping)
{
    uint64_t *slot;
    uintptr_t address = mapping->start;
    FOR_EACH_PAGE(slot, address, space, mapping->end)
        *slot = entry_for(mapping, pte_page(*slot));
}

/* Shows a mapping's pages at `start` in `to` as well. The caller flushes the TLBs of `from`. */
int space_share_pages(struct address_space *from, const struct mapping *mapping,
                      struct address_space *to, uintptr_t start)
{
    uint64_t *slot;
    uintptr_t address = mapping->start;
    FOR_EACH_PAGE(slot, address, from, mapping->end) {
        uint64_t *copy = page_table_slot(to->page_table, start + (address - mapping->start));
        if (!copy)
            return -ENOMEM;
        page_share(pte_page(*slot));
        *copy = *slot = entry_for(mapping, pte_page(*slot));
    }
    return 0;
}

static int fill_slot(const struct mapping *mapping, uintptr_t address, uint64_t *slot)
{
    void *page;
    if (mapping->file) {
        uint64_t offset = mapping->offset + (address - mapping->start);
        if (offset >= mapping->file->inode->size)
            return -ENXIO;
        page = inode_page(mapping->file->inode, offset, mapping->is_shared);
    } else {
        page = page_alloc_zeroed();
    }
    if (!page)
        return -ENOMEM;
    SONDE_EMIT(paged_in, address, (uintptr_t)page, (uintptr_t)mapping->path);
    __atomic_store_n(slot, entry_for(mapping, page), __ATOMIC_RELEASE);
    return 0;
}

static int make_writable(struct address_space *space, const struct mapping *mapping, uint64_t *slot)
{
    void *page = pte_page(*slot);
    if (!must_copy_to_write(mapping, page)) {
        *slot = entry_for(mapping, page);
        return 0;
    }
    void *copy = page_alloc(0);
    if (!copy)
        return -ENOMEM;
    SONDE_EMIT(copied, (uintptr_t)page, (uintptr_t)copy);
    memcpy(copy, page, PAGE_SIZE);
    __atomic_store_n(slot, entry_for(mapping, copy), __ATOMIC_RELEASE);
    cpus_flush_tlb(space);
    page_release(page);
    return 0;
}

int space_fault(struct address_space *space, uintptr_t address, enum access access)
{
    const struct mapping *mapping = space_find(space, address);
    if (!mapping)
        return -EFAULT;
    /* Neither CPU has pages that can be written but not read. */
    if (!(mapping->protection & (access == ACCESS_READ ? ~0 : (int)access)))
        return -EACCES;

    address = ALIGN_DOWN(address, PAGE_SIZE);
    uint64_t *slot = page_table_slot(space->page_table, address);
    if (!slot)
        return -ENOMEM;
    bool was_present = *slot;
    int error = was_present ? 0 : fill_slot(mapping, address, slot);
    if (!error && access == ACCESS_WRITE && !(*slot & PTE_WRITE))
        error = make_writable(space, mapping, slot);
    if (was_present)
        tlb_flush_page(address);
    return error;
}

void *space_private_pointer(struct address_space *space, uintptr_t address)
{
    if (space_fault(space, address, ACCESS_READ))
        return NULL;
    uint64_t *slot = page_table_slot(space->page_table, address);
    if (make_writable(space, space_find(space, address), slot))
        return NULL;
    tlb_flush_page(address);
    return pte_alias(*slot, address);
}

static void fault_failed(int error, uintptr_t address)
{
    struct process *process = current_process();
    SONDE_EMIT(refused, address, error);
    if (error == -ENOMEM) {
        kprintf("kernel: out of memory: killed %s (pid %d)\n", process->name, process->pid);
        signal_fault(SIGKILL, SI_KERNEL, address);
    } else if (error == -ENXIO) {
        signal_fault(SIGBUS, BUS_ADRERR, address);
    } else {
        signal_fault(SIGSEGV, error == -EACCES ? SEGV_ACCERR : SEGV_MAPERR, address);
    }
}

void trap_page_fault(struct trap_frame *frame, uintptr_t address, enum access access)
{
    if (unlikely(!frame_is_user(frame)))
        panic_in_trap(frame, "page fault", address);
    enter_kernel();
    profiling_page_fault(address, access);
    int error = space_fault(this_cpu()->space, address, access);
    if (unlikely(error))
        fault_failed(error, address);
    leave_kernel(NO_SYSCALL);
}
