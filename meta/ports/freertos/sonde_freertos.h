/*
 * Sonde for FreeRTOS 11 on Cortex-M. Include this last in FreeRTOSConfig.h, and compile
 * sonde_freertos.c. meta/docs/ports/freertos.md is the manual.
 */
#ifndef SONDE_FREERTOS_H
#define SONDE_FREERTOS_H
#ifndef __ASSEMBLER__

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Sends what has been recorded, in binary frames. Call it from one task, such as the idle hook. */
void sonde_freertos_send(void (*put_char)(char));
/* Ends the recording, and masks interrupts while it does. Call it from the task that sends. */
void sonde_freertos_stop(void);

/* The rest is for the kernel, which expands these macros where its private fields are in scope. */

enum sonde_freertos_queue {
    SONDE_FREERTOS_QUEUE,
    SONDE_FREERTOS_SEMAPHORE,
    SONDE_FREERTOS_MUTEX
};

enum sonde_freertos_step {
    SONDE_FREERTOS_WAITS,
    SONDE_FREERTOS_TAKES,
    SONDE_FREERTOS_GIVES,
    SONDE_FREERTOS_GOES_ON
};

void sonde_freertos_create(void *task, const char *name, unsigned priority, const void *stack,
                           const void *stack_top);
void sonde_freertos_delete(void *task);
void sonde_freertos_priority(void *task, unsigned priority);
void sonde_freertos_ready(void *task);
void sonde_freertos_switch_out(bool is_ready, const volatile void *saved);
void sonde_freertos_switch_in(void *task);
void sonde_freertos_queue(void *queue, enum sonde_freertos_queue kind,
                          enum sonde_freertos_step step);
void sonde_freertos_enter(uintptr_t exception_return, const char *handler);
void sonde_freertos_exit(void);
void sonde_freertos_begin(void);
void sonde_record_kmalloc(const void *pointer, size_t size);
void sonde_record_kfree(const void *pointer, size_t size);

#ifdef __cplusplus
}
#endif

/* Stacks are then filled with a pattern, and their ends are known. */
#undef INCLUDE_uxTaskGetStackHighWaterMark
#define INCLUDE_uxTaskGetStackHighWaterMark 1
#undef configRECORD_STACK_HIGH_ADDRESS
#define configRECORD_STACK_HIGH_ADDRESS 1

#define traceTASK_CREATE(task)                                                           \
    sonde_freertos_create(task, (task)->pcTaskName, (task)->uxPriority, (task)->pxStack, \
                          (task)->pxEndOfStack + 1)
#define traceTASK_DELETE(task) sonde_freertos_delete(task)
#define traceTASK_PRIORITY_SET(task, priority) sonde_freertos_priority(task, priority)
#define traceTASK_PRIORITY_INHERIT(task, priority) sonde_freertos_priority(task, priority)
#define traceTASK_PRIORITY_DISINHERIT(task, priority) sonde_freertos_priority(task, priority)
#define traceMOVED_TASK_TO_READY_STATE(task) sonde_freertos_ready(task)
#define traceTASK_SWITCHED_OUT()                                              \
    sonde_freertos_switch_out(                                                \
        listIS_CONTAINED_WITHIN(&pxReadyTasksLists[pxCurrentTCB->uxPriority], \
                                &pxCurrentTCB->xStateListItem),               \
        pxCurrentTCB->pxTopOfStack)
#define traceTASK_SWITCHED_IN() sonde_freertos_switch_in(pxCurrentTCB)

#define SONDE_FREERTOS_STEP(queue, step)                                                        \
    sonde_freertos_queue(queue,                                                                 \
                         (queue)->uxQueueType == queueQUEUE_IS_MUTEX ? SONDE_FREERTOS_MUTEX     \
                         : (queue)->uxItemSize == 0                  ? SONDE_FREERTOS_SEMAPHORE \
                                                                     : SONDE_FREERTOS_QUEUE,                     \
                         SONDE_FREERTOS_##step)
#define traceBLOCKING_ON_QUEUE_RECEIVE(queue) SONDE_FREERTOS_STEP(queue, WAITS)
#define traceBLOCKING_ON_QUEUE_SEND(queue) SONDE_FREERTOS_STEP(queue, WAITS)
#define traceBLOCKING_ON_QUEUE_PEEK(queue) SONDE_FREERTOS_STEP(queue, WAITS)
#define traceQUEUE_RECEIVE(queue) SONDE_FREERTOS_STEP(queue, TAKES)
#define traceQUEUE_PEEK(queue) SONDE_FREERTOS_STEP(queue, GOES_ON)
#define traceQUEUE_RECEIVE_FAILED(queue) SONDE_FREERTOS_STEP(queue, GOES_ON)
#define traceQUEUE_SEND_FAILED(queue) SONDE_FREERTOS_STEP(queue, GOES_ON)
#define traceQUEUE_PEEK_FAILED(queue) SONDE_FREERTOS_STEP(queue, GOES_ON)
/* A new mutex is given once, by nobody. */
#define traceQUEUE_SEND(queue)                                                          \
    ((queue)->uxQueueType == queueQUEUE_IS_MUTEX && !(queue)->u.xSemaphore.xMutexHolder \
         ? (void)0                                                                      \
         : SONDE_FREERTOS_STEP(queue, GIVES))

/* The core is called straight from the allocator, so that the stack begins there. */
#define traceMALLOC(pointer, size) (sonde_freertos_begin(), sonde_record_kmalloc(pointer, size))
#define traceFREE(pointer, size) sonde_record_kfree(pointer, size)

/* In a handler's own function, the return address tells where the CPU has left its frame. */
#define traceISR_ENTER() sonde_freertos_enter((uintptr_t)__builtin_return_address(0), __func__)
#define traceISR_EXIT() sonde_freertos_exit()
#define traceISR_EXIT_TO_SCHEDULER() sonde_freertos_exit()

#endif
#endif
