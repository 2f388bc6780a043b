/* What each x86-64 vector means. */
#include "devices/console.h"
#include "profiling/hooks.h"
#include "x86.h"

#define FAULT_WAS_WRITE 0x02
#define FAULT_WAS_FETCH 0x10

_Static_assert(sizeof(struct trap_frame) == FRAME_SIZE &&
                   offsetof(struct trap_frame, rbp) == FRAME_RBP &&
                   offsetof(struct trap_frame, cs) == FRAME_CS,
               "layout.h describes struct trap_frame");

static void handle_exception(struct trap_frame *frame)
{
    static const struct exception {
        const char *name;
        int signal, code;
    } exceptions[VECTOR_COUNT] = {
        [0] = {"division by zero", SIGFPE, FPE_INTDIV},
        [VECTOR_DEBUG] = {"debug trap", SIGTRAP, TRAP_TRACE},
        [VECTOR_BREAKPOINT] = {"breakpoint", SIGTRAP, SI_KERNEL},
        [VECTOR_INVALID] = {"invalid instruction", SIGILL, ILL_ILLOPN},
        [VECTOR_DOUBLE_FAULT] = {"double fault", SIGKILL, SI_KERNEL},
        [12] = {"stack fault", SIGBUS, SI_KERNEL},
        [13] = {"general protection fault", SIGSEGV, SI_KERNEL},
        [16] = {"x87 exception", SIGFPE, FPE_FLTINV},
        [19] = {"SSE exception", SIGFPE, FPE_FLTINV},
    };
    const struct exception *exception = &exceptions[frame->vector];
    if (exception->name)
        trap_fault(frame, exception->name, exception->signal, exception->code);
    else
        trap_fault(frame, "unexpected exception", SIGSEGV, SI_KERNEL);
}

static void handle_interrupt(const struct trap_frame *frame)
{
    if (frame->vector == VECTOR_SPURIOUS)
        return;
    apic_end_interrupt();
    sonde_interrupt_enter(frame->vector, frame->vector == VECTOR_TIMER ? "timer"
                                         : frame->vector == VECTOR_CPU ? "cpu"
                                                                       : "uart");
    if (frame->vector == VECTOR_TIMER)
        timer_interrupt();
    else if (frame->vector == VECTOR_CPU)
        cpu_interrupted();
    else if (frame->vector == VECTOR_UART)
        uart_interrupt();
    sonde_interrupt_exit(frame->vector);
    trap_interrupt_done(frame);
}

static void handle_page_fault(struct trap_frame *frame)
{
    uintptr_t address;
    __asm__ volatile("mov %%cr2, %0" : "=r"(address));
    trap_page_fault(frame, address,
                    frame->error & FAULT_WAS_WRITE   ? ACCESS_WRITE
                    : frame->error & FAULT_WAS_FETCH ? ACCESS_EXECUTE
                                                     : ACCESS_READ);
}

static bool profiler_takes(struct trap_frame *frame)
{
    return (frame->vector == VECTOR_INVALID && profiling_breakpoint(frame)) ||
           (frame->vector == VECTOR_DEBUG && profiling_single_step(frame));
}

void trap_handle(struct trap_frame *frame)
{
    if (frame->vector == VECTOR_PAGE_FAULT)
        handle_page_fault(frame);
    else if (frame->vector >= VECTOR_TIMER)
        handle_interrupt(frame);
    else if (profiler_takes(frame))
        trap_interrupt_done(frame);
    else
        handle_exception(frame);
}
