/* Three preempted tasks that share their code, and whose counts are known. Each has a coroutine,
 * and a leaf function that no other calls. The timer's period varies, so that interrupts strike
 * after every kind of instruction. */
#include "board.h"

#define ROUNDS 3000
#define TASKS 3
#define STACK_WORDS 512
#define FUNCTION __attribute__((noinline))

struct task {
    void (*leaf)(void);
    uintptr_t *stack, *coroutine_stack;
    uintptr_t point[16];
    struct frame *frame;
    bool is_done;
};

/* The linker sets these: whether the timer runs, and whether frames are copied through one place.
 */
extern const char PREEMPTS[], COPIES[];
static const volatile uintptr_t preempts = (uintptr_t)PREEMPTS, copies = (uintptr_t)COPIES;

static struct task tasks[TASKS + 1], *volatile current = &tasks[TASKS];
static struct frame copied[TASKS + 1];
static _Alignas(16) uintptr_t stacks[2 * TASKS][STACK_WORDS];
static volatile unsigned ticks, sinks[TASKS + 1];

FUNCTION static void leaf_a(void)
{
    sinks[0]++;
}

FUNCTION static void leaf_b(void)
{
    sinks[1] += 2;
}

FUNCTION static void leaf_c(void)
{
    sinks[2] += 3;
}

FUNCTION static void tail_called(struct task *task)
{
    task->leaf();
    sinks[TASKS]++;
}

FUNCTION static void tail_calling(struct task *task)
{
    sinks[TASKS]++;
    tail_called(task);
}

FUNCTION static void descend(struct task *task, unsigned depth)
{
    if (depth)
        descend(task, depth - 1);
    else
        jump_to_point(task->point);
    sinks[TASKS]++;
}

FUNCTION static void escape(struct task *task)
{
    if (!save_point(task->point))
        descend(task, 3);
    task->leaf();
    sinks[TASKS]++;
}

FUNCTION static void coroutine(void)
{
    for (struct task *task = current;;) {
        spin(5);
        switch_stack(&task->coroutine_stack, task->stack);
    }
}

FUNCTION static void work(struct task *task, unsigned round)
{
    spin(1 + round % 3 * 10);
    tail_calling(task);
    escape(task);
    switch_stack(&task->stack, task->coroutine_stack);
    if (round % 4 == 0)
        system_call();
    sinks[TASKS]++;
}

static void print(const char *text, unsigned number)
{
    while (*text)
        put_char(*text++);
    for (int shift = 28; shift >= 0; shift -= 4)
        put_char("0123456789abcdef"[number >> shift & 15]);
    put_char('\n');
}

FUNCTION static void finish(struct task *task)
{
    task->is_done = true;
    while (!tasks[0].is_done || !tasks[1].is_done || !tasks[2].is_done)
        system_call();
    mask_interrupts();
    print("ticks ", ticks);
    print("done ", 0);
    for (;;)
        halt();
}

static inline __attribute__((always_inline)) void run(struct task *task)
{
    for (unsigned round = 0; round < ROUNDS; round++)
        work(task, round);
    finish(task);
    sinks[TASKS]++;
}

static void task_a(void)
{
    run(&tasks[0]);
}

static void task_b(void)
{
    run(&tasks[1]);
}

static void task_c(void)
{
    run(&tasks[2]);
}

static void copy_frame(volatile struct frame *to, const struct frame *from)
{
    for (unsigned i = 0; i < sizeof *to / sizeof to->words[0]; i++)
        to->words[i] = from->words[i];
}

struct frame *schedule(struct frame *frame)
{
    struct task *last = current;
    current = last >= &tasks[TASKS - 1] ? tasks : last + 1;
    if (!copies) {
        last->frame = frame;
        return current->frame;
    }
    copy_frame(&copied[last - tasks], frame);
    copy_frame(frame, &copied[current - tasks]);
    return frame;
}

void on_tick(void)
{
    ticks++;
    arm_timer((ticks * 2654435761u >> 28) + (copies ? 40 : 0));
}

void kernel_main(void)
{
    static void (*const entries[])(void) = {task_a, task_b, task_c};
    static void (*const leaves[])(void) = {leaf_a, leaf_b, leaf_c};
    for (unsigned i = 0; i < TASKS; i++) {
        uintptr_t *switched = stacks[TASKS + i] + STACK_WORDS - SWITCHED_WORDS - 2;
        switched[SWITCHED_LINK] = (uintptr_t)coroutine;
        tasks[i].coroutine_stack = switched;
        tasks[i].leaf = leaves[i];
        tasks[i].frame = (struct frame *)(stacks[i] + STACK_WORDS) - 1;
        prepare_frame(tasks[i].frame, (uintptr_t)entries[i]);
        copy_frame(&copied[i], tasks[i].frame);
    }
    start_board();
    if (preempts)
        arm_timer(15);
    system_call();
}
