/* What each riscv64 cause means. */
#include "profiling/hooks.h"
#include "riscv.h"
#include "syscall/syscall.h"

enum exception {
    ILLEGAL_INSTRUCTION = 2,
    USER_CALL = 8,
    FETCH_PAGE_FAULT = 12,
    LOAD_PAGE_FAULT = 13,
    STORE_PAGE_FAULT = 15,
};

_Static_assert(sizeof(struct trap_frame) == FRAME_SIZE &&
                   offsetof(struct trap_frame, s0) == FRAME_S0 &&
                   offsetof(struct trap_frame, status) == FRAME_STATUS &&
                   offsetof(struct trap_frame, enabled) == FRAME_ENABLED,
               "layout.h describes struct trap_frame");

/* This can come anywhere, as an NMI does. The kernel's own timer waits as a software interrupt. */
void trap_timer(struct trap_frame *frame, uint64_t cause)
{
    struct arch_cpu *cpu = &this_cpu()->arch;
    if (cause == CAUSE_OVERFLOW) {
        pmu_interrupt(frame);
        return;
    }
    uint64_t time = CSR_READ("time");
    if (unlikely(time >= cpu->counter_time))
        pmu_interrupt(frame);
    if (time >= cpu->timer_time) {
        cpu->timer_time = NEVER;
        cpu->timer_is_due = true;
        CSR_SET("sip", SOFTWARE_INTERRUPT);
    }
    sampler_interrupt(frame);
}

static void software_interrupt(void)
{
    struct arch_cpu *cpu = &this_cpu()->arch;
    CSR_CLEAR("sip", SOFTWARE_INTERRUPT);
    sonde_interrupt_enter((uint8_t)CAUSE_SOFTWARE, "software");
    if (cpu->timer_is_due) {
        cpu->timer_is_due = false;
        timer_interrupt();
    }
    if (cpu->sample_is_due) {
        cpu->sample_is_due = false;
        sampler_wake();
    }
    cpu_interrupted();
    sonde_interrupt_exit((uint8_t)CAUSE_SOFTWARE);
}

static void device_interrupt(void)
{
    sonde_interrupt_enter((uint8_t)CAUSE_EXTERNAL, "external");
    external_interrupt();
    sonde_interrupt_exit((uint8_t)CAUSE_EXTERNAL);
}

static __attribute__((noinline)) void handle_other(struct trap_frame *frame, uint64_t cause)
{
    if (cause == CAUSE_SOFTWARE)
        software_interrupt();
    else if (cause == CAUSE_EXTERNAL)
        device_interrupt();
    else if (cause == ILLEGAL_INSTRUCTION)
        trap_fault(frame, "illegal instruction", SIGILL, ILL_ILLOPC);
    else
        trap_fault(frame, "misaligned or refused access", SIGBUS, BUS_ADRALN);
    trap_interrupt_done(frame);
}

/* The timer may interrupt this only if it could interrupt what came here. */
void trap_breakpoint(struct trap_frame *frame)
{
    if (frame_is_user(frame) || (frame->status & STATUS_HAD_INTERRUPTS))
        CSR_SET("sstatus", STATUS_INTERRUPTS);
    if (!frame_is_user(frame))
        profiling_kernel_breakpoint(frame);
    else if (profiling_breakpoint(frame))
        trap_interrupt_done(frame);
    else
        trap_fault(frame, "breakpoint", SIGTRAP, TRAP_BRKPT);
}

void trap_handle(struct trap_frame *frame, uint64_t cause, uintptr_t value)
{
    if (cause == USER_CALL) {
        frame->pc += ECALL_SIZE;
        frame->first_argument = frame->a0;
        trap_syscall(frame);
    } else if (cause == STORE_PAGE_FAULT) {
        trap_page_fault(frame, value, ACCESS_WRITE);
    } else if (cause == LOAD_PAGE_FAULT) {
        trap_page_fault(frame, value, ACCESS_READ);
    } else if (cause == FETCH_PAGE_FAULT) {
        trap_page_fault(frame, value, ACCESS_EXECUTE);
    } else {
        handle_other(frame, cause);
    }
}
