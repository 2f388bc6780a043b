/* eventfd: a counter that threads wake each other with. */
#include "files/file.h"
#include "process/process.h"
#include "syscall/syscall.h"

#define EFD_SEMAPHORE 1
#define LARGEST_COUNT (UINT64_MAX - 1)

static int wait_for_change(const struct file *file)
{
    return file->flags & O_NONBLOCK ? -EAGAIN : poll_wait(NO_DEADLINE);
}

static long take(struct file *file, uintptr_t buffer, size_t size, uint64_t most)
{
    int error = size < sizeof(uint64_t) ? -EINVAL : 0;
    while (!error && file->count == 0)
        error = wait_for_change(file);
    uint64_t count = MIN(file->count, most);
    if (error || copy_to_user(buffer, &count, sizeof count))
        return error ?: -EFAULT;
    file->count -= count;
    poll_notify();
    return sizeof count;
}

static long take_all(struct file *file, uintptr_t buffer, size_t size)
{
    return take(file, buffer, size, LARGEST_COUNT);
}

static long take_one(struct file *file, uintptr_t buffer, size_t size)
{
    return take(file, buffer, size, 1);
}

static long add(struct file *file, uintptr_t buffer, size_t size)
{
    uint64_t count = 0;
    int error = size < sizeof count ? -EINVAL : copy_from_user(&count, buffer, sizeof count);
    while (!error && count > LARGEST_COUNT - file->count)
        error = count > LARGEST_COUNT ? -EINVAL : wait_for_change(file);
    if (error)
        return error;
    file->count += count;
    poll_notify();
    return sizeof count;
}

static int readiness(struct file *file)
{
    return (file->count ? POLLIN : 0) | (file->count < LARGEST_COUNT ? POLLOUT : 0);
}

SYSCALL(eventfd2, unsigned count, int flags)
{
    static const struct file_operations kinds[] = {
        {.read = take_all, .write = add, .poll = readiness},
        [EFD_SEMAPHORE] = {.read = take_one, .write = add, .poll = readiness},
    };
    if (flags & ~(O_CLOEXEC | O_NONBLOCK | EFD_SEMAPHORE))
        return -EINVAL;
    int fd = descriptor_create("eventfd", &kinds[flags & EFD_SEMAPHORE], flags & ~EFD_SEMAPHORE);
    if (fd >= 0)
        descriptor_file(fd)->count = count;
    return fd;
}
