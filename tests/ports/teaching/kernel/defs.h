/* What the kernel's files share. */
#define USER_PAGES 4

struct context;
struct sleeplock;
struct trapframe;

/* start.c and main.c */
void start(void);
void main(void);
void consputc(int character);
void power_off(void);
void panic(char *why) __attribute__((noreturn));
void *memset(void *to, int value, uint size);
void *memmove(void *to, const void *from, uint size);

/* locks.c */
extern int pending_irq;
void acquire(struct spinlock *lock);
void release(struct spinlock *lock);
void acquiresleep(struct sleeplock *lock);
void releasesleep(struct sleeplock *lock);
int plic_claim(void);
void plic_complete(int irq);

/* trap.c and syscall.c */
extern uint ticks;
struct trapframe *prepare_return(void);
struct trapframe *usertrap(void);
void kerneltrap(void);
void syscall(void);

/* memory.c */
void memory_init(void);
void *kalloc(void);
void kfree(void *page);
int count_free_pages(void);
pte_t *walk(pagetable_t table, uint64 address, int allocates);
pagetable_t new_user_memory(void);
void free_user_memory(pagetable_t table);
void use_table(pagetable_t table);
int copyin(pagetable_t table, char *to, uint64 from, uint64 size);
int copyout(pagetable_t table, uint64 to, char *from, uint64 size);

/* proc.c */
int cpuid(void);
struct cpu *mycpu(void);
struct proc *myproc(void);
void userinit(void);
void scheduler(void);
struct proc *new_process(void);
char *find_program(const char *name);
void leave_cpu(int state);
void sleep(void *channel);
void wakeup(void *channel);
int either_copyin(void *to, int is_user, uint64 from, uint64 size);
int either_copyout(int is_user, uint64 to, void *from, uint64 size);

/* entry.S */
extern char trampoline[], kernelvec[], timervec[];
void swtch(struct context *from, struct context *to);
void userret(struct trapframe *frame);
