/*
 * A busy little RTOS for QEMU's mps2-an385: a timer wakes one of three tasks 700 times a second,
 * which makes 1,400 switches. The idle task sends the recording through a UART that takes a byte no
 * sooner than one at 115,200 baud would. -DWAY chooses how.
 */
#include "../../meta/ports/semihosting/sink.h"

#define DEVICE(address) (*(volatile uint32_t *)(address))
#define UART_DATA DEVICE(0x40004000)
#define UART_CONTROL DEVICE(0x40004008)
#define TIMER_CONTROL DEVICE(0x40000000)
#define COUNTDOWN DEVICE(0x40000004)
#define TIMER_RELOAD DEVICE(0x40000008)
#define SYSTICK_CONTROL DEVICE(0xe000e010)
#define SYSTICK_RELOAD DEVICE(0xe000e014)
#define INTERRUPT_CONTROL DEVICE(0xe000ed04)
#define RESET_CONTROL DEVICE(0xe000ed0c)

enum {
    CLOCK_HZ = 25000000,
    TICKS_PER_BYTE = CLOCK_HZ / (115200 / 10) + 1,
    WAKEUP_HZ = 700,
    WAKEUPS = 4 * WAKEUP_HZ,
    WAKEUPS_PER_SAMPLE = 7,
    WAKEUPS_PER_MESSAGE = 140,
    TASKS = 4,
    STACK_WORDS = 256,
    SYSTICK_ON = 7,
    PENDSV = 1 << 28,
    RESET_REQUEST = 0x05fa0004,
    THUMB_STATE = 1 << 24
};

enum way {
    LOG,
    SERIAL,
    SEMIHOSTING,
    RAM /* it stays in a ring, and the board runs on */
};

struct exception_frame {
    uint32_t r0, r1, r2, r3, r12, link, pc, status;
};

struct suspended {
    uint32_t r4_to_r11[8];
    struct exception_frame frame;
};

struct task {
    void *sp;
    struct sonde_task profiling;
};

extern char data_start[], stack_top[];
void kernel_main(void);
void on_systick(const struct exception_frame *frame, uintptr_t sp, uintptr_t r7);
void *on_pendsv(void *sp);

static struct task tasks[TASKS], *const idle = tasks, *current = tasks, *volatile next;
static volatile unsigned wakeups;
static struct sonde_recording *recording;

uint64_t sonde_port_clock(void)
{
    return ~COUNTDOWN;
}

uintptr_t sonde_port_mask_interrupts(void)
{
    uintptr_t state;
    __asm__ volatile("mrs %0, primask; cpsid i" : "=r"(state) : : "memory");
    return state;
}

void sonde_port_restore_interrupts(uintptr_t state)
{
    __asm__ volatile("msr primask, %0" : : "r"(state) : "memory");
}

const void *sonde_port_peek(uintptr_t address, bool is_user, size_t *size)
{
    *size = (uintptr_t)stack_top - address;
    bool is_ram = address >= (uintptr_t)data_start && address < (uintptr_t)stack_top;
    return is_ram && !is_user ? (const void *)address : NULL;
}

struct sonde_task *sonde_port_task(unsigned cpu __attribute__((unused)))
{
    return &current->profiling;
}

/* The UART holds one byte while it sends another. Reading a device is slow in QEMU. */
static void put_char(char character)
{
    static uint32_t free_at;
    for (bool is_sent = false; !is_sent;) {
        uintptr_t state = sonde_port_mask_interrupts();
        uint32_t now = (uint32_t)sonde_port_clock();
        is_sent = free_at <= now + TICKS_PER_BYTE;
        if (is_sent) {
            free_at = (free_at > now ? free_at : now) + TICKS_PER_BYTE;
            UART_DATA = character;
        }
        sonde_port_restore_interrupts(state);
        for (volatile int i = 0; i < 40 && !is_sent; i++)
            continue;
    }
}

