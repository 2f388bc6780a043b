/*
 * A FreeRTOS application with planted faults: work that splits 70 to 30, a leak of ten blocks, a
 * mutex that is held too long, and a slow handler. A timer measures how late interrupts come. It
 * ends in a HardFault.
 */
#include "FreeRTOS.h"

#include "semphr.h"
#include "task.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define TIMER_CONTROL REGISTER(0x40000000)
#define TIMER_VALUE REGISTER(0x40000004)
#define TIMER_RELOAD REGISTER(0x40000008)
#define TIMER_CLEAR REGISTER(0x4000000c)

enum {
    TIMER_IRQ = 8,
    TIMER_RUNS_AND_INTERRUPTS = 9,
    TIMER_PERIOD = 498, /* 499 ticks, a prime, so it strikes every part of the hooks in turn */
    INSTRUCTIONS_PER_TIMER_TICK = 10, /* with -icount shift=2 */
    ROUNDS = 10,
    STACK_WORDS = 200,
    SYS_WRITEC = 3
};

void stack_top(void); /* the linker's, and no function */
void _start(void), HardFault_Handler(void), SVC_Handler(void), PendSV_Handler(void),
    SysTick_Handler(void);

static SemaphoreHandle_t bus;
static volatile uint32_t worst_delay;

static void call_host(uintptr_t operation, uintptr_t argument)
{
    register uintptr_t r0 __asm__("r0") = operation, r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}

static void put_char(char character)
{
    call_host(SYS_WRITEC, (uintptr_t)&character);
}

static inline __attribute__((always_inline)) void spend(unsigned turns)
{
#ifdef __ARM_FP
    __asm__ volatile("vmov s0, %0" : : "r"(turns) : "s0");
#endif
    __asm__ volatile(".syntax unified\n1: subs %0, #1; bne 1b" : "+l"(turns) : : "cc");
}

__attribute__((noinline)) static void filter(void)
{
    spend(70 * 125013);
}

__attribute__((noinline)) static void checksum(void)
{
    spend(30 * 125013);
}

__attribute__((noinline)) static void remember(void)
{
    static void *volatile last;
    last = pvPortMalloc(40);
    (void)last;
}

__attribute__((noinline)) static void crash(void)
{
    __asm__ volatile("udf 0");
}

static void slow_handler(void)
{
    traceISR_ENTER();
    spend(40000);
    traceISR_EXIT();
}

static void timer_handler(void)
{
    uint32_t value = TIMER_VALUE, delay = value ? TIMER_PERIOD - value : 0;
    TIMER_CLEAR = 1;
    if (delay > worst_delay)
        worst_delay = delay;
}

static void print_worst_delay(void)
{
    for (const char *text = "worst delay: "; *text; text++)
        put_char(*text);
    for (uint32_t place = 10000; place > 0; place /= 10)
        put_char((char)('0' + worst_delay * INSTRUCTIONS_PER_TIMER_TICK / place % 10));
    put_char('\n');
}

static void work(void *unused __attribute__((unused)))
{
    TIMER_VALUE = TIMER_RELOAD = TIMER_PERIOD;
    TIMER_CONTROL = TIMER_RUNS_AND_INTERRUPTS;
    for (int round = 0; round < ROUNDS; round++) {
        xSemaphoreTake(bus, portMAX_DELAY);
        filter();
        xSemaphoreGive(bus);
        checksum();
        remember();
        REGISTER(0xe000e200) = 1; /* interrupt 0 is now pending */
    }
    vTaskDelay(5);
    print_worst_delay();
    crash();
    for (;;)
        continue;
}

/* It needs the mutex every 37 ticks. */
static void control(void *unused __attribute__((unused)))
{
    for (;;) {
        vTaskDelay(37);
        xSemaphoreTake(bus, portMAX_DELAY);
        xSemaphoreGive(bus);
    }
}

static void send(void *unused __attribute__((unused)))
{
    for (;; vTaskDelay(3))
        sonde_freertos_send(put_char);
}

void _start(void)
{
#ifdef __ARM_FP
    REGISTER(0xe000ed88) |= 0xf << 20;
#endif
    REGISTER(0xe000e400) = 0x80;
    REGISTER(0xe000e400 + TIMER_IRQ) = configMAX_SYSCALL_INTERRUPT_PRIORITY;
    REGISTER(0xe000e100) = 1 | 1 << TIMER_IRQ;
    bus = xSemaphoreCreateMutex();
    vQueueAddToRegistry(bus, "bus");
    xTaskCreate(work, "worker", STACK_WORDS, NULL, 1, NULL);
    xTaskCreate(control, "control", STACK_WORDS, NULL, 2, NULL);
    xTaskCreate(send, "sender", STACK_WORDS, NULL, 3, NULL);
    vTaskStartScheduler();
}

__attribute__((used, section(".text.start"))) static void (*const vectors[])(void) = {
    stack_top,
    _start,
    [3] = HardFault_Handler,
    [11] = SVC_Handler,
    [14] = PendSV_Handler,
    SysTick_Handler,
    slow_handler,
    [16 + TIMER_IRQ] = timer_handler};
