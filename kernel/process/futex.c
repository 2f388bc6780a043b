/* Futexes. The kernel lock makes comparing the word and going to sleep one step. */
#include "process/process.h"
#include "syscall/syscall.h"

#include <linux/futex.h>

static struct list sleepers = LIST_INIT(sleepers);

/* A word in shared memory is known by its alias in the kernel; any other by its user address. */
static uintptr_t key_for(uintptr_t address)
{
    const struct mapping *mapping = space_find(current_process()->space, address);
    return mapping && mapping->is_shared ? (uintptr_t)user_pointer(address, ACCESS_READ) : address;
}

static bool waits_for(const struct thread *thread, uintptr_t key)
{
    return thread->futex_key == key &&
           (key >= USER_END || thread->process->space == current_process()->space);
}

static int check_address(uintptr_t address)
{
    return address % sizeof(uint32_t) ? -EINVAL : address >= USER_END ? -EFAULT : 0;
}

/* Wakes up to `wakes` waiters, and makes up to `moves` more wait at `target` instead. */
static long futex_wake(uintptr_t address, int wakes, int moves, uintptr_t target)
{
    uintptr_t key = key_for(address);
    long count = 0;
    LIST_FOR_EACH(struct thread, thread, &sleepers, queue_link) {
        if (count >= (long)wakes + moves)
            break;
        if (!waits_for(thread, key))
            continue;
        if (count++ < wakes) {
            thread->is_notified = true;
            thread_wake(thread);
        } else {
            thread->futex_key = key_for(target);
        }
    }
    return count;
}

void futex_wake_one(uintptr_t address)
{
    futex_wake(address, 1, 0, 0);
}

static int compare(uintptr_t address, uint32_t expected)
{
    const uint32_t *word = user_pointer(address, ACCESS_READ);
    return !word ? -EFAULT : __atomic_load_n(word, __ATOMIC_SEQ_CST) == expected ? 0 : -EAGAIN;
}

static long futex_wait(uintptr_t address, uint32_t expected, uint64_t deadline)
{
    struct thread *thread = current_thread();
    thread->futex_key = key_for(address);
    int error = compare(address, expected);
    if (error)
        return error;
    sonde_lock_wait(SONDE_FUTEX, (const void *)address, NULL);
    do
        error = wait_on(&sleepers, deadline);
    while (!error && !thread->is_notified && !(error = compare(address, expected)));
    sonde_lock_stopped_waiting(SONDE_FUTEX, (const void *)address);
    return error;
}

static int absolute_deadline(uintptr_t time, bool is_time_of_day, uint64_t *deadline)
{
    *deadline = NO_DEADLINE;
    if (!time)
        return 0;
    int error = timespec_from_user(time, deadline);
    if (is_time_of_day)
        *deadline = time_of_day_to_clock(*deadline);
    return error;
}

/* Bit sets are taken to match always, which is all that C libraries ask. */
SYSCALL(futex, uintptr_t address, int operation, int value, uintptr_t timeout, uintptr_t target,
        uint32_t expected)
{
    int error = check_address(address);
    if (error)
        return error;
    uint64_t deadline;
    switch (operation & FUTEX_CMD_MASK) {
    case FUTEX_WAIT:
        return deadline_from_user(timeout, &deadline) ?: futex_wait(address, value, deadline);
    case FUTEX_WAIT_BITSET:
        return absolute_deadline(timeout, operation & FUTEX_CLOCK_REALTIME, &deadline)
                   ?: futex_wait(address, value, deadline);
    case FUTEX_WAKE:
    case FUTEX_WAKE_BITSET:
        return futex_wake(address, value, 0, 0);
    case FUTEX_REQUEUE:
        return check_address(target) ?: futex_wake(address, value, (int)timeout, target);
    case FUTEX_CMP_REQUEUE:
        return check_address(target) ?: compare(address, expected) ?: futex_wake(address, value, (int)timeout, target);
    default:
        return -ENOSYS;
    }
}
