/* Processes and threads. The kernel lock guards every field. */
#ifndef PROCESS_PROCESS_H
#define PROCESS_PROCESS_H

#include "memory/space.h"
#include "process/signal.h"
#include "profiling/state.h"
#include "scheduler/scheduler.h"
#include "time/time.h"

#define INIT_PID 1
#define NAME_SIZE 16

struct identity {
    unsigned real, effective, saved;
};

struct credentials {
    struct identity user, group;
};

struct process {
    struct process_profiling profiling;
    struct address_space *space; /* never NULL */
    int pid, group, session;
    struct list link; /* in all_processes */
    struct process *parent;
    struct list threads;
    struct credentials credentials;

    struct file *executable;
    const char *path;     /* the executable's; never NULL */
    char name[NAME_SIZE]; /* the last part of the path given to exec */

    struct inode *directory; /* the working directory */
    struct descriptor *descriptors;
    unsigned descriptor_count;
    unsigned umask;
    struct inode *proc_directory; /* made when someone first looks */

    bool is_exiting, is_zombie, is_stopped;
    bool is_borrowing; /* a vfork child, until it execs or exits */
    bool has_news;     /* wait_status has not been collected */
    int wait_status;
    struct list waiters; /* its threads that wait for a child, for each other, or for SIGCONT */
    uint64_t ended_threads_ticks, children_ticks;

    struct timer alarm;
    uint64_t alarm_interval;
    struct pending_signals pending;
    struct signal_action actions[SIGNAL_COUNT];
};

enum thread_state {
    THREAD_WAITING,
    THREAD_READY,
    THREAD_RUNNING,
    THREAD_EXITED,
};

struct thread {
    struct thread_profiling profiling;
    struct process *process;
    int tid;
    struct list link; /* in its process's threads */
    char *stack;      /* the lowest address of its KERNEL_STACK_SIZE bytes */
    struct arch_thread arch;

    enum thread_state state;
    struct list queue_link; /* in the run queue or a wait queue */
    struct timer timeout;
    bool is_notified;  /* its wait was ended by wake_all() */
    int priority;      /* the highest runs first */
    unsigned affinity; /* a bit for each CPU that it may run on */
    struct cpu *cpu;   /* where it runs, or ran last */
    uint64_t run_ticks;

    bool must_exit;
    uintptr_t clear_tid_address;
    uintptr_t futex_key;

    uint64_t blocked, blocked_before_syscall;
    bool must_restore_blocked;
    struct pending_signals pending;
    stack_t signal_stack;
};

/* Zombies are listed. The idle process, pid 0, is not; its threads all have tid 0. */
extern struct list all_processes;
extern struct process idle_process;

#define FOR_EACH_PROCESS(process_) LIST_FOR_EACH(struct process, process_, &all_processes, link)
#define FOR_EACH_THREAD(thread_, process_) \
    LIST_FOR_EACH(struct thread, thread_, &(process_)->threads, link)

static inline struct process *current_process(void)
{
    return current_thread()->process;
}

static inline bool is_root(void)
{
    return current_process()->credentials.user.effective == 0;
}

static inline uintptr_t thread_stack_top(const struct thread *thread)
{
    return (uintptr_t)thread->stack + KERNEL_STACK_SIZE;
}

/* The registers that a thread returns to user mode with. An idle thread's are all zero. */
static inline struct trap_frame *user_frame(const struct thread *thread)
{
    return (struct trap_frame *)thread_stack_top(thread) - 1;
}

static inline bool signal_is_pending(const struct thread *thread)
{
    return ((thread->pending.set | thread->process->pending.set) & ~thread->blocked) ||
           thread->must_exit || thread->process->is_stopped;
}

struct process *process_find(int pid);
struct thread *thread_find(int tid);
/* As kill() and wait() read `pid`: one process, 0 for the caller's group, -1 all, -N group N. */
bool process_is_named_by(const struct process *process, int pid);
/* Whether the current process may signal it. */
bool may_control(const struct process *process);
uint64_t thread_run_ticks(const struct thread *thread);
uint64_t process_run_ticks(const struct process *process);

/* Life cycle. */
void pids_init(void);
int pid_allocate(void);
struct thread *thread_create(struct process *process, int tid);
void thread_free(struct thread *thread);
struct process *process_create(int pid);
void process_free(struct process *process);
void process_start_init(void);
void process_run_init(void);
void process_set_space(struct address_space *space);
void process_end_other_threads(void);
void process_tell_parent(struct process *process, int wait_status, int code);
_Noreturn void thread_exit(int wait_status);
_Noreturn void process_exit(int wait_status);

void futex_wake_one(uintptr_t address);
void alarm_expire(struct timer *timer);
/* Once its SIGALRM is taken, as on Linux. Any sooner, and short intervals could fill the CPU. */
void alarm_repeat(struct process *process);

#endif
