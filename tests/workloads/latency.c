/* latency FAULT...: plants causes of waiting whose sizes are known, in instructions.
 *
 *     handler    a timer interrupt's work takes 3,000,000
 *     masked     interrupts are off for 2,000,000
 *     contended  `waiter` waits for a mutex while `holder` spends 6,000,000
 *     inversion  `middle` spends 5,000,000 while `high` waits for a mutex that `low` has
 *     deadlock   `left` and `right` each wait for the other's mutex
 *     counted    4 threads each take one mutex 500 times, and sleep 20 times
 */
#include "workload.h"
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

enum {
    THREADS = 4,
    TAKINGS = 500,
    SLEEPS = 20
};

static pthread_mutex_t bus, first, second, counter;

static void sleep_ms(long milliseconds)
{
    REQUIRE(nanosleep(&(struct timespec){0, milliseconds * NS_PER_MS}, NULL) == 0);
}

static void set_priority(int priority)
{
    REQUIRE(sched_setscheduler(0, SCHED_RR, &(struct sched_param){priority}) == 0);
}

static pthread_t start(void *(*run)(void *))
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, run, NULL) == 0);
    return thread;
}

static void write_to(const char *path, const char *text)
{
    int file = open(path, O_WRONLY);
    REQUIRE(write(file, text, strlen(text)) > 0);
    close(file);
}

DISTINCT void *waiter(void *unused)
{
    pthread_mutex_lock(&bus);
    pthread_mutex_unlock(&bus);
    return unused;
}

DISTINCT void holder(void)
{
    pthread_mutex_lock(&bus);
    pthread_t thread = start(waiter);
    sched_yield();
    SPIN(6000000);
    pthread_mutex_unlock(&bus);
    pthread_join(thread, NULL);
}

DISTINCT void *high(void *unused)
{
    set_priority(3);
    sleep_ms(2);
    pthread_mutex_lock(&bus);
    pthread_mutex_unlock(&bus);
    return unused;
}

DISTINCT void *middle(void *unused)
{
    set_priority(2);
    sleep_ms(3);
    SPIN(5000000);
    return unused;
}

DISTINCT void low(void)
{
    pthread_t threads[] = {start(high), start(middle)};
    sleep_ms(1);
    set_priority(1);
    pthread_mutex_lock(&bus);
    SPIN(4000000);
    pthread_mutex_unlock(&bus);
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
}

DISTINCT void *left(void *unused)
{
    pthread_mutex_lock(&first);
    sleep_ms(1);
    pthread_mutex_lock(&second);
    return unused;
}

DISTINCT void *right(void *unused)
{
    pthread_mutex_lock(&second);
    sleep_ms(2);
    pthread_mutex_lock(&first);
    return unused;
}

DISTINCT void *count(void *unused)
{
    for (int i = 0; i < TAKINGS; i++) {
        pthread_mutex_lock(&counter);
        if (i < SLEEPS)
            sleep_ms(1);
        pthread_mutex_unlock(&counter);
    }
    return unused;
}

static void plant(const char *fault)
{
    if (strcmp(fault, "handler") == 0) {
        write_to("/sys/kernel/stall_timer", "3000000");
        SPIN(100000);
    } else if (strcmp(fault, "masked") == 0) {
        write_to("/sys/kernel/stall", "2000000");
    } else if (strcmp(fault, "contended") == 0) {
        holder();
    } else if (strcmp(fault, "inversion") == 0) {
        low();
    } else if (strcmp(fault, "deadlock") == 0) {
        start(left);
        start(right);
        sleep_ms(5);
    } else if (strcmp(fault, "counted") == 0) {
        pthread_t threads[THREADS];
        for (int i = 0; i < THREADS; i++)
            threads[i] = start(count);
        for (int i = 0; i < THREADS; i++)
            pthread_join(threads[i], NULL);
    } else {
        errx(2, "there is no fault called %s", fault);
    }
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        plant(argv[i]);
    return 0;
}
