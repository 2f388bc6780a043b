/* Sonde's port to FreeRTOS on Cortex-M0, M3 and M4F. It compiles the core, which lies beside it. */
#include "FreeRTOS.h"

#include "queue.h"
#include "task.h"

#define SONDE_MAX_CPUS 1
#define SONDE_LEVELS 1
#define SONDE_TIER SONDE_TIER_TASKS
#define SONDE_LATENCY 1
#define SONDE_SELF_CHECK 0
#include "sonde.c" /* NOLINT(bugprone-suspicious-include) */

#if defined(configUSE_TICKLESS_IDLE) && configUSE_TICKLESS_IDLE
#error "Sonde's clock is SysTick, which tickless idle stops: set configUSE_TICKLESS_IDLE to 0"
#endif

/* FreeRTOSConfig.h may set each of these. */
#ifndef SONDE_FREERTOS_MEMORY
#define SONDE_FREERTOS_MEMORY 16384
#endif
#ifndef SONDE_FREERTOS_TASKS
#define SONDE_FREERTOS_TASKS 12
#endif
#ifndef SONDE_FREERTOS_EVENTS
#define SONDE_FREERTOS_EVENTS SONDE_MASK_ALL
#endif
#ifndef SONDE_FREERTOS_STACKS
#define SONDE_FREERTOS_STACKS                                                               \
    (SONDE_MASK(SONDE_SAMPLE) | SONDE_MASK(SONDE_CONTEXT_SWITCH) | SONDE_MASK(SONDE_LOCK) | \
     SONDE_MASK(SONDE_KMALLOC))
#endif
#ifndef SONDE_FREERTOS_STACK_BYTES
#define SONDE_FREERTOS_STACK_BYTES 128
#endif
#ifndef SONDE_FREERTOS_SAMPLE_IRQ
#define SONDE_FREERTOS_SAMPLE_IRQ (-1) /* SysTick, as CMSIS numbers it */
#define SONDE_FREERTOS_SAMPLE_HZ configTICK_RATE_HZ
#endif
#ifndef SONDE_FREERTOS_FAULT_HANDLER
#define SONDE_FREERTOS_FAULT_HANDLER HardFault_Handler
#endif
#ifdef configSYSTICK_CLOCK_HZ
#define SYSTICK_HZ configSYSTICK_CLOCK_HZ
#else
#define SYSTICK_HZ configCPU_CLOCK_HZ
#endif

#define SYSTEM_REGISTER(address) (*(volatile uint32_t *)(address))
#define SYSTICK_CONTROL SYSTEM_REGISTER(0xe000e010)
#define SYSTICK_RELOAD SYSTEM_REGISTER(0xe000e014)
#define SYSTICK_VALUE SYSTEM_REGISTER(0xe000e018)
#define VECTOR_TABLE SYSTEM_REGISTER(0xe000ed08)
#define FAULT_STATUS SYSTEM_REGISTER(0xe000ed28)
#define MEMORY_FAULT_ADDRESS SYSTEM_REGISTER(0xe000ed34)
#define BUS_FAULT_ADDRESS SYSTEM_REGISTER(0xe000ed38)
/* Cortex-M0 has neither that nor a fault status. */
#define HAS_BASEPRI (__ARM_ARCH_ISA_THUMB >= 2)
#define STACK_FILL 0xa5a5a5a5u

enum {
    SYSTICK_IS_ON = 1,
    SYSTICK_HAS_WRAPPED = 1 << 16,
    SYSTICK_EXCEPTION = 15,
    FIRST_IRQ = 16,
    RETURNS_TO_TASK = 1 << 2,
    RETURNS_WITHOUT_FPU = 1 << 4,
    FRAME_IS_PADDED = 1 << 9,
    FPU_FRAME_SIZE = 18 * 4,
    STACKING_FAULTS = 0x3838,
    HAS_MEMORY_FAULT_ADDRESS = 1 << 7,
    HAS_BUS_FAULT_ADDRESS = 1 << 15,
    SAVED_R7 = 3, /* among the words that PendSV saves */
    SAVED_EXCEPTION_RETURN = 8,
    WORDS_PER_LOOK = 32, /* at a stack's unused end */
    MOST_NESTED_HANDLERS = 8
};

