/* Scheduling from one run queue: by priority, and round-robin among equals. The kernel lock is held
 * across each switch. */
#include "profiling/hooks.h"
#include "syscall/syscall.h"

KERNEL_EVENT(switched, "Kernel-Scheduler/Switch:1:4 next_tid:u reason:s");
KERNEL_EVENT(continued, "Kernel-Scheduler/Continue:1:5 cpu:u");
KERNEL_EVENT(woke, "Kernel-Scheduler/Wake:2:4 tid:u");

#define POLICY_ROUND_ROBIN 2
#define HIGHEST_PRIORITY 99

static const char *const reasons[] = {
    [SWITCH_PREEMPTED] = "preempted", [SWITCH_BLOCKED] = "blocked", [SWITCH_EXITED] = "exited"};

static struct list run_queue = LIST_INIT(run_queue);
static unsigned halted_cpus;         /* a bit for each that waits in its idle loop */
static struct thread *exited_thread; /* its stack is freed once the CPU has left it */

static bool may_run_on(const struct thread *thread, const struct cpu *cpu)
{
    return thread->affinity >> cpu->number & 1;
}

static void make_ready(struct thread *thread)
{
    thread->state = THREAD_READY;
    struct list *later = &run_queue;
    while (later->previous != &run_queue &&
           LIST_ITEM(later->previous, struct thread, queue_link)->priority < thread->priority)
        later = later->previous;
    list_insert_before(later, &thread->queue_link);
    unsigned candidates = halted_cpus & thread->affinity;
    for (unsigned number = 0; candidates >> number; number++) {
        if (candidates >> number & 1) {
            halted_cpus &= ~(1U << number);
            arch_interrupt_cpu(&cpus[number]);
            return;
        }
    }
}

void thread_wake(struct thread *thread)
{
    if (thread->state != THREAD_WAITING)
        return;
    SONDE_EMIT(woke, thread->tid);
    profiling_wakeup(thread);
    list_remove(&thread->queue_link);
    make_ready(thread);
    if (thread->priority > current_thread()->priority)
        work_request(this_cpu(), WORK_SCHEDULE);
}

void thread_hurry(struct thread *thread)
{
    if (thread->state != THREAD_READY)
        return;
    list_remove(&thread->queue_link);
    struct list *later = run_queue.next;
    while (later != &run_queue &&
           LIST_ITEM(later, struct thread, queue_link)->priority > thread->priority)
        later = later->next;
    list_insert_before(later, &thread->queue_link);
}

static struct thread *first_ready(const struct cpu *cpu)
{
    LIST_FOR_EACH(struct thread, thread, &run_queue, queue_link) {
        if (may_run_on(thread, cpu))
            return thread;
    }
    return NULL;
}

static void finish_switch(void)
{
    sonde_lock_taken(SONDE_SPINLOCK, &kernel_lock_taken, KERNEL_LOCK_NAME);
    this_cpu()->kernel_entries++;
    if (unlikely(exited_thread)) {
        thread_free(exited_thread);
        exited_thread = NULL;
    }
    const struct thread *thread = current_thread();
    if (signal_is_pending(thread) || thread->must_restore_blocked)
        work_request(this_cpu(), WORK_SIGNAL);
}

static void switch_to(struct cpu *cpu, struct thread *next, enum switch_reason reason)
{
    struct thread *previous = cpu->thread;
    SONDE_EMIT(switched, next->tid, (uintptr_t)reasons[reason]);
    if (sonde_wants(SONDE_MASK(SONDE_LOCK)))
        profiling_kernel_unlocked(); /* it passes to the next thread */
    profiling_switch(previous, next, reason);
    uint64_t now = clock_ticks();
    previous->run_ticks += now - cpu->switch_time;
    cpu->switch_time = now;
    next->state = THREAD_RUNNING;
    next->cpu = cpu;
    if (next->process->space != cpu->space)
        space_load(next->process->space);
    arch_switch(previous, next);
    finish_switch();
}

