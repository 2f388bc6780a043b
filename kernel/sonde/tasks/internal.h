/* What the files of the tasks layer offer one another and the layers above. */
#ifndef SONDE_TASKS_INTERNAL_H
#define SONDE_TASKS_INTERNAL_H

#include "../recorder/hook.h"

#if SONDE_TASKS

/* run_time.c */
SONDE_INTERNAL void sonde_write_run_time(const struct sonde_task *task, bool is_baseline);
SONDE_INTERNAL void sonde_write_run_times(struct sonde_recording *recording,
                                          const struct sonde_process *process);

/* tasks.c */
SONDE_INTERNAL void sonde_restate_tasks(const struct sonde_process *process, bool is_start);

static inline struct sonde_task *sonde_current_task(void)
{
    uintptr_t interrupts = sonde_port_mask_interrupts();
    struct sonde_task *task = sonde_port_current_task();
    sonde_port_restore_interrupts(interrupts);
    return task;
}

/* Tasks and processes are in lists whose items know the pointer that leads to them. */
#define SONDE_LINK(item, place)                 \
    do {                                        \
        (item)->link = (place);                 \
        (item)->next = *(place);                \
        if ((item)->next)                       \
            (item)->next->link = &(item)->next; \
        *(place) = (item);                      \
    } while (0)

#define SONDE_UNLINK(item)                     \
    do {                                       \
        *(item)->link = (item)->next;          \
        if ((item)->next)                      \
            (item)->next->link = (item)->link; \
    } while (0)

#define SONDE_EACH_MEMBER(process, recording)                                        \
    for (struct sonde_process *process /* NOLINT */ = &sonde_core.kernel; (process); \
         (process) = (process)->next)                                                \
        if ((process)->recordings & (recording)->member_bit)

#endif
#endif
