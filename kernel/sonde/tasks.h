/* Tasks. Their life cycle is control, and is told whether or not anything records. */
#ifndef SONDE_TASKS_H
#define SONDE_TASKS_H

#include "recorder.h"

#if SONDE_TASKS
SONDE_BEGIN_C

/* The kernel keeps one in each process. Only the core writes to it. */
struct sonde_process {
    uintptr_t recordings; /* a bit for each that it is in */
    uintptr_t code_start, code_size;
    uint32_t pid, parent_pid, uid;
    bool is_set_id, holds_strings;
    const char *executable;
    struct sonde_task *tasks;
    struct sonde_process *next, **link;
};

/* The kernel keeps one in each thread. Only the core writes to it. */
struct sonde_task {
    struct sonde_process *process;
    uint64_t id; /* pid << 32 | tid */
    uint64_t run_ticks, own_ticks;
    uint32_t parent_tid;
#if SONDE_LATENCY
    int32_t priority;
    bool has_priority;
#endif
    const char *name;
    struct sonde_task *next, **link;
};

/*
 * Before it first runs. A NULL process is the kernel, pid 0. `name` may be NULL, and must stay. One
 * task may stand for the idle loops of all CPUs.
 */
void sonde_task_create(struct sonde_task *task, struct sonde_process *process, uint32_t tid,
                       const char *name);
/* The struct must stay until the task has left its CPU. */
void sonde_task_exit(struct sonde_task *task);

/*
 * Between these two, time is the profiler's own, and is kept out of the current task's cost. The
 * task must stay on its CPU. `unseen_ticks` is what the work cost before the first and after the
 * second.
 */
struct sonde_own_work {
    uint64_t start, own_ticks;
};

struct sonde_own_work sonde_begin_own_work(void);
void sonde_end_own_work(struct sonde_own_work work, uint32_t unseen_ticks);

void sonde_record_switch(struct sonde_task *next, enum sonde_switch_reason reason);

/* A hook, just before the current task leaves its CPU. */
SONDE_HOOK void sonde_switch(struct sonde_task *next, enum sonde_switch_reason reason)
{
    if (sonde_wants(SONDE_MASK_STATE))
        sonde_record_switch(next, reason);
}

void sonde_record_switch_from(struct sonde_task *next, enum sonde_switch_reason reason,
                              const struct sonde_registers *leaving);

/* The same where a handler switches, as PendSV does: the stack is that of the task that leaves. */
SONDE_HOOK void sonde_switch_from(struct sonde_task *next, enum sonde_switch_reason reason,
                                  const struct sonde_registers *leaving)
{
    if (sonde_wants(SONDE_MASK_STATE))
        sonde_record_switch_from(next, reason, leaving);
}

SONDE_END_C
#endif

#endif
