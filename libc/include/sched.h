/* Giving up the CPU, and priorities. */
#ifndef _SCHED_H
#define _SCHED_H

#include <sys/types.h>

enum {
    SCHED_OTHER,
    SCHED_FIFO,
    SCHED_RR
};

struct sched_param {
    int sched_priority;
};

int sched_yield(void);
int sched_setscheduler(pid_t tid, int policy, const struct sched_param *parameters);

#endif
