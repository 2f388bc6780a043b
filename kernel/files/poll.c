/* poll() and select(). Any change in any file wakes every thread that polls. */
#include "files/file.h"
#include "process/process.h"
#include "syscall/syscall.h"

#define ALWAYS_REPORTED (POLLERR | POLLHUP | POLLNVAL)
#define SET_WORDS (MAX_DESCRIPTORS / 64)

static struct list pollers = LIST_INIT(pollers);
uint64_t poll_changes;

void poll_notify(void)
{
    poll_changes++;
    wake_all(&pollers);
}

int poll_wait(uint64_t deadline)
{
    return wait_on(&pollers, deadline);
}

static int readiness(int fd)
{
    struct file *file = descriptor_file(fd);
    if (!file)
        return POLLNVAL;
    return file->operations && file->operations->poll ? file->operations->poll(file)
                                                      : POLLIN | POLLOUT;
}

static long scan_requests(uintptr_t requests, unsigned count)
{
    long ready = 0;
    for (struct pollfd request; count--; requests += sizeof request) {
        if (copy_from_user(&request, requests, sizeof request))
            return -EFAULT;
        int events = request.fd < 0 ? 0 : readiness(request.fd);
        request.revents = (short)(events & (request.events | ALWAYS_REPORTED));
        ready += request.revents != 0;
        if (copy_to_user(requests, &request, sizeof request))
            return -EFAULT;
    }
    return ready;
}

long poll_descriptors(uintptr_t requests, unsigned count, uint64_t deadline)
{
    if (count > MAX_DESCRIPTORS)
        return -EINVAL;
    long result;
    do
        result = scan_requests(requests, count) ?: poll_wait(deadline);
    while (result == 0);
    return result == -ETIMEDOUT ? 0 : result;
}

SYSCALL(ppoll, uintptr_t requests, unsigned count, uintptr_t timeout, uintptr_t mask)
{
    uint64_t deadline;
    return deadline_from_user(timeout, &deadline)
               ?: signals_mask_during_syscall(mask) ?: poll_descriptors(requests, count, deadline);
}

struct selection {
    uint64_t wanted[3][SET_WORDS], ready[3][SET_WORDS];
};

static long scan_sets(struct selection *selection, int count)
{
    static const int events[3] = {POLLIN | POLLHUP | POLLERR, POLLOUT | POLLERR, POLLPRI};
    long ready = 0;
    for (int set = 0; set < 3; set++) {
        for (int fd = 0; fd < count; fd++) {
            uint64_t bit = 1UL << fd % 64;
            int state = selection->wanted[set][fd / 64] & bit ? readiness(fd) : 0;
            if (state & POLLNVAL)
                return -EBADF;
            if (state & events[set]) {
                selection->ready[set][fd / 64] |= bit;
                ready++;
            }
        }
    }
    return ready;
}

long select_descriptors(int count, const uintptr_t sets[3], uint64_t deadline)
{
    if (count < 0 || count > MAX_DESCRIPTORS)
        return -EINVAL;
    struct selection selection = {0};
    size_t size = ALIGN_UP(count, 64) / 8;
    for (int set = 0; set < 3; set++) {
        if (sets[set] && copy_from_user(selection.wanted[set], sets[set], size))
            return -EFAULT;
    }
    long result;
    do
        result = scan_sets(&selection, count) ?: poll_wait(deadline);
    while (result == 0);
    if (result < 0 && result != -ETIMEDOUT)
        return result;
    for (int set = 0; set < 3; set++) {
        if (sets[set] && copy_to_user(sets[set], selection.ready[set], size))
            return -EFAULT;
    }
    return MAX(result, 0);
}

SYSCALL(pselect6, int count, uintptr_t reads, uintptr_t writes, uintptr_t errors, uintptr_t timeout,
        uintptr_t mask_and_size)
{
    uintptr_t mask = 0, sets[] = {reads, writes, errors};
    if (mask_and_size && copy_from_user(&mask, mask_and_size, sizeof mask))
        return -EFAULT;
    uint64_t deadline;
    return deadline_from_user(timeout, &deadline)
               ?: signals_mask_during_syscall(mask) ?: select_descriptors(count, sets, deadline);
}