static void print(const char *text)
{
    while (*text)
        put_char(*text++);
}

static void switch_to(struct task *task)
{
    next = task;
    INTERRUPT_CONTROL = PENDSV;
    __asm__ volatile("dsb; isb" : : : "memory");
}

void on_systick(const struct exception_frame *frame, uintptr_t sp, uintptr_t r7)
{
    static uint32_t seed;
    SYSTICK_RELOAD = sonde_jitter(CLOCK_HZ / WAKEUP_HZ, &seed) - 1;
    if ((WAY != RAM && wakeups == WAKEUPS) || current != idle)
        return;
    if (++wakeups % WAKEUPS_PER_SAMPLE == 0)
        sonde_sample(&(struct sonde_registers){frame->pc, sp, r7, frame->link, NULL, false});
    switch_to(&tasks[1 + (seed >> 8) % (TASKS - 1)]);
}

void *on_pendsv(void *sp)
{
    current->sp = sp;
    sonde_switch(&next->profiling, current == idle ? SONDE_PREEMPTED : SONDE_BLOCKED);
    current = next;
    return current->sp;
}

/* The messages fall wherever the idle task has come to in what it sends. */
static void work(void)
{
    for (;; switch_to(idle)) {
        for (volatile unsigned i = COUNTDOWN % 64; i > 0; i--)
            continue;
        if (wakeups % WAKEUPS_PER_MESSAGE == 0)
            print("tick\n");
    }
}

static void create_tasks(void)
{
    static const char *const names[TASKS] = {"idle", "sensor", "filter", "radio"};
    static uint32_t stacks[TASKS][STACK_WORDS] __attribute__((aligned(8)));
    for (unsigned id = 0; id < TASKS; id++) {
        struct suspended *start = (struct suspended *)(stacks[id] + STACK_WORDS) - 1;
        start->frame.pc = (uintptr_t)work & ~1u;
        start->frame.status = THUMB_STATE;
        tasks[id].sp = start;
        sonde_task_create(&tasks[id].profiling, NULL, id, names[id]);
    }
}

static void send(enum way way)
{
    if (way == LOG)
        sonde_drain_to_log(recording, put_char);
    else if (way == SERIAL)
        sonde_drain_to_serial(recording, put_char);
    else if (way == SEMIHOSTING)
        sonde_drain(recording, false, semihosting_sink, "board.sonde");
}

void kernel_main(void)
{
    static const struct sonde_machine machine = {.ticks_per_second = CLOCK_HZ,
                                                 .sampling = SONDE_SAMPLING_INTERRUPT,
                                                 .rate_hz = WAKEUP_HZ / WAKEUPS_PER_SAMPLE};
    static const struct sonde_options options = {.event_mask = SONDE_MASK(SONDE_SAMPLE) |
                                                               SONDE_MASK(SONDE_CONTEXT_SWITCH),
                                                 .mode = WAY == RAM ? SONDE_RING : SONDE_STREAM,
                                                 .flags = WAY == RAM ? 0 : SONDE_NO_STACKS,
                                                 .buffer_size = 8192};
    static uint64_t memory[12288 / 8];

    UART_CONTROL = 1;
    COUNTDOWN = TIMER_RELOAD = UINT32_MAX;
    TIMER_CONTROL = 1;
    sonde_init(&machine);
    create_tasks();
    if (sonde_open_in(&recording, &options, memory, sizeof memory) == 0) {
        print("started\n");
        sonde_start(recording);
        SYSTICK_RELOAD = CLOCK_HZ / WAKEUP_HZ;
        SYSTICK_CONTROL = SYSTICK_ON;
        while (WAY == RAM || wakeups < WAKEUPS)
            send(WAY);
        sonde_stop(recording);
        send(WAY);
        print("stopped\n");
    }
    RESET_CONTROL = RESET_REQUEST;
    for (;;)
        __asm__ volatile("wfi");
}
