/* The bytes of regular files, a page at a time. */
#include "files/inode.h"
#include "memory/memory.h"
#include "process/process.h"

#define MAX_PAGES ((PAGE_SIZE << MAX_PAGE_ORDER) / sizeof(void *) - 1) /* as kmalloc() allows */
#define MAX_FILE_SIZE (MAX_PAGES * PAGE_SIZE)
#define MAX_PRINT (PATH_MAX + 256)

static void *existing_page(const struct inode *inode, uint64_t offset)
{
    size_t index = offset / PAGE_SIZE;
    return index < inode->page_capacity ? inode->pages[index] : NULL;
}

static bool make_room(struct inode *inode, size_t index)
{
    if (index < inode->page_capacity)
        return true;
    size_t capacity = inode->page_capacity;
    while (capacity <= index)
        capacity = capacity * 2 + 1;
    void **pages = kmalloc(capacity * sizeof *pages);
    if (!pages)
        return false;
    memcpy(pages, inode->pages, inode->page_capacity * sizeof *pages);
    kfree(inode->pages);
    inode->pages = pages;
    inode->page_capacity = capacity;
    return true;
}

static char *own_page(struct inode *inode, uint64_t offset, bool will_be_filled)
{
    void *page = existing_page(inode, offset);
    if (page || pages_free < pages_total / CONTENTS_LEAVE_ONE_IN ||
        !make_room(inode, offset / PAGE_SIZE))
        return page;
    return inode->pages[offset / PAGE_SIZE] = will_be_filled ? page_alloc(0) : page_alloc_zeroed();
}

void inode_free_pages(struct inode *inode, size_t first)
{
    for (size_t i = first; i < inode->page_capacity; i++) {
        if (inode->pages[i])
            page_release(inode->pages[i]);
        inode->pages[i] = NULL;
    }
    if (first == 0) {
        kfree(inode->pages);
        inode->pages = NULL;
        inode->page_capacity = 0;
    }
}

static size_t store(struct inode *inode, uint64_t offset, const char *data, size_t size)
{
    for (size_t done = 0, step; done < size; done += step, offset += step) {
        step = bytes_in_page(offset, size - done);
        char *page = own_page(inode, offset, step == PAGE_SIZE);
        if (!page)
            return done;
        memcpy(page + offset % PAGE_SIZE, data + done, step);
    }
    return size;
}

/* Copies the first `size` bytes out of the initrd, so that they can change. */
static int leave_initrd(struct inode *inode, uint64_t size)
{
    if (inode->initrd_data && store(inode, 0, inode->initrd_data, size) < size) {
        inode_free_pages(inode, 0);
        return -ENOSPC;
    }
    inode->initrd_data = NULL;
    return 0;
}

size_t inode_read(struct inode *inode, uint64_t offset, void *buffer, size_t size)
{
    if (offset >= inode->size)
        return 0;
    size = MIN(size, inode->size - offset);
    if (inode->initrd_data) {
        memcpy(buffer, inode->initrd_data + offset, size);
        return size;
    }
    for (size_t done = 0, step; done < size; done += step, offset += step) {
        step = bytes_in_page(offset, size - done);
        const char *page = existing_page(inode, offset);
        if (page)
            memcpy((char *)buffer + done, page + offset % PAGE_SIZE, step);
        else
            memset((char *)buffer + done, 0, step);
    }
    return size;
}

static void mark_changed(struct inode *inode)
{
    inode->modified_ns = time_of_day_ns();
    if (!is_root())
        inode->mode &= ~(S_ISUID | S_ISGID);
}

long inode_write(struct inode *inode, uint64_t offset, const void *data, size_t size)
{
    if (size == 0)
        return 0;
    if (offset >= MAX_FILE_SIZE)
        return -EFBIG;
    if (leave_initrd(inode, inode->size))
        return -ENOSPC;
    size = store(inode, offset, data, MIN(size, MAX_FILE_SIZE - offset));
    if (size == 0)
        return -ENOSPC;
    inode->size = MAX(inode->size, offset + size);
    mark_changed(inode);
    return size;
}

int inode_resize(struct inode *inode, uint64_t size)
{
    if (size > MAX_FILE_SIZE)
        return -EFBIG;
    uint64_t kept = MIN(size, inode->size);
    if (leave_initrd(inode, kept))
        return -ENOSPC;
    inode_free_pages(inode, ALIGN_UP(size, PAGE_SIZE) / PAGE_SIZE);
    char *last = existing_page(inode, kept);
    if (last)
        memset(last + kept % PAGE_SIZE, 0, PAGE_SIZE - kept % PAGE_SIZE);
    inode->size = size;
    mark_changed(inode);
    return 0;
}

int inode_append(struct inode *inode, const void *data, size_t size)
{
    return inode_write(inode, inode->size, data, size) == (long)size ? 0 : -ENOSPC;
}

int inode_print(struct inode *inode, const char *pattern, ...)
{
    char text[MAX_PRINT];
    va_list arguments;
    va_start(arguments, pattern);
    size_t length = format_list(text, sizeof text, pattern, arguments);
    va_end(arguments);
    return inode_append(inode, text, length);
}

/* A copy is not kept with the file: no cache may grow, since tests count free pages. */
static void *initrd_page(struct inode *inode, uint64_t offset)
{
    void *page = (void *)(inode->initrd_data + offset);
    if ((uintptr_t)page % PAGE_SIZE == 0 && offset + PAGE_SIZE <= inode->size) {
        page_share(page);
        return page;
    }
    page = page_alloc(0);
    if (page) {
        size_t size = inode_read(inode, offset, page, PAGE_SIZE);
        memset((char *)page + size, 0, PAGE_SIZE - size);
    }
    return page;
}

void *inode_page(struct inode *inode, uint64_t offset, bool is_shared)
{
    if (inode->initrd_data && !is_shared)
        return initrd_page(inode, offset);
    void *page = leave_initrd(inode, inode->size) ? NULL : own_page(inode, offset, false);
    if (page)
        page_share(page);
    return page;
}