struct exception_frame {
    uint32_t r0, r1, r2, r3, r12, link, pc, status;
};

struct traced_task {
    struct sonde_task core;
    void *handle; /* NULL if the entry is free */
    char name[configMAX_TASK_NAME_LEN];
    const uint32_t *stack, *stack_top, *deepest, *looked_at;
    const void *awaited;
    bool is_ready, owes_exit;
};

static struct sonde_recording *recording;
static struct traced_task tasks[SONDE_FREERTOS_TASKS];
/* It stands for main(), and then for the tasks that the table has no room for. */
static struct traced_task others, *current = &others;
static const struct traced_task *volatile sender; /* while it is in sonde_freertos_send */
static struct sonde_registers leaving, sending;
static uint32_t handlers[MOST_NESTED_HANDLERS], handler_count, last_id, stack_string;
static void (*uart)(char);

uintptr_t sonde_port_mask_interrupts(void)
{
    uintptr_t state;
#if HAS_BASEPRI
    __asm__ volatile("mrs %0, basepri; msr basepri_max, %1; isb"
                     : "=&r"(state)
                     : "r"(configMAX_SYSCALL_INTERRUPT_PRIORITY)
                     : "memory");
#else
    __asm__ volatile("mrs %0, primask; cpsid i" : "=r"(state) : : "memory");
#endif
    return state;
}

void sonde_port_restore_interrupts(uintptr_t state)
{
#if HAS_BASEPRI
    __asm__ volatile("msr basepri, %0" : : "r"(state) : "memory");
#else
    __asm__ volatile("msr primask, %0" : : "r"(state) : "memory");
#endif
}

/* Reading the control register clears its mark of a wrap, and every tick reads the clock. */
uint64_t sonde_port_clock(void)
{
    static uint64_t last_wrap, now;
    uintptr_t state = sonde_port_mask_interrupts();
    uint32_t value = SYSTICK_VALUE, control = SYSTICK_CONTROL, period = SYSTICK_RELOAD + 1;
    if (control & SYSTICK_HAS_WRAPPED) {
        last_wrap += period;
        value = SYSTICK_VALUE;
    }
    uint64_t reading = last_wrap + (value ? period - value : 0);
    if (control & SYSTICK_IS_ON && reading > now)
        now = reading;
    reading = now;
    sonde_port_restore_interrupts(state);
    return reading;
}

/* The current task's stack, or the part of the handlers' that is in use. */
const void *sonde_port_peek(uintptr_t address, bool is_user, size_t *size)
{
    uintptr_t start = (uintptr_t)current->stack, end = (uintptr_t)current->stack_top;
    if (address < start || address >= end) {
        __asm__ volatile("mrs %0, msp; ldr %1, [%2]" : "=&r"(start), "=l"(end) : "l"(VECTOR_TABLE));
    }
    *size = end - address;
    return !is_user && address >= start && address < end ? (const void *)address : NULL;
}

struct sonde_task *sonde_port_task(unsigned cpu __attribute__((unused)))
{
    return &current->core;
}

/* The kernel's first allocation or task starts the recording. */
void sonde_freertos_begin(void)
{
    static uint64_t memory[SONDE_FREERTOS_MEMORY / 8];
    static struct sonde_machine machine = {.sampling = SONDE_SAMPLING_INTERRUPT};
    static struct sonde_string stack_name;
    static const struct sonde_options options = {
        .event_mask =
            SONDE_FREERTOS_EVENTS | SONDE_MASK(SONDE_SIGNPOST) | SONDE_MASK(SONDE_PAGE_FAULT),
        .mode = SONDE_RING,
        .stack_copy_size = SONDE_FREERTOS_STACK_BYTES,
        .no_stack_mask = ~(SONDE_FREERTOS_STACKS | SONDE_MASK(SONDE_PAGE_FAULT))};
    if (machine.ticks_per_second)
        return;
    machine.ticks_per_second = SYSTICK_HZ;
    machine.rate_hz = SONDE_FREERTOS_SAMPLE_HZ;
    sonde_init(&machine);
    sonde_task_create(&others.core, NULL, ++last_id, "main and others");
    stack_string = sonde_add_string(&stack_name, "unused stack bytes");
    int failure = sonde_open_in(&recording, &options, memory, sizeof memory);
    configASSERT(!failure); /* SONDE_FREERTOS_MEMORY is too small */
    if (!failure)
        sonde_start(recording);
}

