/* The syscalls that change an address space. */
#include "files/file.h"
#include "memory/memory.h"
#include "process/process.h"
#include "syscall/syscall.h"

#define ALL_PROTECTIONS (PROT_READ | PROT_WRITE | PROT_EXEC)

static bool is_user_range(uintptr_t start, size_t size)
{
    return start % PAGE_SIZE == 0 && size <= USER_END && start <= USER_END - size;
}

/* Memory is promised freely, but not a piece larger than the whole machine. */
static bool is_beyond_ram(size_t size)
{
    return size / PAGE_SIZE > pages_total;
}

static long place_mapping(uintptr_t hint, size_t size, int flags)
{
    struct address_space *space = current_process()->space;
    if (!(flags & (MAP_FIXED | MAP_FIXED_NOREPLACE))) {
        hint = ALIGN_DOWN(hint, PAGE_SIZE);
        if (space_is_free(space, hint, hint + size))
            return hint;
        return (long)space_find_gap(space, size) ?: -ENOMEM;
    }
    if (hint % PAGE_SIZE)
        return -EINVAL;
    if (!is_user_range(hint, size))
        return -ENOMEM;
    if (hint < USER_START)
        return -EPERM;
    if ((flags & MAP_FIXED_NOREPLACE) && !space_is_free(space, hint, hint + size))
        return -EEXIST;
    return hint;
}

static int map_file(struct mapping *mapping, struct file *file)
{
    if (!file)
        return -EBADF;
    if (!S_ISREG(file->inode->mode))
        return -ENODEV;
    bool writes_file = mapping->is_shared && (mapping->protection & PROT_WRITE);
    if (!file_can_read(file) || (writes_file && !file_can_write(file)))
        return -EACCES;
    mapping->file = file;
    mapping->path = file->path;
    return space_map(current_process()->space, mapping);
}

static int map_shared_zeros(struct mapping *mapping)
{
    struct file *file = file_create_unnamed("", S_IFREG, O_RDWR);
    if (!file)
        return -ENOMEM;
    int error = inode_resize(file->inode, mapping->end - mapping->start) ? -ENOMEM
                                                                         : map_file(mapping, file);
    file_release(file);
    return error;
}

SYSCALL(mmap, uintptr_t hint, size_t size, int protection, int flags, int fd, int64_t offset)
{
    if (size == 0 || offset < 0 || offset % PAGE_SIZE || !(flags & (MAP_SHARED | MAP_PRIVATE)))
        return -EINVAL;
    if (size > USER_END ||
        ((protection & PROT_WRITE) && !(flags & MAP_NORESERVE) && is_beyond_ram(size)))
        return -ENOMEM;
    size = ALIGN_UP(size, PAGE_SIZE);
    long start = place_mapping(hint, size, flags);
    if (start < 0)
        return start;

    struct mapping mapping = {
        .start = start,
        .end = start + size,
        .protection = protection & ALL_PROTECTIONS,
        .is_shared = flags & MAP_SHARED,
        .offset = flags & MAP_ANONYMOUS ? 0 : offset,
        .path = "",
    };
    int error = !(flags & MAP_ANONYMOUS) ? map_file(&mapping, descriptor_file(fd))
                : mapping.is_shared      ? map_shared_zeros(&mapping)
                                         : space_map(current_process()->space, &mapping);
    return error ?: start;
}

SYSCALL(munmap, uintptr_t start, size_t size)
{
    if (size == 0 || !is_user_range(start, size))
        return -EINVAL;
    return space_unmap(current_process()->space, start, ALIGN_UP(start + size, PAGE_SIZE));
}

SYSCALL(mprotect, uintptr_t start, size_t size, int protection)
{
    if (start % PAGE_SIZE || (protection & ~(ALL_PROTECTIONS | PROT_GROWSDOWN)))
        return -EINVAL;
    if (!is_user_range(start, size))
        return -ENOMEM;
    return space_protect(current_process()->space, start, ALIGN_UP(start + size, PAGE_SIZE),
                         protection & ALL_PROTECTIONS);
}

static long move_mapping(struct address_space *space, const struct mapping *old, size_t new_size)
{
    struct mapping moved = *old;
    moved.start = space_find_gap(space, new_size);
    moved.end = moved.start + new_size;
    if (!moved.start || space_map(space, &moved))
        return -ENOMEM;
    if (space_share_pages(space, old, space, moved.start) ||
        space_unmap(space, old->start, old->end)) {
        space_unmap(space, moved.start, moved.end);
        space_flush(space);
        return -ENOMEM;
    }
    space_protect_pages(space, &moved);
    return moved.start;
}

SYSCALL(mremap, uintptr_t start, size_t old_size, size_t new_size, int flags)
{
    if (!is_user_range(start, old_size) || !old_size || !new_size || (flags & ~MREMAP_MAYMOVE))
        return -EINVAL;
    struct address_space *space = current_process()->space;
    const struct mapping *found = space_find(space, start);
    if (!found || start + old_size > found->end)
        return -EFAULT;
    if (is_beyond_ram(new_size))
        return -ENOMEM;

    struct mapping old = *found;
    old.offset += old.file ? start - old.start : 0;
    old.start = start;
    old.end = ALIGN_UP(start + old_size, PAGE_SIZE);
    uintptr_t new_end = ALIGN_UP(start + new_size, PAGE_SIZE);
    if (new_end == old.end)
        return start;
    if (new_end < old.end)
        return space_unmap(space, new_end, old.end) ?: (long)start;
    if (!space_is_free(space, old.end, new_end))
        return flags & MREMAP_MAYMOVE ? move_mapping(space, &old, new_end - start) : -ENOMEM;

    struct mapping tail = old;
    tail.offset += old.file ? old.end - start : 0;
    tail.start = old.end;
    tail.end = new_end;
    return space_map(space, &tail) ?: (long)start;
}

SYSCALL(madvise, uintptr_t start, size_t size, int advice)
{
    if (!is_user_range(start, size))
        return -EINVAL;
    switch (advice) {
    case MADV_DONTNEED:
        space_drop_pages(current_process()->space, start, ALIGN_UP(start + size, PAGE_SIZE));
        return 0;
    case MADV_NORMAL ... MADV_WILLNEED:
    case MADV_FREE:
    case MADV_MERGEABLE ... MADV_DODUMP:
        return 0; /* hints, which may be ignored */
    default:
        return -EINVAL; /* a program may rely on the rest, as glibc does for guard pages */
    }
}

static int resize_heap(struct address_space *space, uintptr_t old_end, uintptr_t new_end)
{
    if (new_end == old_end)
        return 0;
    if (new_end < old_end)
        return space_unmap(space, new_end, old_end);
    if (is_beyond_ram(new_end - old_end) || !space_is_free(space, old_end, new_end))
        return -ENOMEM;
    struct mapping added = {
        .start = old_end,
        .end = new_end,
        .protection = PROT_READ | PROT_WRITE,
        .path = "[heap]",
    };
    return space_map(space, &added);
}

SYSCALL(brk, uintptr_t end)
{
    struct address_space *space = current_process()->space;
    if (end >= space->heap_start && end <= USER_END &&
        !resize_heap(space, ALIGN_UP(space->heap_end, PAGE_SIZE), ALIGN_UP(end, PAGE_SIZE)))
        space->heap_end = end;
    return space->heap_end;
}

CONSTANT_SYSCALL(msync, 0)
