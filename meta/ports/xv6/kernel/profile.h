/* What the port's files share. */
#include "types.h"

#include "param.h"
#include "riscv.h"
#include "spinlock.h"

#include "defs.h"
#include "memlayout.h"
#include "proc.h"
#include "sonde.h"

/* What the core keeps of each entry of proc[]. */
struct profiled {
    struct sonde_process process;
    struct sonde_task task;
    struct proc *proc;
    int pid; /* 0 while the core knows of no process here */
    bool is_in_exec;
    char name[sizeof((struct proc *)0)->name];
};

extern struct proc proc[NPROC];
extern struct profiled *profile_running[NCPU]; /* NULL while a CPU boots or schedules */
extern struct sonde_task profile_boot_task, profile_idle_task;
extern bool profile_has_booted, profile_has_chores;

/* Around every call of the core's that is not a hook. */
void profile_lock(void);
void profile_unlock(void);

/* Serves a syscall whose number is SONDE_CALL_ENABLE or above. */
long profile_call(struct trapframe *frame);

void *__real_kalloc(void);
void __real_kfree(void *page);
void __real_acquire(struct spinlock *lock);
void __real_release(struct spinlock *lock);
