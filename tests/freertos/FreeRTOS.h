/* The part of FreeRTOS's interface that app.c and the port use, for the stand-in in kernel.c. */
#ifndef STAND_IN_H
#define STAND_IN_H

#include "FreeRTOSConfig.h"

#define configASSERT(condition) ((condition) ? (void)0 : __builtin_trap())
#define portMAX_DELAY UINT32_MAX

typedef struct mutex *SemaphoreHandle_t;

void xTaskCreate(void (*function)(void *), const char *name, size_t words, void *argument,
                 unsigned priority, void *unused);
void vTaskStartScheduler(void);
void vTaskDelay(uint32_t ticks);
void *pvPortMalloc(size_t size);
SemaphoreHandle_t xSemaphoreCreateMutex(void);
void xSemaphoreTake(SemaphoreHandle_t mutex, uint32_t patience);
void xSemaphoreGive(SemaphoreHandle_t mutex);
void vQueueAddToRegistry(SemaphoreHandle_t mutex, const char *name);
const char *pcQueueGetName(SemaphoreHandle_t mutex);

#endif
