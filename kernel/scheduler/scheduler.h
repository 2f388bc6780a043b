/* Running, waiting and waking threads. All of it needs the kernel lock. */
#ifndef SCHEDULER_SCHEDULER_H
#define SCHEDULER_SCHEDULER_H

#include "lib/list.h"
#include "scheduler/cpu.h"

#define NO_DEADLINE UINT64_MAX
#define NO_SYSCALL (-1UL)

enum switch_reason {
    SWITCH_PREEMPTED, /* or it yielded: it can still run */
    SWITCH_BLOCKED,
    SWITCH_EXITED,
};

void schedule(enum switch_reason reason);
/* Lets a new or waiting thread run. Does nothing to any other. */
void thread_wake(struct thread *thread);
/* Puts a ready thread before all others of its priority. Does nothing to any other. */
void thread_hurry(struct thread *thread);
_Noreturn void idle_loop(void);

/*
 * Sleeps on `queue` (a list of threads; NULL for none) until it is woken (0), clock_ns() reaches
 * `deadline` (-ETIMEDOUT) or a signal is pending (-EINTR). A 0 may be spurious: test again.
 */
int wait_on(struct list *queue, uint64_t deadline);
/* The same, but signals do not end it. */
void wait_uninterruptibly(struct list *queue);
void wake_all(struct list *queue);

/* The way in from user mode, and out again. Between them, interrupts are on and the lock held. */
static inline void enter_kernel(void)
{
    this_cpu()->kernel_entries++;
    interrupts_on();
    kernel_lock();
}

void work_before_user(unsigned long syscall);
void work_for_devices(void);

static inline void leave_kernel(unsigned long syscall)
{
    interrupts_off();
    if (unlikely(this_cpu()->work.any))
        work_before_user(syscall);
    kernel_unlock();
}

/* The first code of a new thread. */
void thread_begin(void);

/* The ends of a trap, for the CPU's code. All are entered and left with interrupts off. */
void trap_interrupt_done(const struct trap_frame *frame);
void trap_fault(struct trap_frame *frame, const char *cause, int signal, int code);
_Noreturn void panic_in_trap(const struct trap_frame *frame, const char *cause, uintptr_t address);

#endif
