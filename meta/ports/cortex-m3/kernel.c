/* A kernel for QEMU's mps2-an385 board, whose two tasks take turns on 512-byte stacks. */
#include "machine.h"

#define UART_DATA DEVICE(0x40004000)
#define UART_CONTROL DEVICE(0x40004008)
#define SYSTEM_PRIORITIES DEVICE(0xe000ed20)
#define RESET_CONTROL DEVICE(0xe000ed0c)

enum {
    PENDSV_LOWEST = 0xff << 16,
    RESET_REQUEST = 0x05fa0004,
    THUMB_STATE = 1 << 24,
    STACK_SIZE = 512
};

enum {
    IDLE,
    SERVER,
    LOGGER,
    TASK_COUNT
};

/* What pendsv_entry expects on the stack of a task that is not running. */
struct suspended {
    uint32_t r4_to_r11[8];
    struct exception_frame frame;
};

static struct task tasks[TASK_COUNT];
static volatile bool wants_to_yield;
struct task *current_task;

void console_put(char character)
{
    UART_DATA = character;
}

void *on_pendsv(void *sp)
{
    /* Time spent on the log is the profiler's own, and no task's. */
    struct sonde_own_work work = sonde_begin_own_work();
    sonde_drain_to_log(recording, console_put);
    sonde_end_own_work(work, 0);
    if (!wants_to_yield)
        return sp;

    struct task *next = current_task;
    do
        next = &tasks[(next - tasks + 1) % TASK_COUNT];
    while (next->has_ended);
    wants_to_yield = false;
    current_task->sp = sp;
    sonde_switch(&next->profiling, current_task->has_ended ? SONDE_EXITED : SONDE_PREEMPTED);
    current_task = next;
    return next->sp;
}

static void yield(void)
{
    wants_to_yield = true;
    REQUEST_PENDSV();
    __asm__ volatile("dsb; isb" : : : "memory");
}

static void run_task(void (*work)(void))
{
    for (int round = 0; round < ROUNDS; round++) {
        work();
        yield();
    }
    current_task->has_ended = true;
    yield();
    __asm__ volatile("udf 0");
}

static void create_task(unsigned id, const char *name, void (*work)(void))
{
    static uint64_t stacks[TASK_COUNT - SERVER][STACK_SIZE / 8];
    struct suspended *start = (struct suspended *)(stacks[id - SERVER] + STACK_SIZE / 8) - 1;

    start->frame.pc = (uintptr_t)run_task & ~1u;
    start->frame.r0 = (uintptr_t)work;
    start->frame.status = THUMB_STATE;
    tasks[id].sp = start;
    sonde_task_create(&tasks[id].profiling, NULL, id, name);
}

static void start_devices(void)
{
    UART_CONTROL = 1;
    SYSTEM_PRIORITIES = PENDSV_LOWEST;
}

/* PendSV drains the recording, so all other control of it happens with interrupts off. */
void kernel_main(void)
{
    __asm__ volatile("cpsid i" : : : "memory");
    start_devices();
    profile_init();
    current_task = &tasks[IDLE];
    sonde_task_create(&current_task->profiling, NULL, IDLE, "idle");
    create_task(SERVER, "server", handle_requests);
    create_task(LOGGER, "logger", flush_log);
    if (profile_start()) {
        __asm__ volatile("cpsie i" : : : "memory");
        bool is_sound = sonde_self_check(console_put);
        while (is_sound && !(tasks[SERVER].has_ended && tasks[LOGGER].has_ended))
            yield();
        __asm__ volatile("cpsid i" : : : "memory");
        sonde_stop(recording);
        sonde_drain_to_log(recording, console_put);
    }
    RESET_CONTROL = RESET_REQUEST;
    for (;;)
        __asm__ volatile("wfi");
}
