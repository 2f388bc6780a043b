/* What the processes layer offers the layers above, and asks of the next one. */
#ifndef SONDE_PROCESSES_INTERNAL_H
#define SONDE_PROCESSES_INTERNAL_H

#include "../tasks/internal.h"

#if SONDE_PROCESSES
/* processes.c. With its tasks, but not its mappings. */
SONDE_INTERNAL void sonde_restate_process(const struct sonde_process *process, bool is_start);

/* For a record's stack: the current task's user registers, or NULL if it has none. */
SONDE_INLINE const struct sonde_registers *sonde_user_registers(struct sonde_hook *hook)
{
    return sonde_port_user_registers(&hook->user) ? &hook->user : NULL;
}
#endif

#if SONDE_SYSCALLS
/* syscalls/following.c: what a process's life does to the recordings that syscalls made. */
SONDE_INTERNAL void sonde_follow_create(struct sonde_process *process);
SONDE_INTERNAL uintptr_t sonde_follow_exec(struct sonde_process *process);
SONDE_INTERNAL void sonde_unfollow(struct sonde_process *process, uintptr_t recordings);
SONDE_INTERNAL void sonde_follow_exit(struct sonde_process *process, const char *directory);
#endif

#endif
