/* Threads and futexes. Passes on Linux too. */
#include "common.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>

#define THREADS 4

/* Run again with $EXIT_AT_ONCE set, this program does. */
__attribute__((constructor)) static void exit_at_once(void)
{
    if (getenv("EXIT_AT_ONCE"))
        _exit(7);
}

static pthread_t start(void *(*body)(void *), void *argument)
{
    pthread_t thread;
    CHECK_EQUAL(pthread_create(&thread, NULL, body, argument), 0);
    return thread;
}

static void *join(pthread_t thread)
{
    void *result;
    CHECK_EQUAL(pthread_join(thread, &result), 0);
    return result;
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static long total;
static __thread volatile long own;

static void *add_under_the_mutex(void *step)
{
    double half = 0;
    for (int i = 0; i < 100; i++) {
        pthread_mutex_lock(&mutex);
        long before = total;
        sched_yield();
        total = before + 1;
        pthread_mutex_unlock(&mutex);
        own += (long)step;
        half += (long)step * 0.5;
    }
    return (void *)(own + (long)half);
}

TEST(a_mutex_excludes_and_each_thread_keeps_its_own)
{
    pthread_t threads[THREADS];
    for (long i = 0; i < THREADS; i++)
        threads[i] = start(add_under_the_mutex, (void *)i);
    for (int i = 0; i < THREADS; i++)
        CHECK_EQUAL(join(threads[i]), 150 * i);
    CHECK_EQUAL(total, 100 * THREADS);
}

TEST(futex_errors)
{
    int word = 1;
    CHECK_ERROR(syscall(SYS_futex, &word, FUTEX_WAIT, 0, NULL), EAGAIN);
    CHECK_ERROR(syscall(SYS_futex, &word, FUTEX_WAIT, 1, &(struct timespec){0, 1000}), ETIMEDOUT);
    CHECK_ERROR(syscall(SYS_futex, (char *)&word + 1, FUTEX_WAKE, 1), EINVAL);
    CHECK_ERROR(syscall(SYS_futex, BAD_ADDRESS, FUTEX_WAIT, 0, NULL), EFAULT);
    CHECK_ERROR(syscall(SYS_futex, &word, FUTEX_REQUEUE, 0, 1, KERNEL_ADDRESS), EFAULT);
    CHECK_EQUAL(syscall(SYS_futex, &word, FUTEX_WAKE, 1), 0);
    CHECK_ERROR(syscall(SYS_clone, CLONE_THREAD, 0, 0, 0, 0), EINVAL);
}

TEST(a_condition_times_out)
{
    pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    pthread_mutex_lock(&mutex);
    int error = pthread_cond_timedwait(&condition, &mutex, &now);
    pthread_mutex_unlock(&mutex);
    CHECK_EQUAL(error, ETIMEDOUT);
}

static sem_t *semaphore;

static void wait_for_the_semaphore(void)
{
    CHECK_EQUAL(sem_wait(semaphore), 0);
}

TEST(a_futex_works_between_processes)
{
    semaphore = (sem_t *)map_pages(1, MAP_SHARED);
    CHECK_EQUAL(sem_init(semaphore, 1, 0), 0);
    pid_t child = start_child(wait_for_the_semaphore);
    usleep(2000);
    sem_post(semaphore);
    CHECK_EQUAL(wait_status(child), 0);
}

static void *spin(void *counter)
{
    for (;;)
        ++*(volatile long *)counter;
    return NULL;
}

static void *sleep_forever(void *unused)
{
    pause();
    return unused;
}

CHILD_TEST(exit_ends_every_thread, W_EXITCODE(5, 0))
{
    start(spin, &total);
    start(sleep_forever, NULL);
    usleep(1000);
    _exit(5);
}

static void *exec_self(void *unused)
{
    execl("/proc/self/exe", "self", NULL);
    return unused;
}

CHILD_TEST(one_of_two_racing_execs_wins, W_EXITCODE(7, 0))
{
    setenv("EXIT_AT_ONCE", "1", 1);
    start(spin, &total);
    start(exec_self, NULL);
    exec_self(NULL);
}

static volatile int is_first_alive = 1;

/* Not pthread_join: after a fork, glibc 2.43's waits for the first thread for ever. */
static void *outlive(void *unused)
{
    (void)unused;
    while (is_first_alive)
        syscall(SYS_futex, &is_first_alive, FUTEX_WAIT, 1, NULL);
    _exit(6);
}

CHILD_TEST(a_process_outlives_its_first_thread, W_EXITCODE(6, 0))
{
    syscall(SYS_set_tid_address, &is_first_alive);
    start(outlive, NULL);
    syscall(SYS_exit, 0);
}

static volatile pthread_t receiver;

static void note_receiver(int signal)
{
    (void)signal;
    receiver = pthread_self();
}

static void *await_signal(void *unused)
{
    while (!receiver)
        usleep(1000);
    return unused;
}

CHILD_TEST(a_signal_finds_the_thread_that_allows_it, 0)
{
    signal(SIGUSR1, note_receiver);
    pthread_t thread = start(await_signal, NULL);
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    kill(getpid(), SIGUSR1);
    join(thread);
    CHECK(receiver == thread);
}

static void wait_until_running(volatile long *counter)
{
    for (long seen = *counter; *counter == seen;)
        usleep(1000);
}

/* On several CPUs, these two fail if the spinner keeps a stale TLB entry. */
CHILD_TEST(unmapping_reaches_a_running_thread, SIGSEGV)
{
    long *counter = (long *)map_pages(1, MAP_PRIVATE);
    start(spin, counter);
    wait_until_running(counter);
    munmap(counter, PAGE);
    sleep(20);
}

static void see_a_frozen_total(void)
{
    volatile long *counter = &total, seen = *counter;
    usleep(10000);
    CHECK_EQUAL(*counter, seen);
}

CHILD_TEST(a_fork_is_not_written_by_a_running_thread, 0)
{
    start(spin, &total);
    wait_until_running(&total);
    CHECK_EQUAL(status_of(see_a_frozen_total), 0);
}

CHILD_TEST(a_thread_runs_on_each_cpu_it_is_bound_to, 0)
{
    cpu_set_t allowed, one;
    CHECK_EQUAL(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    CHECK(CPU_COUNT(&allowed) > 0);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        CPU_ZERO(&one);
        CPU_SET(cpu, &one);
        if (CPU_ISSET(cpu, &allowed))
            CHECK(sched_setaffinity(0, sizeof one, &one) == 0 && sched_getcpu() == cpu);
    }
    CPU_ZERO(&one);
    CHECK_ERROR(sched_setaffinity(0, sizeof one, &one), EINVAL);
}
