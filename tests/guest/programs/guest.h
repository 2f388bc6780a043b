/* What the tests inside the guest share: other processes and users, and dumps. */
#ifndef GUEST_GUEST_H
#define GUEST_GUEST_H

#include "../../check.h"
#include "../../workloads/workload.h"
#include <dirent.h>
#include <fcntl.h>
#include <profiling.h>
#include <signal.h>
#include <sonde/calls.h>
#include <sonde/read/sonde_read.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    WHOLE_SYSTEM = -1,
    ROOT = 0,
    ALICE = 1000,
    BOB = 1001
};

#define CHECK_ERROR(call, error)   \
    do {                           \
        errno = 0;                 \
        CHECK_EQUAL(call, -1);     \
        CHECK_EQUAL(errno, error); \
    } while (0)

#define OPTIONS(...) (&(struct sonde_options){.size = sizeof(struct sonde_options), __VA_ARGS__})

/* A heavy case's size: the second if the environment has FULL=1. */
static inline long scaled(long quick, long full)
{
    const char *setting = getenv("FULL");
    return setting && *setting == '1' ? full : quick;
}

/* Processes */

static inline pid_t start_as(uid_t user, void (*run)(void))
{
    fflush(stdout);
    pid_t pid = fork();
    CHECK(pid >= 0);
    if (pid == 0)
        exit(setuid(user) == 0 && check_passes(run) ? 0 : 1);
    return pid;
}

static inline void finish(pid_t pid)
{
    int status;
    CHECK_EQUAL(waitpid(pid, &status, 0), pid);
    CHECK_EQUAL(status, 0);
}

/* In a process of its own, so that a failure leaves no recording for the next case. */
#define TEST_AS(user, name)                  \
    static void name##_body(void);           \
    TEST(name)                               \
    {                                        \
        finish(start_as(user, name##_body)); \
    }                                        \
    static void name##_body(void)

/* Returns once the new process belongs to the user. It does nothing until it is dismissed. */
static inline pid_t start_idler(uid_t user)
{
    int ready[2];
    char byte;
    CHECK_EQUAL(pipe(ready), 0);
    pid_t pid = fork();
    CHECK(pid >= 0);
    if (pid == 0) {
        setuid(user);
        for (int fd = 0; fd <= ready[1]; fd++)
            close(fd);
        pause();
        _exit(0);
    }
    close(ready[1]);
    CHECK_EQUAL(read(ready[0], &byte, 1), 0);
    close(ready[0]);
    return pid;
}

static inline void dismiss(pid_t pid)
{
    kill(pid, SIGKILL);
    waitpid(pid, NULL, 0);
}

static inline void discard(pid_t pid)
{
    CHECK_EQUAL(profiling_disable(pid), 0);
    CHECK_EQUAL(profiling_free_buffer(pid), 0);
}

/* Dumps. Their memory is never released: each case is a short process. */

static inline struct sonde_slice read_file(const char *path)
{
    int fd = open(path, O_RDONLY);
    if (fd < 0)
        FAIL("%s: %s", path, strerror(errno));
    size_t size = 0, capacity = 0;
    uint8_t *bytes = NULL;
    for (ssize_t count = 1; count > 0; size += count) {
        if (size == capacity) {
            uint8_t *grown = realloc(bytes, (capacity = 4 * capacity + 100000) + 1);
            CHECK(grown);
            bytes = grown;
        }
        count = read(fd, bytes + size, capacity - size);
        CHECK(count >= 0);
    }
    close(fd);
    bytes[size] = '\0';
    return (struct sonde_slice){bytes, size};
}

static inline const char *dump_path(pid_t pid, const char *extension)
{
    static char path[64];
    if (pid == WHOLE_SYSTEM)
        snprintf(path, sizeof path, "/sys/kernel/profile%s", extension);
    else
        snprintf(path, sizeof path, "/proc/%d/perf_events%s", pid, extension);
    return path;
}

static inline const char *json_of(pid_t pid)
{
    return (const char *)read_file(dump_path(pid, "")).bytes;
}

static inline void *allocate(__attribute__((unused)) void *context, size_t size)
{
    return malloc(size);
}

static inline void release(__attribute__((unused)) void *context, void *memory,
                           __attribute__((unused)) size_t size)
{
    free(memory);
}

static inline struct sonde_source *decode(struct sonde_slice chunks)
{
    static const struct sonde_read_memory heap = {allocate, release, NULL};
    struct sonde_reader *reader = sonde_reader_new(&heap, NULL, NULL);
    sonde_reader_add_all(reader, chunks.bytes, chunks.size);
    struct sonde_source *source = sonde_reader_start(reader);
    CHECK(source);
    CHECK_EQUAL(sonde_field(&source->summary, SONDE_SUMMARY_DAMAGED_CHUNKS), 0);
    return source;
}

static inline struct sonde_source *dump_of(pid_t pid)
{
    return decode(read_file(dump_path(pid, ".sonde")));
}

/* Exit dumps take memory, so they go before it is counted. */
static inline void remove_exit_dumps(void)
{
    DIR *folder = opendir(".");
    CHECK(folder);
    for (struct dirent *entry; (entry = readdir(folder));)
        if (strstr(entry->d_name, ".profile"))
            unlink(entry->d_name);
    closedir(folder);
}

#endif
