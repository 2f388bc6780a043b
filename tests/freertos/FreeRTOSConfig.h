#define configCPU_CLOCK_HZ CLOCK_HZ
#define configTICK_RATE_HZ 1000
#define configMAX_PRIORITIES 4
#define configMAX_TASK_NAME_LEN 12
#define configMAX_SYSCALL_INTERRUPT_PRIORITY 0x40
#define configQUEUE_REGISTRY_SIZE 2
#define SONDE_FREERTOS_MEMORY 8192
#define SONDE_FREERTOS_TASKS 4
#include "sonde_freertos.h"
