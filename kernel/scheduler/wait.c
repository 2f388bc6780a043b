/* Wait queues. */
#include "process/process.h"

static void block_on(struct list *queue)
{
    struct thread *thread = current_thread();
    thread->is_notified = false;
    if (queue)
        list_insert_before(queue, &thread->queue_link);
    schedule(SWITCH_BLOCKED);
}

static int reason_not_to_wait(uint64_t deadline)
{
    if (deadline != NO_DEADLINE && clock_ns() >= deadline)
        return -ETIMEDOUT;
    if (!signal_is_pending(current_thread()))
        return 0;
    work_request(this_cpu(), WORK_SIGNAL);
    return -EINTR;
}

int wait_on(struct list *queue, uint64_t deadline)
{
    struct thread *thread = current_thread();
    int error = reason_not_to_wait(deadline);
    if (error)
        return error;
    if (deadline != NO_DEADLINE)
        timer_start(&thread->timeout, deadline);
    block_on(queue);
    if (deadline != NO_DEADLINE)
        timer_cancel(&thread->timeout);
    /* What it waited for comes first: a child's status before its SIGCHLD. */
    return thread->is_notified ? 0 : reason_not_to_wait(deadline);
}

void wait_uninterruptibly(struct list *queue)
{
    block_on(queue);
}

void wake_all(struct list *queue)
{
    LIST_FOR_EACH(struct thread, thread, queue, queue_link) {
        thread->is_notified = true;
        thread_wake(thread);
    }
}
