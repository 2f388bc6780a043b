/* Three tasks and a handler, with five faults of known size for the reports to find. */
#include "rtos.h"

#define NOT_INLINED __attribute__((noinline))
#define NEVER 0

static struct mutex bus = {"bus", NULL}, log_file = {"log_file", NULL},
                    settings = {"settings", NULL};

/* Under `-icount shift=0`, an instruction is a nanosecond. */
static inline __attribute__((always_inline)) void work_for(uint32_t microseconds)
{
    uint32_t turns = microseconds * 500;
    __asm__ volatile("1: subs %0, 1; bne 1b" : "+r"(turns) : : "cc");
}

/* A slow handler. */
void on_sensor(void)
{
    sonde_interrupt_enter(SENSOR, "sensor");
    work_for(2500);
    sonde_interrupt_exit(SENSOR);
}

/* A long time with interrupts off. */
static NOT_INLINED void calibrate(void)
{
    enter_critical();
    work_for(800);
    leave_critical();
    work_for(1);
}

static NOT_INLINED void use_bus(uint32_t microseconds)
{
    lock(&bus);
    work_for(microseconds);
    unlock(&bus);
}

/* A deadlock, as two tasks take these in opposite orders. */
static NOT_INLINED void take_both(struct mutex *first, struct mutex *second, uint32_t tick)
{
    lock(first);
    sleep_until(tick);
    lock(second);
    sleep_until(NEVER);
}

static void logger(void)
{
    sleep_until(10);
    use_bus(3000);
    sleep_until(24);
    take_both(&log_file, &settings, 25);
}

/* It first wakes behind the slow handler. Then it preempts the logger, which has the bus that
 * `control` waits for: a priority inversion. */
static void cruncher(void)
{
    sleep_until(4);
    sleep_until(12);
    work_for(5000);
    sleep_until(24);
    take_both(&settings, &log_file, 26);
}

static void control(void)
{
    sleep_until(1);
    calibrate();
    sleep_until(3);
    raise_sensor_interrupt();
    sleep_until(11);
    use_bus(100);
    sleep_until(NEVER);
}

void create_tasks(void)
{
    create_task("logger", 1, logger);
    create_task("cruncher", 2, cruncher);
    create_task("control", 3, control);
}
