/* Address spaces, as sorted lists of mappings. paging.c looks after the pages behind them. */
#include "memory/memory.h"
#include "profiling/hooks.h"

KERNEL_EVENT(mapped, "Kernel-Memory/Map:1:4 address:x size:u protection:x path:s");
KERNEL_EVENT(unmapped, "Kernel-Memory/Unmap:1:4 address:x size:u");

static const uint64_t empty_table[TABLE_ENTRIES];

struct address_space kernel_space = {
    .page_table = kernel_page_table,
    .stack_table = empty_table,
    .mappings = LIST_INIT(kernel_space.mappings),
};

static struct mapping *mapping_at(struct list *link)
{
    return LIST_ITEM(link, struct mapping, link);
}

static struct mapping *mapping_copy(const struct mapping *original)
{
    struct mapping *copy = kmalloc(sizeof *copy);
    if (!copy)
        return NULL;
    *copy = *original;
    list_init(&copy->link);
    if (copy->file)
        file_share(copy->file);
    return copy;
}

static void mapping_free(struct address_space *space, struct mapping *mapping)
{
    space->recent = NULL;
    list_remove(&mapping->link);
    if (mapping->file)
        file_release(mapping->file);
    kfree(mapping);
}

struct address_space *space_create(void)
{
    struct address_space *space = kmalloc(sizeof *space);
    if (!space)
        return NULL;
    space->page_table = page_table_create();
    if (!space->page_table) {
        kfree(space);
        return NULL;
    }
    list_init(&space->mappings);
    space->references = 1;
    space->stack_table = page_table_slot(space->page_table, ALIGN_DOWN(USER_END, TABLE_SPAN));
    if (!space->stack_table) {
        space_release(space);
        return NULL;
    }
    return space;
}

void space_release(struct address_space *space)
{
    if (space == &kernel_space || --space->references)
        return;
    FOR_EACH_MAPPING(mapping, space)
        mapping_free(space, mapping);
    page_table_destroy(space->page_table);
    kfree(space);
}

static int copy_mappings(struct address_space *parent, struct address_space *child)
{
    FOR_EACH_MAPPING(mapping, parent) {
        struct mapping *copy = mapping_copy(mapping);
        if (!copy)
            return -ENOMEM;
        list_insert_before(&child->mappings, &copy->link);
        if (space_share_pages(parent, mapping, child, mapping->start))
            return -ENOMEM;
    }
    return 0;
}

struct address_space *space_fork(struct address_space *parent)
{
    struct address_space *child = space_create();
    if (!child)
        return NULL;
    child->heap_start = parent->heap_start;
    child->heap_end = parent->heap_end;
    child->arguments_start = parent->arguments_start;
    child->arguments_end = parent->arguments_end;
    child->signal_return = parent->signal_return;
    int error = copy_mappings(parent, child);
    space_flush(parent);
    if (error) {
        space_release(child);
        return NULL;
    }
    return child;
}

void space_load(struct address_space *space)
{
    page_table_load(virtual_to_physical(space->page_table));
    this_cpu()->space = space;
}

/* The link of the first mapping that ends above an address, or the list's head. */
static struct list *first_ending_after(struct address_space *space, uintptr_t address)
{
    struct list *link = space->mappings.next;
    while (link != &space->mappings && mapping_at(link)->end <= address)
        link = link->next;
    return link;
}

/* The first mapping that overlaps a range, or NULL. */
static struct mapping *first_in(struct address_space *space, uintptr_t start, uintptr_t end)
{
    struct list *link = first_ending_after(space, start);
    return link != &space->mappings && mapping_at(link)->start < end ? mapping_at(link) : NULL;
}

struct mapping *space_find(struct address_space *space, uintptr_t address)
{
    if (!space->recent || address < space->recent->start || address >= space->recent->end)
        space->recent = first_in(space, address, address + 1);
    return space->recent;
}

bool space_is_free(struct address_space *space, uintptr_t start, uintptr_t end)
{
    return start >= USER_START && start < end && end <= USER_END && !first_in(space, start, end);
}

