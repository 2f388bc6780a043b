/* The scheduler and the mutexes. Each line that starts with sonde_ is a hook. */
#include "rtos.h"

#define UART_DATA DEVICE(0x40004000)
#define UART_CONTROL DEVICE(0x40004008)
#define TIMER_CONTROL DEVICE(0x40000000)
#define TIMER_RELOAD DEVICE(0x40000008)
#define SYSTICK_CONTROL DEVICE(0xe000e010)
#define SYSTICK_RELOAD DEVICE(0xe000e014)
#define ENABLED_INTERRUPTS DEVICE(0xe000e100)
#define PENDING_INTERRUPTS DEVICE(0xe000e200)
#define INTERRUPT_PRIORITIES DEVICE(0xe000e400)
#define INTERRUPT_CONTROL DEVICE(0xe000ed04)
#define RESET_CONTROL DEVICE(0xe000ed0c)
#define SYSTEM_PRIORITIES DEVICE(0xe000ed20)

enum {
    SYSTICK_ON = 7,
    BELOW_SYSTICK = 0x80,
    PENDSV_LOWEST = 0xff << 16,
    PENDSV_REQUEST = 1 << 28,
    RESET_REQUEST = 0x05fa0004,
    THUMB_STATE = 1 << 24,
    FRAME_WAS_PADDED = 1 << 9,
    STACK_SIZE = 1024,
    MOST_TASKS = 4
};

/* What is on the stack of a task that is not running. The CPU pushes all from r0 on. */
struct suspended {
    uint32_t r4, r5, r6, r7, r8, r9, r10, r11;
    uint32_t r0, r1, r2, r3, r12, link, pc, status;
};

static struct task tasks[MOST_TASKS];
static unsigned task_count;
static volatile uint32_t ticks;
struct task *current_task = tasks;

void console_put(char character)
{
    UART_DATA = character;
}

void enter_critical(void)
{
    __asm__ volatile("cpsid i" : : : "memory");
    sonde_interrupts_off();
}

void leave_critical(void)
{
    sonde_interrupts_on();
    __asm__ volatile("cpsie i; isb" : : : "memory");
}

static void wake(struct task *task)
{
    sonde_wakeup(&task->profiling);
    task->is_ready = true;
    INTERRUPT_CONTROL = PENDSV_REQUEST;
}

/* The switch happens as soon as interrupts are on. */
static void block_and_leave_critical(void)
{
    current_task->is_ready = false;
    INTERRUPT_CONTROL = PENDSV_REQUEST;
    leave_critical();
}

void on_tick(void)
{
    sonde_interrupt_enter(SYSTICK, "SysTick");
    ticks++;
    for (struct task *task = tasks; task < tasks + task_count; task++)
        if (task->wakes_at == ticks)
            wake(task);
    sonde_interrupt_exit(SYSTICK);
}

void *on_pendsv(void *sp)
{
    struct task *next = tasks;
    for (struct task *task = tasks; task < tasks + task_count; task++)
        if (task->is_ready && task->priority > next->priority)
            next = task;
    current_task->sp = sp;
    if (next != current_task) {
        /* With the task's own registers, its wait has its stack and not this handler's. */
        const struct suspended *saved = sp;
        uintptr_t task_sp = (uintptr_t)(saved + 1) + (saved->status & FRAME_WAS_PADDED ? 4 : 0);
        sonde_switch_from(
            &next->profiling, current_task->is_ready ? SONDE_PREEMPTED : SONDE_BLOCKED,
            &(struct sonde_registers){saved->pc, task_sp, saved->r7, saved->link, NULL, false});
    }
    current_task = next;
    return next->sp;
}

void sleep_until(uint32_t tick)
{
    enter_critical();
    current_task->wakes_at = tick;
    block_and_leave_critical();
}

/* The owner does not inherit a waiter's priority, which is what allows an inversion. */
void lock(struct mutex *mutex)
{
    enter_critical();
    if (mutex->owner)
        sonde_lock_wait(SONDE_MUTEX, mutex, mutex->name);
    while (mutex->owner) {
        current_task->awaited = mutex;
        block_and_leave_critical();
        enter_critical();
    }
    mutex->owner = current_task;
    sonde_lock_taken(SONDE_MUTEX, mutex, mutex->name);
    leave_critical();
}

void unlock(struct mutex *mutex)
{
    enter_critical();
    sonde_lock_released(SONDE_MUTEX, mutex);
    mutex->owner = NULL;
    for (struct task *task = tasks; task < tasks + task_count; task++) {
        if (task->awaited == mutex) {
            task->awaited = NULL;
            wake(task);
        }
    }
    leave_critical();
}

void raise_sensor_interrupt(void)
{
    PENDING_INTERRUPTS = 1;
    __asm__ volatile("dsb; isb" : : : "memory");
}

/* The first task is the code that is running, and has no `work`. */
void create_task(const char *name, int priority, void (*work)(void))
{
    static uint64_t stacks[MOST_TASKS][STACK_SIZE / 8];
    struct suspended *start = (struct suspended *)(stacks[task_count] + STACK_SIZE / 8) - 1;
    struct task *task = &tasks[task_count];
    start->pc = (uintptr_t)task_entry & ~1u;
    start->r0 = (uintptr_t)work;
    start->status = THUMB_STATE;
    task->sp = start;
    task->priority = priority;
    task->is_ready = true;
    sonde_task_create(&task->profiling, NULL, task_count++, name);
    sonde_task_priority(&task->profiling, priority);
}

static void start_devices(void)
{
    UART_CONTROL = 1;
    TIMER_RELOAD = COUNTDOWN = UINT32_MAX;
    TIMER_CONTROL = 1;
    SYSTEM_PRIORITIES = PENDSV_LOWEST;
    INTERRUPT_PRIORITIES = BELOW_SYSTICK;
    ENABLED_INTERRUPTS = 1;
    SYSTICK_RELOAD = CLOCK_HZ / 1000 - 1;
    SYSTICK_CONTROL = SYSTICK_ON;
}

void kernel_main(void)
{
    __asm__ volatile("cpsid i" : : : "memory");
    start_devices();
    sonde_init(&profiled_machine);
    create_task("idle", 0, NULL);
    create_tasks();
    if (profile_start()) {
        INTERRUPT_CONTROL = PENDSV_REQUEST;
        __asm__ volatile("cpsie i" : : : "memory");
        while (ticks < LAST_TICK)
            continue;
        __asm__ volatile("cpsid i" : : : "memory");
        profile_stop();
    }
    RESET_CONTROL = RESET_REQUEST;
    for (;;)
        __asm__ volatile("wfi");
}
