/* The work that interrupts leave for later, and the ends of traps that lead to it. */
#include "devices/console.h"
#include "profiling/hooks.h"

/* In `work.any`. That request stays, so it must not keep a thread in the kernel. */
#define TRACE_REQUEST (1UL << 8 * WORK_TRACE)
#define FIRST_WORK_INTERRUPT 256

/* This is the second half of a handler, so it counts as one, with a number that no CPU has. */
static void finish_interrupt(enum work work, const char *name, void (*finish)(void))
{
    sonde_interrupt_enter(FIRST_WORK_INTERRUPT + work, name);
    finish();
    sonde_interrupt_exit(FIRST_WORK_INTERRUPT + work);
}

void work_for_devices(void)
{
    if (work_take(WORK_TIMER)) {
        finish_interrupt(WORK_TIMER, "timer work", timers_run);
        work_request(this_cpu(), WORK_SCHEDULE);
    }
    if (work_take(WORK_CONSOLE))
        finish_interrupt(WORK_CONSOLE, "console work", console_receive);
}

/* Entered and left with interrupts off, so that no request is missed. */
void work_before_user(unsigned long syscall)
{
    do {
        interrupts_on();
        /* Signals come first, while the frame still holds the result of the syscall. */
        if (work_take(WORK_SIGNAL))
            signals_deliver(syscall);
        syscall = NO_SYSCALL;
        work_for_devices();
        if (work_take(WORK_PROFILING))
            profiling_before_user();
        if (work_take(WORK_SCHEDULE))
            schedule(SWITCH_PREEMPTED);
        interrupts_off();
    } while (this_cpu()->work.any & ~TRACE_REQUEST);
    if (this_cpu()->work.requested[WORK_TRACE])
        branches_resume();
}

void trap_interrupt_done(const struct trap_frame *frame)
{
    if (frame_is_user(frame) && this_cpu()->work.any) {
        enter_kernel();
        leave_kernel(NO_SYSCALL);
    }
}

void trap_fault(struct trap_frame *frame, const char *cause, int signal, int code)
{
    if (!frame_is_user(frame))
        panic_in_trap(frame, cause, frame_pc(frame));
    enter_kernel();
    signal_fault(signal, code, frame_pc(frame));
    leave_kernel(NO_SYSCALL);
}
