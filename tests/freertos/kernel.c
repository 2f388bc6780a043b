/*
 * A stand-in for FreeRTOS on Cortex-M3 and M4F, with one task to each priority. It calls the trace
 * macros where the real kernel does, and has the names that they use.
 */
#include "FreeRTOS.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define listIS_CONTAINED_WITHIN(list, item) ((list) == *(item))
#define queueQUEUE_IS_MUTEX NULL

enum {
    SAVED_WORDS = 9, /* r4 to r11, and the exception's return */
    FRAME_WORDS = 8,
    THUMB_STATE = 1 << 24
};

struct task {
    volatile uint32_t *pxTopOfStack;
    uint32_t *pxStack, *pxEndOfStack;
    char pcTaskName[configMAX_TASK_NAME_LEN];
    unsigned uxPriority, ticks_left;
    const char *volatile xStateListItem; /* the list that it is in, or NULL */
};

struct mutex {
    void *uxQueueType;
    size_t uxItemSize;
    struct {
        struct {
            struct task *volatile xMutexHolder;
        } xSemaphore;
    } u;
    struct task *waiter;
    const char *name;
};

void SVC_Handler(void), PendSV_Handler(void), SysTick_Handler(void);

static struct task tasks[configMAX_PRIORITIES], *pxCurrentTCB;
static const char pxReadyTasksLists[configMAX_PRIORITIES];

static void mask(uint32_t priority)
{
    __asm__ volatile("msr basepri, %0; isb" : : "r"(priority) : "memory");
}

static void reschedule(void)
{
    REGISTER(0xe000ed04) = 1 << 28;
    mask(0);
}

static void make_ready(struct task *task)
{
    traceMOVED_TASK_TO_READY_STATE(task);
    task->xStateListItem = &pxReadyTasksLists[task->uxPriority];
}

__attribute__((noinline)) void *pvPortMalloc(size_t size)
{
    static uint64_t heap[512], *next = heap;
    void *block = next;
    next += (size + 7) / 8;
    traceMALLOC(block, size);
    return block;
}

void xTaskCreate(void (*function)(void *), const char *name, size_t words, void *argument,
                 unsigned priority, void *unused __attribute__((unused)))
{
    struct task *task = &tasks[priority];
    task->pxStack = pvPortMalloc(words * 4);
    for (volatile uint32_t *word = task->pxStack; word < task->pxStack + words; word++)
        *word = 0xa5a5a5a5;
    for (volatile char *copy = task->pcTaskName; *name;)
        *copy++ = *name++;
    task->uxPriority = priority;
    task->pxEndOfStack = task->pxStack + words - 1;
    uint32_t *frame = task->pxStack + words - FRAME_WORDS;
    frame[-1] = 0xfffffffd;
    frame[0] = (uintptr_t)argument;
    frame[5] = 0;
    frame[6] = (uintptr_t)function & ~1u;
    frame[7] = THUMB_STATE;
    task->pxTopOfStack = frame - SAVED_WORDS;
    traceTASK_CREATE(task);
    make_ready(task);
}

void vTaskDelay(uint32_t ticks)
{
    mask(configMAX_SYSCALL_INTERRUPT_PRIORITY);
    pxCurrentTCB->ticks_left = ticks;
    pxCurrentTCB->xStateListItem = NULL;
    reschedule();
}

SemaphoreHandle_t xSemaphoreCreateMutex(void)
{
    return pvPortMalloc(sizeof(struct mutex));
}

void vQueueAddToRegistry(SemaphoreHandle_t mutex, const char *name)
{
    mutex->name = name;
}

const char *pcQueueGetName(SemaphoreHandle_t mutex)
{
    return mutex->name;
}

void xSemaphoreTake(SemaphoreHandle_t mutex, uint32_t patience __attribute__((unused)))
{
    for (mask(configMAX_SYSCALL_INTERRUPT_PRIORITY); mutex->u.xSemaphore.xMutexHolder;
         mask(configMAX_SYSCALL_INTERRUPT_PRIORITY)) {
        traceBLOCKING_ON_QUEUE_RECEIVE(mutex);
        mutex->waiter = pxCurrentTCB;
        pxCurrentTCB->xStateListItem = NULL;
        reschedule();
    }
    traceQUEUE_RECEIVE(mutex);
    mutex->u.xSemaphore.xMutexHolder = pxCurrentTCB;
    mask(0);
}

void xSemaphoreGive(SemaphoreHandle_t mutex)
{
    mask(configMAX_SYSCALL_INTERRUPT_PRIORITY);
    traceQUEUE_SEND(mutex);
    mutex->u.xSemaphore.xMutexHolder = NULL;
    if (mutex->waiter)
        make_ready(mutex->waiter);
    mutex->waiter = NULL;
    reschedule();
}

void SysTick_Handler(void)
{
    mask(configMAX_SYSCALL_INTERRUPT_PRIORITY);
    traceISR_ENTER();
    for (struct task *task = tasks; task < tasks + configMAX_PRIORITIES; task++)
        if (task->ticks_left && --task->ticks_left == 0)
            make_ready(task);
    traceISR_EXIT_TO_SCHEDULER();
    reschedule();
}

__attribute__((used)) static volatile uint32_t *switch_tasks(uint32_t *saved)
{
    mask(configMAX_SYSCALL_INTERRUPT_PRIORITY);
    if (pxCurrentTCB) {
        pxCurrentTCB->pxTopOfStack = saved;
        traceTASK_SWITCHED_OUT();
    }
    for (pxCurrentTCB = &tasks[configMAX_PRIORITIES - 1]; !pxCurrentTCB->xStateListItem;)
        pxCurrentTCB--;
    traceTASK_SWITCHED_IN();
    mask(0);
    return pxCurrentTCB->pxTopOfStack;
}

/* No task keeps anything in the FPU's saved registers. */
__attribute__((naked)) void PendSV_Handler(void)
{
    __asm__ volatile("mrs r0, psp; stmdb r0!, {r4-r11, lr}; b SVC_Handler");
}

__attribute__((naked)) void SVC_Handler(void)
{
    __asm__ volatile("bl switch_tasks; ldmia r0!, {r4-r11, lr}; msr psp, r0; bx lr");
}

static void idle(void *unused __attribute__((unused)))
{
    for (;;)
        continue;
}

void vTaskStartScheduler(void)
{
    xTaskCreate(idle, "IDLE", 100, NULL, 0, NULL);
    REGISTER(0xe000ed20) = 0xffff0000; /* PendSV and SysTick are the least urgent */
    REGISTER(0xe000e014) = configCPU_CLOCK_HZ / configTICK_RATE_HZ - 1;
    REGISTER(0xe000e010) = 7;
    __asm__ volatile("svc 0");
}
