/* Opening and closing files. */
#include "memory/memory.h"
#include "profiling/hooks.h"
#include "syscall/syscall.h"

#define KEPT_FLAGS (O_ACCMODE | O_APPEND | O_NONBLOCK)

static struct file *file_create(struct inode *inode, const char *path, int flags)
{
    size_t path_size = strlen(path) + 1;
    struct file *file = kmalloc(sizeof *file + path_size);
    if (!file)
        return NULL;
    file->references = 1;
    file->flags = flags & KEPT_FLAGS;
    file->inode = inode_share(inode);
    memcpy(file->path, path, path_size);
    return file;
}

struct file *file_create_unnamed(const char *path, unsigned mode, int flags)
{
    struct inode *inode = inode_create(mode);
    struct file *file = inode ? file_create(inode, path, flags) : NULL;
    inode_release(inode);
    return file;
}

void file_release(struct file *file)
{
    if (--file->references)
        return;
    if (file->operations && file->operations->close)
        file->operations->close(file);
    if (file->operations)
        epoll_forget(file);
    inode_release(file->inode);
    kfree(file);
}

static int open_device(struct file *file, const struct file_operations *operations)
{
    int error = operations->open ? operations->open(file) : 0;
    if (!error)
        file->operations = operations;
    return error;
}

static struct file *file_at(const struct location *location, int flags, int *error)
{
    char buffer[PATH_MAX];
    const char *path = path_of(location->directory, location->name, buffer);
    *error = path ? -ENOMEM : -ENAMETOOLONG;
    if (!path)
        return NULL;
    struct inode *inode = location->inode;
    return inode->generate ? file_create_unnamed(path, inode->mode, flags)
                           : file_create(inode, path, flags);
}

/* Checks no permissions. */
int file_open_location(const struct location *location, int flags, struct file **opened)
{
    struct inode *inode = location->inode;
    if (inode->operations && inode->operations->substitute) {
        struct file *other = inode->operations->substitute(location->name);
        if (other)
            *opened = file_share(other);
        return other ? 0 : -ENOENT;
    }
    int error;
    struct file *file = file_at(location, flags, &error);
    if (!file)
        return error;

    if (inode->generate)
        error = inode->generate(file->inode, inode->process);
    else if (inode->operations)
        error = open_device(file, inode->operations);
    else if (S_ISREG(inode->mode))
        error = inode_refresh(inode, file->path)
                    ?: (flags & O_TRUNC) && file_can_write(file) ? inode_resize(inode, 0)
                                                                 : 0;
    else
        error = 0;
    if (error)
        file_release(file);
    else
        *opened = file;
    return error;
}

static int check_existing(const struct inode *inode, int flags)
{
    bool reads = (flags & O_ACCMODE) != O_WRONLY, writes = (flags & O_ACCMODE) != O_RDONLY;
    if ((flags & O_CREAT) && (flags & O_EXCL))
        return -EEXIST;
    if (S_ISLNK(inode->mode))
        return -ELOOP;
    if (S_ISDIR(inode->mode) && (writes || (flags & O_CREAT)))
        return -EISDIR;
    if (!S_ISDIR(inode->mode) && (flags & O_DIRECTORY))
        return -ENOTDIR;
    if (inode->generate && writes)
        return -EACCES;
    return inode_permits(inode, (reads ? MAY_READ : 0) | (writes ? MAY_WRITE : 0));
}

int file_open(int base, const char *path, int flags, unsigned mode, struct file **opened)
{
    bool is_exclusive = (flags & O_CREAT) && (flags & O_EXCL);
    int lookup = (is_exclusive || (flags & O_NOFOLLOW) ? 0 : LOOKUP_FOLLOW) |
                 (flags & O_CREAT ? LOOKUP_MAY_CREATE : 0);
    struct location found;
    int error = path_lookup(base, path, lookup, &found);
    if (error)
        return error;
    mode &= PERMISSION_BITS & ~current_process()->umask;
    error =
        found.inode ? check_existing(found.inode, flags) : location_create(&found, S_IFREG | mode);
    return error ?: file_open_location(&found, flags, opened);
}

KERNEL_EVENT(opened, "Kernel-Files/Open:1:4 path:s flags:x result:i");
KERNEL_EVENT(closed, "Kernel-Files/Close:1:4 fd:i path:s");

SYSCALL(openat, int base, uintptr_t user_path, int flags, unsigned mode)
{
    uint64_t start = profiling_file_begin();
    char path[PATH_MAX];
    long result = copy_string_from_user(path, user_path, sizeof path);
    struct file *file = NULL;
    if (result < 0)
        path[0] = '\0';
    else
        result = file_open(base, path, flags, mode, &file);
    if (file)
        result = descriptor_add(file, 0, flags & O_CLOEXEC);
    SONDE_EMIT(opened, (uintptr_t)path, flags, result);
    if (unlikely(start)) {
        profiling_file_end(open_or_close, &(struct sonde_file_call){
                                              .operation = SONDE_FILE_OPEN,
                                              .start = start,
                                              .result = result,
                                              .fd = (int)result,
                                              .directory_fd = base,
                                              .options = flags,
                                              .mode = flags & O_CREAT ? mode : 0,
                                              .path = result >= 0 && file ? file->path : path,
                                          });
    }
    return result;
}

SYSCALL(close, int fd)
{
    uint64_t start = profiling_file_begin();
    struct file *file = descriptor_take(fd);
    long result = file ? 0 : -EBADF;
    const char *path = file ? file->path : "";
    SONDE_EMIT(closed, fd, (uintptr_t)path);
    if (unlikely(start)) {
        profiling_file_end(open_or_close, &(struct sonde_file_call){.operation = SONDE_FILE_CLOSE,
                                                                    .start = start,
                                                                    .result = result,
                                                                    .fd = fd,
                                                                    .path = path});
    }
    if (file)
        file_release(file);
    return result;
}

void device_register(const char *path, unsigned mode, const struct file_operations *operations)
{
    path_install(path, S_IFCHR | mode)->operations = operations;
}

void generated_file_register(const char *path, unsigned mode, file_generator *generate)
{
    path_install(path, S_IFREG | mode)->generate = generate;
}
