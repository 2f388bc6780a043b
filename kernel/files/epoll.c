/* epoll, as a list of files to poll. An edge is any change in any file, so some are spurious. */
#include "files/file.h"
#include "memory/memory.h"
#include "process/process.h"
#include "syscall/syscall.h"

#include <linux/eventpoll.h>

/* It holds no reference to either file, and goes when one of them closes. */
struct watch {
    struct list link;
    struct file *epoll, *file;
    int fd;
    struct epoll_event wanted; /* no events once a one-shot watch has fired */
    uint64_t changes_seen;
};

static struct list watches = LIST_INIT(watches);

static void remove_watch(struct watch *watch)
{
    list_remove(&watch->link);
    kfree(watch);
}

void epoll_forget(const struct file *file)
{
    LIST_FOR_EACH(struct watch, watch, &watches, link) {
        if (watch->epoll == file || watch->file == file)
            remove_watch(watch);
    }
}

static unsigned events_of(const struct watch *watch)
{
    bool is_old = (watch->wanted.events & EPOLLET) && watch->changes_seen == poll_changes;
    return is_old ? 0 : watch->file->operations->poll(watch->file) & watch->wanted.events;
}

static int epoll_poll(struct file *epoll)
{
    LIST_FOR_EACH(struct watch, watch, &watches, link) {
        if (watch->epoll == epoll && events_of(watch))
            return POLLIN;
    }
    return 0;
}

static const struct file_operations operations = {.poll = epoll_poll};

SYSCALL(epoll_create1, int flags)
{
    return flags & ~O_CLOEXEC ? -EINVAL : descriptor_create("epoll", &operations, flags);
}

static struct watch *find_watch(const struct file *epoll, const struct file *file, int fd)
{
    LIST_FOR_EACH(struct watch, watch, &watches, link) {
        if (watch->epoll == epoll && watch->file == file && watch->fd == fd)
            return watch;
    }
    return NULL;
}

SYSCALL(epoll_ctl, int epoll_fd, int operation, int fd, uintptr_t event)
{
    struct file *epoll = descriptor_file(epoll_fd), *file = descriptor_file(fd);
    if (!epoll || !file)
        return -EBADF;
    if (!file->operations || !file->operations->poll)
        return -EPERM;
    if (epoll->operations != &operations || file->operations == &operations ||
        operation < EPOLL_CTL_ADD || operation > EPOLL_CTL_MOD)
        return -EINVAL;
    struct watch *watch = find_watch(epoll, file, fd);
    if (!watch != (operation == EPOLL_CTL_ADD))
        return watch ? -EEXIST : -ENOENT;
    if (operation == EPOLL_CTL_DEL) {
        remove_watch(watch);
        return 0;
    }
    struct epoll_event wanted;
    if (copy_from_user(&wanted, event, sizeof wanted))
        return -EFAULT;
    if (!watch) {
        if (!(watch = kmalloc(sizeof *watch)))
            return -ENOMEM;
        *watch = (struct watch){.epoll = epoll, .file = file, .fd = fd};
        list_insert_before(&watches, &watch->link);
    }
    watch->wanted = (struct epoll_event){wanted.events | EPOLLERR | EPOLLHUP, wanted.data};
    poll_notify();
    return 0;
}

static long take_events(const struct file *epoll, uintptr_t events, int most)
{
    long count = 0;
    LIST_FOR_EACH(struct watch, watch, &watches, link) {
        struct epoll_event event = {watch->epoll == epoll ? events_of(watch) : 0,
                                    watch->wanted.data};
        if (!event.events)
            continue;
        if (copy_to_user(events + count * sizeof event, &event, sizeof event))
            return count ?: -EFAULT;
        watch->changes_seen = poll_changes;
        if (watch->wanted.events & EPOLLONESHOT)
            watch->wanted.events = 0;
        if (++count == most) {
            /* The next call starts behind this watch, so that none starves. */
            list_remove(&watches);
            list_insert_before(watch->link.next, &watches);
            break;
        }
    }
    return count;
}

SYSCALL(epoll_pwait, int fd, uintptr_t events, int most, int milliseconds, uintptr_t mask)
{
    struct file *epoll = descriptor_file(fd);
    if (!epoll)
        return -EBADF;
    if (epoll->operations != &operations || most <= 0)
        return -EINVAL;
    uint64_t deadline = deadline_in_milliseconds(milliseconds);
    long result = signals_mask_during_syscall(mask);
    file_share(epoll);
    while (result == 0)
        result = take_events(epoll, events, most) ?: poll_wait(deadline);
    file_release(epoll);
    return result == -ETIMEDOUT ? 0 : result;
}
