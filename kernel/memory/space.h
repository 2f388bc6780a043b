/* Address spaces, their mappings, and the kernel's access to user memory. */
#ifndef MEMORY_SPACE_H
#define MEMORY_SPACE_H

#include "lib/list.h"
#include "memory/page_table.h"

#include <linux/mman.h>

#define USER_START 0x10000UL
#define USER_STACK_SIZE (8UL << 20)
#define USER_MAPPINGS_END (USER_END - (128UL << 20)) /* mmap() works down from here */

enum access {
    ACCESS_READ = PROT_READ,
    ACCESS_WRITE = PROT_WRITE,
    ACCESS_EXECUTE = PROT_EXEC,
};

struct mapping {
    struct list link;
    uintptr_t start, end;
    int protection; /* PROT_* */
    bool is_shared;
    struct file *file; /* NULL for private anonymous memory */
    uint64_t offset;
    const char *path; /* the file's, "[stack]", "[heap]" or ""; never NULL */
};

struct address_space {
    uint64_t *page_table;
    const uint64_t *stack_table; /* its last-level table that holds the top of the stack */
    struct list mappings;        /* in rising order */
    struct mapping *recent;      /* found last, or NULL */
    unsigned references;         /* a vfork child borrows its parent's space */
    uintptr_t heap_start, heap_end;
    uintptr_t arguments_start, arguments_end;
    uintptr_t signal_return; /* code that handlers return to, on a CPU whose libc has none */
};

#define FOR_EACH_MAPPING(mapping_, space) \
    LIST_FOR_EACH(struct mapping, mapping_, &(space)->mappings, link)

/* page_table_peek(), with a shorter way to where most stack walks read. */
static inline void *space_peek(const struct address_space *space, uintptr_t address)
{
    if (likely(address / TABLE_SPAN == USER_END / TABLE_SPAN))
        return pte_alias(
            __atomic_load_n(&space->stack_table[table_index(address, 0)], __ATOMIC_RELAXED),
            address);
    return page_table_peek(space->page_table, address);
}

/* Has no user memory. Idle threads and processes that have exited use it. */
extern struct address_space kernel_space;

struct address_space *space_create(void);
struct address_space *space_fork(struct address_space *parent);
void space_release(struct address_space *space);
void space_load(struct address_space *space);

/* Ranges are whole pages. Changes to the current process's space are told to the profiler. */
struct mapping *space_find(struct address_space *space, uintptr_t address);
bool space_is_free(struct address_space *space, uintptr_t start, uintptr_t end);
/* The highest free range of that size, or 0. */
uintptr_t space_find_gap(struct address_space *space, size_t size);
/* Adds a copy of `wanted`, in place of whatever was there. */
int space_map(struct address_space *space, const struct mapping *wanted);
int space_unmap(struct address_space *space, uintptr_t start, uintptr_t end);
int space_protect(struct address_space *space, uintptr_t start, uintptr_t end, int protection);

/* The pages behind mappings. */
void space_flush(struct address_space *space);
void space_drop_pages(struct address_space *space, uintptr_t start, uintptr_t end);
void space_protect_pages(struct address_space *space, const struct mapping *mapping);
int space_share_pages(struct address_space *from, const struct mapping *mapping,
                      struct address_space *to, uintptr_t start);

/* Makes a page accessible. Fails with -EFAULT, -EACCES, -ENOMEM or -ENXIO (past a file's end). */
int space_fault(struct address_space *space, uintptr_t address, enum access access);
/* The alias of an address in a private mapping, to write to whatever its protection; or NULL. */
void *space_private_pointer(struct address_space *space, uintptr_t address);
void trap_page_fault(struct trap_frame *frame, uintptr_t address, enum access access);

/*
 * A user address is a uintptr_t, never a pointer. The kernel reaches it through the direct map, so
 * it takes no page faults itself. These never sleep, and fail with NULL or -EFAULT.
 */
/* The alias of an address, good to the end of its page and until the thread sleeps. */
void *space_pointer(struct address_space *space, uintptr_t address, enum access access);
void *user_pointer(uintptr_t address, enum access access);
int copy_to_space(struct address_space *space, uintptr_t to, const void *from, size_t size);
int copy_to_user(uintptr_t to, const void *from, size_t size);
int copy_from_user(void *to, uintptr_t from, size_t size);
/* Returns the length, or -ENAMETOOLONG if the string and its NUL need more than `size`. */
long copy_string_from_user(char *to, uintptr_t from, size_t size);
/* Reads a decimal number and perhaps a newline, as written to a file under /sys; else -EINVAL. */
#define MAX_DIGITS 24
int copy_number_from_user(uint64_t *number, uintptr_t from, size_t size);

static inline size_t bytes_in_page(uintptr_t address, size_t size)
{
    return MIN(size, PAGE_SIZE - address % PAGE_SIZE);
}

#endif
