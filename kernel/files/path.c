/* From paths to inodes, and back. */
#include "files/file.h"
#include "host/requests.h"
#include "memory/memory.h"
#include "process/process.h"

#define MAX_LINKS_FOLLOWED 20

/* Goes from the directory at->inode to the entry at->name. "." and ".." leave the name empty. */
static int step(struct location *at)
{
    bool is_parent = strcmp(at->name, "..") == 0;
    if (is_parent || strcmp(at->name, ".") == 0) {
        if (is_parent && at->inode->parent)
            at->inode = at->inode->parent;
        at->directory = at->inode;
        at->name[0] = '\0';
        return 0;
    }
    at->directory = at->inode;
    int error = inode_refresh(at->directory, at->name);
    const struct entry *entry = directory_find(at->directory, at->name);
    at->inode = entry ? entry->inode : NULL;
    return error;
}

/* Copies a path's first name, and returns the rest; NULL if the name is too long. */
static const char *take_name(const char *path, char name[NAME_MAX + 1])
{
    size_t length = length_until(path, '/');
    if (length > NAME_MAX)
        return NULL;
    memcpy(name, path, length);
    name[length] = '\0';
    return path + length;
}

static const char *skip_slashes(const char *path)
{
    while (*path == '/')
        path++;
    return path;
}

static int walk(struct location *at, struct inode *start, const char *path, bool follow, int *links)
{
    at->directory = at->inode = *path == '/' ? root_directory : start;
    at->name[0] = '\0';
    while (*(path = skip_slashes(path))) {
        if (!at->inode)
            return -ENOENT;
        if (!(path = take_name(path, at->name)))
            return -ENAMETOOLONG;
        int error = inode_permits(at->inode, MAY_EXECUTE) ?: step(at);
        if (!error && at->inode && S_ISLNK(at->inode->mode) && (follow || *path)) {
            if (++*links > MAX_LINKS_FOLLOWED)
                return -ELOOP;
            error = inode_refresh(at->inode, NULL)
                        ?: walk(at, at->directory, at->inode->target, true, links);
        }
        if (error)
            return error;
        if (*path && at->inode && !S_ISDIR(at->inode->mode))
            return -ENOTDIR;
    }
    return 0;
}

static __attribute__((noinline)) void report_missing(const struct inode *start, const char *path)
{
    static char buffer[PATH_MAX];
    const char *folder = *path == '/' ? "" : path_of(start, "", buffer);
    if (folder)
        host_tell_missing("%s%s%s", folder, *folder ? "/" : "", path);
}

int path_lookup(int base, const char *path, int flags, struct location *found)
{
    if (!*path)
        return -ENOENT;
    struct inode *start = current_process()->directory;
    if (*path != '/' && base != AT_FDCWD) {
        const struct file *file = descriptor_file(base);
        if (!file)
            return -EBADF;
        start = file->inode;
        if (!S_ISDIR(start->mode))
            return -ENOTDIR;
    }
    int error = walk(found, start, path, flags & LOOKUP_FOLLOW, &(int){0});
    if ((flags & LOOKUP_MAY_CREATE) || (error ? error != -ENOENT : found->inode != NULL))
        return error;
    report_missing(start, path);
    return -ENOENT;
}

int path_lookup_user(int base, uintptr_t path, int flags, struct location *found)
{
    char text[PATH_MAX];
    long length = copy_string_from_user(text, path, sizeof text);
    return length < 0 ? (int)length : path_lookup(base, text, flags, found);
}

static char *prepend_name(char *start, const char *limit, const char *name)
{
    size_t length = strlen(name);
    if (!start || length >= (size_t)(start - limit))
        return NULL;
    start = memcpy(start - length, name, length);
    *--start = '/';
    return start;
}

const char *path_of(const struct inode *directory, const char *name, char buffer[PATH_MAX])
{
    char *start = buffer + PATH_MAX - 1;
    *start = '\0';
    if (*name || directory == root_directory)
        start = prepend_name(start, buffer, name);
    for (; directory != root_directory; directory = directory->parent)
        start = prepend_name(start, buffer, directory->name ?: "(deleted)");
    return start;
}

int location_permits_change(const struct location *location)
{
    const struct inode *directory = location->directory, *inode = location->inode;
    if (!directory->name)
        return -ENOENT;
    if (directory->refresh || inode_permits(directory, MAY_WRITE | MAY_EXECUTE))
        return -EACCES;
    unsigned user = current_process()->credentials.user.effective;
    if (inode && (directory->mode & S_ISVTX) && !is_root() && user != inode->uid &&
        user != directory->uid)
        return -EPERM;
    return 0;
}

int location_permits_adding(const struct location *location)
{
    if (location->inode)
        return -EEXIST;
    bool is_full = pages_free < pages_total / NAMES_LEAVE_ONE_IN;
    return location_permits_change(location) ?: is_full ? -ENOSPC : 0;
}

int location_create(struct location *location, unsigned mode)
{
    int error = location_permits_adding(location);
    if (error)
        return error;
    location->inode = directory_create(location->directory, location->name, mode);
    return location->inode ? 0 : -ENOMEM;
}

struct inode *path_install(const char *path, unsigned mode)
{
    struct location at = {.directory = root_directory, .inode = root_directory};
    for (const char *rest = skip_slashes(path); *rest;) {
        if (!S_ISDIR(at.inode->mode) || !(rest = take_name(rest, at.name)) || step(&at))
            panic("cannot make %s", path);
        rest = skip_slashes(rest);
        if (!at.inode && location_create(&at, *rest ? S_IFDIR | 0755 : mode))
            panic("no memory to make %s", path);
    }
    if ((at.inode->mode ^ mode) & S_IFMT)
        panic("%s is there already, as another kind of file", path);
    return at.inode;
}
