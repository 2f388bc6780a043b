/* Tells Sonde's core what xv6 does. profile.mk puts each __wrap_NAME in the place of NAME. */
#include "profile.h"

#include "sleeplock.h"
#include "syscall.h"

enum { TIMER_NUMBER = 0 }; /* no device has it */

void __real_scheduler(void);
void __real_swtch(struct context *from, struct context *to);
void __real_syscall(void);
void __real_wakeup(void *channel);
void __real_acquiresleep(struct sleeplock *lock);
void __real_releasesleep(struct sleeplock *lock);
int __real_plic_claim(void);
void __real_plic_complete(int irq);

static struct profiled profiled[NPROC];

static void copy_name(struct profiled *entry) {
    memmove(entry->name, entry->proc->name, sizeof entry->name);
}

/* A child may run before its parent's fork has returned, so whichever comes first tells of it. */
static struct profiled *make_known(struct proc *p, int pid) {
    struct profiled *entry = &profiled[p - proc];
    if (entry->pid == pid)
        return entry;
    profile_lock();
    if (entry->pid != pid && p->pid == pid && p->state != ZOMBIE && p->state != UNUSED) {
        struct proc *parent = p->parent;
        entry->proc = p;
        copy_name(entry);
        sonde_process_create(&entry->process, parent ? &profiled[parent - proc].process : 0, pid,
                             parent ? entry->name : "init");
        sonde_task_create(&entry->task, &entry->process, pid, 0);
        __atomic_store_n(&entry->pid, pid, __ATOMIC_RELEASE);
    }
    profile_unlock();
    return entry;
}

static void tell_of_exit(struct profiled *entry) {
    struct sonde_exit_dump dump;
    profile_lock();
    sonde_task_exit(&entry->task);
    sonde_process_exit(&entry->process, entry->proc->xstate, 0);
    while (sonde_next_exit_dump(&dump))
        sonde_close(dump.recording);
    profile_unlock();
}

void __wrap_scheduler(void) {
    if (r_tp() == 0) {
        sonde_switch(&profile_idle_task, SONDE_EXITED);
        profile_has_booted = true;
    }
    __real_scheduler();
}

/* The hook runs on the stack of the process that leaves, and so shows where it sleeps. */
void __wrap_swtch(struct context *from, struct context *to) {
    struct profiled **running = &profile_running[r_tp()], *leaving = *running;
    struct profiled *next = leaving ? 0 : make_known(mycpu()->proc, mycpu()->proc->pid);
    enum sonde_switch_reason reason = SONDE_PREEMPTED;
    if (!leaving && profile_has_chores) {
        profile_lock();
        profile_has_chores = false;
        sonde_housekeep();
        profile_unlock();
    }
    if (leaving && leaving->proc->state != RUNNABLE)
        reason = leaving->proc->state == ZOMBIE ? SONDE_EXITED : SONDE_BLOCKED;
    if (reason == SONDE_EXITED)
        tell_of_exit(leaving);
    sonde_switch(next ? &next->task : &profile_idle_task, reason);
    *running = next;
    __real_swtch(from, to);
}

static void finish_exec(struct profiled *entry, bool has_succeeded) {
    if (has_succeeded) {
        entry->proc->trapframe->s0 = entry->proc->trapframe->ra = 0; /* the old program's frames */
        profile_lock();
        copy_name(entry);
        sonde_process_exec(&entry->process, entry->name, false);
        profile_unlock();
    }
    entry->is_in_exec = false;
}

static void finish_fork(int pid) {
    for (struct proc *p = proc; pid > 0 && p < proc + NPROC; p++)
        if (p->pid == pid)
            make_known(p, pid);
}

void __wrap_syscall(void) {
    struct profiled *entry = &profiled[myproc() - proc];
    struct trapframe *frame = entry->proc->trapframe;
    uint64 number = frame->a7;
    if (number >= SONDE_CALL_ENABLE) {
        frame->a0 = profile_call(frame);
        return;
    }
    sonde_syscall_enter(number);
    entry->is_in_exec = number == SYS_exec;
    __real_syscall();
    if (number == SYS_exec)
        finish_exec(entry, (int)frame->a0 >= 0);
    if (number == SYS_fork)
        finish_fork((int)frame->a0);
    sonde_syscall_exit(frame->a0);
}

void *__wrap_kalloc(void) {
    if (!sonde_wants(SONDE_MASK(SONDE_KMALLOC)))
        return __real_kalloc();
    void *page = __real_kalloc();
    if (page)
        sonde_kmalloc(page, PGSIZE);
    return page;
}

void __wrap_kfree(void *page) {
    sonde_kfree(page, PGSIZE);
    __real_kfree(page);
}

/* The tick's handler is in the file that calls it, so only its wake-up can be seen. */
void __wrap_wakeup(void *channel) {
    if (!sonde_wants(SONDE_MASK_HANDLERS))
        return __real_wakeup(channel);
    if (channel == &ticks)
        sonde_interrupt_enter(TIMER_NUMBER, "timer");
    for (struct proc *p = proc; p < proc + NPROC; p++)
        if (p->state == SLEEPING && p->chan == channel)
            sonde_wakeup(&profiled[p - proc].task);
    __real_wakeup(channel);
    if (channel == &ticks)
        sonde_interrupt_exit(TIMER_NUMBER);
}

int __wrap_plic_claim(void) {
    int irq = __real_plic_claim();
    if (irq)
        sonde_interrupt_enter(irq, irq == UART0_IRQ ? "uart" : irq == VIRTIO0_IRQ ? "disk" : 0);
    return irq;
}

void __wrap_plic_complete(int irq) {
    sonde_interrupt_exit(irq);
    __real_plic_complete(irq);
}

/* A process's own lock passes between it and the scheduler, which takes them all without end. */
static bool is_watched(const struct spinlock *lock) {
    return sonde_wants(SONDE_MASK(SONDE_LOCK)) && (uint64)lock - (uint64)proc >= sizeof proc;
}

void __wrap_acquire(struct spinlock *lock) {
    if (!is_watched(lock))
        return __real_acquire(lock);
    if (lock->locked)
        sonde_lock_wait(SONDE_SPINLOCK, lock, lock->name);
    __real_acquire(lock);
    sonde_lock_taken(SONDE_SPINLOCK, lock, lock->name);
}

void __wrap_release(struct spinlock *lock) {
    if (is_watched(lock))
        sonde_lock_released(SONDE_SPINLOCK, lock);
    __real_release(lock);
}

void __wrap_acquiresleep(struct sleeplock *lock) {
    if (!sonde_wants(SONDE_MASK(SONDE_LOCK)))
        return __real_acquiresleep(lock);
    if (lock->locked)
        sonde_lock_wait(SONDE_MUTEX, lock, lock->name);
    __real_acquiresleep(lock);
    sonde_lock_taken(SONDE_MUTEX, lock, lock->name);
}

void __wrap_releasesleep(struct sleeplock *lock) {
    sonde_lock_released(SONDE_MUTEX, lock);
    __real_releasesleep(lock);
}
