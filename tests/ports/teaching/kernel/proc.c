/* Processes. The kernel runs with interrupts off nearly throughout. */
#include "types.h"

#include "memlayout.h"
#include "param.h"
#include "riscv.h"
#include "spinlock.h"

#include "defs.h"
#include "proc.h"
#include "work.h"

#define JUNK 5

struct cpu cpus[NCPU];
struct proc proc[NPROC];

int cpuid(void)
{
    int id;
    asm volatile("mv %0, tp" : "=r"(id));
    return id;
}

struct cpu *mycpu(void)
{
    return &cpus[cpuid()];
}

struct proc *myproc(void)
{
    return mycpu()->proc;
}

int either_copyin(void *to, int is_user, uint64 from, uint64 size)
{
    return is_user ? copyin(myproc()->pagetable, to, from, size) : -1;
}

int either_copyout(int is_user, uint64 to, void *from, uint64 size)
{
    return is_user ? copyout(myproc()->pagetable, to, from, size) : -1;
}

/* Its image, or NULL. */
char *find_program(const char *name)
{
    for (char *slot = (char *)DISK; *slot; slot += DISK_SLOT)
        for (int i = 0; slot[i] == name[i]; i++)
            if (!name[i])
                return slot + DISK_SLOT - IMAGE_SIZE;
    return 0;
}

/* A process starts here. The first has junk for registers while xv6 reads its program. */
static void forkret(void)
{
    struct proc *p = myproc();

    if (!p->sz) {
        SPEND(2);
        memset(p->trapframe, 0, __builtin_offsetof(struct trapframe, kernel_sp));
        copyout(p->pagetable, 0, find_program("init"), IMAGE_SIZE);
        memmove(p->name, "init", sizeof "init");
        p->sz = p->trapframe->sp = USER_PAGES * PGSIZE;
    }
    userret(prepare_return());
}

struct proc *new_process(void)
{
    static struct trapframe frames[NPROC];
    static int last_pid;
    int i = 0;

    while (proc[i].state != UNUSED)
        i++;
    struct proc *p = &proc[i];
    p->state = RUNNABLE;
    p->pid = ++last_pid;
    p->parent = myproc();
    p->pagetable = new_user_memory();
    p->trapframe = &frames[i];
    memset(p->trapframe, JUNK, sizeof *p->trapframe);
    if (p->parent)
        memmove(p->trapframe, p->parent->trapframe, sizeof *p->trapframe);
    memset(&p->context, 0, sizeof p->context);
    p->context.ra = (uint64)forkret;
    p->context.sp = p->trapframe->kernel_sp = KSTACK(i) + PGSIZE;
    return p;
}

void userinit(void)
{
    struct proc *p = new_process();
    p->sz = 0;
}

void leave_cpu(int state)
{
    myproc()->state = state;
    swtch(&myproc()->context, &mycpu()->context);
}

void sleep(void *channel)
{
    myproc()->chan = channel;
    leave_cpu(SLEEPING);
}

void wakeup(void *channel)
{
    for (struct proc *p = proc; p < proc + NPROC; p++)
        if (p->state == SLEEPING && p->chan == channel)
            p->state = RUNNABLE;
}

void scheduler(void)
{
    struct cpu *c = mycpu();

    for (int i = 0; proc[0].state != ZOMBIE; i = (i + 1) % NPROC) {
        struct proc *p = &proc[i];
        if (p->state != RUNNABLE)
            continue;
        p->state = RUNNING;
        use_table(p->pagetable);
        c->proc = p;
        swtch(&c->context, &p->context);
        c->proc = 0;
    }
    power_off();
}
