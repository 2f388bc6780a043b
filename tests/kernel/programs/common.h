/* What the kernel's test programs share. */
#ifndef TESTS_KERNEL_COMMON_H
#define TESTS_KERNEL_COMMON_H

#include "check.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PAGE 4096L
#define BAD_ADDRESS 8L
#define KERNEL_ADDRESS 0xffffffff80200000UL
#define READ_WRITE (PROT_READ | PROT_WRITE)

#define CHECK_ERROR(call, expected)    \
    do {                               \
        errno = 0;                     \
        CHECK_EQUAL((long)(call), -1); \
        CHECK_EQUAL(errno, expected);  \
    } while (0)

/* Runs `body` in a child, which exits with 1 if a check fails there. */
static inline pid_t start_child(void (*body)(void))
{
    fflush(stdout);
    pid_t pid = fork();
    if (pid == 0) {
        int passed = check_passes(body);
        fflush(stdout);
        _exit(!passed);
    }
    return pid;
}

static inline int wait_status(pid_t pid)
{
    int status;
    CHECK(pid > 0);
    CHECK_EQUAL(waitpid(pid, &status, 0), pid);
    return status & ~WCOREFLAG;
}

static inline int status_of(void (*body)(void))
{
    return wait_status(start_child(body));
}

/* A case that runs in a child, so that what it changes goes with it, and must end in `status`. */
#define CHILD_TEST(name, status)                     \
    static void name##_body(void);                   \
    TEST(name)                                       \
    {                                                \
        CHECK_EQUAL(status_of(name##_body), status); \
    }                                                \
    static void name##_body(void)

static inline char *map_pages(size_t count, int flags)
{
    char *pages = mmap(NULL, count * PAGE, READ_WRITE, flags | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED);
    return pages;
}

static inline void write_file(const char *path, const void *data, size_t size, mode_t mode)
{
    int fd = open(path, O_CREAT | O_WRONLY | O_TRUNC, mode);
    CHECK_EQUAL(write(fd, data, size), size);
    close(fd);
}

static inline void write_text(const char *path, const char *text, mode_t mode)
{
    write_file(path, text, strlen(text), mode);
}

static inline const char *text_of(const char *path)
{
    static char text[PAGE];
    int fd = open(path, O_RDONLY);
    ssize_t size = read(fd, text, sizeof text - 1);
    CHECK(size >= 0);
    text[size] = '\0';
    close(fd);
    return text;
}

/* This program's own bytes, which the caller may change. */
static inline char *own_image(size_t *size)
{
    struct stat self;
    int fd = open("/proc/self/exe", O_RDONLY);
    CHECK_EQUAL(fstat(fd, &self), 0);
    *size = self.st_size;
    char *image = mmap(NULL, *size, READ_WRITE, MAP_PRIVATE, fd, 0);
    close(fd);
    return image;
}

static inline long now_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

#endif
