/* Processes. Their life cycle is control, and is told whether or not anything records. */
#ifndef SONDE_PROCESSES_H
#define SONDE_PROCESSES_H

#include "tasks.h"

#if SONDE_PROCESSES
SONDE_BEGIN_C

/* Before its first task. It inherits its user and mappings from `parent`, which may be NULL. */
void sonde_process_create(struct sonde_process *process, const struct sonde_process *parent,
                          uint32_t pid, const char *executable);
/* Before the new mappings. `executable` must stay until the next exec or the exit. */
void sonde_process_exec(struct sonde_process *process, const char *executable, bool is_set_id);
/* One that could take another user's ID back counts as set-id, until its next exec. */
void sonde_process_set_user(struct sonde_process *process, uint32_t uid, bool has_other_id);
/* After its last task. `directory` is its working directory, for an exit dump; it may be NULL. */
void sonde_process_exit(struct sonde_process *process, int status, const char *directory);

struct sonde_mapping {
    uintptr_t start, size;
    uint64_t offset;
    const char *name;
    const uint8_t *build_id;
    size_t build_id_size;
    bool is_executable;
};

/* Control, but needed only if sonde_wants(SONDE_MASK_STATE). A NULL process is the kernel. */
void sonde_mmap(struct sonde_process *process, const struct sonde_mapping *mapping);
void sonde_munmap(struct sonde_process *process, uintptr_t start, uintptr_t size);

/* The stack of these starts at the current task's user registers. */
void sonde_record_user_fault(uintptr_t address, enum sonde_access access);
void sonde_record_syscall(uintptr_t number);
void sonde_record_syscall_exit(intptr_t result);

SONDE_HOOK void sonde_syscall_enter(uintptr_t number)
{
    if (sonde_wants(SONDE_MASK(SONDE_SYSCALL)))
        sonde_record_syscall(number);
}

SONDE_HOOK void sonde_syscall_exit(intptr_t result)
{
    if (sonde_wants(SONDE_MASK(SONDE_SYSCALL)))
        sonde_record_syscall_exit(result);
}

/*
 * sonde_sample_due() for user mode, for a handler that has not yet saved the other registers. If
 * *next is 0, call sonde_sample_due() after all.
 */
void sonde_sample_user_due(uintptr_t pc, uintptr_t sp, uintptr_t fp, uintptr_t link,
                           uint64_t *next);

SONDE_END_C
#endif

#endif
