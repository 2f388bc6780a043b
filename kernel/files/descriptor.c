/* Each process's table of descriptors. */
#include "files/file.h"
#include "memory/memory.h"
#include "process/process.h"
#include "syscall/syscall.h"

#include <asm/ioctls.h>

#define FIRST_TABLE_SIZE 8
#define CHANGEABLE_FLAGS (O_APPEND | O_NONBLOCK)

struct file *descriptor_file(int fd)
{
    const struct process *process = current_process();
    return (unsigned)fd < process->descriptor_count ? process->descriptors[fd].file : NULL;
}

struct file *descriptor_take(int fd)
{
    struct file *file = descriptor_file(fd);
    if (file)
        current_process()->descriptors[fd] = (struct descriptor){0};
    return file;
}

static int make_room(struct process *process, unsigned fd)
{
    if (fd < process->descriptor_count)
        return 0;
    if (fd >= MAX_DESCRIPTORS)
        return -EMFILE;
    unsigned count = FIRST_TABLE_SIZE;
    while (count <= fd)
        count *= 2;
    struct descriptor *table = kmalloc(count * sizeof *table);
    if (!table)
        return -ENOMEM;
    memcpy(table, process->descriptors, process->descriptor_count * sizeof *table);
    kfree(process->descriptors);
    process->descriptors = table;
    process->descriptor_count = count;
    return 0;
}

int descriptor_add(struct file *file, unsigned lowest, bool close_on_exec)
{
    int fd = (int)lowest;
    while (descriptor_file(fd))
        fd++;
    int error = make_room(current_process(), fd);
    if (error) {
        file_release(file);
        return error;
    }
    current_process()->descriptors[fd] = (struct descriptor){file, close_on_exec};
    return fd;
}

int descriptor_create(const char *path, const struct file_operations *operations, int flags)
{
    struct file *file = file_create_unnamed(path, 0600, flags | O_RDWR);
    if (!file)
        return -ENOMEM;
    file->operations = operations;
    return descriptor_add(file, 0, flags & O_CLOEXEC);
}

int descriptors_copy(struct process *child)
{
    const struct process *parent = current_process();
    if (make_room(child, parent->descriptor_count - 1))
        return -ENOMEM;
    for (unsigned fd = 0; fd < parent->descriptor_count; fd++) {
        child->descriptors[fd] = parent->descriptors[fd];
        if (child->descriptors[fd].file)
            file_share(child->descriptors[fd].file);
    }
    return 0;
}

void descriptors_close_on_exec(void)
{
    const struct process *process = current_process();
    for (unsigned fd = 0; fd < process->descriptor_count; fd++) {
        if (process->descriptors[fd].close_on_exec)
            file_release(descriptor_take((int)fd));
    }
}

void descriptors_close_all(struct process *process)
{
    for (unsigned fd = 0; fd < process->descriptor_count; fd++) {
        if (process->descriptors[fd].file)
            file_release(process->descriptors[fd].file);
    }
    kfree(process->descriptors);
    process->descriptors = NULL;
    process->descriptor_count = 0;
}

SYSCALL(dup, int fd)
{
    struct file *file = descriptor_file(fd);
    return file ? descriptor_add(file_share(file), 0, false) : -EBADF;
}

SYSCALL(dup3, int fd, int new_fd, int flags)
{
    struct file *file = descriptor_file(fd);
    if (fd == new_fd || (flags & ~O_CLOEXEC))
        return -EINVAL;
    if (!file || (unsigned)new_fd >= MAX_DESCRIPTORS)
        return -EBADF;
    struct file *replaced = descriptor_take(new_fd);
    int result = descriptor_add(file_share(file), new_fd, flags);
    if (replaced)
        file_release(replaced);
    return result;
}

/* Locks always succeed, and so never conflict. */
SYSCALL(fcntl, int fd, int command, uintptr_t argument)
{
    struct file *file = descriptor_file(fd);
    if (!file)
        return -EBADF;
    struct descriptor *descriptor = &current_process()->descriptors[fd];
    switch (command) {
    case F_DUPFD:
    case F_DUPFD_CLOEXEC:
        if ((unsigned)argument >= MAX_DESCRIPTORS)
            return -EINVAL;
        return descriptor_add(file_share(file), argument, command == F_DUPFD_CLOEXEC);
    case F_GETFD:
        return descriptor->close_on_exec;
    case F_SETFD:
        descriptor->close_on_exec = argument & FD_CLOEXEC;
        return 0;
    case F_GETFL:
        return file->flags;
    case F_SETFL:
        file->flags = (file->flags & ~CHANGEABLE_FLAGS) | (int)(argument & CHANGEABLE_FLAGS);
        return 0;
    case F_GETLK:
        return copy_to_user(argument, &(short){F_UNLCK}, sizeof(short));
    case F_SETLK:
    case F_SETLKW:
        return 0;
    default:
        return -EINVAL;
    }
}

SYSCALL(ioctl, int fd, unsigned request, uintptr_t argument)
{
    struct file *file = descriptor_file(fd);
    if (!file)
        return -EBADF;
    if (request == FIONBIO) {
        int is_on;
        if (copy_from_user(&is_on, argument, sizeof is_on))
            return -EFAULT;
        file->flags = (file->flags & ~O_NONBLOCK) | (is_on ? O_NONBLOCK : 0);
        return 0;
    }
    if (!file->operations || !file->operations->ioctl)
        return -ENOTTY;
    return file->operations->ioctl(file, request, argument);
}
