/* Where the rest of the kernel calls on branch tracing. The kernel lock is held, unless noted. */
#ifndef BRANCHES_HOOKS_H
#define BRANCHES_HOOKS_H

#include "process/process.h"

/* SONDE_CALL_MAP_AUX and SONDE_CALL_TAKE_AUX. */
long aux_map(int pid);
long aux_take(int pid, uintptr_t window);

#ifdef __x86_64__
#define TRACE_KINDS (1u << SONDE_TRACE_BTS | 1u << SONDE_TRACE_PT)

/* Before anything that may stop a recording whose threads live on: writes their open ranges. */
void branches_flush(void);
/* After a recording has started. */
void branches_review(void);
/* The last thing before user mode, with interrupts off, for as long as WORK_TRACE is requested. */
void branches_resume(void);
/* With interrupts off and without the lock. False if the debug trap is the program's own. */
bool profiling_single_step(struct trap_frame *frame);
void branches_thread_create(const struct thread *parent, struct thread *thread);
/* As the current thread leaves its program, by exec or exit. */
void branches_leave_program(void);
#else
/* Only a debugger outside the machine can single-step a RISC-V. */
#define TRACE_KINDS 0
#define branches_flush() ((void)0)
#define branches_review() ((void)0)
#define branches_resume() ((void)0)
#define branches_thread_create(parent, thread) ((void)0)
#define branches_leave_program() ((void)0)
#endif

#endif
