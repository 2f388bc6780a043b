/* Signals. A set of them is a word, with bit N-1 for signal N. */
#ifndef PROCESS_SIGNAL_H
#define PROCESS_SIGNAL_H

#include "lib/list.h"

#include <linux/signal.h>

#define SIGNAL_COUNT 64
#define SIGNAL_BIT(signal) (1UL << ((signal)-1))
#define UNBLOCKABLE_SIGNALS (SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP))
#define STOP_SIGNALS \
    (SIGNAL_BIT(SIGSTOP) | SIGNAL_BIT(SIGTSTP) | SIGNAL_BIT(SIGTTIN) | SIGNAL_BIT(SIGTTOU))
#define HANDLER_DEFAULT 0
#define HANDLER_IGNORE 1

struct process;
struct thread;

/* As rt_sigaction() passes it. */
struct signal_action {
    uintptr_t handler;
    unsigned long flags;
#ifdef SA_RESTORER
    uintptr_t restorer;
#endif
    uint64_t mask;
};

/* What siginfo_t will say. */
struct signal_cause {
    int code;
    int pid;
    unsigned uid;
    int status;
    uintptr_t address;
};

/* At most one of each signal is pending, real-time signals too. */
struct pending_signals {
    uint64_t set;
    struct list causes;
};

/* A null cause means the kernel. */
void signal_process(struct process *process, int signal, const struct signal_cause *cause);
void signal_thread(struct thread *thread, int signal, const struct signal_cause *cause);
void signal_group(int group, int signal);
/* For a fault of the current thread: it cannot be blocked or ignored. */
void signal_fault(int signal, int code, uintptr_t address);
/* Makes a thread look at its signals soon, wherever it is. */
void signal_alert(struct thread *thread);

bool signal_is_ignored(const struct process *process, int signal);
/* Removes the current thread's lowest pending signal in `wanted`. False if there is none. */
bool signal_take(uint64_t wanted, siginfo_t *info);
void signals_discard(struct pending_signals *pending, uint64_t set);
void signals_set_mask(uint64_t mask);
/* Sets the mask from a user's set, if not null, until the syscall has returned. */
int signals_mask_during_syscall(uintptr_t set);
/* What is ignored stays so, and the rest gets its default action. */
void signals_reset_handlers(struct process *process);
void signals_deliver(unsigned long syscall);
stack_t signal_stack_state(void);

#endif
