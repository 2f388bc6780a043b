/* The syscalls. The last few hold what the tests are to find. */
#include "types.h"

#include "memlayout.h"
#include "param.h"
#include "riscv.h"
#include "spinlock.h"

#include "defs.h"
#include "proc.h"
#include "sleeplock.h"
#include "syscall.h"
#include "work.h"

#define ARGUMENT_SIZE 16
#define MAX_ARGUMENTS 8
#define SOFTWARE_INTERRUPT 2

/* As they lie at the top of a new program's stack. */
struct arguments {
    uint64 pointers[MAX_ARGUMENTS + 2];
    char words[MAX_ARGUMENTS][ARGUMENT_SIZE];
};

static uint64 sys_fork(void)
{
    struct proc *p = myproc(), *np = new_process();

    for (uint64 page = 0; page < USER_PAGES * PGSIZE; page += PGSIZE)
        memmove((void *)PTE2PA(*walk(np->pagetable, page, 0)),
                (void *)PTE2PA(*walk(p->pagetable, page, 0)), PGSIZE);
    memmove(np->name, p->name, sizeof p->name);
    np->sz = p->sz;
    np->trapframe->a0 = 0;
    return np->pid;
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
    char *program = find_program(arguments.words[0]);
    if (!program)
        return -1;
    pagetable_t table = new_user_memory();
    copyout(table, 0, program, IMAGE_SIZE);
    copyout(table, top, (char *)&arguments, sizeof arguments);
    memmove(p->name, arguments.words[0], sizeof p->name);
    use_table(p->pagetable = table);
    p->trapframe->epc = 0;
    p->trapframe->sp = p->trapframe->a1 = top;
    free_user_memory(old);
    return count;
}

static uint64 sys_exit(void)
{
    myproc()->xstate = myproc()->trapframe->a0;
    if (myproc()->parent)
        wakeup(myproc()->parent);
    leave_cpu(ZOMBIE);
    panic("a zombie ran");
}

static uint64 sys_wait(void)
{
    for (;; sleep(myproc())) {
        for (struct proc *child = proc; child < proc + NPROC; child++) {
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

/* The user presses Enter once all else has come to rest. */
static uint64 sys_read(void)
{
    for (struct proc *p = proc; p < proc + NPROC; p++)
        while (p->state == RUNNABLE)
            leave_cpu(RUNNABLE);
    return copyout(myproc()->pagetable, myproc()->trapframe->a1, "\n", 1) + 1;
}

static uint64 sys_leak(void)
{
    return kalloc() != 0;
}

static uint64 sys_contend(void)
{
    static struct sleeplock lock = {.name = "planted"};
    acquiresleep(&lock);
    leave_cpu(RUNNABLE);
    SPEND(2);
    releasesleep(&lock);
    return 0;
}

static uint64 sys_use_disk(void)
{
    pending_irq = VIRTIO0_IRQ;
    uint64 enabled = READ_CSR(sie);
    WRITE_CSR(sie, SOFTWARE_INTERRUPT);
    WRITE_CSR(sip, SOFTWARE_INTERRUPT);
    intr_on();
    intr_off();
    WRITE_CSR(sie, enabled);
    return 0;
}

static uint64 sys_crash(void)
{
    return *(volatile uint64 *)(KERNBASE - PGSIZE);
}

#define HANDLER(name) [SYS_##name] = sys_##name,

void syscall(void)
{
    static uint64 (*const handlers[])(void) = {EACH_SYSCALL(HANDLER)};
    struct trapframe *frame = myproc()->trapframe;
    frame->a0 = handlers[frame->a7]();
}
