/* Where the kernel tells the profiler what happens. The kernel lock is held, unless noted. */
#ifndef PROFILING_HOOKS_H
#define PROFILING_HOOKS_H

#include "files/file.h"
#include "process/process.h"

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"

/* On the first CPU, once pages, the heap, the clock and cpu_count are there. No files yet. */
static inline void profiling_init(void)
{
}
/* On each CPU, before init starts. */
static inline void profiling_cpu_start(void)
{
}
/* With interrupts off, and perhaps without the lock. */
static inline void profiling_panic(void)
{
}
/* Every TICK_NS on each CPU, on its way to user mode or in its idle loop. Must not sleep. */
static inline void profiling_tick(void)
{
}
/* After work_request(cpu, WORK_PROFILING), on that CPU's next way to user mode. May sleep. */
static inline void profiling_before_user(void)
{
}

static inline void profiling_syscall_enter(unsigned long number)
{
}
static inline void profiling_syscall_exit(unsigned long number, long result)
{
}
static inline long profiling_syscall(unsigned long number, const uintptr_t arguments[6])
{
    return -ENOSYS;
}

/* Only user mode faults. */
static inline void profiling_page_fault(struct trap_frame *frame, uintptr_t address,
                                        enum access access)
{
}
static inline void profiling_kmalloc(void *pointer, size_t size)
{
}
static inline void profiling_kfree(void *pointer, size_t size)
{
}
static inline void profiling_switch(struct thread *previous, struct thread *next,
                                    enum switch_reason reason)
{
}

/* Followed by profiling_thread_create(). Init's parent is the idle process. */
static inline void profiling_process_create(struct process *parent, struct process *child)
{
}
static inline void profiling_process_exec(struct process *process, bool is_set_id)
{
}
/* In the last thread, after its profiling_thread_exit(). */
static inline void profiling_process_exit(struct process *process, int wait_status)
{
}
static inline bool profiling_pid_is_taken(int pid)
{
    return false;
}
static inline void profiling_thread_create(struct thread *parent, struct thread *thread)
{
}
static inline void profiling_thread_exit(struct thread *thread)
{
}
static inline void profiling_credentials_changed(struct process *process)
{
}

static inline void profiling_mmap(struct process *process, const struct mapping *mapping)
{
}
static inline void profiling_munmap(struct process *process, uintptr_t start, size_t size)
{
}

/* profiling_file_end() is called only if this returned other than 0. */
static inline uint64_t profiling_file_begin(void)
{
    return 0;
}
static inline void profiling_file_end(uint64_t start, enum file_event kind, const char *path,
                                      int fd, int base, int flags, unsigned mode, uint64_t offset,
                                      size_t size, uintptr_t buffer, long result)
{
}

/* From either mode, with interrupts off and without taking the lock. True if it was handled. */
static inline bool profiling_breakpoint(struct trap_frame *frame)
{
    return false;
}
static inline bool profiling_single_step(struct trap_frame *frame)
{
    return false;
}

#pragma GCC diagnostic pop

#endif
