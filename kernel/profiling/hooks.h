/* Where the kernel tells the profiler what happens. The kernel lock is held, unless noted. */
#ifndef PROFILING_HOOKS_H
#define PROFILING_HOOKS_H

#include "files/file.h"
#include "profiling/branches/hooks.h"
#include "profiling/events.h"
#include "profiling/inline_port.h"
#include "profiling/probes/hooks.h"
#include "profiling/remainders.h"

_Static_assert((int)SWITCH_PREEMPTED == SONDE_PREEMPTED && (int)SWITCH_BLOCKED == SONDE_BLOCKED &&
                   (int)SWITCH_EXITED == SONDE_EXITED,
               "the reason for a switch is passed on as it is");

/* On the first CPU, once pages, the heap, the clock, syscalls and cpu_count are there. No files
 * yet. */
void profiling_init(void);
/* On each CPU, before init starts. */
void profiling_cpu_start(void);
/* With interrupts off, and perhaps without the lock. */
void profiling_panic(void);
/* After work_request(cpu, WORK_PROFILING), on that CPU's next way to user mode. May sleep. */
void profiling_before_user(void);
/* In its place on a CPU that has nothing to run, after each interrupt of the timer. */
void profiling_idle(void);
/* Between the port's own files. */
void profiling_boot_done(void);
void profiling_start_sampling(void);

/* The calls by which a program records an event are not events themselves. */
static inline bool syscall_is_event(unsigned long number)
{
    return number != SONDE_CALL_EVENT && number != SONDE_CALL_REGISTER_STRING &&
           number != SONDE_CALL_PROVIDE;
}

SONDE_HOOK void profiling_syscall_enter(unsigned long number)
{
    current_thread()->profiling.counts->syscalls++;
    if (sonde_wants(SONDE_MASK(SONDE_SYSCALL)) && syscall_is_event(number))
        sonde_record_syscall(number);
}

SONDE_HOOK void profiling_syscall_exit(unsigned long number, long result)
{
    if (sonde_wants(SONDE_MASK(SONDE_SYSCALL)) && syscall_is_event(number)) {
        sonde_record_syscall_exit(result);
        add_remainder(remainders.syscall);
    }
}

long profiling_syscall(unsigned long number, const uintptr_t arguments[6]);

/* Only user mode faults. */
SONDE_HOOK void profiling_page_fault(uintptr_t address, enum access access)
{
    current_thread()->profiling.counts->faults++;
    if (sonde_wants(SONDE_MASK(SONDE_PAGE_FAULT)))
        sonde_record_user_fault(address, (enum sonde_access)(access / 2));
}

_Static_assert(ACCESS_READ / 2 == SONDE_ACCESS_READ && ACCESS_WRITE / 2 == SONDE_ACCESS_WRITE &&
                   ACCESS_EXECUTE / 2 == SONDE_ACCESS_EXECUTE,
               "halving turns the one enum into the other");

SONDE_HOOK void profiling_kmalloc(const void *pointer, size_t size)
{
    if (sonde_wants(SONDE_MASK(SONDE_KMALLOC))) {
        sonde_record_kmalloc(pointer, size);
        add_remainder(remainders.kmalloc);
    }
}

SONDE_HOOK void profiling_kfree(const void *pointer, size_t size)
{
    if (sonde_wants(SONDE_MASK(SONDE_KFREE))) {
        sonde_record_kfree(pointer, size);
        add_remainder(remainders.kfree);
    }
}

SONDE_HOOK void profiling_wakeup(const struct thread *woken)
{
    if (sonde_wants(SONDE_MASK(SONDE_WAKEUP))) {
        sonde_record_wakeup(woken->profiling.task);
        add_remainder(remainders.wakeup);
    }
}

SONDE_HOOK void profiling_switch(struct thread *previous, struct thread *next,
                                 enum switch_reason reason)
{
    previous->profiling.counts->switches++;
    if (sonde_wants(SONDE_MASK_STATE)) {
        sonde_record_switch(next->profiling.task, (enum sonde_switch_reason)reason);
        /* What follows the hook is in the next thread's run time. */
        sonde_add_own_ticks(next->profiling.task, remainders.context_switch);
    }
}

/* Followed by profiling_thread_create(). Init's parent is the idle process. */
void profiling_process_create(struct process *parent, struct process *child);
/* `bulletin` is where the new stack has room for a struct sonde_bulletin. */
void profiling_process_exec(struct process *process, bool is_set_id, uintptr_t bulletin);
/* In the last thread, after its profiling_thread_exit(). */
void profiling_process_exit(struct process *process, int wait_status);
/* In the last thread, before the process gives up its memory. */
void profiling_process_emptying(struct process *process);
/* After both, since a dump may need that memory. */
void profiling_process_emptied(void);
void profiling_thread_create(struct thread *parent, struct thread *thread);
void profiling_thread_exit(struct thread *thread);
void profiling_credentials_changed(struct process *process);
#define profiling_pid_is_taken sonde_pid_is_taken

void profiling_record_mapping(struct process *process, const struct mapping *mapping);

SONDE_HOOK void profiling_mmap(struct process *process, const struct mapping *mapping)
{
    if (sonde_wants(SONDE_MASK_STATE)) {
        profiling_record_mapping(process, mapping);
        probes_mmap(process, mapping);
    }
}

SONDE_HOOK void profiling_munmap(struct process *process, uintptr_t start, size_t size)
{
    if (sonde_wants(SONDE_MASK_STATE))
        sonde_munmap(&process->profiling.core, start, size);
}

/* The call's `start`, or 0 if profiling_file_end() is not to be told of it. */
SONDE_HOOK uint64_t profiling_file_begin(void)
{
    return sonde_wants(SONDE_MASK(SONDE_FILESYSTEM)) ? clock_ticks() : 0;
}

/* A macro, so that the profiler's clock starts before the call is described. */
#define profiling_file_end(kind, ...)                        \
    do {                                                     \
        struct sonde_own_work work = sonde_begin_own_work(); \
        sonde_record_filesystem(__VA_ARGS__);                \
        sonde_end_own_work(work, remainders.kind);           \
    } while (0)

#endif