uintptr_t space_find_gap(struct address_space *space, size_t size)
{
    uintptr_t ceiling = USER_MAPPINGS_END;
    struct list *head = &space->mappings;
    for (struct list *link = head->previous; link != head; link = link->previous) {
        const struct mapping *mapping = mapping_at(link);
        if (mapping->end <= ceiling && ceiling - mapping->end >= size)
            break;
        ceiling = MIN(ceiling, mapping->start);
    }
    return ceiling - USER_START >= size ? ceiling - size : 0;
}

static int split_at(struct address_space *space, uintptr_t address)
{
    struct mapping *lower = space_find(space, address);
    if (!lower || lower->start == address)
        return 0;
    struct mapping *upper = mapping_copy(lower);
    if (!upper)
        return -ENOMEM;
    if (upper->file)
        upper->offset += address - lower->start;
    lower->end = upper->start = address;
    list_insert_before(lower->link.next, &upper->link);
    return 0;
}

static bool continues(const struct mapping *lower, const struct mapping *upper)
{
    if (lower->file != upper->file || lower->protection != upper->protection)
        return false;
    if (!lower->file)
        return strcmp(lower->path, upper->path) == 0;
    return lower->is_shared == upper->is_shared &&
           lower->offset + (lower->end - lower->start) == upper->offset;
}

/* Makes one of two mappings that meet. That keeps the list short, and mremap() takes only one. */
static void join_at(struct address_space *space, uintptr_t address)
{
    struct mapping *lower = space_find(space, address - 1), *upper = space_find(space, address);
    if (!lower || !upper || lower == upper || !continues(lower, upper))
        return;
    lower->end = upper->end;
    mapping_free(space, upper);
}

int space_unmap(struct address_space *space, uintptr_t start, uintptr_t end)
{
    if (!first_in(space, start, end))
        return 0;
    if (split_at(space, start) || split_at(space, end))
        return -ENOMEM;
    space_drop_pages(space, start, end);
    FOR_EACH_MAPPING(mapping, space) {
        if (mapping->start >= end)
            break;
        if (mapping->start >= start)
            mapping_free(space, mapping);
    }
    SONDE_EMIT(unmapped, start, end - start);
    if (space == current_process()->space)
        profiling_munmap(current_process(), start, end - start);
    return 0;
}

static void announce(struct address_space *space, const struct mapping *mapping)
{
    if (space == current_process()->space)
        profiling_mmap(current_process(), mapping);
}

int space_map(struct address_space *space, const struct mapping *wanted)
{
    struct mapping *mapping = mapping_copy(wanted);
    if (!mapping)
        return -ENOMEM;
    uintptr_t start = mapping->start, end = mapping->end;
    if (space_unmap(space, start, end)) {
        mapping_free(space, mapping);
        return -ENOMEM;
    }
    list_insert_before(first_ending_after(space, start), &mapping->link);
    SONDE_EMIT(mapped, start, end - start, mapping->protection, (uintptr_t)mapping->path);
    announce(space, mapping);
    join_at(space, start);
    join_at(space, end);
    return 0;
}

static int check_protection(struct address_space *space, uintptr_t start, uintptr_t end,
                            int protection)
{
    while (start < end) {
        const struct mapping *mapping = space_find(space, start);
        if (!mapping)
            return -ENOMEM;
        if (mapping->is_shared && (protection & PROT_WRITE) && !file_can_write(mapping->file))
            return -EACCES;
        start = mapping->end;
    }
    return 0;
}

int space_protect(struct address_space *space, uintptr_t start, uintptr_t end, int protection)
{
    int error = check_protection(space, start, end, protection);
    if (error)
        return error;
    if (split_at(space, start) || split_at(space, end))
        return -ENOMEM;
    for (uintptr_t address = start; address < end;) {
        struct mapping *mapping = space_find(space, address);
        bool gains_execute = protection & ~mapping->protection & PROT_EXEC;
        mapping->protection = protection;
        space_protect_pages(space, mapping);
        if (gains_execute)
            announce(space, mapping);
        address = mapping->end;
    }
    space_flush(space);
    join_at(space, start);
    join_at(space, end);
    return 0;
}
