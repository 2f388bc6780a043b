/* A preemptive kernel with priorities and mutexes, for QEMU's mps2-an385 board. */
#ifndef RTOS_H
#define RTOS_H

#include "../example.h"
#include "sonde.h"

#define CLOCK_HZ 25000000
#define COUNTDOWN DEVICE(0x40000004) /* of the board's first timer */

enum {
    SYSTICK = 15,
    SENSOR = 16 /* the first of the board's interrupts */
};

struct task {
    void *sp;
    int priority;
    bool is_ready;
    uint32_t wakes_at; /* a tick, or 0 */
    struct mutex *awaited;
    struct sonde_task profiling;
};

struct mutex {
    const char *name;
    struct task *owner;
};

extern struct task *current_task;
extern const struct sonde_machine profiled_machine;

/* kernel.c. A tick is a millisecond. */
void create_task(const char *name, int priority, void (*work)(void));
void sleep_until(uint32_t tick);
void lock(struct mutex *mutex);
void unlock(struct mutex *mutex);
void enter_critical(void);
void leave_critical(void);
void raise_sensor_interrupt(void);
void on_tick(void);
void *on_pendsv(void *sp);
void task_entry(void);

/* faults.c */
enum {
    LAST_TICK = 28
};
void create_tasks(void);
void on_sensor(void);

#endif
