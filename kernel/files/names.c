/* The syscalls that list, make, move and remove names. */
#include "files/file.h"
#include "process/process.h"
#include "syscall/syscall.h"

#include <linux/fs.h>

#define FILE_TYPE_SHIFT 12 /* from S_IFMT to a listing's d_type */

struct listed_entry {
    uint64_t inode, next_position;
    uint16_t size;
    uint8_t type;
    char name[NAME_MAX + 1];
};

struct listing {
    struct file *file;
    uintptr_t buffer;
    size_t size, used;
};

static int list_entry(struct listing *listing, uint64_t position, const char *name,
                      const struct inode *inode)
{
    if (position < listing->file->offset)
        return 0;
    struct listed_entry entry = {inode->number, position + 1, 0, inode->mode >> FILE_TYPE_SHIFT,
                                 ""};
    size_t length = format(entry.name, sizeof entry.name, "%s", name);
    entry.size = ALIGN_UP(offsetof(struct listed_entry, name) + length + 1, sizeof(uint64_t));
    if (entry.size > listing->size - listing->used)
        return -EINVAL;
    if (copy_to_user(listing->buffer + listing->used, &entry, entry.size))
        return -EFAULT;
    listing->used += entry.size;
    listing->file->offset = entry.next_position;
    return 0;
}

SYSCALL(getdents64, int fd, uintptr_t buffer, unsigned size)
{
    struct listing listing = {descriptor_file(fd), buffer, size, 0};
    if (!listing.file)
        return -EBADF;
    struct inode *directory = listing.file->inode;
    if (!S_ISDIR(directory->mode))
        return -ENOTDIR;
    int error = inode_refresh(directory, NULL)
                    ?: list_entry(&listing, 0, ".", directory)
                    ?: list_entry(&listing, 1, "..", directory->parent);
    LIST_FOR_EACH(struct entry, entry, &directory->entries, link) {
        if (error)
            break;
        error = list_entry(&listing, entry->position, entry->name, entry->inode);
    }
    return listing.used ? (long)listing.used : error;
}

SYSCALL(mkdirat, int base, uintptr_t path, unsigned mode)
{
    struct location at;
    return path_lookup_user(base, path, LOOKUP_MAY_CREATE, &at)
               ?: location_create(&at,
                                  S_IFDIR | (mode & PERMISSION_BITS & ~current_process()->umask));
}

static void remove_name(const struct location *at)
{
    at->directory->modified_ns = time_of_day_ns();
    directory_unlink(directory_find(at->directory, at->name));
}

SYSCALL(symlinkat, uintptr_t user_target, int base, uintptr_t path)
{
    char target[PATH_MAX];
    long length = copy_string_from_user(target, user_target, sizeof target);
    if (length <= 0)
        return length ?: -ENOENT;
    struct location at;
    int error = path_lookup_user(base, path, LOOKUP_MAY_CREATE, &at)
                    ?: location_create(&at, S_IFLNK | 0777);
    if (!error && (error = inode_set_target(at.inode, target)))
        remove_name(&at);
    return error;
}

SYSCALL(readlinkat, int base, uintptr_t path, uintptr_t buffer, int size)
{
    struct location at;
    int error = path_lookup_user(base, path, 0, &at);
    if (error)
        return error;
    if (!S_ISLNK(at.inode->mode) || size <= 0)
        return -EINVAL;
    if ((error = inode_refresh(at.inode, NULL)))
        return error;
    size_t length = MIN((size_t)size, at.inode->size);
    return copy_to_user(buffer, at.inode->target, length) ?: (long)length;
}

SYSCALL(linkat, int old_base, uintptr_t old_path, int new_base, uintptr_t new_path, int flags)
{
    struct location from, to;
    int lookup = flags & AT_SYMLINK_FOLLOW ? LOOKUP_FOLLOW : 0;
    int error = path_lookup_user(old_base, old_path, lookup, &from)
                    ?: path_lookup_user(new_base, new_path, LOOKUP_MAY_CREATE, &to);
    if (error)
        return error;
    if (S_ISDIR(from.inode->mode))
        return -EPERM;
    if (from.directory->refresh)
        return -EXDEV;
    return location_permits_adding(&to) ?: directory_link(to.directory, to.name, from.inode);
}

static int check_removal(const struct location *at, bool as_directory)
{
    if (S_ISDIR(at->inode->mode) != as_directory)
        return as_directory ? -ENOTDIR : -EISDIR;
    if (!at->name[0])
        return -EINVAL;
    return location_permits_change(at) ?: list_is_empty(&at->inode->entries) ? 0 : -ENOTEMPTY;
}

SYSCALL(unlinkat, int base, uintptr_t path, int flags)
{
    struct location at;
    int error = path_lookup_user(base, path, 0, &at) ?: check_removal(&at, flags & AT_REMOVEDIR);
    if (!error)
        remove_name(&at);
    return error;
}

static bool is_within(const struct inode *directory, const struct inode *ancestor)
{
    while (directory != ancestor && directory != root_directory)
        directory = directory->parent;
    return directory == ancestor;
}

SYSCALL(renameat2, int old_base, uintptr_t old_path, int new_base, uintptr_t new_path, int flags)
{
    struct location from, to;
    int error = path_lookup_user(old_base, old_path, 0, &from)
                    ?: path_lookup_user(new_base, new_path, LOOKUP_MAY_CREATE, &to);
    if (error)
        return error;
    if ((flags & ~RENAME_NOREPLACE) || !from.name[0] || is_within(to.directory, from.inode))
        return -EINVAL;
    if (to.inode && flags)
        return -EEXIST;
    if (to.inode == from.inode)
        return 0;
    error = location_permits_change(&from)
                ?: (to.inode ? check_removal(&to, S_ISDIR(from.inode->mode))
                             : location_permits_change(&to))
                ?: directory_link(to.directory, to.name, from.inode);
    if (error)
        return error;
    /* The new entry is last in its directory, so this finds the one that it replaces. */
    if (to.inode)
        remove_name(&to);
    remove_name(&from);
    return 0;
}

static int enter_directory(struct inode *directory)
{
    int error = S_ISDIR(directory->mode) ? inode_permits(directory, MAY_EXECUTE) : -ENOTDIR;
    if (error)
        return error;
    inode_share(directory);
    inode_release(current_process()->directory);
    current_process()->directory = directory;
    return 0;
}

SYSCALL(chdir, uintptr_t path)
{
    struct location at;
    return path_lookup_user(AT_FDCWD, path, LOOKUP_FOLLOW, &at) ?: enter_directory(at.inode);
}

SYSCALL(fchdir, int fd)
{
    const struct file *file = descriptor_file(fd);
    return file ? enter_directory(file->inode) : -EBADF;
}

SYSCALL(getcwd, uintptr_t buffer, size_t size)
{
    const struct inode *directory = current_process()->directory;
    char text[PATH_MAX];
    const char *path = path_of(directory, "", text);
    if (!directory->name || !path)
        return path ? -ENOENT : -ENAMETOOLONG;
    size_t needed = strlen(path) + 1;
    return needed > size ? -ERANGE : copy_to_user(buffer, path, needed) ?: (long)needed;
}
