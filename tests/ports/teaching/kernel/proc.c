/* Processes and their syscalls. The kernel runs with interrupts off throughout. */
#include "types.h"

#include "memlayout.h"
#include "param.h"
#include "riscv.h"
#include "spinlock.h"

#include "defs.h"
#include "proc.h"

#include "calls.h"

#define TICK 1000000
#define JUNK 5
#define FROM_SYSCALL 8
#define ARGUMENT_SIZE 16
#define MAX_ARGUMENTS 4

struct program {
    const char *name, *start, *end;
};

/* As they lie at the top of a new program's stack. */
struct arguments {
    uint64 pointers[MAX_ARGUMENTS + 2];
    char words[MAX_ARGUMENTS][ARGUMENT_SIZE];
};

extern const struct program programs[];
uint ticks;
struct cpu cpus[NCPU];
struct spinlock wait_lock;
static struct proc processes[NPROC];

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

static struct trapframe *prepare_return(void)
{
    WRITE_CSR(sstatus, 0);
    myproc()->trapframe->kernel_trap = (uint64)usertrap;
    return myproc()->trapframe;
}

/* A process starts here. The first has junk for registers while xv6 reads its program. */
static void forkret(void)
{
    struct proc *p = myproc();

    if (!p->sz) {
        SPEND(2);
        memset(p->trapframe, 0, offsetof(struct trapframe, kernel_sp));
        copyout(p->pagetable, 0, (char *)programs->start, programs->end - programs->start);
        memmove(p->name, "init", sizeof "init");
        p->sz = p->trapframe->sp = USER_PAGES * PGSIZE;
    }
    userret(prepare_return());
}

static struct proc *new_process(void)
{
    static struct trapframe frames[NPROC];
    static int last_pid;
    int i = 0;

    while (processes[i].state != UNUSED)
        i++;
    struct proc *p = &processes[i];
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
#if SONDE_PROCESSES
    sonde_process_create(&p->process, 0, p->pid, "init");
    sonde_task_create(&p->task, &p->process, p->pid, 0);
#endif
}

static void leave_cpu(int state)
{
    myproc()->state = state;
    swtch(&myproc()->context, &mycpu()->context);
}

void scheduler(void)
{
    struct cpu *c = mycpu();

    for (int i = 0; processes[0].state != ZOMBIE; i = (i + 1) % NPROC) {
        struct proc *p = &processes[i];
        if (p->state != RUNNABLE)
            continue;
        p->state = RUNNING;
        use_table(p->pagetable);
#if SONDE_PROCESSES
        sonde_switch(&p->task, SONDE_BLOCKED);
#endif
        c->proc = p;
        swtch(&c->context, &p->context);
#if SONDE_PROCESSES
        sonde_switch(&idle_task, p->state == RUNNABLE ? SONDE_PREEMPTED : SONDE_BLOCKED);
#endif
        c->proc = 0;
    }
    power_off();
}

static uint64 sys_fork(void)
{
    struct proc *p = myproc(), *np = new_process();

    for (uint64 page = 0; page < USER_PAGES * PGSIZE; page += PGSIZE)
        memmove((void *)PTE2PA(*walk(np->pagetable, page, 0)),
                (void *)PTE2PA(*walk(p->pagetable, page, 0)), PGSIZE);
    memmove(np->name, p->name, sizeof p->name);
    np->sz = p->sz;
    np->trapframe->a0 = 0;
#if SONDE_PROCESSES
    sonde_process_create(&np->process, &p->process, np->pid, np->name);
    sonde_task_create(&np->task, &np->process, np->pid, 0);
#endif
    return np->pid;
}

static const struct program *find_program(const char *name)
{
    for (const struct program *program = programs; program->name; program++)
        for (int i = 0; program->name[i] == name[i]; i++)
            if (!name[i])
                return program;
    return 0;
}

static uint64 sys_exec(void)
{
    const uint64 top = USER_PAGES * PGSIZE - sizeof(struct arguments);
    struct proc *p = myproc();
    pagetable_t old = p->pagetable;
    struct arguments arguments;
    int count = 0;

    copyin(old, (char *)arguments.pointers, p->trapframe->a1, sizeof arguments.pointers);
    for (; arguments.pointers[count]; count++) {
        copyin(old, arguments.words[count], arguments.pointers[count], ARGUMENT_SIZE);
        arguments.pointers[count] = top + (arguments.words[count] - (char *)&arguments);
    }
    const struct program *program = find_program(arguments.words[0]);
    if (!program)
        return -1;
    pagetable_t table = new_user_memory();
    copyout(table, 0, (char *)program->start, program->end - program->start);
    copyout(table, top, (char *)&arguments, sizeof arguments);
    memmove(p->name, arguments.words[0], sizeof p->name);
    use_table(p->pagetable = table);
    p->trapframe->epc = 0;
    p->trapframe->sp = p->trapframe->a1 = top;
    p->trapframe->s0 = p->trapframe->ra = 0;
#if SONDE_PROCESSES
    acquire(&wait_lock);
    sonde_process_exec(&p->process, p->name, false);
    release(&wait_lock);
#endif
    free_user_memory(old);
    return count;
}

static uint64 sys_exit(void)
{
#if SONDE_PROCESSES
    struct proc *p = myproc();
    int status = p->trapframe->a0;
    sonde_task_exit(&p->task);
    sonde_process_exit(&p->process, status, 0);
#endif
    leave_cpu(ZOMBIE);
    panic("a zombie ran");
}

static uint64 sys_wait(void)
{
    for (;; leave_cpu(RUNNABLE)) {
        for (struct proc *child = processes; child < processes + NPROC; child++) {
            if (child->state == ZOMBIE && child->parent == myproc()) {
                free_user_memory(child->pagetable);
                child->state = UNUSED;
                return child->pid;
            }
        }
    }
}

static uint64 sys_getpid(void)
{
    return myproc()->pid;
}

static uint64 sys_put(void)
{
    consputc(myproc()->trapframe->a0);
    return 0;
}

/* Spends 20 percent of a round of the programs' work. */
static uint64 sys_grind(void)
{
    SPEND(20);
    return 0;
}

static uint64 sys_pages(void)
{
    return count_free_pages();
}

#if !SONDE_SYSCALLS
uint64 sys_profile(void)
{
    return -1;
}
#endif

#define HANDLER(name) sys_##name,

struct trapframe *usertrap(void)
{
    static uint64 (*const handlers[])(void) = {EACH_SYSCALL(HANDLER)};
    struct trapframe *frame = myproc()->trapframe;
    long cause = READ_CSR(scause);

    frame->epc = READ_CSR(sepc);
    if (cause == FROM_SYSCALL) {
        frame->epc += 4;
        frame->a0 = handlers[frame->a7]();
    } else if (cause < 0) {
        ticks++;
        WRITE_CSR(stimecmp, r_time() + TICK);
        leave_cpu(RUNNABLE);
    } else {
        panic("an unexpected trap");
    }
    return prepare_return();
}
