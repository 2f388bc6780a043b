/* What the kernel's files share. */
#define USER_PAGES 4

struct context;
struct trapframe;

/* main.c */
void start(void);
void consputc(int character);
void power_off(void);
void panic(char *why) __attribute__((noreturn));
void acquire(struct spinlock *lock);
void release(struct spinlock *lock);
void *memset(void *to, int value, uint size);
void *memmove(void *to, const void *from, uint size);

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
extern uint ticks;
int cpuid(void);
struct cpu *mycpu(void);
struct proc *myproc(void);
void userinit(void);
void scheduler(void);
struct trapframe *usertrap(void);
int either_copyin(void *to, int is_user, uint64 from, uint64 size);
int either_copyout(int is_user, uint64 to, void *from, uint64 size);

/* entry.S */
extern char trampoline[];
void swtch(struct context *from, struct context *to);
void userret(struct trapframe *frame);

/* The port. */
void profile_init(void), profile_start_cpu(int);
uint64 sys_profile(void);
