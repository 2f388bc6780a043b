/* Pipes: a ring of bytes between two open files. */
#include "files/file.h"
#include "memory/memory.h"
#include "process/process.h"
#include "syscall/syscall.h"

#define PIPE_ORDER 4
#define PIPE_SIZE (PAGE_SIZE << PIPE_ORDER)

struct pipe {
    char *buffer;
    size_t bytes_read, bytes_written;
    bool has_reader, has_writer;
    struct list waiters;
};

static size_t bytes_held(const struct pipe *pipe)
{
    return pipe->bytes_written - pipe->bytes_read;
}

/* Moves bytes that are known to fit, and tells whoever waits. */
static long advance(struct pipe *pipe, bool writes, uintptr_t buffer, size_t size)
{
    size_t *position = writes ? &pipe->bytes_written : &pipe->bytes_read, done = 0;
    for (size_t step; done < size; done += step, *position += step) {
        char *bytes = pipe->buffer + *position % PIPE_SIZE;
        step = MIN(size - done, PIPE_SIZE - *position % PIPE_SIZE);
        if (writes ? copy_from_user(bytes, buffer + done, step)
                   : copy_to_user(buffer + done, bytes, step))
            break;
    }
    wake_all(&pipe->waiters);
    poll_notify();
    return done ? (long)done : -EFAULT;
}

static int wait_for_other_end(const struct file *file, struct pipe *pipe)
{
    return file->flags & O_NONBLOCK ? -EAGAIN : wait_on(&pipe->waiters, NO_DEADLINE);
}

static long pipe_read(struct file *file, uintptr_t buffer, size_t size)
{
    struct pipe *pipe = file->data;
    while (bytes_held(pipe) == 0) {
        if (!pipe->has_writer)
            return 0;
        int error = wait_for_other_end(file, pipe);
        if (error)
            return error;
    }
    return advance(pipe, false, buffer, MIN(size, bytes_held(pipe)));
}

/* A write of up to PIPE_BUF bytes is never split. */
static long pipe_write(struct file *file, uintptr_t buffer, size_t size)
{
    struct pipe *pipe = file->data;
    for (size_t done = 0; done < size;) {
        size_t room = PIPE_SIZE - bytes_held(pipe);
        long result;
        if (!pipe->has_reader) {
            signal_thread(current_thread(), SIGPIPE, NULL);
            result = -EPIPE;
        } else if (room < (size <= PIPE_BUF ? size : 1)) {
            result = wait_for_other_end(file, pipe);
        } else {
            result = advance(pipe, true, buffer + done, MIN(size - done, room));
        }
        if (result < 0)
            return done ? (long)done : result;
        done += result;
    }
    return size;
}

static int pipe_poll(struct file *file)
{
    const struct pipe *pipe = file->data;
    if (file_can_read(file))
        return (bytes_held(pipe) ? POLLIN : 0) | (pipe->has_writer ? 0 : POLLHUP);
    return (PIPE_SIZE - bytes_held(pipe) >= PIPE_BUF ? POLLOUT : 0) |
           (pipe->has_reader ? 0 : POLLERR);
}

static void pipe_close(struct file *file)
{
    struct pipe *pipe = file->data;
    *(file_can_read(file) ? &pipe->has_reader : &pipe->has_writer) = false;
    wake_all(&pipe->waiters);
    poll_notify();
    if (!pipe->has_reader && !pipe->has_writer) {
        page_free(pipe->buffer, PIPE_ORDER);
        kfree(pipe);
    }
}

static void attach(struct file *end, struct pipe *pipe)
{
    static const struct file_operations operations = {
        .read = pipe_read,
        .write = pipe_write,
        .poll = pipe_poll,
        .close = pipe_close,
    };
    end->operations = &operations;
    end->data = pipe;
    *(file_can_read(end) ? &pipe->has_reader : &pipe->has_writer) = true;
}

static int connect_ends(const int fds[2])
{
    struct pipe *pipe = kmalloc(sizeof *pipe);
    if (!pipe)
        return -ENOMEM;
    pipe->buffer = page_alloc(PIPE_ORDER);
    if (!pipe->buffer) {
        kfree(pipe);
        return -ENOMEM;
    }
    list_init(&pipe->waiters);
    attach(descriptor_file(fds[0]), pipe);
    attach(descriptor_file(fds[1]), pipe);
    return 0;
}

static int open_end(int flags)
{
    struct file *end = file_create_unnamed("pipe", S_IFIFO | 0600, flags);
    return end ? descriptor_add(end, 0, flags & O_CLOEXEC) : -ENOMEM;
}

SYSCALL(pipe2, uintptr_t user_fds, int flags)
{
    if (flags & ~(O_CLOEXEC | O_NONBLOCK))
        return -EINVAL;
    int fds[2];
    fds[0] = open_end(flags | O_RDONLY);
    fds[1] = fds[0] < 0 ? fds[0] : open_end(flags | O_WRONLY);
    int error = fds[1] < 0 ? fds[1] : copy_to_user(user_fds, fds, sizeof fds) ?: connect_ends(fds);
    for (int i = 0; error && i < 2 && fds[i] >= 0; i++)
        file_release(descriptor_take(fds[i]));
    return error;
}