/* Tasks. The kernel calls these with interrupts masked. */

static struct traced_task *find_task(const void *handle)
{
    for (struct traced_task *task = tasks; task < tasks + SONDE_FREERTOS_TASKS; task++)
        if (task->handle == handle && (handle || (task != current && !task->owes_exit)))
            return task;
    return &others;
}

/* Sonde knows the idle task by its name, in lower case. Nothing wakes that task. */
void sonde_freertos_create(void *handle, const char *name, unsigned priority, const void *stack,
                           const void *stack_top)
{
    sonde_freertos_begin();
    struct traced_task *task = find_task(NULL);
    if (task == &others)
        return;
    bool is_idle = name[0] == 'I' && name[1] == 'D' && name[2] == 'L' && name[3] == 'E' && !name[4];
    sonde_clear(task, sizeof *task);
    sonde_copy(task->name, name, sizeof task->name);
    task->handle = handle;
    task->is_ready = is_idle;
    task->stack = task->looked_at = stack;
    task->stack_top = task->deepest = stack_top;
    sonde_task_create(&task->core, NULL, ++last_id, is_idle ? "idle" : task->name);
    sonde_task_priority(&task->core, (int32_t)priority);
}

/* None may leave the core's list while a send is going through it. */
static void tell_of_exits(void)
{
    for (struct traced_task *task = tasks; task < tasks + SONDE_FREERTOS_TASKS; task++) {
        if (task->owes_exit && !sonde_core.restating) {
            task->owes_exit = false;
            sonde_task_exit(&task->core);
        }
    }
}

void sonde_freertos_delete(void *handle)
{
    struct traced_task *task = find_task(handle);
    task->handle = NULL;
    task->owes_exit = true;
    tell_of_exits();
}

void sonde_freertos_priority(void *handle, unsigned priority)
{
    struct traced_task *task = find_task(handle);
    if (task != &others)
        sonde_task_priority(&task->core, (int32_t)priority);
}

static uint32_t active_exception(void)
{
    uint32_t number;
    __asm__ volatile("mrs %0, ipsr" : "=r"(number));
    return number;
}

static bool is_traced(uint32_t exception)
{
    return handler_count > 0 && handlers[handler_count - 1] == exception;
}

/* A change of priority also moves a task between ready lists. A handler without traceISR_ENTER()
 * is shown for the moment of its wake-up, or the task that it interrupted would seem the waker. */
void sonde_freertos_ready(void *handle)
{
    struct traced_task *task = find_task(handle);
    uint32_t exception = active_exception();
    bool is_untraced = exception && !is_traced(exception);
    if (task->is_ready || task == &others)
        return;
    task->is_ready = true;
    if (is_untraced)
        sonde_interrupt_enter(exception, "not timed");
    sonde_wakeup(&task->core);
    if (is_untraced)
        sonde_interrupt_exit(exception);
}

/* Each switch looks at a few more words, so the mark is found without a long pause. */
static void look_at_stack(struct traced_task *task)
{
    for (int i = 0; i < WORDS_PER_LOOK && task->looked_at < task->deepest; i++) {
        if (*task->looked_at++ != STACK_FILL) {
            task->deepest = task->looked_at - 1;
            sonde_signpost(SONDE_INSTANT, stack_string,
                           (uintptr_t)task->deepest - (uintptr_t)task->stack);
        }
    }
    if (task->looked_at >= task->deepest)
        task->looked_at = task->stack;
}