void schedule(enum switch_reason reason)
{
    struct cpu *cpu = this_cpu();
    struct thread *previous = cpu->thread, *next = first_ready(cpu);
    if (reason == SWITCH_PREEMPTED && (!next || next->priority < previous->priority) &&
        may_run_on(previous, cpu)) {
        SONDE_EMIT(continued, cpu->number);
        return;
    }
    if (next)
        list_remove(&next->queue_link);
    else
        next = cpu->idle;

    if (reason == SWITCH_BLOCKED) {
        previous->state = THREAD_WAITING;
    } else if (reason == SWITCH_EXITED) {
        previous->state = THREAD_EXITED;
        exited_thread = previous;
    } else if (previous != cpu->idle) {
        make_ready(previous);
    }
    switch_to(cpu, next, reason);
}

void thread_begin(void)
{
    finish_switch();
    if (unlikely(current_process()->space == &kernel_space))
        process_run_init();
    leave_kernel(NO_SYSCALL);
}

void idle_loop(void)
{
    struct cpu *cpu = this_cpu();
    for (;;) {
        work_for_devices();
        if (work_take(WORK_SCHEDULE))
            profiling_idle();
        if (first_ready(cpu)) {
            schedule(SWITCH_PREEMPTED);
            continue;
        }
        halted_cpus |= 1U << cpu->number;
        interrupts_off();
        kernel_unlock();
        if (!cpu->work.requested[WORK_TIMER] && !cpu->work.requested[WORK_CONSOLE])
            wait_for_interrupt();
        enter_kernel();
        halted_cpus &= ~(1U << cpu->number);
    }
}

SYSCALL(sched_yield, void)
{
    schedule(SWITCH_PREEMPTED);
    return 0;
}

/* SCHED_FIFO is taken as SCHED_RR. The priority of SCHED_OTHER is 0. */
SYSCALL(sched_setscheduler, int tid, unsigned policy, uintptr_t parameters)
{
    struct thread *thread = tid ? thread_find(tid) : current_thread();
    int priority;
    if (!thread)
        return -ESRCH;
    if (copy_from_user(&priority, parameters, sizeof priority))
        return -EFAULT;
    if (policy > POLICY_ROUND_ROBIN || priority < 0 || priority > HIGHEST_PRIORITY ||
        !policy != !priority)
        return -EINVAL;
    if (priority ? !is_root() : !may_control(thread->process))
        return -EPERM;
    thread->priority = priority;
    sonde_task_priority(thread->profiling.task, priority);
    if (thread->state == THREAD_READY) {
        list_remove(&thread->queue_link);
        make_ready(thread);
    }
    work_request(this_cpu(), WORK_SCHEDULE);
    return 0;
}

static unsigned all_cpus(void)
{
    return (1U << cpu_count) - 1;
}

SYSCALL(sched_getaffinity, int tid, unsigned size, uintptr_t set)
{
    const struct thread *thread = tid ? thread_find(tid) : current_thread();
    if (!thread)
        return -ESRCH;
    unsigned long mask = thread->affinity & all_cpus();
    if (size < sizeof mask)
        return -EINVAL;
    return copy_to_user(set, &mask, sizeof mask) ?: (long)sizeof mask;
}

SYSCALL(sched_setaffinity, int tid, unsigned size, uintptr_t set)
{
    struct thread *thread = tid ? thread_find(tid) : current_thread();
    unsigned mask = 0;
    if (!thread)
        return -ESRCH;
    if (copy_from_user(&mask, set, MIN(size, sizeof mask)))
        return -EFAULT;
    if (!(mask & all_cpus()))
        return -EINVAL;
    if (!may_control(thread->process))
        return -EPERM;
    thread->affinity = mask;
    if (!may_run_on(current_thread(), this_cpu()))
        schedule(SWITCH_PREEMPTED);
    return 0;
}

SYSCALL(getcpu, uintptr_t number, uintptr_t node)
{
    const unsigned only_node = 0;
    if (node && copy_to_user(node, &only_node, sizeof only_node))
        return -EFAULT;
    return number ? copy_to_user(number, &this_cpu()->number, sizeof(unsigned)) : 0;
}
