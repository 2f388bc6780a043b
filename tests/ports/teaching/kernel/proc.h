/* Processes. */

/* By register number, with the pc in place of x0. */
struct trapframe {
    uint64 epc, ra, sp, gp, tp, t0, t1, t2, s0, s1, a0, a1, a2, a3, a4, a5, a6, a7, others[14];
    uint64 kernel_sp, kernel_trap;
};

struct context {
    uint64 ra, sp, saved[12];
};

struct proc {
    enum {
        UNUSED,
        SLEEPING,
        RUNNABLE,
        RUNNING,
        ZOMBIE
    } state;
    int pid, xstate;
    void *chan;
    struct proc *parent;
    uint64 sz;
    pagetable_t pagetable;
    struct trapframe *trapframe;
    struct context context;
    char name[16];
};

struct cpu {
    struct proc *proc;
    struct context context;
};

extern struct cpu cpus[NCPU];
extern struct proc proc[NPROC];