static void read_frame(struct sonde_registers *registers, const struct exception_frame *frame,
                       uintptr_t exception_return)
{
    sonde_clear(registers, sizeof *registers);
    registers->pc = frame->pc;
    registers->link = frame->link;
    registers->sp = (uintptr_t)(frame + 1) + (frame->status & FRAME_IS_PADDED ? 4 : 0) +
                    (exception_return & RETURNS_WITHOUT_FPU ? 0 : FPU_FRAME_SIZE);
}

static const struct exception_frame *task_frame(void)
{
    const struct exception_frame *frame;
    __asm__ volatile("mrs %0, psp" : "=r"(frame));
    return frame;
}

/* The frames of a send would fill the copy of the stack, so it is shown from its start. */
static const struct sonde_registers *unless_sending(const struct sonde_registers *registers)
{
    return current == sender ? &sending : registers;
}

void sonde_freertos_switch_out(bool is_ready, const volatile void *saved)
{
    const volatile uint32_t *words __attribute__((unused)) = saved;
#ifdef __ARM_FP
    read_frame(&leaving, task_frame(), words[SAVED_EXCEPTION_RETURN]);
#else
    read_frame(&leaving, task_frame(), RETURNS_WITHOUT_FPU);
#endif
#if HAS_BASEPRI
    leaving.fp = words[SAVED_R7];
#endif
    current->is_ready = is_ready;
    look_at_stack(current);
}

void sonde_freertos_switch_in(void *handle)
{
    struct traced_task *next = find_task(handle);
    if (next == current)
        return;
    bool has_ended = current != &others && !current->handle;
    enum sonde_switch_reason reason = has_ended || !leaving.pc ? SONDE_EXITED
                                      : current->is_ready      ? SONDE_PREEMPTED
                                                               : SONDE_BLOCKED;
    sonde_switch_from(&next->core, reason, leaving.pc ? unless_sending(&leaving) : NULL);
    current = next;
}

/* Queues, semaphores and mutexes. Only a mutex has a holder. */

void sonde_freertos_queue(void *queue, enum sonde_freertos_queue kind,
                          enum sonde_freertos_step step)
{
    bool is_mutex = kind == SONDE_FREERTOS_MUTEX;
    enum sonde_lock_kind lock = is_mutex                       ? SONDE_MUTEX
                                : kind == SONDE_FREERTOS_QUEUE ? SONDE_QUEUE
                                                               : SONDE_SEMAPHORE;
    const char *name = NULL;
#if configQUEUE_REGISTRY_SIZE > 0
    if (step == SONDE_FREERTOS_WAITS || (is_mutex && step == SONDE_FREERTOS_TAKES))
        name = pcQueueGetName(queue);
#endif
    if (step == SONDE_FREERTOS_WAITS)
        sonde_lock_wait(lock, queue, name);
    else if (is_mutex && step == SONDE_FREERTOS_TAKES)
        sonde_lock_taken(lock, queue, name);
    else if (is_mutex && step == SONDE_FREERTOS_GIVES)
        sonde_lock_released(lock, queue);
    else if (current->awaited == queue)
        sonde_lock_stopped_waiting(lock, queue);
    current->awaited = step == SONDE_FREERTOS_WAITS ? queue : NULL;
}

/* Interrupts. */

void sonde_freertos_enter(uintptr_t exception_return, const char *handler)
{
    uintptr_t state = sonde_port_mask_interrupts();
    uint32_t exception = active_exception();
    sonde_port_clock();
    if (exception == FIRST_IRQ + SONDE_FREERTOS_SAMPLE_IRQ && exception_return & RETURNS_TO_TASK) {
        struct sonde_registers interrupted;
        read_frame(&interrupted, task_frame(), exception_return);
        sonde_sample(unless_sending(&interrupted));
    }
    if (handler_count < MOST_NESTED_HANDLERS) {
        handlers[handler_count++] = exception;
        sonde_interrupt_enter(exception, exception == SYSTICK_EXCEPTION ? "SysTick" : handler);
    }
    sonde_port_restore_interrupts(state);
}

