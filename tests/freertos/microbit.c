/* The port on a Cortex-M0 without any kernel: one allocation, and then a HardFault. */
#include "FreeRTOS.h"

void stack_top(void); /* the linker's, and no function */
void _start(void), HardFault_Handler(void);

const char *pcQueueGetName(SemaphoreHandle_t mutex __attribute__((unused)))
{
    return NULL;
}

void _start(void)
{
    static char block[24];
    traceMALLOC(block, sizeof block);
    __asm__ volatile("udf 0");
}

__attribute__((used, section(".text.start"))) static void (*const vectors[])(void) = {
    stack_top, _start, [3] = HardFault_Handler};
