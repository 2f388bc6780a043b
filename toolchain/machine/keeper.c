/* Traces one idle thread of the process. Linux stops it on its way out, with the memory intact. */
#define _GNU_SOURCE
#include "machine/keeper.h"

#include "base/memory.h"

#ifdef __linux__
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    COPY_STEP = 64 * 1024,
    EVENT_SHIFT = 16,
};

static struct {
    pid_t thread;
    int memory, file;
    const struct kept_region *regions;
    size_t count;
} watched = {.memory = -1};
static volatile sig_atomic_t is_wanted, has_copied;

/* Zeros are left as holes. */
static void copy_region(const struct kept_region *region)
{
    static uint8_t bytes[COPY_STEP];
    for (uint64_t done = 0; region->host_address && done < region->size; done += COPY_STEP) {
        ssize_t size = pread(watched.memory, bytes, SONDE_MIN(region->size - done, COPY_STEP),
                             region->host_address + done);
        if (size <= 0 || ((bytes[0] || memcmp(bytes, bytes + 1, size - 1) != 0) &&
                          pwrite(watched.file, bytes, size, region->offset + done) != size))
            return;
    }
}

/* The process keeps its sockets open until this is done, so whoever waits on them need not know. */
static void serve_thread(int number)
{
    int status, cause = errno;
    (void)number;
    while (watched.thread && waitpid(watched.thread, &status, __WALL | WNOHANG) > 0) {
        int event = status >> EVENT_SHIFT;
        if (!WIFSTOPPED(status)) {
            watched.thread = 0;
        } else if (event == PTRACE_EVENT_EXIT) {
            for (size_t i = 0; is_wanted && i < watched.count; i++)
                copy_region(&watched.regions[i]);
            has_copied = is_wanted;
            ptrace(PTRACE_CONT, watched.thread, 0, 0);
        } else {
            ptrace(PTRACE_CONT, watched.thread, 0, (long)(event ? 0 : WSTOPSIG(status)));
        }
    }
    errno = cause;
}

/* QEMU's second thread lives as long as it does, and takes no signals. */
static pid_t second_thread(pid_t process)
{
    char *path = sonde_format("/proc/%d/task", (int)process);
    DIR *folder = opendir(path);
    pid_t thread = 0;
    for (const struct dirent *entry;
         folder && (!thread || thread == process) && (entry = readdir(folder));)
        thread = (pid_t)strtol(entry->d_name, NULL, 10);
    if (folder)
        closedir(folder);
    free(path);
    return thread == process ? 0 : thread;
}

bool keeper_watch(pid_t process, const struct kept_region *regions, size_t count, int file)
{
    char *path = sonde_format("/proc/%d/mem", (int)process);
    watched.memory = open(path, O_RDONLY | O_CLOEXEC);
    watched.thread = second_thread(process);
    watched.regions = regions;
    watched.count = count;
    watched.file = file;
    free(path);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = serve_thread, .sa_flags = SA_RESTART},
              NULL);
    is_wanted = watched.memory >= 0 && watched.thread &&
                ptrace(PTRACE_SEIZE, watched.thread, 0, (long)PTRACE_O_TRACEEXIT) == 0;
    return is_wanted;
}

bool keeper_has_copied(void)
{
    return has_copied;
}

void keeper_release(void)
{
    is_wanted = false;
    if (watched.memory >= 0)
        close(watched.memory);
    watched.memory = -1;
}
#else
bool keeper_watch(pid_t process, const struct kept_region *regions, size_t count, int file)
{
    (void)process, (void)regions, (void)count, (void)file;
    return false;
}

bool keeper_has_copied(void)
{
    return false;
}

void keeper_release(void)
{
}
#endif