/* portYIELD_FROM_ISR() calls it also in handlers that are not traced. */
void sonde_freertos_exit(void)
{
    uintptr_t state = sonde_port_mask_interrupts();
    if (is_traced(active_exception()))
        sonde_interrupt_exit(handlers[--handler_count]);
    sonde_port_restore_interrupts(state);
}

/*
 * Sending. Its checksums take thousands of instructions, so nothing is masked. Of the kernel's
 * calls that may break into it, only an exit changes what it reads, and tell_of_exits() holds that
 * back.
 */
void sonde_freertos_send(void (*put_char)(char))
{
    __asm__ volatile("mov %0, pc; mov %1, sp; mov %2, r7"
                     : "=&l"(sending.pc), "=&l"(sending.sp), "=l"(sending.fp)
                     :
                     : "memory");
    uart = put_char;
    sender = current;
    if (recording)
        sonde_drain_to_serial(recording, put_char);
    uintptr_t state = sonde_port_mask_interrupts();
    sender = NULL;
    tell_of_exits();
    sonde_port_restore_interrupts(state);
}

void sonde_freertos_stop(void)
{
    uintptr_t state = sonde_port_mask_interrupts();
    if (recording)
        sonde_stop(recording);
    sonde_port_restore_interrupts(state);
}

/* A HardFault becomes a signpost with its cause, and a fault with its stack. */

static const char *fault_cause(uint32_t status)
{
    static const struct {
        uint32_t bits;
        const char *text;
    } causes[] = {
        {STACKING_FAULTS, "HardFault: the stack overflowed or is not there"},
        {0x00000101, "HardFault: no code at that address"},
        {0x00000602, "HardFault: a bad data address"},
        {0x00010000, "HardFault: an undefined instruction"},
        {0x00060000, "HardFault: a bad function pointer or return address"},
        {0x00080000, "HardFault: the FPU is off"},
        {0x01000000, "HardFault: an unaligned access"},
        {0x02000000, "HardFault: a division by zero"},
    };
    for (size_t i = 0; i < sizeof causes / sizeof *causes; i++)
        if (status & causes[i].bits)
            return causes[i].text;
    return "HardFault";
}

__attribute__((used)) static void record_fault(uintptr_t exception_return,
                                               const struct exception_frame *main_frame)
{
    static struct sonde_string cause;
    struct sonde_registers faulting;
    uint32_t status = HAS_BASEPRI ? FAULT_STATUS : 0;
    uint32_t address = status & HAS_BUS_FAULT_ADDRESS      ? BUS_FAULT_ADDRESS
                       : status & HAS_MEMORY_FAULT_ADDRESS ? MEMORY_FAULT_ADDRESS
                                                           : 0;
    if (recording) {
        sonde_signpost(SONDE_INSTANT, sonde_add_string(&cause, fault_cause(status)), status);
        /* A frame that could not be pushed cannot be read either. */
        if (!(status & STACKING_FAULTS)) {
            read_frame(&faulting, exception_return & RETURNS_TO_TASK ? task_frame() : main_frame,
                       exception_return);
            sonde_record_page_fault(&faulting, address, SONDE_ACCESS_UNKNOWN);
        }
        sonde_stop(recording);
        if (uart)
            sonde_write_serial(recording, uart);
    }
    /* If the compiler knew that this never ends, it would not keep the return address. */
    __asm__ volatile("1: b 1b");
}

void SONDE_FREERTOS_FAULT_HANDLER(void);

/* A jump keeps the exception's return address, by which a backtrace reaches what faulted. */
__attribute__((naked)) void SONDE_FREERTOS_FAULT_HANDLER(void)
{
    __asm__ volatile("mov r0, lr; mrs r1, msp; ldr r2, =record_fault; bx r2; .ltorg");
}
