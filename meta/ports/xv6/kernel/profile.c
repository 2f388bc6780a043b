/* What Sonde's core asks of xv6: a clock, a sampler, memory, and a syscall. */
#include "profile.h"

#include "syscall.h"

enum {
    TICKS_PER_SECOND = 10000000,
    KERNEL_TICK = TICKS_PER_SECOND / 10, /* xv6's own */
    MACHINE_TIMER = 1 << 7,
    MAY_READ_TIME = 1 << 1,
    SOFTWARE_INTERRUPT = 1 << 1,
    BOOT_TID = 1000000,    /* beyond the pids of any run */
    CALL_WRITE_LOG = 1999, /* (pid); user/profile.c knows it too */
};

/* From the first instruction of main, a ring keeps the latest of these. 0 records nothing. */
#ifndef PROFILE_ALWAYS
#define PROFILE_ALWAYS \
    (SONDE_MASK(SONDE_SAMPLE) | SONDE_MASK(SONDE_SYSCALL) | SONDE_MASK(SONDE_CONTEXT_SWITCH))
#endif
#define RING_SIZE (2 << 20)

#define ALARMS ((volatile uint64 *)0x2004000) /* each CPU's machine-mode timer */
#define READ_REGISTER(name)                             \
    ({                                                  \
        uint64 value_;                                  \
        asm volatile("csrr %0, " #name : "=r"(value_)); \
        value_;                                         \
    })

extern pagetable_t kernel_pagetable;
extern char trampoline[], __wrap_timervec[];
void __real_start(void);

_Alignas(16) char profile_stacks[NCPU][PGSIZE];
struct profiled *profile_running[NCPU];
struct sonde_task profile_boot_task, profile_idle_task;
bool profile_has_booted, profile_has_chores;

static struct spinlock lock = {.name = "profile"};
static struct timer {
    uint64 scratch[2];
    uint64 next_tick, period;
    uint32_t seed;
} timers[NCPU];

void profile_lock(void) { __real_acquire(&lock); }
void profile_unlock(void) { __real_release(&lock); }

uint64_t sonde_port_clock(void) { return READ_REGISTER(time); }
unsigned sonde_port_cpu(void) { return r_tp(); }
uintptr_t sonde_port_mask_interrupts(void) { return intr_get() ? (intr_off(), 1) : 0; }
void sonde_port_restore_interrupts(uintptr_t were_on) { were_on ? intr_on() : intr_off(); }
void sonde_port_chunk_sealed(void) { profile_has_chores = true; }
void sonde_port_list_mappings(struct sonde_process *process) {} /* its name finds a program */
void *sonde_port_allocate(size_t size) { return __real_kalloc(); }
void sonde_port_release(void *block, size_t size) { __real_kfree(block); }

bool sonde_port_copy_in(void *to, uintptr_t from, size_t size) {
    return either_copyin(to, true, from, size) == 0;
}

bool sonde_port_copy_out(uintptr_t to, const void *from, size_t size) {
    return either_copyout(true, to, (void *)from, size) == 0;
}

static bool is_booting(unsigned cpu) { return cpu == 0 && !profile_has_booted; }

struct sonde_task *sonde_port_task(unsigned cpu) {
    struct profiled *running = profile_running[cpu];
    /* QEMU may have fewer than NCPU, and those that it lacks do not idle. */
    static struct sonde_task absent;
    return running                 ? &running->task
           : is_booting(cpu)       ? &profile_boot_task
           : timers[cpu].next_tick ? &profile_idle_task
                                   : &absent;
}

static bool is_in_ram(uint64 address) { return address >= KERNBASE && address < PHYSTOP; }

/* It trusts no entry, since it may interrupt the code that changes them. */
static uint64 translate(pagetable_t table, uint64 address, pte_t needed) {
    pte_t entry = 0;
    for (int shift = 30; shift >= 12; shift -= 9) {
        entry = is_in_ram((uint64)table) && address < MAXVA ? table[address >> shift & 511] : 0;
        table = entry & PTE_V ? (pagetable_t)PTE2PA(entry) : 0;
    }
    return (entry & needed) == needed && is_in_ram((uint64)table) ? (uint64)table + address % PGSIZE
                                                                  : 0;
}

/* Gives a physical address, which is good in machine mode and in the kernel alike. The frame at the
 * top of a kernel stack holds the user's registers, so a walk is not to read it. */
const void *sonde_port_peek(uintptr_t address, bool is_user, size_t *size) {
    struct profiled *running = profile_running[r_tp()];
    uint64 end = is_user || is_in_ram(address) ? PGSIZE : PGSIZE - 2 * sizeof(uint64);
    if (address % PGSIZE >= end || (is_user && !running))
        return 0;
    *size = end - address % PGSIZE;
    return (void *)(is_user ? translate(running->proc->pagetable, address, PTE_R | PTE_U)
                    : is_in_ram(address) ? address
                                         : translate(kernel_pagetable, address, PTE_R));
}

bool sonde_port_trap(uintptr_t fp, struct sonde_registers *interrupted) {
    size_t size;
    const uint64 *saved = fp % 8 == 1 ? sonde_port_peek(fp - 1, false, &size) : 0;
    if (saved && size >= 3 * sizeof *saved) {
        *interrupted = (struct sonde_registers){
            .pc = saved[0], .sp = fp - 1, .fp = saved[1], .link = saved[2]};
        return true;
    }
    *interrupted = (struct sonde_registers){.is_user = true};
    return fp > PHYSTOP && fp < MAXVA && fp % PGSIZE == 0;
}

bool sonde_port_user_registers(struct sonde_registers *user) {
    /* The first process has no memory, and junk for registers, until its exec. */
    struct profiled *running = profile_running[r_tp()];
    if (!running || running->is_in_exec || !running->proc->sz)
        return false;
    struct trapframe *frame = running->proc->trapframe;
    *user = (struct sonde_registers){frame->epc, frame->sp, frame->s0, frame->ra, .is_user = true};
    return true;
}

/* In machine mode. Once booted, an idle CPU is not sampled: it would only fill the buffer. */
void profile_on_timer(uint64 pc, uint64 sp, uint64 fp, uint64 ra) {
    struct timer *timer = &timers[r_tp()];
    struct sonde_registers interrupted = {pc, sp, fp, ra,
                                          .is_user = !(r_mstatus() & MSTATUS_MPP_MASK)};
    uint64 now = sonde_port_clock(), next = now + sonde_jitter(timer->period, &timer->seed);
    if (pc >= TRAMPOLINE) /* which has names only at its address among the kernel's code */
        interrupted = (struct sonde_registers){.pc = pc - TRAMPOLINE + (uint64)trampoline};
    if (sonde_wants(SONDE_MASK(SONDE_SAMPLE)) && (profile_running[r_tp()] || is_booting(r_tp()))) {
        uint64 due = sonde_sample_due(&interrupted);
        next = due == SONDE_NEVER ? next : due;
    }
    /* Until 2024 xv6 took its tick from this timer, and set mscratch for that. */
    if (READ_REGISTER(mscratch) != (uint64)timer && now >= timer->next_tick) {
        timer->next_tick = now + KERNEL_TICK;
        asm volatile("csrs sip, %0" : : "r"(SOFTWARE_INTERRUPT));
    }
    ALARMS[r_tp()] = next;
}

/* In machine mode, before all of xv6. The timer waits for profile_start_cpu. */
void __wrap_start(void) {
    uint64 cpu = READ_REGISTER(mhartid);
    ALARMS[cpu] = SONDE_NEVER;
    timers[cpu].period = TICKS_PER_SECOND / SONDE_DEFAULT_RATE_HZ;
    asm volatile("csrw mscratch, %0; csrw mtvec, %1" : : "r"(&timers[cpu]), "r"(__wrap_timervec));
    asm volatile("csrs mie, %0; csrs mcounteren, %1" : : "r"(MACHINE_TIMER), "r"(MAY_READ_TIME));
    __real_start();
}

static void list_names(void) {
    static const char *const names[] = {
#include "profile_syscalls.h"
    };
    for (size_t number = 0; number < sizeof names / sizeof *names; number++)
        if (names[number])
            sonde_name(SONDE_NAME_OF_SYSCALL, number, names[number]);
}

/* Before main. The other CPUs only wait there until the first has booted. */
void profile_start_cpu(void) {
    static const struct sonde_machine machine = {
        .ticks_per_second = TICKS_PER_SECOND, .sampling = SONDE_SAMPLING_NMI, .cpu_count = NCPU};
    static const struct sonde_options options = {
        .size = sizeof options, .event_mask = PROFILE_ALWAYS, .mode = SONDE_RING};
    static uint64 ring[PROFILE_ALWAYS ? RING_SIZE / sizeof(uint64) : 1];
    struct sonde_recording *recording;
    if (r_tp() == 0) {
        sonde_init(&machine);
        sonde_list_names_with(list_names);
        sonde_task_create(&profile_idle_task, 0, 0, "idle");
        sonde_task_create(&profile_boot_task, 0, BOOT_TID, "boot");
        if (PROFILE_ALWAYS && sonde_open_in(&recording, &options, ring, sizeof ring) == 0)
            sonde_start(recording);
    }
    timers[r_tp()].next_tick = sonde_port_clock() + KERNEL_TICK;
    ALARMS[r_tp()] = sonde_port_clock();
}

static void put_char(char character) { consputc(character); }

long profile_call(struct trapframe *frame) {
    struct sonde_recording *recording;
    struct sonde_options options;
    long result;
    profile_lock();
    if (frame->a7 != CALL_WRITE_LOG)
        result = sonde_call(frame->a7, &frame->a0);
    else if ((result = sonde_find(frame->a0, &recording)) == 0)
        sonde_write_log(recording, put_char);
    /* A CPU that wakes is to take its first sample as soon as the rate says. */
    if (frame->a7 == SONDE_CALL_START && result == 0 &&
        sonde_port_copy_in(&options, frame->a1, offsetof(struct sonde_options, depth)))
        for (int cpu = 0; cpu < NCPU; cpu++)
            timers[cpu].period =
                TICKS_PER_SECOND / (options.rate_hz ? options.rate_hz : SONDE_DEFAULT_RATE_HZ);
    profile_unlock();
    return result;
}
