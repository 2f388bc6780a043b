/* /dev/host: a device for each channel of the link. */
#include "boot/boot.h"
#include "files/file.h"
#include "host/lending.h"
#include "host/queue.h"
#include "host/requests.h"
#include "memory/space.h"
#include "scheduler/scheduler.h"
#include "time/time.h"

#define INPUT_RETRY_NS 10000000UL

static long write_frames(enum link_channel channel, uintptr_t buffer, size_t size)
{
    size_t done = 0;
    while (done < size) {
        size_t start = done, end = MIN(size, done + LINK_FRAME_LIMIT);
        const void *bytes;
        while (done < end && (bytes = user_pointer(buffer + done, ACCESS_READ))) {
            size_t piece = bytes_in_page(buffer + done, end - done);
            queue_add(bytes, piece);
            done += piece;
        }
        if (done == start)
            return done ? (long)done : -EFAULT;
        queue_send(channel);
    }
    return done;
}

static long read_input(struct file *file, uintptr_t buffer, size_t size)
{
    const struct link_reply *reply;
    while ((reply = host_ask(LINK_ASK_INPUT, "", 0, size))->size == LINK_INPUT_NOT_YET) {
        if (file->flags & O_NONBLOCK)
            return -EAGAIN;
        if (wait_on(NULL, clock_ns() + INPUT_RETRY_NS) == -EINTR)
            return -EINTR;
    }
    return copy_to_user(buffer, reply->bytes, reply->size) < 0 ? -EFAULT : reply->size;
}

#define OUTPUT_DEVICE(name, channel)                                           \
    static long write_##name(struct file *file, uintptr_t buffer, size_t size) \
    {                                                                          \
        (void)file;                                                            \
        return write_frames(channel, buffer, size);                            \
    }                                                                          \
    static const struct file_operations name##_device = {.write = write_##name}

OUTPUT_DEVICE(stdout, LINK_STDOUT);
OUTPUT_DEVICE(stderr, LINK_STDERR);
OUTPUT_DEVICE(recording, LINK_RECORDING);
OUTPUT_DEVICE(status, LINK_STATUS);
OUTPUT_DEVICE(files, LINK_FILES);
static const struct file_operations stdin_device = {.read = read_input};

static void host_devices_init(void)
{
    if (!queue_start()) {
        struct location job;
        if (path_lookup(AT_FDCWD, JOB_PATH, 0, &job) == 0)
            panic("cannot reach the host: the machine has no legacy virtio console");
        return;
    }
    device_register("/dev/host/stdin", 0444, &stdin_device);
    device_register("/dev/host/stdout", 0222, &stdout_device);
    device_register("/dev/host/stderr", 0222, &stderr_device);
    device_register("/dev/host/recording", 0200, &recording_device);
    device_register("/dev/host/status", 0200, &status_device);
    device_register("/dev/host/files", 0200, &files_device);
    lending_start();
}
INITCALL(host_devices_init);
