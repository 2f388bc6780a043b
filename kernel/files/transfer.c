/* read(), write() and their relatives. */
#include "profiling/hooks.h"
#include "syscall/syscall.h"

#include <linux/fs.h>
#include <linux/uio.h>

#define MAX_TRANSFER 0x7ffff000UL

KERNEL_EVENT(was_read, "Kernel-Files/Read:2:5 fd:i size:u result:i");
KERNEL_EVENT(written, "Kernel-Files/Write:4:5 fd:i size:u result:i");

enum transfer_flags {
    WRITES = 1,
    IS_VECTOR = 2, /* the buffer is an array of struct iovec, and the size its length */
    AT_OFFSET = 4, /* and the file's own offset stays */
};

static long transfer_regular(struct file *file, bool writes, uintptr_t buffer, size_t size,
                             uint64_t *offset)
{
    struct inode *inode = file->inode;
    if (S_ISDIR(inode->mode))
        return -EISDIR;
    if (!writes)
        size = *offset < inode->size ? MIN(size, inode->size - *offset) : 0;
    else if (file->flags & O_APPEND)
        *offset = inode->size;

    for (size_t done = 0; done < size;) {
        void *alias = user_pointer(buffer + done, writes ? ACCESS_READ : ACCESS_WRITE);
        size_t step = bytes_in_page(buffer + done, size - done);
        long moved = !alias   ? -EFAULT
                     : writes ? inode_write(inode, *offset, alias, step)
                              : (long)inode_read(inode, *offset, alias, step);
        if (moved < 0)
            return done ? (long)done : moved;
        done += moved;
        *offset += moved;
    }
    return size;
}

static long transfer_buffer(struct file *file, bool writes, uintptr_t buffer, size_t size,
                            uint64_t *offset)
{
    if (size == 0)
        return 0;
    size = MIN(size, MAX_TRANSFER);
    const struct file_operations *operations = file->operations;
    if (!operations)
        return transfer_regular(file, writes, buffer, size, offset);
    if (writes)
        return operations->write ? operations->write(file, buffer, size) : -EINVAL;
    return operations->read ? operations->read(file, buffer, size) : -EINVAL;
}

/* Turns *size from the number of buffers into the bytes asked for. */
static long transfer_vector(struct file *file, bool writes, uintptr_t array, size_t *size,
                            uint64_t *offset)
{
    size_t count = *size;
    if (count > UIO_MAXIOV)
        return -EINVAL;
    long total = 0;
    bool is_finished = false;
    for (*size = 0; count--; array += sizeof(struct iovec)) {
        struct iovec part;
        if (copy_from_user(&part, array, sizeof part))
            return total ?: -EFAULT;
        *size += part.iov_len;
        if (is_finished)
            continue;
        long moved = transfer_buffer(file, writes, (uintptr_t)part.iov_base, part.iov_len, offset);
        if (moved < 0)
            return total ?: moved;
        total += moved;
        /* A second read of a pipe or a terminal could block, with data already in hand. */
        is_finished = (size_t)moved < part.iov_len || (moved && !writes && file->operations);
    }
    return total;
}

static int check_transfer(const struct file *file, int flags, int64_t offset)
{
    if (!file || !(flags & WRITES ? file_can_write(file) : file_can_read(file)))
        return -EBADF;
    if (flags & AT_OFFSET)
        return offset < 0 ? -EINVAL : S_ISFIFO(file->inode->mode) ? -ESPIPE : 0;
    return 0;
}

static enum sonde_file_operation operation_for(int flags)
{
    if (flags & WRITES)
        return SONDE_FILE_WRITE;
    if (!(flags & AT_OFFSET))
        return SONDE_FILE_READ;
    return flags & IS_VECTOR ? SONDE_FILE_PREADV : SONDE_FILE_PREAD;
}

/* Inline, so that an event's stack begins at its syscall, and the flags cost nothing. */
static inline __attribute__((always_inline)) long transfer(int flags, int fd, uintptr_t buffer,
                                                           size_t size, int64_t position)
{
    uint64_t start = profiling_file_begin();
    struct file *file = descriptor_file(fd);
    long result = check_transfer(file, flags, position);
    if (file) {
        /* Another thread may close the descriptor while this one sleeps. */
        file_share(file);
        if (!(flags & AT_OFFSET))
            position = (int64_t)file->offset;
    }
    if (!result) {
        uint64_t *offset = flags & AT_OFFSET ? &(uint64_t){position} : &file->offset;
        result = flags & IS_VECTOR ? transfer_vector(file, flags & WRITES, buffer, &size, offset)
                                   : transfer_buffer(file, flags & WRITES, buffer, size, offset);
    }
    SONDE_EMIT(*(flags & WRITES ? &written : &was_read), fd, size, result);
    if (unlikely(start)) {
        profiling_file_end(transfer, &(struct sonde_file_call){
                                         .operation = operation_for(flags),
                                         .start = start,
                                         .result = result,
                                         .fd = fd,
                                         .offset = position,
                                         .size = size,
                                         .buffer = buffer,
                                         .path = file ? file->path : "",
                                     });
    }
    if (file)
        file_release(file);
    return result;
}

SYSCALL(read, int fd, uintptr_t buffer, size_t size)
{
    return transfer(0, fd, buffer, size, 0);
}

SYSCALL(write, int fd, uintptr_t buffer, size_t size)
{
    return transfer(WRITES, fd, buffer, size, 0);
}

SYSCALL(readv, int fd, uintptr_t array, size_t count)
{
    return transfer(IS_VECTOR, fd, array, count, 0);
}

SYSCALL(writev, int fd, uintptr_t array, size_t count)
{
    return transfer(WRITES | IS_VECTOR, fd, array, count, 0);
}

SYSCALL(pread64, int fd, uintptr_t buffer, size_t size, int64_t offset)
{
    return transfer(AT_OFFSET, fd, buffer, size, offset);
}

SYSCALL(pwrite64, int fd, uintptr_t buffer, size_t size, int64_t offset)
{
    return transfer(WRITES | AT_OFFSET, fd, buffer, size, offset);
}

SYSCALL(preadv, int fd, uintptr_t array, size_t count, int64_t offset)
{
    return transfer(IS_VECTOR | AT_OFFSET, fd, array, count, offset);
}

SYSCALL(pwritev, int fd, uintptr_t array, size_t count, int64_t offset)
{
    return transfer(WRITES | IS_VECTOR | AT_OFFSET, fd, array, count, offset);
}

SYSCALL(lseek, int fd, int64_t distance, unsigned whence)
{
    struct file *file = descriptor_file(fd);
    if (!file)
        return -EBADF;
    if (file->operations)
        return -ESPIPE;
    uint64_t base = whence == SEEK_CUR ? file->offset : whence == SEEK_END ? file->inode->size : 0;
    int64_t offset = (int64_t)(base + distance);
    if (whence > SEEK_END || offset < 0)
        return -EINVAL;
    file->offset = offset;
    return offset;
}

SYSCALL(ftruncate, int fd, int64_t size)
{
    struct file *file = descriptor_file(fd);
    if (!file)
        return -EBADF;
    if (size < 0 || !S_ISREG(file->inode->mode) || !file_can_write(file))
        return -EINVAL;
    return inode_resize(file->inode, size);
}

/* Files live in RAM, so there is nothing to write back or read ahead. */
CONSTANT_SYSCALL(sync, 0)
CONSTANT_SYSCALL(fsync, 0)
CONSTANT_SYSCALL(fdatasync, 0)
CONSTANT_SYSCALL(fadvise64, 0)
CONSTANT_SYSCALL(flock, 0)
