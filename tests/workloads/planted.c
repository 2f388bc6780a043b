/*
 * planted FAULT: does ordinary work, with one fault of a known size hidden in it.
 *
 *   leak     forget_names loses 100 blocks of 1,000 bytes, amid far more that is freed
 *   syscall  three calls of nanosleep take 20 ms each, amid 2,000 quick calls and 5 that fail
 *   lock     wait_for_lock waits 50 ms for a mutex, amid shorter sleeps
 *   files    writes 10 times 100 bytes to /tmp/notes, and reads them back in 4 calls
 */
#include "workload.h"
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

static void *volatile block;

DISTINCT void forget_names(void)
{
    block = malloc(1000);
}

DISTINCT void use_scratch(void)
{
    block = malloc(50000);
    free(block);
}

DISTINCT void keep_settings(void)
{
    block = calloc(3, 100);
}

static void leak(void)
{
    keep_settings();
    for (int i = 0; i < 100; i++) {
        use_scratch();
        forget_names();
    }
}

static void slow_syscall(void)
{
    for (int i = 0; i < 2000; i++)
        getppid();
    for (int i = 0; i < 5; i++)
        close(-1);
    for (int i = 0; i < 3; i++)
        usleep(20000);
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

DISTINCT void *wait_for_lock(void *unused)
{
    pthread_mutex_lock(&lock);
    pthread_mutex_unlock(&lock);
    return unused;
}

DISTINCT void hold_lock(void)
{
    usleep(10000);
    SPIN(40 * NS_PER_MS);
}

static void lock_wait(void)
{
    pthread_t waiter;
    pthread_mutex_lock(&lock);
    REQUIRE(pthread_create(&waiter, NULL, wait_for_lock, NULL) == 0);
    hold_lock();
    pthread_mutex_unlock(&lock);
    pthread_join(waiter, NULL);
}

static void use_files(void)
{
    char bytes[250] = {0};
    int fd = open("/tmp/notes", O_CREAT | O_RDWR, 0600);
    for (int i = 0; i < 10; i++)
        REQUIRE(write(fd, bytes, 100) == 100);
    lseek(fd, 0, SEEK_SET);
    for (int i = 0; i < 4; i++)
        REQUIRE(read(fd, bytes, sizeof bytes) == sizeof bytes);
    close(fd);
    REQUIRE(open("/tmp/missing", O_RDONLY) < 0);
}

int main(int argc, char **argv)
{
    const char *fault = argc == 2 ? argv[1] : "";
    if (strcmp(fault, "leak") == 0)
        leak();
    else if (strcmp(fault, "syscall") == 0)
        slow_syscall();
    else if (strcmp(fault, "lock") == 0)
        lock_wait();
    else if (strcmp(fault, "files") == 0)
        use_files();
    else
        errx(2, "usage: planted leak|syscall|lock|files");
    return 0;
}
